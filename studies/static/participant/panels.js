// What people can do with each panel of a stimulus, and the count of what they did.

import { enlarge } from "./enlarge.js";
import { share } from "./playback.js";
import { follow } from "./timeline.js";

const ONE_MOVE_MS = 400; // steps of a slider that follow each other more closely, as under a held key, are one move

export class Panels {
  #all;
  #started = false;

  constructor(root, onUse) {
    this.onUse = onUse;
    this.elsewhere = Array(Number(root.dataset.firstPanel)).fill({}); // The part's other views have these panels.
    this.#all = [...root.querySelectorAll(".panel")].map((element) => ({
      element,
      video: element.querySelector("video"),
      counts: {},
      inSight: new Stopwatch(),
      large: new Stopwatch(),
    }));
    const dialog = root.querySelector(".larger");
    const look = () => {
      if (!root.isConnected) return document.removeEventListener("visibilitychange", look);
      for (const panel of this.#all) {
        const awake = this.#started && !document.hidden;
        panel.inSight.run(awake && (dialog.open ? panel.enlarged : panel.onScreen));
        panel.large.run(awake && panel.enlarged);
      }
    };
    this.look = look;
    document.addEventListener("visibilitychange", look);
    for (const panel of this.#all) {
      watchSight(panel.element, (onScreen) => {
        panel.onScreen = onScreen;
        look();
      });
      panel.element.querySelector(".enlarge")?.addEventListener("click", async () => {
        const closed = enlarge(panel.element, dialog);
        panel.enlarged = true;
        this.#add(panel, "enlargements");
        look();
        await closed;
        panel.enlarged = false;
        look();
      });
      if (panel.element.matches(".slider")) slide(panel.element, () => this.#add(panel, "slider_moves"));
    }
    root.querySelectorAll("[data-timeline]").forEach(follow);
    // The trial's keys are not meant while a slider has the arrows, or the answers are covered.
    root.addEventListener("keydown", (event) => {
      if (dialog.open || (event.target.matches("input") && event.key.startsWith("Arrow"))) event.stopPropagation();
    });
  }

  /** Everything has loaded, so time counts from now. */
  start() {
    this.#started = true;
    this.look();
  }

  count(videos, name) {
    for (const panel of this.#all) if (videos.includes(panel.video)) panel.counts[name] = (panel.counts[name] ?? 0) + 1;
  }

  /** On this page so far, in the order of the panels. */
  use() {
    const shown = this.#all.map(({ counts, video, inSight, large }) => ({
      ...counts,
      visible_ms: inSight.ms,
      enlarged_ms: large.ms,
      watched: video ? share(video) : 0,
    }));
    return [...this.elsewhere, ...shown];
  }

  #add(panel, name) {
    panel.counts[name] = (panel.counts[name] ?? 0) + 1;
    this.onUse();
  }
}

/** Calls `onMove` once for each drag, and once for each run of key presses. */
export function countMoves(range, onMove, surfaces = [range]) {
  let dragging = false,
    counted = false,
    last = -Infinity;
  for (const surface of surfaces) {
    surface.addEventListener("pointerdown", () => ([dragging, counted] = [true, false]), true);
    for (const name of ["pointerup", "pointercancel"]) surface.addEventListener(name, () => (dragging = false));
  }
  range.addEventListener("keydown", () => (dragging = false));
  range.addEventListener("input", () => {
    if (dragging ? !counted : performance.now() - last > ONE_MOVE_MS) onMove();
    counted = true;
    last = performance.now();
  });
}

function slide(element, onMove) {
  const [frame, range] = [".frame", "input"].map((part) => element.querySelector(part));
  range.addEventListener("input", () => frame.style.setProperty("--cut", `${range.value}%`));
  countMoves(range, onMove, [range, frame]);
  const drag = (event) => {
    const [box, before] = [frame.getBoundingClientRect(), range.value];
    range.value = (100 * (event.clientX - box.left)) / box.width;
    if (range.value !== before) range.dispatchEvent(new Event("input"));
  };
  frame.addEventListener("pointerdown", (event) => {
    frame.setPointerCapture(event.pointerId);
    if (event.pointerType === "mouse") drag(event); // a finger may only mean to scroll
  });
  frame.addEventListener("pointermove", (event) => {
    const sideways = event.pointerType === "mouse" || Math.abs(event.movementX) > Math.abs(event.movementY);
    if (sideways && frame.hasPointerCapture(event.pointerId)) drag(event);
  });
}

/** A panel is in sight while half of it is, or it fills half of the window's height. */
function watchSight(element, tell) {
  const threshold = Array.from({ length: 21 }, (_, step) => step / 20);
  const seen = ({ intersectionRatio, intersectionRect }) =>
    intersectionRatio >= 0.5 || intersectionRect.height >= innerHeight / 2;
  new IntersectionObserver((entries) => tell(seen(entries.at(-1))), { threshold }).observe(element);
}

class Stopwatch {
  #before = 0;
  #since = null;

  get ms() {
    return Math.round(this.#before + (this.#since === null ? 0 : performance.now() - this.#since));
  }

  run(on) {
    this.#before = this.ms;
    this.#since = on ? performance.now() : null;
  }
}
