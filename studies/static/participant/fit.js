// Makes a stimulus's pictures as large as the window allows. Only stand-ins are measured, and they are the same under
// every condition, so the game gets one size and one place whatever comes with it.

import { addStandIns, roomOf } from "./stand-ins.js";

const LEAST = 200; // pixels of height, or for a wide picture as much area as that square. Scrolling is better than less
const LEAST_BESIDE = 184; // beside the question, where five upright pictures then fit into a row on a laptop
const MARGIN = 12;
const WORTH_STACKING = 1.5; // times the area. Side by side, two are easier to compare
const STEPS = [24, 2]; // pixels between the heights that are tried, first coarsely and then finely
const WRITTEN = ".panel > :is(.steady, .words, .chart), .caption:not(.quiet)";
const beside = matchMedia("(min-width: 52rem)");

export function fit(root) {
  let width;
  root.classList.add("fitted");
  root.querySelectorAll(".side").forEach(tellShapes);
  const again = () => {
    if (!root.isConnected) return removeEventListener("resize", again);
    // A phone's height changes while it scrolls and when its keyboard opens.
    if (beside.matches || innerWidth !== width) layOut(root);
    width = innerWidth;
  };
  addEventListener("resize", again);
  again();
}

function tellShapes(side) {
  const places = [...side.querySelectorAll(".stimulus-place")];
  const game = places.map(roomOf).find((room) => room.anchored)?.shape ?? 1;
  side.style.setProperty("--game", game);
  for (const place of places) {
    const { shape, rooms } = roomOf(place);
    if (rooms.some((room) => room.labels.length)) place.style.setProperty("--readable", "20rem");
    if (!shape) continue;
    const [share, medium] = [Number(place.dataset.share), place.querySelector(".frame > :first-child")];
    const own = medium && !share ? medium.getAttribute("width") / medium.getAttribute("height") : shape;
    const least = rooms.some((room) => room.moves || room.labels.length) ? "13rem" : `${Math.min(13, 11.5 * shape)}rem`;
    const values = { widest: shape, span: Math.min(shape, Math.sqrt(shape * game)), least, shape: own };
    for (const [name, value] of Object.entries(values)) place.style.setProperty(`--${name}`, value);
    place.firstElementChild?.style.setProperty("--share", share || 1);
    place.classList.add("pictured");
  }
}

function layOut(root) {
  const scrolled = scrollY;
  const games = [...root.querySelectorAll(".stimulus-place")].filter((place) => roomOf(place).anchored);
  for (const element of root.querySelectorAll(".side, .stimulus-place, .scrolls")) element.style.height = "";
  const kept = [
    ...games.map((game) => [game, "--heading", ".stand-in .heading:has(+ .frame)"]),
    ...[...root.querySelectorAll(".side")].map((side) => [side, "--caption", ".stand-in.caption:not(.quiet)"]),
  ];
  for (const [element, name] of kept) element.style.removeProperty(name);
  root.classList.add("fitting");
  const removeStandIns = addStandIns(root);
  arrange(root);
  for (const [element, name, standIns] of kept) element.style.setProperty(name, `${tallest(element, standIns)}px`);
  // What stands above a game keeps its room, used or not. Elsewhere the page closes up.
  const lowest = Math.max(...games.map((game) => box(game).top));
  const innerFirst = [...root.querySelectorAll(".side, .stimulus-place")].reverse();
  const above = innerFirst.filter((element) => box(element).bottom <= lowest);
  const heights = above.map((element) => box(element).height);
  removeStandIns();
  root.classList.remove("fitting");
  for (const [index, element] of above.entries()) keepWithin(element, heights[index]);
  if (scrollY !== scrolled) scrollTo(scrollX, scrolled);
}

/** Words that outgrow their room scroll inside it, since they must not push a game down. */
function keepWithin(element, height) {
  element.style.height = `${height}px`;
  const [written, excess] = [[...element.querySelectorAll(WRITTEN)].at(-1), element.scrollHeight - height];
  if (!written || excess <= 2) return;
  written.style.height = `${box(written).height - excess}px`;
  written.classList.add("scrolls");
  written.tabIndex = 0;
}

/** Tries a pair, or a row of stills, above each other too, and keeps what fits with the larger pictures. */
function arrange(root) {
  const sides = root.querySelectorAll(".side").length;
  const stackable = beside.matches && (root.querySelector(".stills") ? sides === 1 : sides > 1);
  const attempt = (stacked) => {
    root.classList.toggle("stacked", stacked);
    const fits = shrink(root);
    root.classList.toggle("fits", fits && beside.matches);
    return fits ? area(root) / (stacked ? WORTH_STACKING : 1) : -root.offsetHeight;
  };
  if (!stackable || attempt(false) >= attempt(true)) attempt(false);
}

/** The geometric mean, so that no picture grows at the cost of another. */
function area(root) {
  const areas = [...root.querySelectorAll(".stand-in .frame")].map((frame) => frame.clientWidth * frame.clientHeight);
  return areas.reduce((product, one) => product * one ** (1 / areas.length), 1);
}

/** Returns whether it fits. Smaller pictures may wrap into other rows, so heights are tried in turn, not by halving. */
function shrink(root) {
  const resize = (tall) => root.style.setProperty("--tall", `${tall}px`);
  const shapes = [...root.querySelectorAll(".pictured")].map((place) => roomOf(place).shape);
  const least = (beside.matches ? LEAST_BESIDE : LEAST) / Math.sqrt(Math.max(1, Math.min(...shapes, 4)));
  const largest = (parts, share) => {
    const fits = (tall) => {
      resize(tall);
      return parts.every((part) => box(part).bottom + scrollY <= innerHeight - MARGIN);
    };
    const most = Math.max(LEAST, Math.floor(innerHeight * share));
    let tall = most;
    while (!fits(tall)) {
      if (tall === least) return false;
      tall = Math.max(least, tall - STEPS[0]);
    }
    while (tall + STEPS[1] <= most && fits(tall + STEPS[1])) tall += STEPS[1];
    return fits(tall);
  };
  root.classList.remove("fits");
  // Above the question, only what moves has to be in sight at once. The rest waits to be scrolled to.
  const moving = [...root.querySelectorAll(".moves > :is(.frame, .transport), .moves:not(:has(.frame))")];
  if (largest(...(beside.matches ? [[root], 1] : [moving, 0.7]))) return true;
  // It has to scroll anyway. If long words are the cause, the pictures need not suffer for it.
  const pictures = root.querySelectorAll(".stand-in .frame");
  if (!beside.matches || !largest([...moving, ...pictures], 0.5)) resize(Math.max(LEAST, innerHeight * 0.35));
  return false;
}

function box(element) {
  return element.getBoundingClientRect();
}

function tallest(within, selector) {
  return Math.max(0, ...[...within.querySelectorAll(selector)].map((element) => box(element).height));
}
