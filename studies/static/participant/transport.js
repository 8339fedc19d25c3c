// With `player: free`: play, pause and scrub, for the videos of one side together.

import { countMoves } from "./panels.js";
import { begin } from "./playback.js";

const DRIFT_SECONDS = 0.15;

export class Transport {
  constructor(bar, player) {
    this.player = player;
    this.videos = [...bar.closest(".side").querySelectorAll("video")];
    this.lead = this.videos.reduce((longest, video) =>
      video.dataset.seconds - longest.dataset.seconds > 0 ? video : longest,
    );
    this.seconds = Number(this.lead.dataset.seconds);
    [this.button, this.range, this.time] = ["button", "input", ".time"].map((part) => bar.querySelector(part));
    this.button.addEventListener("click", () => {
      if (this.lead.paused) return this.play().catch(() => player.stalls++);
      this.pause();
      this.note("pauses");
    });
    countMoves(this.range, () => this.note("scrubs"));
    this.range.addEventListener("input", () => {
      const seconds = (this.range.value / this.range.max) * this.seconds;
      this.pause();
      this.seek(seconds);
    });
    for (const name of ["play", "pause", "timeupdate", "seeking"])
      this.lead.addEventListener(name, () => this.update());
    const onHiding = () => {
      if (!bar.isConnected) document.removeEventListener("visibilitychange", onHiding);
      else if (document.hidden) this.pause(); // or it would count as watched
    };
    document.addEventListener("visibilitychange", onHiding);
    this.update();
  }

  /** Plays by itself where the browser allows that, unless it is `resting`. Rejects if a clip is damaged. */
  async start(resting) {
    try {
      if (!resting) await this.play();
    } catch (error) {
      if (error.name !== "NotAllowedError" && !document.hidden) throw error;
    }
    this.button.disabled = this.range.disabled = false;
  }

  async play() {
    if (this.lead.ended) this.seek(0);
    const anew = !this.lead.currentTime;
    await Promise.all(this.videos.filter((video) => !video.ended || anew).map(begin));
    // The sides of a pair start together, and that is one viewing.
    if (anew) this.starts = (this.starts ?? 0) + 1;
    this.player.seen.played = Math.max(...this.player.transports.map(({ starts = 0 }) => starts));
    this.note("plays");
  }

  pause() {
    for (const video of this.videos) video.pause();
    this.keepInStep(0);
  }

  seek(seconds) {
    for (const video of this.videos) video.currentTime = seconds;
  }

  keepInStep(tolerance) {
    const now = this.lead.currentTime;
    for (const video of this.videos) {
      if (now < video.duration && !video.seeking && Math.abs(video.currentTime - now) > tolerance)
        video.currentTime = now;
    }
  }

  note(name) {
    this.player.panels.count(this.videos, name);
    this.player.seen.changed();
  }

  update() {
    const { paused, currentTime } = this.lead;
    if (!paused) this.keepInStep(DRIFT_SECONDS);
    this.button.textContent = this.button.dataset[paused ? "play" : "pause"];
    this.range.value = Math.round((currentTime / this.seconds) * this.range.max);
    this.time.textContent = `${clock(currentTime)} / ${clock(this.seconds)}`;
    this.range.setAttribute("aria-valuetext", this.time.textContent);
  }
}

function clock(seconds) {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
