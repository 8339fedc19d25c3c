// The draft: all that is not saved yet, from the forms and the text alike. This browser keeps it for every tab.
//
// `files` has by name a text, the version of the saved file that it started from, and whether it differs from that.
// `edits` are changes from the forms that the server has yet to write into those texts. They name their places by
// position, so they are stored and sent only together with the texts that they were made on.
// `aside` has the keys that a change of kind has taken out of the study file.
const element = (id) => document.getElementById(id);
const KEY = element("kept").dataset.key;
const EMPTY = { files: {}, edits: [], aside: {} };
const SAME_STEP_MS = 2000;
const listeners = [];
const [undoable, redoable] = [[], []];
let stored = localStorage.getItem(KEY);
let draft = JSON.parse(stored) ?? EMPTY; // never changed, but replaced
let writing = true; // Only the tab that was worked in last stores the draft, so two never write over each other.
let atRisk = false; // whether the browser has refused to keep it
let latest = {}; // the field that was last typed in, and when
let turn = Promise.resolve();

export const files = () => draft.files;
export const waiting = () => draft.edits.length;
const changed = (one) => Object.entries(one.files).filter(([, file]) => file.changed);
export const unsaved = () => changed(draft).map(([name]) => name);

/** The listener is called when the draft changes by other means than this page's fields. */
export const whenReplaced = (listener) => listeners.push(listener);
function replaced() {
  for (const listener of listeners) listener();
}

function keep(next) {
  draft = next;
  const text = waiting()
    ? JSON.stringify(draft)
    : unsaved().length
      ? JSON.stringify({ ...draft, files: Object.fromEntries(changed(draft)) })
      : null;
  try {
    if (writing && text !== stored) text ? localStorage.setItem(KEY, text) : localStorage.removeItem(KEY);
    if (writing) [stored, atRisk] = [text, false];
  } catch {
    atRisk = true;
  }
  tell();
}

function tell() {
  const words = unsaved().length ? `Not saved: ${unsaved().join(", ")}` : waiting() ? "Not saved" : "All is saved";
  if (element("unsaved").textContent !== words) element("unsaved").textContent = words;
  element("discard").hidden = !unsaved().length && !waiting();
  element("at-risk").hidden = !atRisk;
  if (!waiting()) element("held").hidden = true;
  if (element("undo")) [element("undo").disabled, element("redo").disabled] = [!undoable.length, !redoable.length];
}

const show = (id) => (text) => Object.assign(element(id), { textContent: text ?? "", hidden: !text });
export const [refuse, announce] = [show("refusal"), show("news")];

/** One step that Undo takes back. Typing on in the same field belongs to the same step. */
function act(parts, field) {
  if (!field || field !== latest.field || Date.now() - latest.time > SAME_STEP_MS) undoable.push(draft);
  [latest, redoable.length, writing] = [{ field, time: Date.now() }, 0, true];
  refuse(null);
  announce(null);
  keep({ ...draft, ...parts });
}

function forgetSteps() {
  [undoable.length, redoable.length, latest] = [0, 0, {}];
}

/** For a file that the page came with. */
export const open = (name, file) => keep({ ...draft, files: { [name]: file, ...draft.files } });

export const type = (name, text, file = draft.files[name]) =>
  act({ files: { ...draft.files, [name]: { ...file, text, changed: true } } }, name);

/** What is typed in a `field` replaces what was last typed in it, if that is still waiting. */
export function edit(change, field) {
  const earlier = field && draft.edits.at(-1)?.field === field ? draft.edits.slice(0, -1) : draft.edits;
  act({ edits: [...earlier, { ...change, field }] }, field);
}

/** Sends the files with `more`. The reply is null if the server is away or the login has ended. */
export async function ask(url, more = {}, uploads = []) {
  const body = new FormData();
  // A login in another tab changes the token, so the page's own may be out of date.
  body.set("csrfmiddlewaretoken", document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "");
  body.set("sent", JSON.stringify({ files: draft.files, ...more }));
  for (const file of uploads) body.append("uploads", file);
  const reply = await fetch(url, { method: "POST", body }).catch(() => null);
  const json = reply?.headers.get("Content-Type") === "application/json" ? await reply.json().catch(() => null) : null;
  const shutOut = !json && Boolean(reply?.redirected || [401, 403].includes(reply?.status));
  const away = !json && !shutOut && (!reply || reply.ok || reply.status > 500);
  element("logged-out").hidden = !shutOut;
  element("offline").hidden = !away;
  const causes = {
    400: "it is too much at once",
    413: "it is too large",
    404: "the study is gone, or you are no longer on its team",
  };
  if (json !== null || shutOut || away) return json;
  const cause = causes[reply.status] ?? "it has run into a fault";
  return { error: `The server has refused this: ${cause}. Your text is kept in this browser.` };
}

