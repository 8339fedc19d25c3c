// The study's link: sends a returning browser on, checks a new one, and asks for consent.

import { download } from "./downloads.js";
import { closeFinished } from "./lab.js";
import { memory, post, randomName, Refused } from "./network.js";
import { largeEnough } from "./screen.js";

const door = JSON.parse(document.getElementById("door").textContent);
const kept = memory(
  { browser: "localStorage", tab: "sessionStorage" }[door.memory],
  `secondguess:${door.find || door.start}`,
);
const consent = document.getElementById("consent");
const shared = door.memory === "tab";
const fresh = earlierName() ?? randomName();
const name = () => kept.get()?.visitor ?? fresh; // read when needed: another tab may have started meanwhile
// With a recruiter's ID the number is all that is kept, and for good: it shows that this is the person's first browser.
const remember = (visitor, more) => kept.set(door.find ? { visitor } : { visitor, ...more });
const forget = () => door.find || kept.clear();

/** A later wave takes over the number that this browser had in the wave before, which shows that it is the same. */
function earlierName() {
  try {
    const key = door.earlier && Object.keys(localStorage).find((one) => one.startsWith(`secondguess:${door.earlier}`));
    return key ? memory("localStorage", key).get()?.visitor : null;
  } catch {
    return null;
  }
}

async function start(protocol) {
  const visitor = name();
  // Kept before sending, so that a lost reply leads to the same participant and not to a second one.
  remember(visitor, { protocol });
  const { url } = await post(door.start + location.search, new URLSearchParams({ visitor, protocol }));
  remember(visitor, { url });
  location.replace(url);
}

async function leave(ending) {
  const { html, left } = await post(door.leave + location.search, new URLSearchParams({ ending, visitor: name() }));
  // The server keeps nothing of who declines, so their code waits for a reload in this tab's history.
  if (left && ending === "no_consent" && !shared) history.replaceState({ declined: html }, "");
  show(html);
}

function show(html) {
  const stage = document.getElementById("stage");
  stage.innerHTML = html;
  stage.focus();
  document.getElementById("again")?.addEventListener("click", () => {
    history.replaceState(null, "");
    location.reload();
  });
  onClick("take-over", () => start(door.protocol));
}

function tell(text) {
  show(document.getElementById("told").innerHTML);
  document.querySelector("#stage p").textContent = text;
}

async function playsVideo() {
  const video = document.createElement("video");
  if (!video.canPlayType('video/mp4; codecs="avc1.4D401F"')) return false;
  // A video element reports a failed download as an unsupported format, and that is no fault of the device.
  const probe = await download(document.querySelector("[data-probe]").dataset.probe).catch(() => null);
  if (!probe) return true;
  return new Promise((resolve) => {
    video.onloadeddata = () => resolve(true);
    video.onerror = () => resolve(false);
    setTimeout(resolve, 2500, true); // phones that save power decode nothing before a tap
    video.muted = true;
    video.preload = "auto";
    video.src = probe;
  });
}

function onClick(id, action) {
  document.getElementById(id)?.addEventListener("click", async ({ currentTarget }) => {
    const sheet = currentTarget.closest(".sheet");
    const buttons = sheet.querySelectorAll("button");
    for (const button of buttons) button.disabled = true;
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      forget();
      if (error.html) return show(error.html);
      sheet.querySelector(".error").textContent = error.message;
      for (const button of buttons) button.disabled = false;
    }
  });
}

/** Resolves with whether this is no newcomer who may start. The server then says what this browser may do. */
async function sentElsewhere(address) {
  try {
    const { url } = await post(address + location.search, new URLSearchParams({ visitor: name() }));
    if (url) location.replace(url);
    return Boolean(url);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    if (error.html) show(error.html);
    else tell(error.message);
    return true;
  }
}

async function arrive() {
  if (shared) await closeFinished();
  if (door.find && (await sentElsewhere(door.find))) return;
  const before = door.find ? null : kept.get();
  // A shared computer asks, since the link may be closed. After a pilot all ask, since its code is not for this study.
  if (before?.url && !shared && !door.piloted) return location.replace(before.url);
  if (before) {
    try {
      return await start(before.protocol ?? "");
    } catch (error) {
      if (error.reason === "piloted" && !shared) return tell(error.message);
      kept.clear();
    }
  }
  if (history.state?.declined) return show(history.state.declined);
  if (!consent) return show(document.getElementById("notice").innerHTML);
  if (door.admit && !door.find && (await sentElsewhere(door.admit))) return;
  // Array.prototype.at is the newest thing that the study's own scripts need.
  if (![].at || (door.video && !(await playsVideo()))) return leave("incompatible");
  if (door.screen && !(await largeEnough(door.screen))) return leave("small_screen");
  onClick("agree", () => start(door.protocol));
  onClick("decline", () => leave("no_consent"));
  document.getElementById("checking").remove();
  consent.hidden = false;
}

addEventListener("pageshow", (event) => event.persisted && location.reload());
arrive();
