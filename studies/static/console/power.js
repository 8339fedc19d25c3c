// The power beside the sample size. A worker simulates it, so it is asked for only once the typing has stopped.
import * as drafts from "./drafts.js";

const PAUSE_MS = 1000;
let timer, shownFor;

const design = () => JSON.stringify(Object.values(drafts.files()).map((file) => file.text));
const made = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

export function showPower(url) {
  const box = document.getElementById("power");
  if (!box || (shownFor === design() && box.dataset.done)) return;
  box.className = "note";
  box.textContent = "Working out the power…";
  delete box.dataset.done;
  clearTimeout(timer);
  timer = setTimeout(() => ask(url, box), PAUSE_MS);
}

async function ask(url, box) {
  const asked = design();
  const reply = await drafts.ask(url);
  if (!box.isConnected) return;
  clearTimeout(timer);
  if (!reply || reply.waiting || asked !== design()) {
    timer = setTimeout(() => ask(url, box), PAUSE_MS * (reply ? 1 : 5));
    return;
  }
  [shownFor, box.dataset.done, box.className] = [asked, "yes", reply.low ? "banner" : "note"];
  box.textContent = reply.text ?? reply.error;
  if (reply.more?.length)
    box
      .appendChild(made("details"))
      .append(made("summary", "What this assumes"), ...reply.more.map((text) => made("p", text)));
}
