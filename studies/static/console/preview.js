// The frame that shows a step as participants see it. No script of theirs runs in it, so this one wakes its parts.
let wanted;

export function showPreview(html) {
  const frame = document.getElementById("frame");
  if (!frame || (html === wanted && frame.srcdoc)) return;
  wanted = html;
  if (frame.srcdoc) return frame.dataset.ready && fill(frame);
  frame.addEventListener("load", () => {
    const { body } = frame.contentDocument;
    frame.dataset.ready = "yes";
    body.style.minHeight = 0;
    new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 16}px`)).observe(body);
    fill(frame);
  });
  const empty = parse(html);
  empty.body.replaceChildren();
  frame.srcdoc = `<!doctype html>${empty.documentElement.outerHTML}`;
}

function parse(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const script of page.querySelectorAll("script")) script.remove();
  return page;
}

function fill(frame) {
  const [page, shown] = [parse(wanted), frame.contentDocument];
  for (const medium of page.querySelectorAll("[data-src]")) {
    medium.setAttribute("src", medium.dataset.src);
    medium.toggleAttribute("controls", medium.matches("video"));
  }
  for (const answers of page.querySelectorAll("fieldset[disabled]")) answers.disabled = false;
  if (shown.head.innerHTML !== page.head.innerHTML) shown.head.replaceChildren(...page.head.childNodes);
  for (const name of ["lang", "dir"]) shown.documentElement[name] = page.documentElement[name];
  shown.body.replaceChildren(...page.body.childNodes);
}
