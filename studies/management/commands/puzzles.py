from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agents.files import replacing
from studies.management import base


class Command(base.Command):
    help = "Generate a table of chess puzzles, each with one clearly best move"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv", help="the table to write")
        parser.add_argument("--count", type=base.whole_number(1, 2000), default=18, help="how many (default: 18)")
        parser.add_argument("--seed", type=base.whole_number(0, 2**32 - 1), default=0, help="the games (default: 0)")
        parser.add_argument("--for-advice", action="store_true", help="a set in which wrong advice looks like the keys")

    def run(self, **options: Any) -> base.Result:
        from agents.boards.puzzle_search import find_puzzles
        from agents.boards.puzzles import write_puzzles
        from agents.boards.stockfish import stockfish

        out = options["out"]
        with replacing(out) as draft, stockfish() as engine, base.progress("Finding puzzles") as report:
            puzzles = find_puzzles(engine, options["count"], options["seed"], report, options["for_advice"])
            draft.write_text(write_puzzles(puzzles), encoding="utf-8")
        data = {"file": str(out), "engine": engine.name, "puzzles": [puzzle.model_dump() for puzzle in puzzles]}
        return base.Result(f"Wrote {len(puzzles)} puzzles to {out}, checked by {engine.name}.", data)
