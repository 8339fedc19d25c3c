"""How long a whole study takes to publish, and how that scales with workers. docs/evidence/speed.md has the method.

Run it from a checkout, on an idle machine: python -m benchmarks.publishing [--against COMMIT] [--json]
"""

import argparse
import json
import resource
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg2

from tests.servers import Postgres, Redis, Running
from tests.support import ROOT, Cli

CLIPS = 24


def seconds(cli: Cli, *arguments: object) -> float:
    start = time.perf_counter()
    done = cli.run(*arguments)
    assert done.returncode == 0, done.stderr
    return round(time.perf_counter() - start, 2)


def embedded(folder: Path) -> dict[str, float]:
    cli, study = Cli(folder / "home"), folder / "study"
    cli.json("new", "predict-action", study)
    found = {"publish_s": seconds(cli, "publish", study)}
    found["largest_process_mb"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    (study / "ready.md").write_text("# Other words")
    found["after_new_wording_s"] = seconds(cli, "publish", study)
    quick = {
        "help": lambda run: ["--help"],
        "new": lambda run: ["new", "predict-action", folder / f"new{run}"],
        "validate": lambda run: ["validate", study],
        "export": lambda run: ["export", "study", "--out", folder / f"out{run}"],
    }
    for name, arguments in quick.items():
        found[f"{name}_s"] = statistics.median(seconds(cli, *arguments(run)) for run in range(3))
    return found


def against(folder: Path, commit: str) -> dict[str, float]:
    """Each version publishes its own `predict-action` from an empty data folder, after a first run that compiles."""
    (old := folder / "source").mkdir(parents=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "x"], cwd=old, input=archive.stdout, check=True)
    found = {}
    for name, source in {"then": old, "now": ROOT}.items():
        first, cli = (Cli(folder / name / home, PYTHONPATH=str(source)) for home in ("first", "home"))
        first.command = cli.command = [sys.executable, str(source / "manage.py")]
        seconds(first, "publish", named_moments(folder / name / "warm-up", range(1), 1))
        study = folder / name / "study"
        cli.json("new", "predict-action", study)
        before = cpu_of_children()
        found[f"{name}_s"] = seconds(cli, "publish", study)
        found[f"{name}_cpu_s"] = round(cpu_of_children() - before, 1)
        found[f"{name}_best_blind_rule"] = best_blind_rule(cli)
    return found | {"cpu_ratio": round(found["now_cpu_s"] / found["then_cpu_s"], 2)}


def cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def best_blind_rule(cli: Cli) -> float:
    [file] = cli.home.glob("*.sqlite3")
    with closing(sqlite3.connect(file)) as database:
        [(findings,)] = database.execute("SELECT findings FROM studies_protocol")
    return max(json.loads(findings)["blind_scores"]["main"].values())


def own_method(folder: Path) -> dict[str, float]:
    study = folder / "study"
    Cli(folder / "home").json("new", "own-method", study)
    cli = Cli(folder / "home", SECONDGUESS_PLUGINS=str(study / "my_method.py"))
    return {"own_method_s": seconds(cli, "publish", study)}


def named_moments(folder: Path, seeds: range, length: float) -> Path:
    clips = {"main": {"agent": "breakout", "seconds": length, "at": [{"seed": s, "step": 120} for s in seeds]}}
    conditions = {"levels": {"plain": None, "saliency": {"explain": "perturbation"}}}
    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    keys = {"slug": folder.name, "title": "Benchmark", "participants": 2, "clips": clips, "conditions": conditions}
    folder.mkdir(parents=True)
    (folder / "study.yaml").write_text(json.dumps(keys | {"flow": flow}))
    return folder


def celery(folder: Path, postgres: Postgres, workers: int) -> dict[str, float]:
    """The whole of `publish`, and the part that scores and draws. Named moments are found in a single job."""
    with Redis() as redis, ExitStack() as running:
        cli = Cli(folder / "home", DATABASE_URL=(url := postgres.new_database()), REDIS_URL=redis.url)
        for _ in range(workers):
            running.enter_context(Running(cli, "worker", "--concurrency", 1))
        seconds(cli, "publish", named_moments(folder / "warm-up", range(100, 106), 1))  # Workers load torch once.
        whole = seconds(cli, "publish", named_moments(folder / "timed", range(CLIPS), 4))
    with closing(psycopg2.connect(url)) as database, database.cursor() as cursor:
        cursor.execute("SELECT MAX(finished_at) - MAX(finished_at) FILTER (WHERE kind = 'moments') FROM studies_job")
        return {"whole": whole, "clips": round(cursor.fetchone()[0].total_seconds(), 2)}


def scaling(folder: Path) -> dict[str, float]:
    found = {}
    with Postgres() as postgres:
        one, two = (celery(folder / f"celery{count}", postgres, count) for count in (1, 2))
    for part in one:
        found |= {f"{part}_one_worker_s": one[part], f"{part}_two_workers_s": two[part]}
        found[f"{part}_ratio"] = round(one[part] / two[part], 2)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--against", metavar="COMMIT", help="only compare the CPU time of `publish` with that commit's")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if options.against:
            found = against(folder, options.against)
        else:
            found = embedded(folder) | own_method(folder / "own") | scaling(folder)
    print(json.dumps(found, indent=2) if options.json else "\n".join(f"{k:<22}{v}" for k, v in found.items()))


if __name__ == "__main__":
    main()
