// One press while the clip plays. The clip plays on to its end, so that pressing saves no time.

/** `viewing` is the clip's only one. Its `kept` is the choice that an earlier page left, if any. */
export async function start(form, choose, signal, viewing) {
  const [button, said] = [".press", ".pressed"].map((part) => form.querySelector(`.answers:not(.given) ${part}`));
  let choice = viewing.kept;
  const press = (event) => {
    if (button.disabled || event.button) return;
    choice = viewing.secondAt(event.timeStamp);
    viewing.keep(choice);
    button.disabled = true;
    form.closest("[tabindex]").focus({ preventScroll: true }); // a disabled button hears no keys
    said.textContent = said.dataset.yes;
  };
  const onKey = (event) => {
    if (event.key !== " " || button.classList.contains("over")) return;
    event.preventDefault(); // it would scroll the clip out of sight
    if (!event.repeat) press(event);
  };
  if (choice === undefined) {
    button.disabled = false;
    for (const name of ["pointerdown", "click"]) button.addEventListener(name, press);
    document.addEventListener("keydown", onKey, { signal });
  }
  await viewing.ended;
  if (choice === undefined) viewing.keep("none");
  choice ??= "none";
  button.disabled = true;
  button.classList.add("over");
  said.textContent = said.dataset[choice === "none" ? "no" : "yes"];
  choose(choice);
  form.querySelector(".next").scrollIntoView({ block: "nearest" });
}
