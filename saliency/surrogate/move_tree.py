"""The tree that foresees the move that people are asked about, and its rules in words for them."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from agents.messages import joined
from agents.playing import Step
from saliency.surrogate.cues import Cue, bands, cues, measures
from saliency.surrogate.sprites import cast
from saliency.surrogate.tree import NO_QUESTION, Ranges, Rule, Split, Tree
from saliency.surrogate.watching import Look, Watcher
from saliency.surrogate.words import listed


class MoveTree(Tree):
    steps_per_second: float

    def rules(self, steps: Iterable[Step]) -> Iterator[Rule]:
        expected = None
        for step in self._of_this_game(steps):
            if step.index != expected:
                watcher = Watcher(self.game, self.steps_per_second)
            watcher.see(step.frames, step.ram)
            yield self.rule(watcher.look())
            expected = step.index + 1

    def predict(self, values: NDArray[np.float32]) -> NDArray[np.int64]:
        """The moves (steps,) for bands (steps, cues)."""
        return np.array([self._descend(row.__getitem__)[0].move for row in values], np.int64)

    def rule(self, look: Look) -> Rule:
        values, asked = bands(self.game, measures(look)), cues(self.game)
        leaf, ranges = self._descend(values.__getitem__)
        rows = {look.cast[role] for index in ranges for role in asked[index].roles}
        rows.update(row for index in ranges if (kind := asked[index].group) for row in look.rows_of(kind))
        boxes = tuple(look.box(row) for row in sorted(row for row in rows if row is not None))
        return Rule(self._text(ranges, values, look), self.moves[leaf.move], boxes)

    def question(self, node: Split) -> tuple[str, bool]:
        cue = cues(self.game)[node.feature]
        if node.limit is None:
            return f"Is {cue.subject} {'coming toward the paddle' if cue.needs else 'in view'}?", False
        words, turned = cue.scale.question(node.limit)
        return f"Is {cue.subject} {cue.lead}{words}?", turned

    def _text(self, ranges: Ranges, values: NDArray[np.float32], look: Look) -> str:
        asked, roles = cues(self.game), cast(self.game)
        for index in list(ranges):
            if math.isnan(values[index]) and (reason := asked[index].needs):
                ranges.setdefault(asked.index(reason), (-math.inf, math.inf))
        facts: dict[tuple[str, str], tuple[Cue, list[str]]] = {}
        missing: list[str] = []
        for index, (low, high) in ranges.items():
            cue = asked[index]
            missing += [roles[role].absent for role in cue.roles if look.cast[role] is None]
            # With its sprites in view, a cue lacks a value only until they have been watched for long enough.
            if not math.isnan(values[index]):
                facts.setdefault((cue.subject, cue.lead), (cue, []))[1].append(
                    cue.scale.words(low, high, values[index])
                )
        said = [cue.says(cue.subject, listed(about)) for cue, about in facts.values()]
        return joined([*said, *dict.fromkeys(missing)], " ") or ("" if ranges else NO_QUESTION)
