// Shows the questions that the answers above them bring up, and quotes those answers. The server decides what counts.

const LIMITS = {
  at_least: (value, limit) => value >= limit,
  at_most: (value, limit) => value <= limit,
  above: (value, limit) => value > limit,
  below: (value, limit) => value < limit,
};

/** `entered` gives the fields of the questions in sight. */
export function followAnswers(root, entered) {
  const branches = [...root.querySelectorAll("[data-if]")];
  const quotes = [...root.querySelectorAll("[data-answer]")];
  if (!branches.length && !quotes.length) return;
  const update = () => {
    for (const branch of branches) {
      const fields = entered(); // anew for each, since a question that has just gone takes its answer with it
      const rules = JSON.parse(branch.dataset.if ?? "[]");
      branch.hidden = branch.disabled = !rules.every((rule) => holds(rule, valuesOf(rule, fields)));
    }
    const fields = entered();
    for (const quote of quotes) quote.textContent = wordsOf(JSON.parse(quote.dataset.answer), fields) || "…";
  };
  // The first is ahead of a trial's clock, which asks whether all is answered. A slider or a ranking settles later.
  root.addEventListener("input", update, true);
  root.addEventListener("input", update);
  update();
}

/** For a question that the server asks for, though this page had read the answers otherwise. */
export function bringUp(question) {
  const branch = question?.closest(".branch[hidden]");
  if (!branch) return;
  delete branch.dataset.if;
  branch.hidden = branch.disabled = false;
}

export function isHidden(element) {
  return Boolean(element.closest(".branch[hidden]"));
}

function textsOf({ fields }, entered) {
  return fields.flatMap((field) => entered[field] ?? []).filter((text) => text.trim());
}

/** The positions of the chosen options, or one text, or one number. */
function valuesOf(reading, entered) {
  const [texts, { terms, divisor }] = [textsOf(reading, entered), reading];
  if (!terms.length) return texts;
  const numbers = texts.map((text) => Number(text.normalize("NFKC").replace("−", "-").replace(",", ".")));
  const total = terms.reduce((sum, [factor, added], place) => sum + factor * numbers[place] + added, 0);
  return Number.isNaN(total) ? [] : [Number((total / divisor).toFixed(9))];
}

function holds(rule, values) {
  if (!values.length || !rule.answered) return !values.length && !rule.answered;
  const among = (named) => values.some((value) => named.includes(value));
  const within = Object.entries(LIMITS).every(([key, test]) => !(key in rule) || test(values[0], rule[key]));
  return within && (!rule.one_of || among(rule.one_of)) && !among(rule.none_of ?? []);
}

function wordsOf(reading, entered) {
  const texts = textsOf(reading, entered);
  if (reading.labels.length) return texts.map((position) => reading.labels[position]).join(", ");
  if (!reading.terms.length) return texts.join();
  const digits = { useGrouping: false, maximumFractionDigits: reading.fields.length > 1 ? 2 : 9 };
  return valuesOf(reading, entered)[0]?.toLocaleString(document.documentElement.lang, digits);
}
