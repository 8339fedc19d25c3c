"""Chess puzzles from a table. The chess library is loaded only when one is read."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from analysis.phrases import counted
from analysis.references import cite
from saliency.boards.names import BOARD_METHODS
from saliency.registry.table import METHODS
from studies.clip_sets import Condition, Deck, Materials, Source, TelltaleLimit, register
from studies.errors import StudyError, unknown
from studies.kinds.keys import FileName, Problem
from studies.tasks import Scene

if TYPE_CHECKING:
    from agents.boards.puzzles import Puzzle


@register
class PuzzleClips(Source):
    """Chess puzzles."""

    key = "puzzles"
    words = "`puzzles`"
    headings = ("fen",)
    arrangements = frozenset({"board"})
    covers = True
    no_forecast = "it shows puzzles, and observers learn only from an agent's games"
    plan = "studies.sources.puzzles.plan.puzzle_items"
    jobs = {
        "Checking puzzles": {
            "engine": "studies.sources.puzzles.jobs.name_engine",
            "key": "studies.sources.puzzles.jobs.check_key",
            "mistake": "studies.sources.puzzles.jobs.find_mistake",
        },
        "Drawing boards": {
            "board": "studies.sources.puzzles.jobs.draw",
            "advised boards": "studies.sources.puzzles.jobs.draw_advised",
        },
    }

    puzzles: FileName = Field(
        description="A CSV or xlsx table with the columns fen and move, or rows of Lichess's. "
        "`secondguess puzzles` makes one."
    )
    skip: int = Field(0, ge=0, le=2000, description="How many puzzles at the top of the table to pass over.")
    count: int = Field(ge=1, le=500, description="The number of puzzles.")
    blind_limit: TelltaleLimit = 0.7

    def choice(self) -> dict[str, Any]:
        return self.model_dump(exclude={"first_named", "blind_limit"})

    def tables(self) -> Sequence[str]:
        return [self.puzzles]

    def oversize_advice(self) -> str:
        from studies.sources.puzzles.table import TAKE_A_PART

        return TAKE_A_PART

    def check_table(self, name: str, materials: Materials) -> None:
        if len(self._taken(materials)) < self.count:
            raise StudyError(f"`skip` and `count` ask for {self.skip + self.count} puzzles, and there are fewer")

    def condition_problems(self, deck: Deck, condition: Condition) -> Iterator[Problem]:
        changes = condition.changes
        if changes.get("explain", BOARD_METHODS[0]) not in BOARD_METHODS:
            yield condition.path, unknown("method for chess", changes["explain"], BOARD_METHODS)
        if idle := changes.keys() - {"explain"}:
            yield condition.path, f"`{min(idle)}` has no effect on chess puzzles"

    def advice_problems(self, deck: Deck, right: float | None) -> Iterator[str]:
        return iter(())

    def scenes(self, deck: Deck) -> list[Scene]:
        return [Scene(fen=puzzle.fen, answer=puzzle.move) for puzzle in self._taken(deck.materials)]

    def example(self, deck: Deck, sets: Sequence[Source]) -> "PuzzleClips":
        from studies.sources.puzzles.table import read_puzzles

        taken = {puzzle.fen for one in sets if isinstance(one, PuzzleClips) for puzzle in one._taken(deck.materials)}
        for place, puzzle in enumerate(read_puzzles(deck.materials.texts[self.puzzles])):
            if puzzle.fen not in taken:
                return PuzzleClips(puzzles=self.puzzles, skip=place, count=1)
        raise StudyError(f"{{{{example}}}} needs a puzzle that no set takes. Add one to {self.puzzles}")

    def describe(self, deck: Deck) -> Iterator[str]:
        yield f"The set “{deck.name}” had {counted(self.count, 'chess puzzle')}."
        yield "[Say where the puzzles came from.]"
        if any(condition.advice == "planted" for condition in deck.conditions):
            yield "Wrong advice was Stockfish's best move among those two pawns or more below the key, at depth 14."
            if any("explain" in condition.changes for condition in deck.conditions):
                yield (
                    "Its map came from values in which all better moves were left out and it led by at least two "
                    "pawns. A puzzle's maps for right and wrong advice were then given the same number of coloured "
                    "pieces and the same shades, each in its own order."
                )

    def describe_condition(self, deck: Deck, condition: Condition) -> str:
        if (name := condition.changes.get("explain")) is None:
            return "the board with no explanation"
        method = METHODS[name]
        return f"the board with pieces coloured by {method.chess_summary or name}{cite(method.citation)}"

    def watching_seconds(self, time_limit: float | None) -> float:
        return min(45, time_limit or 45)

    def _taken(self, materials: Materials) -> list["Puzzle"]:
        from studies.sources.puzzles.table import read_puzzles

        return read_puzzles(materials.texts[self.puzzles])[self.skip : self.skip + self.count]
