"""The tree that imitates the agent's action at each step, and the rule that it applies."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from agents.messages import joined
from agents.playing import Step
from saliency.surrogate.features import features
from saliency.surrogate.sprites import SeenSprites, cast, follow
from saliency.surrogate.tree import NO_QUESTION, Ranges, Rule, Split, Tree
from saliency.surrogate.words import condition, listed, sentence


class Surrogate(Tree):
    format: Literal[1] = 1

    def rules(self, steps: Iterable[Step]) -> Iterator[Rule]:
        return map(self.rule, follow(self._of_this_game(steps)))

    def predict(self, sprites: NDArray[np.float32]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The moves (steps,) and chances (steps, moves) for sprites (steps, roles, 4)."""
        return self.sort(lambda feature, rows: features(self.game)[feature].of(sprites[rows]), len(sprites))

    def question(self, node: Split) -> tuple[str, bool]:
        feature = features(self.game)[node.feature]
        limit = math.inf if node.limit is None else node.limit
        text = condition(self.game, feature, -math.inf, limit)
        if turned := text.startswith("not "):
            text = condition(self.game, feature, limit + 1, math.inf)
        return f"Is {cast(self.game)[feature.role].name} {text}?", turned

    def rule(self, scene: SeenSprites) -> Rule:
        asked = features(self.game)
        leaf, ranges = self._descend(lambda index: asked[index].of(scene.sprites))
        read = sorted({role for index in ranges for role in asked[index].reads})
        boxes = tuple(box for role in read if (box := scene.boxes[role]))
        return Rule(self._text(ranges, scene) or NO_QUESTION, self.moves[leaf.move], boxes)

    def _text(self, ranges: Ranges, scene: SeenSprites) -> str:
        roles = cast(self.game)
        facts: dict[int, list[str]] = {}
        for index, (low, high) in ranges.items():
            feature = features(self.game)[index]
            missing = [role for role in feature.reads if scene.boxes[role] is None]
            about = facts.setdefault(missing[0] if missing else feature.role, [])
            if not missing:
                about.append(condition(self.game, feature, low, high))
        sentences = []
        for role, about in facts.items():
            sentences.append(sentence(roles[role].name, listed(about)) if about else roles[role].absent)
        return joined(sentences, " ")
