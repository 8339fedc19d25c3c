// A trial's keys. They work unless the focus is on something with keys of its own, such as a link or a text box.

import { isComposing } from "./fields.js";

const QUIET_MS = 1000;
const TYPING = "textarea, select, .question input:not([type=radio], [type=checkbox])";
let hushedUntil = 0;
let pointing = false; // whether the focus last moved by a pointer, and not by Tab

/** Keys do nothing until the person has stopped typing, since they were meant for a field that has just closed. */
export function hush() {
  hushedUntil = performance.now() + QUIET_MS;
}

function whileHushed(event) {
  if (event.key === "Tab") pointing = false;
  if (performance.now() >= hushedUntil || event.key === "Tab" || event.target.matches(TYPING)) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key !== "Enter") hush();
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("keydown", whileHushed, true);
addEventListener("pointerdown", () => (pointing = true), true);

export function listenForKeys(form, signal) {
  const onKey = (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || isComposing(event)) return;
    if (target.matches("textarea, select, a, #skip") || (target.matches(TYPING) && key !== "Enter")) return;
    if (event.repeat && key === "Enter") return event.preventDefault();
    if (key === "Enter" && !target.matches("button:not([aria-pressed='true'])")) {
      event.preventDefault();
      return form.querySelector(".next").click();
    }
    const control = controlFor(form, event);
    if (control) {
      event.preventDefault();
      if (event.repeat) return;
      if (!control.closest("[data-arrows]")) control.click();
      control.focus({ preventScroll: true });
      control.closest(".question:not([data-field=choice])")?.scrollIntoView({ block: "nearest" });
    } else if (pointing && target.matches("[type=radio]") && (key === "ArrowUp" || key === "ArrowDown")) {
      event.preventDefault(); // after a click they mean to scroll, and not to change the answer
      scrollBy(0, key === "ArrowUp" ? -40 : 40);
    }
  };
  document.addEventListener("keydown", onKey, { signal });
}

function controlFor(form, { key, code, target }) {
  const isOpen = (control) => !control.closest(".question").querySelector(":checked");
  const keyed = (name) =>
    [...form.querySelectorAll("[data-key]:enabled")].filter((one) => one.dataset.key.toLowerCase() === name);
  // A key counts by its place where it gives no Latin letter, as the digits of a French keyboard do not.
  const placed = /^[a-z]$/i.test(key) ? "" : /^(?:Digit|Key)(.)$/.exec(code)?.[1].toLowerCase();
  const fitting =
    [key.toLowerCase(), placed]
      .filter(Boolean)
      .map(keyed)
      .find((some) => some.length) ?? [];
  if (key.startsWith("Arrow")) {
    // Someone who has gone on to another question means that one, and not their answer to the task.
    const movedOn = target.closest(".question:not([data-field=choice])");
    if (movedOn && !(fitting.length && isOpen(fitting[0]))) return null;
    // A widget may want these keys for itself.
    const own = form.querySelector(".answers:enabled") && form.querySelector("[data-arrows] [tabindex='0']:enabled");
    if (own) return target.closest("[data-arrows]") ? null : own;
  }
  // A key that two questions share goes to the first that is still open.
  return fitting.find(isOpen) ?? fitting.find((one) => one.closest(".question").contains(target)) ?? fitting.at(-1);
}
