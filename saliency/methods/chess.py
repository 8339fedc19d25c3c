"""What our methods do on a chess board, and the two that are for chess alone."""

from saliency.registry.record import Method, later
from saliency.registry.table import METHODS, register

BY_REMOVAL = "saliency.boards.pieces:by_removal"
SUMMARIES = {
    "perturbation": "the squared change in all moves' values",
    "sarfa": "their SARFA score",
    "object": "the change in the move's value",
}

for _name, _summary in SUMMARIES.items():
    _words = f"{_summary} when each is removed, by Stockfish at depth 8"
    _chess = {"chess_summary": _words, "chess": later(BY_REMOVAL, formula=_name), "needs_engine": True}
    METHODS[_name] = METHODS[_name].model_copy(update=_chess)

register(
    Method(
        name="moved-piece",
        chess_summary="whether they are the piece to be moved",
        gives_away=("action",),
        chess=later("saliency.boards.pieces:moved_piece"),
    )
)
register(
    Method(
        name="sarfa-deep",
        chess_summary="their SARFA score when each is removed, by Stockfish at depth 12",
        citation=METHODS["sarfa"].citation,
        chess=later(BY_REMOVAL, formula="sarfa", deep=True),
        needs_engine=True,
    )
)
