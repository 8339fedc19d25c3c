// Calls to the server that outlast a bad connection, and storage that a private window may refuse.

const TIMEOUT_MS = 15000;

export class Refused extends Error {}

/** Posts until the server has answered. Every call that we make is safe to repeat. */
export async function post(url, body) {
  const banner = document.getElementById("connection");
  for (let wait = 400; ; wait = Math.min(2 * wait, 5000)) {
    const reply = await attempt(url, body);
    banner.hidden = reply !== null;
    if (reply?.error) throw Object.assign(new Refused(reply.error), reply);
    if (reply) return reply;
    await pause(wait);
  }
}

/** Waits for about this long, or until the connection is back. */
export function pause(ms) {
  return new Promise((resolve) => {
    setTimeout(resolve, ms * (0.5 + Math.random()));
    addEventListener("online", resolve, { once: true });
  });
}

/** Posts once. Resolves with null if no reply came. */
export async function attempt(url, body) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, { method: "POST", body, signal: abort.signal });
    return response.status >= 500 ? null : await response.json();
  } catch {
    return null; // offline, timed out, or answered by a captive portal
  } finally {
    clearTimeout(timer);
  }
}

export function randomName() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** One stored value. `where` is "localStorage" or "sessionStorage". */
export function memory(where, key) {
  const guarded = (action) => {
    try {
      return action(window[where]);
    } catch {
      return null;
    }
  };
  return {
    get: () => guarded((store) => JSON.parse(store.getItem(key))),
    set: (value) => guarded((store) => store.setItem(key, JSON.stringify(value))),
    clear: () => guarded((store) => store.removeItem(key)),
  };
}