/**
 * Sends the whole draft, and takes the reply's in its place. One is under way at a time. If the draft has changed
 * meanwhile, it stays as it is, to be sent again. The reply has `reread` if it brings a file that a colleague
 * has saved.
 */
export function exchange(url, more) {
  turn = turn.then(async () => {
    const sent = draft;
    const reply = await ask(url, { ...sent, ...more });
    element("held").hidden = Boolean(reply?.files) || !waiting();
    if (!reply?.files) return reply;
    if (draft !== sent) {
      keep({ ...draft, files: sinceSaved(sent, reply) });
      return { next: reply.next, error: reply.error };
    }
    reply.reread = Object.entries(sent.files).some(
      ([name, file]) => !file.changed && reply.files[name] && reply.files[name].version !== file.version,
    );
    const [next, last] = [{ files: reply.files, edits: [], aside: reply.aside }, undoable.at(-1)];
    if (last && !last.edits.length && JSON.stringify(changed(last)) === JSON.stringify(changed(next))) {
      undoable.pop(); // it changed nothing
      latest = {};
    }
    keep(next);
    if (element("conflicts").dataset.shown !== reply.conflicts)
      element("conflicts").innerHTML = element("conflicts").dataset.shown = reply.conflicts;
    return reply;
  });
  return turn;
}

/** What was typed during a save starts from the version that it saved. */
function sinceSaved(sent, reply) {
  const saved = (name, file) =>
    sent.files[name]?.version === file.version && sent.files[name].text === reply.files[name]?.text;
  return Object.fromEntries(
    Object.entries(draft.files).map(([name, file]) => [
      name,
      saved(name, file) ? { ...file, version: reply.files[name].version } : file,
    ]),
  );
}

/** Sets up Save. `update` exchanges the draft and shows it, and resolves to the reply. */
export function saveWith(update) {
  element("edit").addEventListener("submit", async (event) => {
    event.preventDefault();
    refuse(null);
    announce(null);
    while (waiting()) if (!(await update()) || !element("refusal").hidden) return;
    writing = true;
    const reply = await exchange(element("save-bar").dataset.save, { render: event.submitter?.id === "render" });
    if (!reply) return;
    refuse(reply.error);
    if (reply.next) return location.assign(reply.next);
    if (!element("conflicts").firstElementChild) forgetSteps(); // They started from versions that are gone.
    element("conflicts").firstElementChild?.scrollIntoView({ block: "nearest" });
    tell();
    update();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    document.activeElement.dispatchEvent(new Event("change", { bubbles: true }));
    element("edit").requestSubmit(element("save"));
  });
}

for (const [id, from, to] of [
  ["undo", undoable, redoable],
  ["redo", redoable, undoable],
]) {
  element(id)?.addEventListener("click", () => {
    to.push(draft);
    [latest, writing] = [{}, true];
    refuse(null);
    announce(null);
    keep({ ...from.pop() });
    replaced();
  });
}
element("discard").addEventListener("click", () => {
  if (!confirm(`Discard your changes${unsaved().length ? ` to ${unsaved().join(", ")}` : ""}?`)) return;
  act(EMPTY);
  replaced();
});
element("drop").addEventListener("click", () => {
  if (!confirm("Drop the changes that are waiting?")) return;
  act({ edits: [] });
  replaced();
});
element("conflicts").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  const { name, version } = target.closest("section").dataset;
  const { [name]: mine, ...others } = draft.files;
  if (target.value === "mine") act({ files: { ...others, [name]: { ...mine, version } } });
  else if (waiting())
    return refuse("Some changes are still waiting for the server. Try again once they have reached it.");
  else if (confirm(`Discard your changes to ${name}?`)) act({ files: others });
  replaced();
});
addEventListener("storage", ({ key }) => {
  if (key !== KEY) return;
  [stored, writing] = [localStorage.getItem(KEY), false];
  forgetSteps();
  keep(JSON.parse(stored) ?? { ...EMPTY });
  replaced();
});
addEventListener("beforeunload", (event) => atRisk && event.preventDefault());
addEventListener("pageshow", (event) => event.persisted && location.reload());

tell();
