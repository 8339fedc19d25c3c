// Stand-ins take the most room that any condition needs. They are made from the numbers of
// studies/participant/rooms.py, with the classes of the real things, so that the browser measures them in the person's
// own font.

const FILLER = "Some words that take up room, "; // its letters are as wide as those of ordinary text

export function roomOf(element) {
  return JSON.parse(element.dataset.room);
}

/** Returns a function that takes them out again. */
export function addStandIns(root) {
  const { legends, free } = roomOf(root);
  const added = [];
  const add = (parent, element) => {
    element.classList.add("stand-in");
    added.push(parent.appendChild(element));
  };
  for (const side of root.querySelectorAll(".side")) {
    const places = [...side.querySelectorAll(".stimulus-place")];
    const playing = free && places.find((place) => roomOf(place).rooms.some((room) => room.shape && room.moves));
    for (const place of places) {
      const options = { transport: place === playing, enlarge: !root.querySelector(".overlay") };
      add(place, make("div", "overlaid", ...roomOf(place).rooms.map((room) => panel(room, options))));
    }
    const { caption } = roomOf(side);
    if (side.matches(".stills")) add(side, make("p", "caption quiet", filler(40)));
    if (caption.length) add(side, make("p", "caption", text(caption)));
  }
  add(root, make("div", "overlaid", ...legends.map(legend)));
  return () => {
    for (const element of added) element.remove();
  };
}

function panel({ shape, heading, words, labels, moves, wipes }, { transport, enlarge }) {
  const button = () => make("button", "enlarge", filler(10));
  const range = () => Object.assign(make("input", ""), { type: "range" });
  const parts = [
    make("div", "heading", heading && make("span", "", filler(heading)), shape && enlarge && button()),
    shape && make("div", "frame"),
    wipes && make("div", "wipe", make("span", "", filler(7)), range(), make("span", "", filler(7))),
    shape && moves && transport && make("div", "transport", make("button", "small"), range()),
    labels.length &&
      make("dl", "chart", ...labels.flatMap((length) => [make("dt", "", filler(length)), make("dd", "", svg())])),
    words.length && make("div", "words", text(words)),
  ];
  const element = make("div", shape || labels.length ? "panel" : "panel text", ...parts);
  element.classList.toggle("moves", moves);
  element.style.setProperty("--shape", shape);
  return element;
}

function legend(lengths) {
  return make("ul", "legend", ...lengths.map((length) => make("li", "", svg(), filler(length))));
}

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.filter(Boolean));
  return element;
}

function svg() {
  return document.createElementNS("http://www.w3.org/2000/svg", "svg");
}

function text(lengths) {
  return lengths.map((length) => filler(length) || " ").join("\n");
}

function filler(length) {
  return "".padEnd(length, FILLER);
}
