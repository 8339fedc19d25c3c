// A slider for each dimension of an action. The page gives a slider its name once it has been set.

export function start(form, choose) {
  const sliders = [...form.querySelectorAll(".answers:not(.given) .amounts input")];
  const report = () => sliders.every((slider) => slider.name) && choose(sliders.map((slider) => slider.valueAsNumber));
  for (const slider of sliders) slider.addEventListener("input", report);
  queueMicrotask(report); // After a reload, the sliders are where they were left.
}
