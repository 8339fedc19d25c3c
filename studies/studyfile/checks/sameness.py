"""Warnings that a treatment would not reach anyone, since conditions show the same files."""

import itertools
from collections.abc import Iterator

from studies.studyfile.bundle import Bundle
from studies.studyfile.flow import Trials

MOST_NAMED = 5


def same_stimuli(bundle: Bundle, trials: Trials) -> Iterator[str]:
    study, deck = bundle.study, bundle.deck(trials)
    if trials.practice or trials.advice or len(deck.conditions) < 2:  # Advice is a treatment by itself.
        return
    clips, paged = study.clips[trials.clips], {level for entry in study.entries for level in entry.step.only}
    names, first = clips.item_names(deck, deck.conditions[0]), deck.conditions[0]

    if alike := [n for i, n in enumerate(names) if all(clips.alike(deck, i, first, c) for c in deck.conditions[1:])]:
        listed = ", ".join(alike[:MOST_NAMED]) + f" and {len(alike) - MOST_NAMED} more" * (len(alike) > MOST_NAMED)
        yield f"the clip set {trials.clips!r} shows the same file under every condition for {listed}"
    for a, b in itertools.combinations(deck.conditions, 2) if alike != names else ():
        if not ({*a.levels} ^ {*b.levels}) & paged and all(clips.alike(deck, i, a, b) for i in range(len(names))):
            yield f"the clip set {trials.clips!r} shows the same files under {a.name!r} and {b.name!r}"
