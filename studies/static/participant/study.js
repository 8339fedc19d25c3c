// Takes a participant from stage to stage. The server says which comes next, and only after it has stored the answer.

import { download, keepOnly } from "./downloads.js";
import { keepDraft, showRefusal } from "./fields.js";
import { noteFinished } from "./lab.js";
import { attempt, memory, post, Refused } from "./network.js";
import { catchUp, Seen } from "./seen.js";
import { runForm } from "./survey.js";
import { keepInSight, nextRequest, runTrial } from "./trial.js";

const ACTIVE_MS = 60_000;
const place = document.getElementById("stage");
const base = place.dataset.base;
const unsent = memory("localStorage", `secondguess:unsent:${base}`);
const draft = memory("sessionStorage", `secondguess:draft:${base}`); // goes with the tab, so no later user finds it
// Half of a surrogate pair, as when an emoji is cut off at the length limit, is no text that a server accepts.
const wellFormed = (_, value) => (typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\uFFFD") : value);

/** An answer stays in the browser until the next stage shows, so it survives a reload without a connection. */
async function deliver(answer) {
  unsent.set(answer);
  try {
    return await post(`${base}answer`, JSON.stringify(answer, wellFormed));
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    unsent.clear();
    if (error.html) return stop(error);
    showRefusal(place, error);
    return { refused: error.field };
  }
}

/** For the calls whose reply is the current stage. */
async function fetchStage(call, body) {
  try {
    return await post(base + call, body);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return stop(error);
  }
}

/** This link leads no further. */
function stop({ html, message }) {
  if (html) place.innerHTML = html;
  else place.textContent = message;
  place.focus();
  return new Promise(() => {});
}

/** Someone who reads or writes for long on one page has not fallen silent, so no other browser may take over. */
function reportActivity(signal) {
  let told = Date.now();
  const tell = () => {
    if (Date.now() - told < ACTIVE_MS) return;
    told = Date.now();
    attempt(`${base}active`);
  };
  for (const kind of ["keydown", "input", "pointerdown", "pointermove", "scroll"])
    addEventListener(kind, tell, { signal, capture: true });
}

/** What was entered at this stage before a reload. */
function draftOf({ position, attempt }) {
  const at = `${position}/${attempt}`;
  if (draft.get()?.at !== at) draft.clear();
  return { get: () => draft.get() ?? {}, add: (values) => draft.set({ ...draft.get(), ...values, at }) };
}

function show(stage) {
  unsent.clear();
  const before = place.dataset.position === String(stage.position) && place.querySelector(".trial");
  const scrolled = scrollY;
  place.innerHTML = stage.html;
  Object.assign(place.dataset, { position: stage.position, attempt: stage.attempt, kind: stage.kind });
  if (before && !place.querySelector(".stale") && stage.kind === "trials")
    keepInSight(before, place.querySelector(".trial"));
  document.getElementById("progress").value = stage.progress;
  scrollTo(0, place.querySelector(".given") ? scrolled : 0);
  place.focus({ preventScroll: true });
  const addresses = [...place.querySelectorAll("[data-src]")].map((panel) => panel.dataset.src);
  keepOnly([...addresses, ...(stage.preload ?? [])]);
}

async function run(stage) {
  const over = new AbortController();
  const { signal } = over;
  const form = place.querySelector("form");
  const entered = draftOf(stage);
  let { pasted = false } = entered.get();
  form.addEventListener("paste", () => {
    pasted = true;
    entered.add({ pasted });
  });
  const send = (answer) => deliver({ ...answer, position: stage.position, attempt: stage.attempt, pasted });
  const preload = () => stage.preload.forEach(download);
  const skipped = new Promise((resolve) => {
    document.getElementById("skip")?.addEventListener("click", () => resolve(post(`${base}skip`)), { signal });
  });
  reportActivity(signal);
  if (stage.kind !== "trials") preload();
  const seen = stage.kind === "trials" && new Seen(base, stage, form.dataset, signal);
  const answered = seen ? runTrial(form, send, preload, seen, entered, signal, stage.requested) : runForm(form, send);
  const requested = nextRequest(form, seen).then((request) => fetchStage("request", request));
  keepDraft(form.querySelector(".answers:not(.given)") ?? form, entered);
  try {
    return (await Promise.race([answered, requested, skipped])).stage;
  } finally {
    over.abort();
  }
}

/**
 * Some recruiters credit a person only once their address is loaded. A later visit stays here, to allow withdrawing.
 */
function sendOn(endsNow) {
  const exit = place.querySelector("#exit[data-at-once]");
  if (!exit) return;
  const sent = memory("localStorage", `secondguess:sent-on:${base}`);
  const before = sent.get();
  sent.set(true);
  if (endsNow || (!before && sent.get())) exit.click();
}

// The second half of a double click would land on the next page's button, and skip that page unread.
place.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest("button.primary") && event.preventDefault(),
);

// Back can bring a page out of the browser's cache as it was left, whatever has happened since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

await catchUp(base);
const answer = unsent.get();
const delivered = answer && (await deliver(answer)).stage;
let stage = delivered || (await fetchStage(`resume${location.search}`)).stage;
const endsNow = Boolean(delivered) || stage.kind !== "end";
for (show(stage); stage.kind !== "end"; show(stage)) stage = await run(stage);
draft.clear();
noteFinished(document.getElementById("hand-over")?.action);
sendOn(endsNow);
