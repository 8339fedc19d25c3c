// A method's words and bars, which change with the frame that their side's video shows.

export function follow(element) {
  // A side's game comes before its other videos, and they all play in step.
  let panel = element.closest(".stimulus-place") ?? element.closest(".panel, .shown > div");
  while (!panel.querySelector("video")) panel = panel.previousElementSibling;
  const [video, steps] = [panel.querySelector("video"), JSON.parse(element.dataset.timeline)];
  const draw = element.matches(".chart") ? barsOf(element) : (words) => (element.textContent = words);
  // An unseen copy of the longest step keeps its room, so that nothing jumps while it plays.
  const size = ([, state]) => state.length * 1000 + JSON.stringify(state).length;
  draw(steps.reduce((most, step) => (size(step) > size(most) ? step : most))[1]);
  element.parentElement.appendChild(element.cloneNode(true)).removeAttribute("data-timeline");
  let drawn;
  const show = () => {
    const step = steps.filter(([from]) => from <= video.currentTime + 0.002).at(-1);
    if (step !== drawn) {
      drawn = step;
      draw(step[1]);
    }
  };
  const eachFrame = () => {
    show();
    if (!video.paused && video.isConnected) requestAnimationFrame(eachFrame);
  };
  video.addEventListener("play", eachFrame);
  for (const name of ["pause", "seeked", "ended"]) video.addEventListener(name, show);
  show();
}

function barsOf(chart) {
  const model = [...chart.children].slice(0, 3).map((cell) => cell.cloneNode(true));
  const [zero, colours] = [Number(chart.dataset.zero), chart.dataset.colours.split(" ")];
  return (bars) => {
    const rows = bars.flatMap(([label, share]) => {
      const [term, picture, number] = model.map((cell) => cell.cloneNode(true));
      const [bar, end] = [picture.querySelector("rect"), (100 - zero) * share];
      term.textContent = label;
      bar.setAttribute("x", `${zero + Math.min(0, end)}%`);
      bar.setAttribute("width", `${Math.abs(end)}%`);
      bar.setAttribute("fill", colours[Number(end < 0)]);
      bar.parentNode.setAttribute("aria-label", `${Math.round(100 * share)}%`);
      return [term, picture, number];
    });
    chart.replaceChildren(...rows);
  };
}
