// The previews play unless the person asks for less motion.
const box = document.getElementById("moving");

function follow() {
  document.querySelector(".gallery").classList.toggle("moving", box.checked);
  for (const video of document.querySelectorAll("video")) {
    if (box.checked)
      video.play().catch(() => {}); // where autoplay is forbidden, the first frame stays
    else video.pause();
  }
}

box.checked = !matchMedia("(prefers-reduced-motion: reduce)").matches;
box.addEventListener("change", follow);
follow();
