"""Times `secondguess explain` against the published loop of Greydanus et al. 2018. docs/evidence/speed.md gives the
method.

    python benchmarks/rendering.py CHECKPOINTS [--json]

CHECKPOINTS is a folder with breakout-80M.tar, pong-80M.tar and spaceinvaders-80M.tar. Every figure is CPU time on one
thread, and every contender has a process of its own, so that it has its own peak memory.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

ROOT = Path(__file__).resolve().parent.parent
FLOORS = {"breakout": 20, "pong": 14, "spaceinvaders": 14}
NATURE = "nature"
SEED, START, SHORT, LONG = 1, 20, 10, 410
SAMPLED = (100, 200)  # the steps that the slow contenders score; their time does not depend on the picture
Figures = dict[str, dict[str, Any]]  # for each agent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoints", type=Path)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    options = parser.parse_args()
    if missing := [f"{game}-80M.tar" for game in FLOORS if not (options.checkpoints / f"{game}-80M.tar").is_file()]:
        parser.error(f"{options.checkpoints} lacks {', '.join(missing)}; docs/evidence/speed.md says where to get them")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", SECONDGUESS_HOME=scratch)
        results = measure(options.checkpoints, Path(scratch))
    if options.json:
        print(json.dumps(results, indent=2))
    else:
        show(results)
    return 0 if all(row["passed"] for row in results.values()) else 1


def measure(checkpoints: Path, folder: Path) -> Figures:
    apart("prepare", checkpoints, folder)
    found = {name: apart(name, folder) for name in ("literal", "hoisted", "captum", "batched", "stages")}
    results = {}
    for agent in [*FLOORS, NATURE]:
        row = {name: found[name][agent] for name in ("literal", "hoisted", "captum", "batched")}
        row["explain"] = whole_command(folder / f"{agent}.safetensors", folder)
        for figures in row.values():
            figures["ratio"] = row["literal"]["ms"] / figures["ms"]
        floor, error = FLOORS.get(agent), found["stages"][agent]["error"]
        passed = row["explain"]["ratio"] >= (floor or 0) and error < 1e-4
        results[agent] = row | {
            "stages_ms": found["stages"][agent]["ms"],
            "error": error,
            "floor": floor,
            "passed": passed,
        }
    return results


def apart(name: str, *arguments: Path) -> Any:
    print(f"{name}...", file=sys.stderr)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(contender, name, *arguments).result()


def contender(name: str, *arguments: Path) -> Any:
    import rendering_contenders  # only in the child: a parent with torch loaded would pass its peak memory on

    return getattr(rendering_contenders, name)(*arguments)


def whole_command(agent: Path, folder: Path) -> dict[str, float]:
    """The cost of an added frame: a long clip's time less a short one's, which takes out the start of the process."""
    print(f"explain {agent.stem}...", file=sys.stderr)
    (short, short_peak, few), (long, peak, many) = (run_explain(agent, steps, folder) for steps in (SHORT, LONG))
    ms = 1000 * (long - short) / (many - few)
    return {"ms": ms, "peak_mb": peak, "short_clip_peak_mb": short_peak, "start_s": short - few * ms / 1000}


def run_explain(agent: Path, steps: int, folder: Path) -> tuple[float, float, int]:
    """CPU seconds, peak megabytes and frames."""
    options = f"--method perturbation --target both --threads 1 --seed {SEED} --start {START} --steps {steps} --json"
    command = [sys.executable, ROOT / "manage.py", "explain", "--agent", agent, "--out", folder / "clip.mp4"]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        child = subprocess.Popen([*command, *options.split()], stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        out.seek(0), errors.seek(0)
        if status:
            sys.exit(errors.read().decode())
        return usage.ru_utime + usage.ru_stime, megabytes(usage), json.load(out)["frames"]


def megabytes(usage: Any) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """CPU milliseconds, and the result."""
    begun = time.process_time()
    result = work()
    return 1000 * (time.process_time() - begun), result


def show(results: Figures) -> None:
    table = Table("", *results, title="CPU ms a frame (times as fast as the literal loop), peak memory", box=None)

    def add(label: str, cell: Callable[[dict[str, Any]], str]) -> None:
        table.add_row(label, *map(cell, results.values()))

    for name in ("literal", "hoisted", "captum", "batched", "explain"):
        add(name, lambda row, name=name: "{ms:.1f} ({ratio:.1f}x) {peak_mb:.0f} MB".format(**row[name]))
    for stage in ("play", "score", "draw", "encode"):
        add(f"  {stage}", lambda row, stage=stage: f"{row['stages_ms'][stage]:.1f}")
    add(f"  {SHORT} frames", lambda row: f"{row['explain']['short_clip_peak_mb']:.0f} MB")
    add("  start", lambda row: f"{row['explain']['start_s']:.1f} s")
    add("captum's batch", lambda row: str(row["captum"]["batch"]))
    add("error / peak", lambda row: f"{row['error']:.0e}")
    add("floor", lambda row: f"{row['floor'] or '-'}: {'met' if row['passed'] else 'MISSED'}")
    Console(width=120).print(table)


if __name__ == "__main__":
    sys.exit(main())
