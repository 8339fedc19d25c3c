// A trial's viewings and its clock. The server adds up what each page reports, so both go on after a reload, in
// another tab and on another device.

import { attempt, memory, pause, post, randomName } from "./network.js";

const PATIENCE_MS = 2000; // with no word from the server by then, the page goes by what it knows

const unheard = (base) => memory("localStorage", `secondguess:unheard:${base}`); // reports, by their pages

/** Sends what pages of this browser could not, so that a cut connection gives back no viewing and no time. */
export async function catchUp(base) {
  for (const { report, at } of Object.values(unheard(base).get() ?? {})) {
    const clock_ms = report.clock_ms === null ? null : report.clock_ms + Math.max(0, Date.now() - at);
    await post(`${base}seen`, JSON.stringify({ ...report, clock_ms })).catch(() => {});
  }
  unheard(base).clear();
}

export class Seen {
  played = 0; // on this page
  watched = () => null;
  panels = () => [];
  #soon;
  #inTime = null;
  #page = randomName();
  #serial = 0;
  #tellings = 0;
  #shownAt = Infinity; // times are by performance.now()
  #elsewhere = { played: 0, shownAt: Infinity };

  constructor(base, stage, { replays, timeLimit }, signal) {
    const url = `${base}seen`;
    Object.assign(this, { base, url, signal, position: stage.position, attempt: stage.attempt });
    signal.addEventListener("abort", () => this.#remember());
    this.allowed = 1 + Number(replays || Infinity);
    this.limit = 1000 * Number(timeLimit || Infinity);
    this.#learn(stage.seen);
    const onLeaving = () =>
      document.hidden && (this.played || this.running) && navigator.sendBeacon(url, JSON.stringify(this.report()));
    document.addEventListener("visibilitychange", onLeaving, { signal });
  }

  /** When the last frame first showed, on any page. */
  get start() {
    return Math.min(this.#shownAt, this.#elsewhere.shownAt);
  }

  get running() {
    return this.start !== Infinity;
  }

  get timeLeft() {
    return this.start + this.limit - performance.now();
  }

  get begun() {
    return this.#elsewhere.played > 0;
  }

  get left() {
    return this.allowed - this.played - this.#elsewhere.played;
  }

  /** Takes a viewing, and resolves with false if there is none. Another tab may have just taken the last. */
  async spend() {
    if (this.left <= 0 || this.timeLeft <= 0) return false;
    this.played++;
    if (this.allowed === Infinity) return true;
    await Promise.race([this.#tell(), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    if (this.left >= 0) return true;
    this.refund();
    return false;
  }

  /** Gives back a viewing that did not take place. */
  refund() {
    this.played--;
    this.#tell();
  }

  /** The last frame has shown at this time, or with null, was already showing. */
  shown(at) {
    const first = this.#shownAt === Infinity;
    if (first) this.#shownAt = at ?? performance.now();
    if (first || this.allowed === Infinity) this.#tell(); // a limited viewing was told of before it began
  }

  /** A panel has been used. Several uses in quick succession are told at once. */
  changed() {
    clearTimeout(this.#soon);
    this.#soon = setTimeout(() => this.#tell(), 500);
  }

  /** The answer that the clock is on, or null while that is not complete. With it, another page can go on in time. */
  entered(inTime) {
    if (this.limit !== Infinity) this.keep(inTime);
  }

  /** Leaves an answer with the server, for `enteredElsewhere` on another page. */
  keep(inTime) {
    this.#inTime = inTime;
    this.#tell();
  }

  /** Resolves with what another page has said to `entered`, if anything. */
  async enteredElsewhere() {
    await catchUp(this.base);
    return (await post(this.url, JSON.stringify(this.report())).catch(() => ({}))).seen?.in_time;
  }

  report() {
    const clock_ms = this.#shownAt === Infinity ? null : performance.now() - this.#shownAt;
    const { position, attempt, played } = this;
    const uses = { played, watched: this.watched(), clock_ms, panels: this.panels(), in_time: this.#inTime };
    return { position, attempt, page: this.#page, serial: ++this.#serial, ...uses };
  }

  /** Tries until the server has heard, the trial is over, or a later call takes over. */
  async #tell() {
    for (
      const telling = ++this.#tellings;
      telling === this.#tellings && !this.signal.aborted;
      await pause(PATIENCE_MS)
    ) {
      const report = this.report();
      this.#remember({ report, at: Date.now() });
      const reply = await attempt(this.url, JSON.stringify(report));
      if (reply && telling === this.#tellings) this.#remember();
      if (reply) return this.#learn(reply.seen);
    }
  }

  /** Keeps this page's last report in the browser or, without one, forgets it. */
  #remember(entry) {
    const store = unheard(this.base);
    const reports = { ...store.get(), [this.#page]: entry };
    if (Object.values(reports).some(Boolean)) store.set(reports);
    else store.clear();
  }

  /** The way from the server makes a start seem later than it was, so the earliest is the nearest. */
  #learn(seen) {
    if (!seen) return;
    const shownAt = seen.clock_ms === null ? Infinity : performance.now() - seen.clock_ms;
    this.#elsewhere = { played: seen.played, shownAt: Math.min(shownAt, this.#elsewhere.shownAt) };
  }
}
