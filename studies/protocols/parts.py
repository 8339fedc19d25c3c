"""What each part of one person's trial shows, and what it shows on request."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate

from studies.protocols.content import Content, Panel
from studies.protocols.frozen import FrozenProtocol, Shown, levels_of
from studies.protocols.views import BARE, WHY_NOT
from studies.studyfile.advice import advice_in, as_taken
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.parts import TrialPart


@dataclass(frozen=True)
class ShownPart:
    trials: Trials  # with this person's parts
    place: int
    keys: TrialPart
    views: tuple[Shown, ...]  # the first is shown unasked, and each other on request
    advice: str = ""  # the advised answer, from the part that gives it on
    advice_asked: bool = False  # whether that, too, comes only on request
    rests: bool = False  # whether it stays on the last frame of the part before, whose viewings then go on counting
    first_file: int = 0  # a trial's files are numbered through its parts, and a part's through its views

    @property
    def shown(self) -> Shown:
        return self.views[0]

    @cached_property
    def contents(self) -> tuple[Content, ...]:
        """Of each view, without the panels that the part leaves out."""

        def content(whole: Content) -> Content:
            sides = (
                side.model_copy(update={"panels": tuple(p for p in side.panels if self.keys.shows(p.heading))})
                for side in whole.sides
            )
            return whole.model_copy(update={"sides": tuple(sides)})

        return tuple(content(view.content) for view in self.views)

    @property
    def content(self) -> Content:
        return self.contents[0]

    @property
    def after_answers(self) -> bool:
        return not any(part.asks for part in self.trials.all_parts[self.place :])

    def swapped(self, flipped: bool) -> bool:
        return flipped and self.trials.asking.flips

    def panels(self, flipped: bool) -> list[tuple[int, int, Panel]]:
        """In the order in which pages count them, each with the numbers of its view and its side."""
        return [
            (view, number, panel)
            for view, content in enumerate(self.contents)
            for number, side in content.arranged(self.swapped(flipped))
            for panel in side.panels
        ]

    def files(self, flipped: bool, view: int | None = None) -> list[str]:
        """In the order of their addresses. With `view`, those of any other that needs a request are blank."""
        placed = self.panels(flipped)
        return [file if view is None or its in (0, view) else "" for its, _, panel in placed for file in panel.files]

    @cached_property
    def file_starts(self) -> list[int]:
        """The number of each view's first file, and then that of the next part's."""
        return list(accumulate((len(content.files) for content in self.contents), initial=self.first_file))


@lru_cache(maxsize=8192)
def parts_of(protocol: FrozenProtocol, entry: int, stimulus: int | None, condition: str) -> tuple[ShownPart, ...]:
    """Of a stage. A page or a survey has none."""
    if not stimulus:
        return ()
    parts: list[ShownPart] = []
    block, main, levels = protocol.study.entries[entry].step.trials, protocol.stimuli[stimulus], levels_of(condition)
    assert block
    trials = as_taken(protocol.study, block, levels)
    for place, keys in enumerate(trials.all_parts):
        before, sequel = parts[-1] if parts else None, protocol.sequel(main) if keys.sequel else None
        if before and keys.sequel and not sequel:  # feedback to practice, on items that have none
            keys = keys.changed(sequel=False, panels=before.keys.panels, replays=before.keys.replays)
        if sequel:
            part = ShownPart(trials, place, keys.changed(panels=()), (sequel,))
        else:
            part = _part(protocol, ShownPart(trials, place, keys, (main,)), levels)
        # The clip plays again with the advice, explained or not, so that all conditions watch equally often.
        advises = trials.advised_in_parts and place == trials.main_place
        if before and keys.view == before.keys.view and not advises:
            part = replace(before, place=place, keys=keys, rests=True)
        elif before:
            part = replace(part, first_file=before.file_starts[-1])
        parts.append(part)
    return tuple(parts)


def _part(protocol: FrozenProtocol, part: ShownPart, levels: Cell) -> ShownPart:
    """From the part with the trial's main stimulus."""
    study, trials, main = protocol.study, part.trials, part.shown
    cell = study.shown(part.keys, levels)
    views = protocol.views(protocol.find(main.deck, main.position, cell, main.variant))
    own = views.get(main.view, views[""])
    bare = views.get(BARE, own)
    advice = advice_in(study, trials, levels) if trials.advised_in_parts else None
    if study.unadvised(cell) or (advice and (not advice.given or part.place < trials.main_place)):
        return replace(part, views=(bare,))
    asked = bool(advice and advice.when == "asked")
    covered = asked or (study.on_request(cell) and bare.content.sides != own.content.sides)
    foils = (view for name, view in views.items() if name.startswith(WHY_NOT))
    shown = (bare, own) if covered else (own, *foils)
    return replace(part, views=shown, advice=main.content.advice if advice else "", advice_asked=asked)
