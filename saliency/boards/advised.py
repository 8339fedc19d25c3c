"""The maps of right and of wrong advice on one chess position, made so that only their merit tells them apart."""

from collections.abc import Mapping, Sequence

from agents.boards.positions import read_move, read_position
from saliency.boards.drawing import chess_svg
from saliency.boards.removal import require_method
from saliency.registry.table import chess_methods

Scores = Mapping[str, float]


def advised_svgs(fen: str, moves: Sequence[str], method: str) -> list[str]:
    """A board for each move (UCI), of which the first is the right one. All are equally bright, and equally long."""
    require_method(method, "chess")
    board, score = read_position(fen), chess_methods()[method].chess
    assert score
    maps = [score(board, read_move(board, move), None, None, move != moves[0]) for move in moves]
    # No method can lift off a king, so a king's move would be the only one whose piece has no colour.
    maps = [one | {move[:2]: max(1.0, *one.values())} for one, move in zip(maps, moves, strict=True)]
    svgs = [chess_svg(fen, one) for one in equally_bright(maps)]
    return [svg.ljust(max(map(len, svgs))) for svg in svgs]


def equally_bright(maps: Sequence[Scores]) -> list[dict[str, float]]:
    """Each keeps its order of the pieces. All colour as many as the sparest does, and their strongest pieces share the
    mean of their colours, as do the second strongest, and so on. No piece gets colour that had none."""
    ranked = [sorted((place for place in one if one[place] > 0), key=one.__getitem__, reverse=True) for one in maps]
    shades = [
        sum(one[place] / one[order[0]] for one, order, place in zip(maps, ranked, places, strict=True)) / len(maps)
        for places in zip(*ranked, strict=False)
    ]
    return [dict(zip(order, shades, strict=False)) for order in ranked]
