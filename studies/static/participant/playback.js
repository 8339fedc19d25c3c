// One video element, in browsers that block, pause and freeze it.

const FROZEN_MS = 8000;

/** Resolves once the tab can be seen. */
export async function visible() {
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** A damaged clip can leave `play` waiting for good. So can a hidden tab, which is no failure. */
export function begin(video) {
  let watchdog,
    waited = 0;
  return new Promise((resolve, reject) => {
    watchdog = setInterval(() => {
      waited = document.hidden ? 0 : waited + 1000;
      if (waited >= FROZEN_MS) reject(new Error("frozen"));
    }, 1000);
    video.play().then(resolve, reject);
  }).finally(() => clearInterval(watchdog));
}

/** Resolves with the time of the last frame. The clip waits while the tab is hidden, and fails if it freezes. */
export function untilEnd(video, onStall) {
  const done = new AbortController();
  const listen = (target, name, action) => target.addEventListener(name, action, { signal: done.signal });
  let frame, watchdog;
  const onFrame = (_, metadata) => {
    frame = metadata;
    if (!done.signal.aborted) video.requestVideoFrameCallback(onFrame);
  };
  video.requestVideoFrameCallback?.(onFrame);
  return new Promise((resolve, reject) => {
    // Frame callbacks can be skipped, so the last one counts only if it was for the end of the clip.
    const ended = () =>
      resolve(frame?.mediaTime > video.duration - 0.1 ? frame.expectedDisplayTime : performance.now());
    // The watchdog sees a failure to play.
    const followTab = () => (document.hidden ? video.pause() : video.play().catch(() => {}));
    let position = -1;
    watchdog = setInterval(() => {
      if (!document.hidden && video.currentTime === position) reject(new Error("frozen"));
      position = document.hidden ? -1 : video.currentTime;
    }, FROZEN_MS / 2);
    listen(video, "ended", ended);
    listen(video, "error", reject);
    listen(video, "waiting", () => video.currentTime > 0 && onStall());
    listen(document, "visibilitychange", followTab);
    if (video.error) reject(video.error);
    else if (video.ended) ended();
    else if (document.hidden) video.pause();
  }).finally(() => {
    done.abort();
    clearInterval(watchdog);
  });
}

/** Shows the last frame without playing. */
export async function toLastFrame(video) {
  const until = (name) =>
    new Promise((resolve, reject) => {
      video.addEventListener(name, resolve, { once: true });
      video.addEventListener("error", reject, { once: true });
      setTimeout(reject, FROZEN_MS, new Error("frozen"));
    });
  if (!video.readyState) await until("loadedmetadata");
  video.currentTime = video.duration;
  await until("seeked");
}

/** How much of it has really played, from 0 to 1. */
export function share({ played, duration }) {
  let seconds = 0;
  for (let range = 0; range < played.length; range++) seconds += played.end(range) - played.start(range);
  return Number(Math.min(1, seconds / duration || 0).toFixed(3));
}
