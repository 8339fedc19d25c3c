"""Signs of careless or automated answers. A flag is a reason to look, and rejects nobody by itself."""

from collections.abc import Iterator, Mapping

from studies.fieldwork.responses.answers import Submission

FASTEST_MS = 150  # about the limit of a simple reaction
HIDDEN_MS = 2000
TAKEN_OVER = "taken_over"
# For each flag: how many stages it takes to raise it, and its reason.
FLAGS = {
    "paste": (1, "pasted text on {} page(s)"),
    "hidden_tab": (2, "hid the tab for over two seconds in {} trials"),
    "too_fast": (3, "answered {} trials before the clip could have ended, or faster than people react"),
    TAKEN_OVER: (1, "went on in another browser by the recruiter's ID alone, {} time(s)"),
}


def signs(sent: Submission, clip_seconds: float | None, elapsed_seconds: float | None) -> Iterator[str]:
    """`clip_seconds` is None outside trials. `elapsed_seconds` is by the server's clock, which no script can set."""
    if sent.pasted:
        yield "paste"
    if clip_seconds is not None and sent.viewing.hidden_ms > HIDDEN_MS:
        yield "hidden_tab"
    if clip_seconds is not None and sent.status == "answered":
        skipped = elapsed_seconds is not None and elapsed_seconds < 0.9 * clip_seconds
        if skipped or sent.rt_ms is None or sent.rt_ms < FASTEST_MS:
            yield "too_fast"


def raised(counts: Mapping[str, int]) -> dict[str, str]:
    """A participant's flags with their reasons."""
    return {flag: why.format(counts[flag]) for flag, (least, why) in FLAGS.items() if counts.get(flag, 0) >= least}
