// A task's own part of a trial: its script.

/** Resolves with the function that starts the widget. The page has fetched its script already. */
export async function loadWidget(form) {
  if (!form.dataset.widget) return () => {};
  try {
    return (await import(form.dataset.widget)).start;
  } catch (error) {
    form.querySelector(".asking > .error").textContent = form.dataset.broken;
    throw error;
  }
}
