// What a person has answered on a trial so far. The clock is on the questions that are marked `data-timed`.

import { fieldsOf, fill, isAnswered, onEntry, prepareFields } from "./fields.js";
import { hush } from "./keys.js";
import { visible } from "./playback.js";

export class Answers {
  #rt = null;
  #closed = false;
  #paused = true;

  constructor(form, seen, draft) {
    Object.assign(this, { form, seen, draft });
    this.all = form.querySelector(".answers:not(.given)");
    this.timed = [...this.all.querySelectorAll("[data-timed]")];
    this.task = this.all.querySelector('[data-field="choice"]');
    prepareFields(this.all);
  }

  /** From now on people can answer. */
  open() {
    this.#rt = this.draft.get().rt ?? null;
    for (const question of this.timed) onEntry(question, () => this.#closed || this.#entered());
    this.resume();
  }

  /** For a task's own script. Returns whether the choice was taken. */
  choose(choice) {
    if (this.#paused) return false;
    this.task.querySelector("[type=hidden][name=choice]").value = choice === null ? "" : JSON.stringify(choice);
    this.#entered();
    return true;
  }

  /** While an answer is on its way. */
  pause() {
    this.#leave([this.form]);
    this.#paused = this.all.disabled = this.form.querySelector(".next").disabled = true;
  }

  resume() {
    this.#paused = this.all.disabled = false;
    this.#offerNext();
  }

  /** Locks what the clock is on. Resolves with whether that was answered in time, on this page or on another. */
  async close() {
    const complete = this.#complete();
    if (this.#leave(this.timed)) hush();
    for (const question of this.timed) question.disabled = this.#closed = true;
    if (complete) return true;
    await visible(); // the person may still be choosing in another tab
    const inTime = await this.seen.enteredElsewhere();
    if (!inTime) return false;
    for (const question of this.timed) fill(question, inTime.fields);
    this.task?.querySelector(".kept")?.removeAttribute("hidden");
    this.#rt = inTime.rt_ms;
    this.draft.add({ rt: this.#rt });
    this.#offerNext();
    return true;
  }

  isLocked(field) {
    return this.#closed && this.timed.some((question) => question.dataset.field === field);
  }

  toSend(late) {
    const fields = fieldsOf(this.all);
    return late ? { status: "timeout", fields } : { fields, rt_ms: this.#rt ?? performance.now() - this.seen.start };
  }

  #entered() {
    this.#rt = performance.now() - this.seen.start;
    this.draft.add({ rt: this.#rt });
    const fields = Object.assign({}, ...this.timed.map(fieldsOf));
    this.seen.entered(this.#complete() ? { fields, rt_ms: this.#rt } : null);
    this.#offerNext();
  }

  #complete() {
    return this.#rt !== null && this.timed.every(isAnswered);
  }

  #offerNext() {
    this.form.querySelector(".next").disabled = this.#paused || Boolean(this.task && !fieldsOf(this.task).choice);
  }

  /** A disabled field hears no keys, so the focus leaves these first. Returns whether the person was typing there. */
  #leave(places) {
    const focused = document.activeElement;
    if (!places.some((place) => place.contains(focused)) && !focused.closest(".overlay")) return false;
    this.form.closest("[tabindex]").focus({ preventScroll: true });
    return focused.matches("textarea, [type=text]");
  }
}
