// The builder. Each change joins the draft. The server writes it into the text, and returns the forms as they then are.
import * as drafts from "./drafts.js";
import { morph } from "./morph.js";
import { showPower } from "./power.js";
import { showPreview } from "./preview.js";
import "./trying.js";

const builder = document.getElementById("builder");
const PAUSE_MS = 350;
const RETRY_MS = 4000;
const MOST_WAITING = 200;
const TYPED = "input[data-action]:not([type], [list]), textarea[data-action]";
const view = { at: builder.dataset.at, cell: 0 };
let timer, focusNext;
let upload = null; // the one under way, with whether its place may have moved since

function edit(field, change, typed = false) {
  const { row, column } = { ...field.closest("[data-row]")?.dataset, ...field.closest("[data-column]")?.dataset };
  drafts.edit({ address: field.dataset.address, row, column, ...change }, typed ? field.id : undefined);
  if (drafts.waiting() >= MOST_WAITING) pause();
}

function refresh(delay = 0) {
  clearTimeout(timer);
  timer = setTimeout(update, delay);
}

async function update() {
  clearTimeout(timer);
  const asked = view.at;
  const reply = await drafts.exchange(builder.dataset.edit, { ...view });
  if (!reply) refresh(RETRY_MS);
  if (reply?.error) drafts.refuse(reply.error);
  if (!reply?.html) return reply;
  const stayed = view.at === asked;
  if (stayed) view.at = reply.at;
  if (upload && reply.reread) upload.moved = true;
  show(reply);
  builder.disabled = Boolean(upload);
  if (!focusNext || !stayed || upload) return reply;
  focus(document.getElementById(reply.focus ? `${focusNext.way ?? "in"}-${reply.focus}` : focusNext.id));
  focusNext = null;
  return reply;
}

function show(reply) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: reply.html }).content;
  // The server trims what is typed. But after another's change, a field may stand for something else.
  const typing = (field) =>
    field === document.activeElement &&
    !builder.disabled &&
    !reply.reread &&
    field.matches("input[data-action]:not([type]), textarea[data-action]");
  morph(builder, fresh, typing);
  if (view.at !== (new URLSearchParams(location.search).get("at") ?? ""))
    history.replaceState(null, "", `?at=${view.at}`);
  showPreview(reply.preview);
  showPower(builder.dataset.power);
}

function focus(place) {
  const usable = ":is(input, select, textarea, button:not(.moves *), .opener):not(:disabled)";
  const target = place?.matches("button:enabled, h2")
    ? place
    : (place?.closest("[id^=in-]")?.querySelector(usable) ?? document.getElementById("heading"));
  target?.focus();
  if (target?.matches("input.name")) target.select();
}

/** Positions are about to shift, so the forms wait until they are up to date. `way` is that of a move. */
function pause(way) {
  focusNext = { id: document.activeElement.closest("[id^=in-]")?.id ?? "heading", way };
  builder.disabled = true;
}

/** Files cannot wait in the draft, so they go first. Putting them in their place is then an edit like any other. */
async function send(field) {
  const [files, { address, upload: action }] = [[...field.files], field.dataset];
  field.value = "";
  pause();
  upload = {};
  drafts.announce("Uploading…");
  const reply = await drafts.ask(builder.dataset.upload, {}, files);
  const { moved } = upload;
  upload = null;
  if (reply?.stored?.length && !moved) drafts.edit({ address, action, value: reply.stored[0], uploaded: reply.stored });
  drafts.announce(
    reply?.news && reply.news + (moved ? " The study has changed meanwhile, so nothing was put in its place." : ""),
  );
  drafts.refuse(reply ? reply.error : "Nothing was uploaded. Choose the files again once you can go on.");
  refresh();
}

builder.addEventListener("input", ({ target }) => {
  const { action, file } = target.dataset;
  if (file) drafts.type(file, target.value);
  else if (target.matches(TYPED)) edit(target, { action, value: target.value }, true);
  else return;
  // Half a name may be another's, so it is sent when its field is left.
  if (action?.endsWith("rename")) clearTimeout(timer);
  else refresh(PAUSE_MS);
});
builder.addEventListener("focusout", ({ target }) => target.matches(TYPED) && drafts.waiting() && refresh());
builder.addEventListener("change", ({ target }) => {
  const { action } = target.dataset;
  if (target.dataset.upload) return target.files.length && send(target);
  if (target.id === "cell") view.cell = Number(target.value);
  else if (!action || target.matches("button")) return;
  else if (action === "switch") edit(target, { action: "set", value: String(target.checked) });
  else if (action === "tick") edit(target, { action: target.checked ? "tick" : "untick", value: target.value });
  else if (!target.matches(TYPED)) edit(target, { action, value: target.value });
  // What stands under a menu, such as a table's grid, belongs to its former choice.
  if (target.matches("select[id^=at-]"))
    document.getElementById(`under-${target.dataset.address}`)?.setAttribute("inert", "");
  refresh();
});
builder.addEventListener("click", (event) => {
  const [button, link] = [event.target.closest("button[data-action]"), event.target.closest("[data-go]")];
  if (button) {
    const { action } = button.dataset;
    pause(action === "move" ? button.value : undefined);
    edit(button, { action, value: button.value });
    refresh();
  }
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  view.at = link.dataset.go.replace(/\/[^/]+\/\.\.$/, "");
  if (!link.matches(".opener")) focusNext = { id: link.closest("nav") ? "heading" : `in-${view.at}` };
  refresh();
});
addEventListener("beforeunload", (event) => upload && event.preventDefault());
addEventListener("focus", () => refresh());

drafts.saveWith(update);
drafts.whenReplaced(() => {
  builder.disabled = true; // The forms show a draft that is gone.
  if (upload) upload.moved = true;
  refresh();
});
refresh();
