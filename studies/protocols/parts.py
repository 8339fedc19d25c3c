"""What each part of one person's trial shows."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from studies.protocols.content import Content
from studies.protocols.frozen import FrozenProtocol, Shown, levels_of
from studies.studyfile.flow import Trials
from studies.studyfile.parts import TrialPart


@dataclass(frozen=True)
class ShownPart:
    trials: Trials
    place: int
    keys: TrialPart
    shown: Shown
    rests: bool  # whether it stays on the last frame of the part before, whose viewings then go on counting
    first_file: int  # a trial's files are numbered through its parts

    @cached_property
    def content(self) -> Content:
        """Without the panels that it leaves out."""
        whole, shows = self.shown.content, self.keys.shows
        sides = (
            side.model_copy(update={"panels": tuple(p for p in side.panels if shows(p.heading))})
            for side in whole.sides
        )
        return whole.model_copy(update={"sides": tuple(sides)})

    @property
    def after_answers(self) -> bool:
        return not any(part.asks for part in self.trials.all_parts[self.place :])

    def swapped(self, flipped: bool) -> bool:
        return flipped and self.trials.asking.flips

    def files(self, flipped: bool) -> list[str]:
        """In the order of their addresses."""
        sides = self.content.arranged(self.swapped(flipped))
        return [file for _, side in sides for panel in side.panels for file in panel.files]


@lru_cache(maxsize=8192)
def parts_of(protocol: FrozenProtocol, entry: int, stimulus: int | None, condition: str) -> tuple[ShownPart, ...]:
    """Of a stage. A page or a survey has none."""
    if not stimulus:
        return ()
    parts: list[ShownPart] = []
    trials, main = protocol.study.entries[entry].step.trials, protocol.stimuli[stimulus]
    assert trials
    for place, keys in enumerate(trials.all_parts):
        before, sequel = parts[-1] if parts else None, protocol.sequel(main) if keys.sequel else None
        if before and keys.sequel and not sequel:  # feedback to practice, on items that have none
            keys = keys.changed(sequel=False, panels=before.keys.panels, replays=before.keys.replays)
        if before and keys.view == before.keys.view:
            parts.append(replace(before, place=place, keys=keys, rests=True))
            continue
        cell = protocol.study.shown(keys, levels_of(condition))
        own = (
            main
            if keys.fixed_levels == trials.fixed_levels
            else protocol.find(main.deck, main.position, cell, main.variant)
        )
        first_file = before.first_file + len(before.content.files) if before else 0
        keys = keys.changed(panels=()) if sequel else keys
        parts.append(ShownPart(trials, place, keys, sequel or own, False, first_file))
    return tuple(parts)
