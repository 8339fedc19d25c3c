// A page's picture or video that did not arrive is asked for again, until it does or the page is left.
// An example's other panels follow the video that is played.

import { follow } from "./timeline.js";

function again(media) {
  setTimeout(() => {
    if (media.isConnected) media.src = media.getAttribute("src");
  }, 2000);
}

addEventListener("error", ({ target }) => target.matches?.(".picture") && again(target), true);
for (const media of document.querySelectorAll(".picture")) {
  if (media.error || (media.complete && !media.naturalWidth)) again(media);
}

const followed = new WeakSet();

function keepInStep({ type, target }) {
  const side = target.closest?.(".example .shown");
  if (!side) return;
  if (!followed.has(side)) side.querySelectorAll("[data-timeline]").forEach(follow);
  followed.add(side);
  for (const video of side.querySelectorAll("video")) {
    if (video === target || video.duration !== target.duration) continue;
    if (Math.abs(video.currentTime - target.currentTime) > 0.2) video.currentTime = target.currentTime;
    if (type === "play") video.play().catch(() => {});
    if (type === "pause" && !target.ended) video.pause();
  }
}

for (const name of ["play", "pause", "seeked"]) addEventListener(name, keepInStep, true);
