// What every page of the console has: parts that keep themselves up to date, confirmations, and copy buttons.

// An element with data-live="SECONDS" is fetched again. When it no longer has that attribute, the wait is over.
async function refresh(id) {
  if (!document.hidden && document.getElementById("updating")?.checked !== false) {
    const text = await fetch(location.href).then(
      (reply) => (reply.status < 500 ? reply.text() : null),
      () => null,
    );
    document.getElementById("offline").hidden = text !== null;
    if (text !== null && !swap(id, new DOMParser().parseFromString(text, "text/html").getElementById(id))) return;
  }
  schedule(document.getElementById(id));
}

function swap(id, fresh) {
  const shown = document.getElementById(id);
  if (!fresh?.dataset.live) {
    location.replace(location.pathname + location.search);
    return false;
  }
  const busy = shown.contains(document.activeElement) || shown.matches(":active");
  if (!busy && fresh.textContent + progressOf(fresh) !== shown.textContent + progressOf(shown))
    shown.replaceWith(fresh);
  return true;
}

const progressOf = (element) => [...element.querySelectorAll("progress")].map((bar) => bar.value).join();
const schedule = (element) => setTimeout(refresh, 1000 * element.dataset.live, element.id);
document.querySelectorAll("[data-live]").forEach(schedule);

// Text that is not saved waits in this browser: see drafts.js.
const kept = document.getElementById("kept");
if (kept && !document.getElementById("save-bar")) kept.hidden = !localStorage.getItem(kept.dataset.key);

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Too much is refused here, before it has been sent for minutes.
const [MOST_FILES, MOST_BYTES] = [500, 1e9];
addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const files = [...target.files];
  const tooMuch = files.length > MOST_FILES || files.reduce((sum, file) => sum + file.size, 0) >= MOST_BYTES;
  target.setCustomValidity(tooMuch ? `Upload up to ${MOST_FILES} files and ${MOST_BYTES / 1e9} GB at a time.` : "");
  target.reportValidity();
  const field = target.required && target.form?.querySelector("[data-required-unless]");
  if (field) field.required = !files[0]?.name.toLowerCase().endsWith(field.dataset.requiredUnless);
});

// A reload of a form's reply then shows the page, and does not send the form again.
if (document.querySelector("[data-once]")) history.replaceState(null, "", location.href);

// Browsers offer the clipboard only to pages on HTTPS or on this computer.
for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 2000);
  });
}
