"""The three scores of a removal, for any game whose moves have values."""

import difflib
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from saliency.boards.names import BOARD_METHODS
from saliency.errors import SaliencyError
from saliency.methods.sarfa_score import sarfa_score

Values = dict[str, float]  # each legal move's value
Progress = Callable[[int, int], None]

FORMULAE: dict[str, Callable[[NDArray[np.float64], NDArray[np.float64], int], float]] = {
    "sarfa": lambda before, after, move: float(sarfa_score(before, after, move)),
    "object": lambda before, after, move: float(before[move] - after[move]),
    "perturbation": lambda before, after, move: float(np.square(before - after).sum() / 2),
}


@dataclass(frozen=True)
class Removals:
    """What the engine makes of a position, and of that position without each piece in turn."""

    move: str
    values: Values
    # None where the piece cannot be removed. Values without `move` mean that the removal makes it illegal.
    without: dict[str, Values | None]

    def believed(self, lead: float) -> "Removals":
        """For an adviser who overlooks every better move, and overrates this one so that it leads by `lead`. The true
        values give a bad move almost no chance to lose, so its map would be blank."""
        own = self.values[self.move]
        worse = [value for move, value in self.values.items() if move != self.move and value <= own]
        bonus = max(0.0, max(worse, default=own) + lead - own)

        def seen(values: Values) -> Values:
            kept = (move for move in values if self.values.get(move, own) <= own)
            return {move: values[move] + bonus * (move == self.move) for move in kept}

        return Removals(self.move, seen(self.values), {at: after and seen(after) for at, after in self.without.items()})

    def scores(self, method: str) -> dict[str, float]:
        """A piece that cannot be removed scores 0. One that the move needs scores 1, or the top score if higher."""
        scores, needed = dict.fromkeys(self.without, 0.0), []
        for place, after in self.without.items():
            if after is None:
                continue
            if self.move not in after:
                needed.append(place)
                continue
            common = [move for move in self.values if move in after]
            pairs = np.array([(self.values[move], after[move]) for move in common])
            scores[place] = FORMULAE[method](pairs[:, 0], pairs[:, 1], common.index(self.move))
        return scores | dict.fromkeys(needed, max([1.0, *scores.values()]))


def require_method(method: str, game: str, known: Collection[str] = BOARD_METHODS) -> None:
    if method not in known:
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(method, known, n=1))
        raise SaliencyError(f"there is no method {method!r} for {game}.{hint} Choose from {', '.join(known)}.")
