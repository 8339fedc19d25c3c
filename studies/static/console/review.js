// Plays all of an item's conditions in step. At rest they show their last frame, which is what people are asked about.
import { follow as followVideo } from "../participant/timeline.js";

const DRIFT_SECONDS = 0.06;

function connect(item) {
  const videos = [...item.querySelectorAll("video")];
  const button = item.querySelector(".play");
  const slider = item.querySelector("[type=range]");
  let lead; // the longest

  const once = (video, name) => new Promise((resolve) => video.addEventListener(name, resolve, { once: true }));

  function seek(share) {
    for (const video of videos) video.currentTime = Math.min(share * lead.duration, video.duration);
  }

  function stop() {
    for (const video of videos) video.pause();
    button.textContent = "Play";
    seek(lead.currentTime / lead.duration);
  }

  function follow() {
    slider.value = lead.currentTime / lead.duration;
    if (button.textContent === "Play") return;
    if (lead.ended) return stop();
    for (const video of videos) {
      const astray = Math.abs(video.currentTime - lead.currentTime) > DRIFT_SECONDS;
      if (astray && !video.seeking && lead.currentTime < video.duration) video.currentTime = lead.currentTime;
    }
    requestAnimationFrame(follow);
  }

  function play() {
    if (lead.currentTime >= lead.duration) seek(0);
    button.textContent = "Pause";
    // A quick pause rejects the promise to play.
    for (const video of videos) if (video.currentTime < video.duration) video.play().catch(() => {});
    follow();
  }

  button.disabled = slider.disabled = true;
  button.addEventListener("click", () => (button.textContent === "Play" ? play() : stop()));
  slider.addEventListener("input", () => {
    const share = slider.valueAsNumber;
    stop();
    seek(share);
  });
  item.addEventListener(
    "error",
    () => (item.querySelector(".transport").textContent = "A clip could not be loaded."),
    true,
  );

  return async () => {
    for (const video of videos) {
      video.preload = "auto";
      video.load();
    }
    await Promise.all(videos.map((video) => once(video, "loadedmetadata")));
    lead = videos.reduce((longest, video) => (video.duration > longest.duration ? video : longest));
    for (const chart of item.querySelectorAll("[data-timeline]")) followVideo(chart);
    seek(1);
    button.disabled = slider.disabled = false;
  };
}

for (const item of document.querySelectorAll(".item:has(video)")) {
  const load = connect(item);
  const watcher = new IntersectionObserver(
    ([entry]) => {
      if (!entry.isIntersecting) return;
      watcher.disconnect();
      load();
    },
    { rootMargin: "600px" },
  );
  watcher.observe(item);
}
