// The only viewing of a clip that is answered while it plays. What is answered goes to the server at once, so another
// page can go on from there, and never plays the clip again.

import { toLastFrame, untilEnd, visible } from "./playback.js";

const READY_MS = 800; // for which the first frame stands still, so that the eyes can find the game
const REACTION_MS = 500; // for which the last frame can still be answered, since a hand needs time

export class LiveViewing {
  kept; // the choice that another page has left
  ended = Promise.resolve();
  #frames = []; // the last few, each with its second of the clip and the time from which it was on screen

  constructor(player) {
    Object.assign(this, { player, seen: player.seen, videos: player.videos });
    this.seen.allowed = 1;
    for (const button of player.root.querySelectorAll(".enlarge")) button.style.visibility = "hidden";
  }

  /** Resolves with true once the clip plays or its answer is known, and with false if neither will be. */
  async start() {
    const { player, seen, videos } = this;
    for (const video of [videos.at(-1), videos[0]]) video.scrollIntoView({ block: "nearest" });
    if (seen.left > 0) {
      player.say("watching");
      await new Promise((resolve) => setTimeout(resolve, READY_MS));
      await visible();
    }
    this.#followFrames();
    if (await player.begin()) {
      seen.shown(null);
      this.ended = this.#untilEnd();
      return true;
    }
    if (await this.#resume()) return true;
    // The clip may still be playing in another tab, so the person decides when to give it up.
    player.say("begun");
    await player.pressed("give-up");
    return this.#resume();
  }

  /** The second of the clip at which the frame begins that was on screen at this time. */
  secondAt(time) {
    const [video, newest] = [this.videos[0], this.#frames.at(-1)];
    if (!newest) return video.currentTime;
    return (this.#frames.findLast((frame) => frame.expectedDisplayTime <= time) ?? this.#frames[0]).mediaTime;
  }

  keep(choice) {
    this.seen.keep({ fields: { choice: [JSON.stringify(choice)] }, rt_ms: performance.now() - this.seen.start });
  }

  #followFrames() {
    const note = (_, frame) => {
      this.#frames = [...this.#frames.slice(-60), frame];
      this.videos[0].requestVideoFrameCallback(note);
    };
    this.videos[0].requestVideoFrameCallback?.(note);
  }

  async #untilEnd() {
    const { player, videos } = this;
    const others = player.root
      .closest("form")
      .querySelectorAll(".answers:not(.given) .question:not([data-field=choice])");
    for (const question of others) question.disabled = true;
    const moved = new Promise((_, reject) => {
      for (const video of videos) video.addEventListener("seeking", reject);
    });
    try {
      await Promise.race([moved, Promise.all(videos.map((video) => untilEnd(video, () => player.stalls++)))]);
    } catch {
      // A new page has the press, if there was one, or else says that the clip was cut short.
      for (const video of videos) video.hidden = true;
      location.reload();
      await new Promise(() => {});
    }
    await new Promise((resolve) => setTimeout(resolve, REACTION_MS));
    for (const question of others) question.disabled = false;
    player.say();
  }

  async #resume() {
    const answer = await this.seen.enteredElsewhere();
    if (!answer) return false;
    this.kept = JSON.parse(answer.fields.choice[0]);
    await Promise.all(this.videos.map(toLastFrame));
    this.seen.shown(null);
    this.player.say("once");
    return true;
  }
}
