"""The names of the methods for board games, and what their colour means. Readable without an engine."""

from typing import NamedTuple

from saliency.registry.table import chess_methods


class BoardLegend(NamedTuple):
    colour: str
    text: str


BOARD_METHODS = tuple(chess_methods())
ENGINE_METHODS = tuple(name for name, method in chess_methods().items() if method.needs_engine)
# One legend for all methods, so that it cannot tell a participant's condition.
BOARD_LEGEND = BoardLegend("#e8590c", "The stronger the colour, the more the piece matters for the best move.")
ADVICE_LEGEND = "The stronger the colour, the more the piece matters for the computer's move."
