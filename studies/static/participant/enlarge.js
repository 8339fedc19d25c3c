// Shows one panel over the whole window. The panel itself moves there, so a video is not played anew.

/** Resolves when it is back in its place. */
export function enlarge(panel, dialog) {
  const [frame, room] = [panel.querySelector(".frame"), dialog.querySelector(".room")];
  const controls =
    panel.querySelector(".wipe") ??
    (frame.querySelector("video") && panel.closest(".side").querySelector(".transport"));
  const [width, height] = ["width", "height"].map((name) => frame.firstElementChild.getAttribute(name));
  const within = (box) => Math.min(box.clientWidth, (box.clientHeight * width) / height);
  const before = within(frame);
  const returns = [lend(frame, room), ...(controls ? [lend(controls, dialog)] : [])];
  dialog.showModal();
  // Where the window has no more room, as for a wide clip on a phone, it grows all the same and can be scrolled.
  frame.style.width = `${Math.floor(within(room) > 1.15 * before ? within(room) : 2 * before)}px`;
  dialog.querySelector(".close").onclick = () => dialog.close();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      frame.style.width = "";
      for (const giveBack of returns) giveBack();
      resolve();
    };
  });
}

/** Leaves a gap of the same height, so that the page keeps its place. */
function lend(element, to) {
  const gap = document.createElement("div");
  gap.style.height = `${element.offsetHeight}px`;
  element.replaceWith(gap);
  to.append(element);
  return () => gap.replaceWith(element);
}
