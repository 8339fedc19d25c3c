// Reasons for rejecting clips are kept in this tab, so that those of all pages are sent together.

const form = document.querySelector("form.items");
const fields = () => [...form.querySelectorAll("[name^='reason/']")];

function restore(key, rejectable) {
  const kept = Object.entries(JSON.parse(sessionStorage.getItem(key)) ?? {}).filter(([name]) =>
    rejectable.includes(name),
  );
  let elsewhere = 0;
  for (const [name, value] of kept) {
    const own = fields().filter((field) => field.name === name);
    for (const field of own) {
      field.value = value;
      field.closest("details").open = true;
    }
    if (own.length) continue;
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    elsewhere += 1;
  }
  const note = document.getElementById("elsewhere");
  note.hidden = !elsewhere;
  note.querySelector("output").textContent = elsewhere;
}

function keep(key, typed) {
  // A moment can be in two items, and has one reason.
  for (const field of fields()) if (typed && field !== typed && field.name === typed.name) field.value = typed.value;
  const reasons = fields()
    .filter((field) => field.value.trim())
    .map((field) => [field.name, field.value]);
  sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(reasons)));
}

if (form) {
  const key = `reasons:${location.pathname}`;
  restore(key, JSON.parse(document.getElementById("rejectable").textContent));
  keep(key);
  form.addEventListener("input", ({ target }) => keep(key, target));
}
