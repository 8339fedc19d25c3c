// One trial: the stimulus, then the answer, then any feedback.

import { Answers } from "./answers.js";
import { listenForKeys } from "./keys.js";
import { visible } from "./playback.js";
import { Player } from "./player.js";
import { loadWidget } from "./widget.js";

/** Resolves with the server's reply. `send` posts an answer, and resolves with null if it was refused. */
export async function runTrial(form, send, onLoaded, seen, draft, signal) {
  const blank = form.outerHTML;
  const player = new Player(form.querySelector(".stimulus"), seen);
  seen.watched = () => player.watched();
  const hiddenMs = hiddenTime(signal);
  const finish = (answer) =>
    send({ ...answer, report: seen.report(), viewing: { ...player.measurements(), hidden_ms: hiddenMs() } });
  const given = new Answers(form, seen, draft);
  listenForKeys(form, given.chosen, signal);
  form.addEventListener("submit", (event) => event.preventDefault());

  const startWidget = await loadWidget(form);
  if (!(await player.show(onLoaded))) return finish({ status: "playback_failure" });

  const [answers, next] = [form.querySelector(".answers"), form.querySelector(".next")];
  const choosing = new AbortController(); // ends when the time is up, or the answer is stored
  const choose = (choice) => {
    const open = !answers.disabled && !choosing.signal.aborted;
    if (open) given.record("choice", choice);
    return open;
  };
  startWidget(form, choose, choosing.signal);
  given.open();
  answers.disabled = false;

  const timedOut = countDown(form, seen, given, choosing, signal);
  let reply = null;
  while (!reply) {
    const late = await Promise.race([submitted(form), timedOut]);
    form.querySelector("[tabindex='0']")?.blur();
    form.closest("[tabindex]").focus({ preventScroll: true });
    answers.disabled = next.disabled = true;
    reply = await finish(given.toSend(late));
    if (reply) break;
    answers.disabled = next.disabled = false;
    given.refused();
  }
  choosing.abort();
  if (reply.feedback) await showFeedback(form, reply.feedback, seen, () => draft.add({ revealing: blank }));
  return reply;
}

/** After a reload. What is revealed may be all that sets a condition apart, so it is not skipped. */
export function revealAgain(form, feedback, seen) {
  form.querySelector(".answers").hidden = true;
  form.addEventListener("submit", (event) => event.preventDefault());
  return showFeedback(form, feedback, seen);
}

function submitted(form) {
  return new Promise((resolve) => form.addEventListener("submit", () => resolve(false), { once: true }));
}

async function showFeedback(form, html, seen, onReveal = () => {}) {
  const [after, next] = [form.querySelector(".after"), form.querySelector(".next")];
  form.querySelector(".clock").hidden = true;
  form.querySelector(".error").textContent = "";
  after.innerHTML = html;
  after.scrollIntoView({ block: "nearest" });
  const revealed = after.querySelector(".stimulus");
  const seenAfter = revealed && seen.afterwards();
  if (revealed) {
    onReveal();
    form.querySelector(".stimulus").replaceWith(revealed);
    if (form.querySelector(".question")) revealed.scrollIntoView({ block: "nearest" }); // from the end of a long page
    await new Player(revealed, seenAfter).show();
  }
  next.disabled = false;
  await submitted(form);
  seenAfter?.leave();
}

/** Resolves with true if the time runs out with nothing chosen. A choice made in time stands, and can be completed. */
function countDown(form, seen, given, choosing, signal) {
  return new Promise((resolve) => {
    const tick = () => {
      if (signal.aborted) return;
      const left = seen.timeLeft;
      const clock = form.querySelector(".clock");
      clock.textContent = left > 0 ? clock.dataset.left.replace("{count}", Math.ceil(left / 1000)) : clock.dataset.up;
      if (left > 0) return setTimeout(tick, 100);
      choosing.abort();
      // A hidden tab waits, since the person may have chosen in time in another.
      if (!given.close()) visible().then(() => resolve(true));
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
