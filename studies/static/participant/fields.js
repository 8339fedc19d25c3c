// The fields of questions, on a survey or a trial. The browser's own checks hold a form back until they are filled.

import { bringUp, followAnswers, isHidden } from "./branches.js";

const FIELDS = ".question :is(input, select, textarea)";

export function prepareFields(root) {
  for (const slider of root.querySelectorAll(".question [type=range][data-name]")) prepareSlider(slider);
  for (const limit of root.querySelectorAll(".question .limit")) keepWithin(limit);
  for (const ranking of root.querySelectorAll(".ranking")) prepareRanking(ranking);
  root.addEventListener("keydown", (event) => isComposing(event) && event.key === "Enter" && event.preventDefault());
  root.addEventListener("input", ({ target }) =>
    target.closest(".question")?.querySelector(".error").replaceChildren(),
  );
  followAnswers(root, () => fieldsOf(root));
}

/** Whether a key belongs to an input method, as the Enter that confirms a character does. Safari tells only by 229. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

/** Unlike FormData, it also reads fields that are locked. Those of a question that `if` hides are left out. */
export function fieldsOf(root) {
  const fields = {};
  for (const field of root.querySelectorAll(FIELDS)) {
    if (field.name && field.value && (field.checked || !isBox(field)) && !isHidden(field)) {
      fields[field.name] ??= [];
      fields[field.name].push(field.value);
    }
  }
  return fields;
}

export function isAnswered(question) {
  const fields = [...question.querySelectorAll(FIELDS)];
  return isHidden(question) || fields.every((field) => (field.type === "hidden" ? field.value : field.validity.valid));
}

export function fill(root, fields) {
  for (const field of root.querySelectorAll(FIELDS)) {
    const values = fields[field.name || field.dataset.name];
    if (!values) continue;
    if (isBox(field)) field.checked = values.includes(field.value);
    else field.value = values[0];
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** Puts back what the form held before a reload, and keeps what is entered from now on. A task's own script starts
 * with nothing chosen, so its hidden field does too. */
export function keepDraft(form, draft) {
  const { fields = {} } = draft.get();
  for (const field of form.querySelectorAll(".question [type=hidden]")) delete fields[field.name];
  fill(form, fields);
  onEntry(form, () => draft.add({ fields: fieldsOf(form) }));
}

export function onEntry(element, listener) {
  element.addEventListener("input", ({ target }) => target.matches(FIELDS) && listener());
}

/** Beside its question, or else at the end of the form. */
export function showRefusal(root, { field, message }) {
  for (const earlier of root.querySelectorAll(".error")) earlier.replaceChildren();
  const question = [...root.querySelectorAll(".question")].find((one) => one.dataset.field === field);
  bringUp(question);
  const place = question?.querySelector(".error") ?? [...root.querySelectorAll(".error")].at(-1);
  place?.append(message);
  (question ?? place)?.scrollIntoView({ block: "nearest" });
  requestAnimationFrame(() => question?.querySelector(":is(input, select, textarea):enabled")?.focus());
}

function isBox(field) {
  return field.matches("[type=radio], [type=checkbox]");
}

/** An untouched slider is no answer, so it gets its name only once it is set. */
function prepareSlider(slider) {
  const output = slider.parentElement.querySelector("output");
  const unset = output.textContent;
  let before = null; // as it was when a pointer came down on it
  let scrolling = false;
  const show = (set) => {
    slider.toggleAttribute("name", set);
    if (set) slider.name = slider.dataset.name;
    slider.setCustomValidity(set ? "" : (slider.dataset.required ?? ""));
    output.textContent = set ? slider.value.replace(".", slider.dataset.point) : unset;
  };
  const enter = () => slider.matches(":enabled") && slider.dispatchEvent(new Event("input", { bubbles: true }));
  slider.addEventListener("input", () => {
    if (scrolling) slider.value = before.value;
    show(!scrolling || before.set);
  });
  slider.addEventListener("pointerdown", () => {
    scrolling = false;
    before = { value: slider.value, set: Boolean(slider.name) };
  });
  slider.addEventListener("pointerup", () => before && enter()); // a press on the thumb moves nothing, and sets it
  slider.addEventListener("pointercancel", () => {
    scrolling = Boolean(before); // the finger only meant to scroll
    if (scrolling) enter();
  });
  slider.addEventListener("touchend", () => setTimeout(() => (scrolling = false)));
  slider.addEventListener("keydown", () => (scrolling = false));
  show(false);
}

function keepWithin(limit) {
  const [group, { fewest, most, required }] = [limit.parentElement, limit.dataset];
  const boxes = [...group.querySelectorAll("input")];
  const check = () => {
    const count = boxes.filter((box) => box.checked).length;
    for (const box of boxes) box.disabled = !box.checked && count >= most;
    boxes[0].setCustomValidity(count < fewest && (count || required !== undefined) ? limit.textContent : "");
  };
  group.addEventListener("input", check);
  check();
}

/** An option that already has a place trades places with the one that it replaces. Arrow keys pass over options on
 * their way, so each change of one place starts again from the order before the first. */
function prepareRanking(ranking) {
  const places = [...ranking.querySelectorAll("select")];
  let now = places.map(() => "");
  let [before, changing] = [now, null];
  ranking.addEventListener("input", ({ target }) => {
    if (target !== changing) [before, changing] = [now, target];
    const [own, value] = [before[places.indexOf(target)], target.value];
    now = places.map((place, index) =>
      place === target ? value : value && before[index] === value ? own : before[index],
    );
    places.forEach((place, index) => {
      place.value = now[index];
      place.setCustomValidity(!place.value && now.some(Boolean) ? ranking.dataset.message : "");
    });
  });
}
