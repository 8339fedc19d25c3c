// One part of a trial: the stimulus, and then any answers.

import { Answers } from "./answers.js";
import { hush, listenForKeys } from "./keys.js";
import { Player } from "./player.js";
import { loadWidget } from "./widget.js";

/**
 * Resolves with the server's reply. `send` posts an answer, and resolves with that or with `{ refused: field }`.
 * `requested` says that the person has just asked for what this page shows.
 */
export async function runTrial(form, send, onLoaded, seen, draft, signal, requested) {
  const player = new Player(form.querySelector(".stimulus"), seen);
  seen.watched = () => player.watched();
  const hiddenMs = hiddenTime(signal);
  const finish = (answer) =>
    send({ ...answer, report: seen.report(), viewing: { ...player.measurements(), hidden_ms: hiddenMs() } });
  const given = new Answers(form, seen, draft);
  listenForKeys(form, signal);
  form.addEventListener("submit", (event) => event.preventDefault());

  const startWidget = await loadWidget(form);
  if (!(await player.show(onLoaded))) return finish({ status: "playback_failure" });

  const choosing = new AbortController(); // ends when the time is up, or the answer is stored
  startWidget(form, (choice) => !choosing.signal.aborted && given.choose(choice), choosing.signal, player.live);
  given.open();
  for (const offer of form.querySelectorAll(".offers button")) offer.disabled = false;
  if (requested && player.videos.length && !player.transports.length) player.replay();
  form.querySelector(".after:has(.verdict)")?.scrollIntoView({ block: "nearest" });

  const timedOut = countDown(form, seen, given, choosing, signal);
  let reply, late;
  do {
    // What the server refuses after the limit was no answer in time, and cannot be mended any more.
    late = (reply && given.isLocked(reply.refused)) || (await Promise.race([submitted(form), timedOut]));
    given.pause();
    reply = await finish(given.toSend(late));
    if (!reply.stage) given.resume();
  } while (!reply.stage);
  choosing.abort();
  if (late && reply.stored && !reply.stage.says_late) await sayLate(form);
  return reply;
}

/** Resolves with what to post, once the person asks for advice or an explanation. */
export function nextRequest(form, seen) {
  const offers = [...form.querySelectorAll(".offers button")];
  return new Promise((resolve) => {
    for (const offer of offers) {
      offer.addEventListener("click", () => {
        for (const each of offers) each.disabled = true;
        resolve(JSON.stringify({ ...seen.report(), view: Number(offer.value) }));
      });
    }
  });
}

/** A part that asks nothing shows the last answer as it was left. `before` is the form of the part before it. */
export function keepInSight(before, form) {
  const answers = before.querySelector(".answers:has(.question)");
  if (!answers || !("looksBack" in form.dataset)) return;
  answers.classList.add("given");
  answers.disabled = true;
  form.querySelector(".answers").before(answers);
  const overlay = before.querySelector(".overlay");
  if (overlay && form.querySelector("[data-rests]")) [...form.querySelectorAll(".frame")].at(-1).append(overlay);
}

function submitted(form) {
  return new Promise((resolve) => form.addEventListener("submit", () => resolve(false), { once: true }));
}

/** The next trial waits until the person has seen this. */
function sayLate(form) {
  const after = form.querySelector(".after");
  const note = Object.assign(document.createElement("p"), { className: "verdict wrong late" });
  note.textContent = after.dataset.timedOut;
  after.replaceChildren(note);
  form.querySelector(".next").disabled = false;
  after.scrollIntoView({ block: "nearest" });
  return submitted(form);
}

/** Resolves with true if the time runs out with nothing chosen. A choice made in time stands, and can be completed. */
function countDown(form, seen, given, choosing, signal) {
  return new Promise((resolve) => {
    const tick = async () => {
      if (signal.aborted || choosing.signal.aborted) return;
      const left = seen.timeLeft;
      const clock = form.querySelector(".clock");
      clock.textContent = left > 0 ? clock.dataset.left.replace("{count}", Math.ceil(left / 1000)) : clock.dataset.up;
      if (left > 0) return void setTimeout(tick, 100);
      choosing.abort();
      if (await given.close()) return;
      hush();
      resolve(true);
    };
    if (seen.timeLeft !== Infinity) tick();
  });
}

function hiddenTime(signal) {
  let total = 0;
  let since = document.hidden ? performance.now() : null;
  const onChange = () => {
    if (since !== null) total += performance.now() - since;
    since = document.hidden ? performance.now() : null;
  };
  document.addEventListener("visibilitychange", onChange, { signal });
  return () => {
    onChange();
    return Math.round(total);
  };
}
