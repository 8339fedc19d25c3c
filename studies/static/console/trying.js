// Draws one moment with a level's method, and shows it under the level.
import * as drafts from "./drafts.js";

const builder = document.getElementById("builder");
const POLL_MS = 1000;

builder.addEventListener("click", async ({ target }) => {
  if (!target.matches("button[data-try]")) return;
  const place = target.closest("details");
  const output = place.querySelector(".tried");
  const moment = Object.fromEntries(
    [...place.querySelectorAll("input")].map((input) => [input.name, Number(input.value)]),
  );
  const asked = { at: target.dataset.try, moment, files: drafts.files() };
  const mine = String(Math.random());
  output.dataset.turn = mine;
  let reply = { waiting: true, progress: 0 };
  for (let wait = 0; reply?.waiting; wait = POLL_MS) {
    output.textContent = `Drawing… ${Math.round(100 * reply.progress)}%`;
    await new Promise((done) => setTimeout(done, wait));
    reply = await drafts.ask(builder.dataset.try, asked);
    if (!output.isConnected || output.dataset.turn !== mine) return;
  }
  if (!reply?.content) {
    output.textContent = reply?.error ?? "";
    return;
  }
  const src = URL.createObjectURL(
    new Blob([Uint8Array.from(atob(reply.content), (letter) => letter.charCodeAt(0))], { type: reply.type }),
  );
  const still = reply.type.startsWith("image/");
  const label = "The moment, as this level shows it";
  const medium = Object.assign(
    document.createElement(still ? "img" : "video"),
    { src },
    still ? { alt: label } : { ariaLabel: label, controls: true, muted: true, autoplay: true },
  );
  output.replaceChildren(medium, `${reply.words} In the study, all clips of a set share one colour scale.`);
});

// What was drawn is of the level as it was.
builder.addEventListener(
  "change",
  ({ target }) => target.dataset.action && target.closest(".part")?.querySelector(".tried")?.replaceChildren(),
);
