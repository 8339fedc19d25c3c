"""The stimulus of each of a person's trials: its variant, and the advice that comes with it."""

import random
from collections import defaultdict
from collections.abc import Sequence

from analysis.advice_dealing import wrongly_advised
from studies.protocols.design import Planned
from studies.protocols.frozen import FrozenProtocol, Shown
from studies.studyfile.advice import advice_in
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials


def dealt_stimuli(protocol: FrozenProtocol, stages: Sequence[Planned]) -> list[int | None]:
    """For each stage its stimulus's key, or None for a page or a survey."""
    held: dict[tuple[int, Cell], dict[int, int]] = defaultdict(dict)
    for stage in stages:
        if stage.item is not None:
            held[stage.entry, stage.cell][stage.item] = stage.showing
    dealt = {place: _of_block(protocol, *place, items) for place, items in held.items()}
    return [None if stage.item is None else dealt[stage.entry, stage.cell][stage.item].pk for stage in stages]


def _of_block(protocol: FrozenProtocol, entry: int, cell: Cell, held: dict[int, int]) -> dict[int, Shown]:
    study, trials = protocol.study, protocol.study.entries[entry].step.trials
    assert trials
    shown = {item: protocol.dealt(trials, item, study.shown(trials, cell), showing) for item, showing in held.items()}
    advice = advice_in(study, trials, cell) if trials.advised_in_parts else None
    if advice and advice.right is not None:
        seed = f"{study.participants.seed}:{study.first_names[trials.clips]}"
        for item in wrongly_advised(held, protocol.decks[trials.deck], advice.right, seed):
            wrong = _wrong_versions(protocol, trials, shown[item])
            shown[item] = random.Random(f"{seed}:{item}:{held[item]}").choice(wrong)
    return shown


def _wrong_versions(protocol: FrozenProtocol, trials: Trials, shown: Shown) -> list[Shown]:
    right = trials.asking.accepted(shown.scene) or ()
    return [one for one in protocol.views(shown).values() if one.content.advice not in ("", *right)]
