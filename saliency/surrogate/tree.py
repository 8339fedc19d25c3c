"""What the two kinds of tree share: nodes as plain data, the way down, and how scikit-learn's result becomes them."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.messages import _
from agents.objects import Box
from agents.playing import Step
from agents.spec import Frozen
from saliency.errors import SaliencyError

NO_QUESTION = _("The rule is the same whatever is on the screen.")
SMALLEST_LEAF = 20  # steps; a rule that rests on fewer mostly describes one passage of one game

Ranges = dict[int, tuple[float, float]]  # for each feature asked about, its lowest and highest value; open ends are inf


class Leaf(Frozen):
    move: int
    chances: tuple[float, ...]  # the mean chance of each move over the steps that ended here
    steps: int


class Split(Frozen):
    feature: int
    limit: int | None  # the answer is yes up to this value; None asks only whether there is a value
    absent: bool  # the answer where there is none
    yes: "Split | Leaf"
    no: "Split | Leaf"

    def answers(self, values: NDArray[np.float32]) -> NDArray[np.bool_]:
        return np.where(np.isnan(values), self.absent, values <= (math.inf if self.limit is None else self.limit))


@dataclass(frozen=True)
class Rule:
    text: str  # the conditions that hold now, with no word of what follows from them
    outcome: str  # the move, such as "move left"
    boxes: tuple[Box, ...]  # the sprites that the conditions read
    features: tuple[int, ...] = ()  # or the features


class Tree(Frozen):
    game: str
    moves: tuple[str, ...]
    root: Split | Leaf

    @abstractmethod
    def rules(self, steps: Iterable[Step]) -> Iterator[Rule]:
        """One rule for each step. It reads the screens up to that step's, never the agent's choice."""

    @abstractmethod
    def question(self, node: Split) -> tuple[str, bool]:
        """The question in words, and whether it was turned round so as not to ask with a "not"."""

    @property
    def leaves(self) -> int:
        return sum(isinstance(node, Leaf) for node in self.nodes())

    def nodes(self) -> Iterator[Split | Leaf]:
        pending = [self.root]
        while pending:
            yield (node := pending.pop())
            if isinstance(node, Split):
                pending += [node.no, node.yes]

    def sort(
        self, values: Callable[[int, NDArray[np.int64]], NDArray[np.float32]], count: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The moves (count,) and chances (count, moves) of many steps. `values` gives a feature for some of them."""
        moves, chances = np.empty(count, np.int64), np.empty((count, len(self.moves)))
        pending = [(self.root, np.arange(count))]
        while pending:
            node, rows = pending.pop()
            if isinstance(node, Leaf):
                moves[rows], chances[rows] = node.move, node.chances
            else:
                yes = node.answers(values(node.feature, rows))
                pending += [(node.yes, rows[yes]), (node.no, rows[~yes])]
        return moves, chances

    def _of_this_game(self, steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            if step.game != self.game:
                raise SaliencyError(f"this surrogate was fitted on {self.game}, not on {step.game}.")
            yield step

    def _descend(self, value: Callable[[int], NDArray[np.float32]]) -> tuple[Leaf, Ranges]:
        """Follows one step, whose features `value` gives. Questions about one feature are joined into one range."""
        node, ranges = self.root, Ranges()
        while isinstance(node, Split):
            yes = node.answers(value(node.feature))
            low, high = ranges.get(node.feature, (-math.inf, math.inf))
            if node.limit is not None:
                low, high = (low, min(high, node.limit)) if yes else (max(low, node.limit + 1), high)
            ranges[node.feature] = low, high
            node = node.yes if yes else node.no
        return node, ranges


def learn(
    values: NDArray[np.float32], moves: NDArray[np.int64], chances: NDArray[np.float64], depth: int, leaves: int | None
) -> Split | Leaf:
    """The root of a tree that gives `moves` (steps,) from whole-numbered `values` (steps, features)."""
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and a cached tree does without

    learner = DecisionTreeClassifier(
        max_depth=depth, max_leaf_nodes=leaves, min_samples_leaf=SMALLEST_LEAF, random_state=0
    )
    tree = learner.fit(values, moves).tree_

    def convert(index: int, rows: NDArray[np.int64]) -> Split | Leaf:
        mean = tuple(chances[rows].mean(axis=0).tolist())
        leaf = Leaf(move=int(np.bincount(moves[rows]).argmax()), chances=mean, steps=len(rows))
        if tree.children_left[index] < 0:
            return leaf
        feature, threshold = int(tree.feature[index]), tree.threshold[index]
        absent = bool(tree.missing_go_to_left[index])
        answers = np.where(np.isnan(values[rows, feature]), absent, values[rows, feature] <= threshold)
        yes, no = convert(tree.children_left[index], rows[answers]), convert(tree.children_right[index], rows[~answers])
        if isinstance(yes, Leaf) and isinstance(no, Leaf) and yes.move == no.move:
            return leaf  # a question that never changes the move would only lengthen the rule
        limit = math.floor(threshold) if math.isfinite(threshold) else None
        return Split(feature=feature, limit=limit, absent=absent, yes=yes, no=no)

    return convert(0, np.arange(len(values)))
