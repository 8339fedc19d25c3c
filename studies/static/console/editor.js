// The text editor: Ace, with the check as one types, its marks and fixes, and completion from the server.
import * as drafts from "./drafts.js";

const [form, box, findings, hint] = ["edit", "text", "findings", "hint"].map((id) => document.getElementById(id));
const name = form.elements.name.value;
const PAUSE_MS = 500;
const RETRY_MS = 4000;
const MODES = { yaml: "yaml", md: "markdown" };
let timer;
let following = false; // while the editor takes a text that was not typed in it
let marks = [];

drafts.open(name, { text: box.value, version: form.elements.version.value, changed: false });
ace.config.set("useStrictCSP", true);
const editor = ace.edit(
  box.parentNode.insertBefore(Object.assign(document.createElement("div"), { id: "code" }), box),
  {
    value: drafts.files()[name].text,
    mode: `ace/mode/${MODES[name.split(".").pop().toLowerCase()] ?? "text"}`,
    useWorker: false,
    newLineMode: "unix",
    tabSize: 2,
    wrap: true,
    minLines: 20,
    maxLines: 400,
    showPrintMargin: false,
    showFoldWidgets: false,
    enableMobileMenu: false,
    enableKeyboardAccessibility: true,
    textInputAriaLabel: name,
  },
);
box.hidden = true;
let opened = drafts.files()[name];

function mark() {
  const lines = (selector, key) => [...findings.querySelectorAll(selector)].map((each) => Number(each.dataset[key]));
  const gaps = findings.querySelector("[data-gaps]").dataset.gaps.split(" ").filter(Boolean).map(Number);
  const kinds = { wrong: lines("[data-line]", "line"), gap: [...gaps, ...lines("[data-doubted]", "mend")] };
  for (const id of marks) editor.session.removeMarker(id);
  marks = Object.entries(kinds).flatMap(([kind, numbers]) =>
    numbers.map((line) => editor.session.addMarker(new ace.Range(line - 1, 0, line - 1, Infinity), kind, "fullLine")),
  );
  explain();
}

/** Says what the key at the cursor is for. */
function explain() {
  const { row, column } = editor.getCursorPosition();
  const keys = JSON.parse(findings.querySelector("#keys").textContent)[row + 1] ?? [];
  const line = editor.session.getLine(row);
  const [key, entry, about] =
    keys.findLast(([word]) => line.slice(0, column + word.length + 1).includes(`${word}:`)) ?? keys[0] ?? [];
  const link = Object.assign(document.createElement("a"), {
    href: form.dataset.manual + entry,
    target: "_blank",
    textContent: key,
  });
  if (key) hint.replaceChildren(link, `: ${about.replaceAll("`", "")}`);
  else if (name === "study.yaml") hint.replaceChildren("Esc leaves the editor. Ctrl+Space offers keys and values.");
  else hint.replaceChildren("Esc leaves the editor.");
}

function follow() {
  // Edits from the forms were made on this text, so it stays as it is until they are in it.
  editor.setReadOnly(drafts.waiting() > 0 || (opened.changed && !drafts.files()[name]));
  opened = drafts.files()[name] ?? opened;
  if (opened.text === editor.getValue()) return;
  following = true;
  editor.session.doc.setValue(opened.text);
  following = false;
}

async function check() {
  clearTimeout(timer);
  const reply = await drafts.exchange(form.dataset.check, { at: name });
  if (!reply && editor.getReadOnly()) timer = setTimeout(check, RETRY_MS);
  if (reply?.error) drafts.refuse(reply.error);
  follow();
  if (reply?.html) {
    findings.innerHTML = reply.html;
    mark();
  }
  return reply;
}

editor.on("change", () => {
  if (following) return;
  drafts.type(name, editor.getValue(), drafts.files()[name] ?? opened);
  opened = drafts.files()[name];
  for (const button of findings.querySelectorAll("[data-mend]")) button.disabled = true; // its line may have moved
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MS);
});
editor.selection.on("changeCursor", explain);
findings.addEventListener("click", (event) => {
  const { line, mend } = event.target.dataset;
  if (mend && !editor.getReadOnly())
    editor.session.replace(new ace.Range(mend - 1, 0, mend - 1, Infinity), event.target.value);
  if (!line && !mend) return;
  event.preventDefault();
  goTo(Number(line ?? mend));
});

function goTo(line) {
  editor.gotoLine(line, Infinity);
  editor.focus();
  editor.renderer.once("afterRender", () => editor.textInput.getElement().scrollIntoView({ block: "center" }));
}

const completer = {
  identifierRegexps: [/[\w.+-]/],
  async getCompletions(_, session, position, __, offer) {
    const cursor = [...session.getValue().slice(0, session.doc.positionToIndex(position))].length;
    const reply = await drafts.ask(form.dataset.complete, { cursor });
    offer(
      null,
      (reply?.words ?? []).map(({ word, text, about }, place) => ({
        caption: word,
        value: text,
        docText: about.replaceAll("`", ""),
        score: -place,
      })),
    );
  },
};
if (name === "study.yaml") {
  editor.setOptions({
    enableBasicAutocompletion: [completer],
    enableLiveAutocompletion: [completer],
    liveAutocompletionDelay: 200,
    liveAutocompletionThreshold: 2,
  });
  // Ace would put its list outside the page's landmarks, with a hidden field that Tab stops at.
  const offers = ace.require("ace/autocomplete").Autocomplete.for(editor);
  Object.assign(offers, { editor, parentNode: box.parentNode });
  offers.getPopup().textInput.getElement().tabIndex = -1;
}

drafts.saveWith(check);
drafts.whenReplaced(() => {
  follow();
  check();
});
follow();
mark();
if (drafts.unsaved().length || drafts.waiting()) check();
if (location.hash.startsWith("#line-")) goTo(Number(location.hash.slice(6)));
