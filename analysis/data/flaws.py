"""Known flaws of a published clip set, in the words of the console and the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

Flaw = Literal["late key", "named rules"]
ANEW = "To render the set anew, publish under another slug, or amend the study with another `seed` for the set."
WORDS: dict[Flaw, str] = {
    "late key": "The clips in {clips} asked for the action after next: each ends one frame before the decision that "
    "its key holds, and its explanation is of the decision before. Even someone who knew the agent could be marked "
    "wrong.",
    "named rules": "The search for the clips in {clips} limited only a few named rules, so a threshold on one cue, "
    "such as the paddle's place, may answer them all without any explanation.",
}


def flaw_sentences(flaws: Mapping[str, Sequence[Flaw]]) -> Iterator[str]:
    """`flaws` are by clip set."""
    for flaw, words in WORDS.items():
        if names := sorted(name for name, its in flaws.items() if flaw in its):
            yield f"{words.format(clips=' and '.join(names))} {ANEW}"
