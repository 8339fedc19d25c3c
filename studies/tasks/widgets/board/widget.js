// Moving a chess piece by dragging, click or keyboard. The server sends the legal moves, so no rules are needed here.

import { allowDragging } from "./dragging.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -8, ArrowDown: 8 };
const PROMOTED = { q: "queen", r: "rook", b: "bishop", n: "knight" };
const addresses = {}; // of the pieces' pictures, by names such as "white rook"

/** Calls `onMove` with the position of the chosen move among the legal ones, or with null when it is taken back. */
export function start(form, onMove, over) {
  const [status, promotion, grid] = [".move", ".promotion", ".squares"].map((part) => form.querySelector(part));
  const moves = status.dataset.moves
    .trim()
    .split(" ")
    .map((pair) => pair.split(":"));
  const squares = [...grid.querySelectorAll("[data-square]")];
  const arrow = grid.appendChild(form.querySelector(".arrow"));
  const [prompt, said, { made, promote, begun }] = [
    status.textContent,
    JSON.parse(status.dataset.said),
    status.dataset,
  ];
  const starting = (text) => moves.filter(([move]) => move.startsWith(text));
  const named = (name) => squares.find((square) => square.dataset.square === name);
  const pieceOn = (name) => named(name).dataset.piece;
  const closed = () => form.querySelector(".answers").disabled || squares[0].disabled;
  let picked = ""; // "", then "e7", then "e7e8", and for a promotion "e7e8q"

  for (const [piece, svg] of Object.entries(JSON.parse(status.dataset.pieces))) {
    addresses[piece] ??= URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  }

  function picture() {
    const [colour, kind] = pieceOn(picked.slice(0, 2)).split(" ");
    return Object.assign(new Image(), { src: addresses[`${colour} ${PROMOTED[picked[4]] ?? kind}`], alt: "" });
  }

  function draw() {
    const [from, to] = [named(picked.slice(0, 2)), named(picked.slice(2, 4))];
    for (const square of squares) {
      const name = square.dataset.square;
      square.setAttribute("aria-pressed", square === from || square === to);
      square.classList.toggle("reachable", picked.length === 2 && starting(picked + name).length > 0);
      square.classList.toggle("movable", square === to || starting(name).length > 0);
      square.classList.toggle("vacated", square === from && to !== undefined);
      square.replaceChildren(...(square === to ? [picture()] : []));
    }
    arrow.toggleAttribute("hidden", !to);
    if (to) aim(arrow, squares.indexOf(from), squares.indexOf(to));
  }

  function pick(text) {
    picked = text;
    const index = moves.findIndex(([move]) => move === picked);
    draw();
    promotion.hidden = !(picked.length === 4 && index < 0);
    if (index >= 0) status.textContent = made.replace("{move}", said[index]);
    else status.textContent = picked.length === 4 ? promote : picked ? begun.replace("{square}", picked) : prompt;
    onMove(index < 0 ? null : index);
    if (!promotion.hidden) promotion.querySelector("button").focus();
  }

  function focus(square) {
    for (const other of squares) other.tabIndex = other === square ? 0 : -1;
    square.focus({ preventScroll: true });
  }

  /** A piece that has been moved can be lifted from its new square too. */
  function lift(square) {
    if (closed()) return null;
    pick(square.dataset.square === picked.slice(2, 4) ? picked.slice(0, 2) : square.dataset.square);
    return picture();
  }

  function drop(square) {
    if (closed() || !square || !starting(picked + square.dataset.square).length) return;
    focus(square);
    pick(picked + square.dataset.square);
  }

  over.addEventListener("abort", () => {
    for (const square of squares) square.disabled = true;
  });
  allowDragging(grid, lift, drop);
  squares.forEach((square, index) => {
    square.disabled = false;
    square.addEventListener("click", () => {
      if (closed()) return;
      const name = square.dataset.square;
      focus(square);
      if (picked.length === 2 && starting(picked + name).length) pick(picked + name);
      else pick(name !== picked && starting(name).length ? name : "");
    });
    square.addEventListener("keydown", (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      const target = index + STEPS[event.key];
      const wraps = Math.abs(STEPS[event.key]) === 1 && target >> 3 !== index >> 3;
      if (squares[target] && !wraps) focus(squares[target]);
    });
  });
  for (const button of promotion.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      focus(named(picked.slice(2, 4)));
      pick(picked + button.value);
    });
  }
  // The first answer and the advice lie under the person's own arrow.
  for (const { className, dataset } of form.querySelectorAll("[data-drawn]")) {
    const other = grid.insertBefore(arrow.cloneNode(true), arrow);
    other.setAttribute("class", `drawn-${className}`);
    other.removeAttribute("hidden");
    aim(other, ...[0, 2].map((at) => squares.indexOf(named(dataset.drawn.slice(at, at + 2)))));
  }
  squares[56].tabIndex = 0;
  draw();
}

/** The arrow's units are squares. It stops short of the piece that it points at. */
function aim(arrow, from, to) {
  const [across, down] = [(to % 8) - (from % 8), (to >> 3) - (from >> 3)];
  const [tip, degrees] = [Math.hypot(across, down) - 0.36, (Math.atan2(down, across) * 180) / Math.PI];
  const path = arrow.firstElementChild;
  path.setAttribute("d", `M0 -.07H${tip - 0.3}v-.13l.3 .2l-.3 .2v-.13H0z`);
  path.setAttribute("transform", `translate(${(from % 8) + 0.5} ${(from >> 3) + 0.5}) rotate(${degrees})`);
}
