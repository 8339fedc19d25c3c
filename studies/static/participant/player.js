// Shows a stimulus, and measures how much of it was really seen.

import { download, forget } from "./downloads.js";
import { fit } from "./fit.js";
import { LiveViewing } from "./live.js";
import { Panels } from "./panels.js";
import { begin, share, toLastFrame, untilEnd, visible } from "./playback.js";
import { Transport } from "./transport.js";

const ENOUGH = 0.9; // of a clip must have played before it counts as watched

export class Player {
  stalls = 0;

  /** `seen` counts the viewings, and keeps the trial's clock. */
  constructor(root, seen) {
    this.root = root;
    this.seen = seen;
    this.media = [...root.querySelectorAll("[data-src]")];
    this.videos = [...root.querySelectorAll("video")];
    this.panels = new Panels(root, () => seen.changed());
    seen.panels = () => this.panels.use();
    this.transports = [...root.querySelectorAll(".transport")].map((bar) => new Transport(bar, this));
    this.part("replay").addEventListener("click", () => this.replay());
    if (root.closest("[data-live]")) this.live = new LiveViewing(this);
    if (seen.allowed === 1 || this.transports.length) this.part("replay").hidden = true;
    for (const video of this.videos) {
      video.muted = true;
      video.preload = "auto";
      video.addEventListener("contextmenu", (event) => event.preventDefault());
      video.addEventListener("ratechange", () => (video.playbackRate = 1));
    }
    fit(root);
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  /** The sentences stand in the page, as attributes of the status line. */
  say(name = "", count) {
    const status = this.part("status");
    status.textContent = status.dataset[name]?.replace("{count}", count) ?? "";
  }

  /** Resolves with true once the person may answer, or with false if they gave up after failures. */
  async show(onLoaded = () => {}) {
    for (let failures = 1; this.root.isConnected; failures++) {
      try {
        this.say("loading");
        await Promise.all(this.media.map(load));
        onLoaded();
        await visible();
        this.panels.start();
        if (this.live) return await this.live.start();
        // A clip that has been seen to its end stays on its last frame, so that no viewing is spent unasked.
        const resting = "rests" in this.root.dataset || this.seen.running;
        if (this.transports.length) {
          if ("rests" in this.root.dataset) await Promise.all(this.videos.map(toLastFrame));
          await Promise.all(this.transports.map((transport) => transport.start("rests" in this.root.dataset)));
          this.seen.shown(null);
          this.say();
        } else {
          if (resting) await Promise.all(this.videos.map(toLastFrame));
          this.seen.shown(resting ? null : await this.watch());
          this.rest();
        }
        return true;
      } catch {
        this.stalls++;
        for (const medium of this.media) forget(medium.dataset.src);
        this.say("failed");
        if ((await this.pressed("retry", ...(failures > 1 ? ["give-up"] : []))) === "give-up") return false;
      }
    }
    return new Promise(() => {}); // the page has moved on
  }

  /** Resolves with the time at which the last frame showed. */
  async watch() {
    if (!this.videos.length) return new Promise((resolve) => requestAnimationFrame(resolve));
    if (this.seen.begun && this.seen.left > 0 && this.seen.left < Infinity) {
      this.say("whole"); // another page began it, and this viewing is one of the replays
      await this.pressed("play");
    }
    for (let viewing = 1; ; viewing++) {
      const shownAt = await this.play();
      if (shownAt === null) return performance.now();
      if (this.watched() >= ENOUGH) return shownAt;
      this.seen.refund();
      if (viewing > 1) throw new Error("cut short"); // a damaged clip must not hold the person here for good
      this.say("whole");
      await this.pressed("play");
    }
  }

  /** Resolves with the time of the last frame or, if no viewing is left, shows that frame and resolves with null. */
  async play() {
    if (!(await this.begin())) {
      await Promise.all(this.videos.map(toLastFrame));
      return null;
    }
    try {
      return Math.max(...(await Promise.all(this.videos.map((video) => untilEnd(video, () => this.stalls++)))));
    } catch (error) {
      this.seen.refund();
      throw error;
    }
  }

  /** Starts a viewing, and resolves with false if none is left. */
  async begin() {
    for (let presses = 0; await this.seen.spend(); presses++) {
      try {
        for (const video of this.videos) if (video.currentTime) video.currentTime = 0;
        for (const video of [this.videos.at(-1), this.videos[0]]) video.scrollIntoView({ block: "nearest" });
        await Promise.all(this.videos.map(begin));
        this.panels.count(this.videos, "plays");
        this.say("watching");
        return true;
      } catch (error) {
        this.seen.refund();
        // Browsers abort `play` in a hidden tab, and also for a clip that ends before its first frame.
        const blocked = error.name === "NotAllowedError" || (error.name === "AbortError" && document.hidden);
        if (!blocked || presses > 1) throw error;
        this.say();
        await this.pressed("play");
      }
    }
    return false;
  }

  async replay() {
    this.part("replay").disabled = true;
    this.root.closest("[tabindex]").focus({ preventScroll: true }); // a disabled button hears no keys
    try {
      this.seen.shown(await this.play());
    } catch {
      this.stalls++;
    }
    this.rest();
  }

  rest() {
    const left = Math.max(0, this.seen.left);
    if (!this.videos.length || left === Infinity) this.say();
    else if (this.seen.allowed > 1) this.say(left === 1 ? "replay" : "replays", left);
    else this.say(this.seen.played || "rests" in this.root.dataset ? "" : "once");
    this.part("replay").disabled = left <= 0;
  }

  /** Shows these buttons until one is pressed, and resolves with its name. */
  pressed(...names) {
    const done = new AbortController();
    return new Promise((resolve) => {
      const choose = (name) => {
        done.abort();
        for (const other of names) this.part(other).hidden = true;
        this.root.closest("[tabindex]")?.focus({ preventScroll: true });
        resolve(name);
      };
      for (const name of names) {
        this.part(name).hidden = false;
        this.part(name).addEventListener("click", () => choose(name), { signal: done.signal });
      }
      if (names[0] === "retry") addEventListener("online", () => choose("retry"), { signal: done.signal });
      this.part(names[0]).focus({ preventScroll: true });
    });
  }

  watched() {
    return this.videos.length ? Math.min(...this.videos.map(share)) : null;
  }

  measurements() {
    const first = this.media[0] ?? this.part("sides");
    const box = first.getBoundingClientRect();
    const [width, height] = ["width", "height"].map((name) => Number(first.getAttribute(name) ?? box[name]));
    const scale = Math.min(box.width / width, box.height / height) || 0;
    const dropped = (video) => video.getVideoPlaybackQuality?.().droppedVideoFrames ?? 0;
    return {
      watched: this.watched(),
      stalls: this.stalls,
      dropped_frames: this.videos.reduce((sum, video) => sum + dropped(video), 0),
      display_width: Math.round(width * scale),
      display_height: Math.round(height * scale),
    };
  }
}

async function load(medium) {
  medium.src = await download(medium.dataset.src);
  await medium.decode?.();
}
