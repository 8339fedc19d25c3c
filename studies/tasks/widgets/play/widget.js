// A game, one move at a time. The server stores each move, and only then says what it led to.

import { hush } from "/static/participant/keys.js";
import { pause, post, Refused } from "/static/participant/network.js";

const SMALL = 260; // pixels. A smaller picture is enlarged with sharp edges
const SLOW_MS = 1500;

export async function start(form, choose, over) {
  const { base, position } = document.getElementById("stage").dataset;
  const game = form.querySelector(".game");
  const part = (name) => form.querySelector(`.game-${name}`);
  const buttons = [...part("actions").children];
  const later = [...form.querySelectorAll(".question:not([data-field=choice], [disabled])")];
  let now = null; // as the server last described the game, and null while a request is on its way
  let shownAt;
  let urls = [];

  const note = (text = "") => Object.assign(part("note"), { textContent: text, hidden: !text });

  async function send(turn) {
    now = null;
    const slow = setTimeout(() => note(game.dataset.busy), SLOW_MS);
    const body = JSON.stringify({ ...turn, position: Number(position) });
    let reply;
    try {
      for (let wait = 200; !over.aborted; wait = Math.min(2 * wait, 3000)) {
        reply = await post(`${base}play`, body);
        if (!reply.busy) break;
        await pause(wait);
      }
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
    } finally {
      clearTimeout(slow);
    }
    if (over.aborted) return;
    if (!reply?.game) return location.reload(); // The study has gone on elsewhere, and the page will say how.
    await show(reply.game);
    // The time of a move includes that of asking for its advice.
    if (turn.kind !== "ask" && turn.kind !== "first") shownAt = performance.now();
    now = reply.game.over ? null : reply.game;
  }

  /** The pictures are decoded first, so that everything changes in one frame. */
  async function show(state) {
    const before = urls;
    urls = state.pictures.map((text) => {
      const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
      return URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    });
    const aside = Object.assign(part("aside").cloneNode(), { innerHTML: state.aside });
    const screen = Object.assign(part("screen").firstElementChild.cloneNode(), { hidden: false });
    const images = urls.length ? [screen, ...aside.querySelectorAll("img")] : [];
    await Promise.allSettled(images.map((image, place) => Object.assign(image, { src: urls[place] }).decode()));
    for (const image of images)
      image.classList.toggle("sharp", Math.max(image.naturalWidth, image.naturalHeight) <= SMALL);
    if (urls.length) {
      part("screen").replaceChildren(screen);
      for (const url of before) URL.revokeObjectURL(url);
    }
    part("aside").replaceWith(aside);
    part("score").textContent = state.score;
    part("left").textContent = state.left;
    part("words").textContent = state.words;
    note(state.stored ? "" : game.dataset.elsewhere);
    if (state.awaited !== "ask" && document.activeElement === part("ask")) buttons[0].focus({ preventScroll: true });
    part("ask").hidden = part("ask").disabled = state.awaited !== "ask";
    for (const button of buttons) {
      button.classList.toggle("advised", Number(button.value) === state.advice);
      button.classList.toggle("first", Number(button.value) === state.first);
    }
    game.dataset.number = state.number;
    if (state.over) finish();
  }

  function finish() {
    form.closest("[tabindex]").focus({ preventScroll: true }); // A disabled button hears no keys.
    // The buttons keep their place, so that one tap or key too many answers no question.
    for (const button of buttons) button.disabled = true;
    if (later.length) hush();
    for (const question of later) question.disabled = false;
    game.classList.add("over");
    choose("over");
  }

  for (const question of later) question.disabled = true; // so that their keys do not count during the game
  part("ask").addEventListener("click", () => now && send({ kind: "ask", number: now.number }));
  for (const button of buttons)
    button.addEventListener("click", () => {
      const kind = now?.awaited === "first" ? "first" : "move";
      if (now) send({ kind, number: now.number, action: Number(button.value), rt_ms: performance.now() - shownAt });
    });
  await send({ kind: "look" });
}
