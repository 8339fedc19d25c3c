"""What the two benchmarks of error rates share: results that outlast an interruption, and the bounds on a rate."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

from calibrated_designs import SimulatedDesign

from analysis.stats.intervals import wilson

LOWEST, HIGHEST = 0.025, 0.065


def parser(description: str, runs: int) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("--runs", type=int, default=runs, help=f"studies of each design ({runs})")
    made.add_argument("--only", default="", help="only the designs with these words in their name")
    made.add_argument("--keep", type=Path, help="a file of results to go on from. Delete it when the code changes")
    return made


def kept(file: Path | None, key: str, compute: Callable[[], dict[str, float]]) -> dict[str, float]:
    """The figures with their seconds of CPU, from the file if it has them."""
    known = dict(map(json.loads, file.read_text().splitlines())) if file and file.exists() else {}
    if key not in known:
        start = time.process_time()
        known[key] = compute() | {"seconds": time.process_time() - start}
        if file:
            with file.open("a") as lines:
                lines.write(json.dumps([key, known[key]]) + "\n")
    return known[key]


def with_interval(rate: float, runs: int) -> str:
    low, high = wilson(rate, runs)
    return f"**{100 * rate:.1f}** | {100 * low:.1f} to {100 * high:.1f}"


def misses(case: SimulatedDesign, rate: float, runs: int) -> bool:
    """Whether the rate's 95% interval lies wholly above the upper bound or, away from the ceiling, under the lower."""
    low, high = wilson(rate, runs)
    return bool(low > HIGHEST or (high < LOWEST and not case.at_ceiling))


def conclude(missed: list[str], seconds: float) -> None:
    print(f"\nAbove {HIGHEST:.1%} or, away from the ceiling, under {LOWEST:.1%}: {'; '.join(missed) or 'none'}.")
    print(f"{seconds:.0f} s of CPU.")
    raise SystemExit(bool(missed))
