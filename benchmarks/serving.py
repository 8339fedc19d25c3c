"""Starts the real `serve` in a throwaway data folder and drives its routes over HTTP, as the participant's page does.

docs/evidence/load.md explains the figures. All participants here are scripts.
"""

import argparse
import asyncio
import json
import os
import resource
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.load import scenarios
from benchmarks.load.visitors import Log

TRIALS = 40
WARM_UP_SECONDS = 2  # or the first flood would pay for filling caches, and flatter every ratio to it


def measure(folder: Path, seconds: float, people: int, arrival: float, stored: int) -> dict[str, Any]:
    from django.db import connection

    from benchmarks.load import site
    from studies.database import ensure_migrated
    from studies.fieldwork.links import entry_path

    say("Publishing")
    ensure_migrated()
    main, heavy = site.publish(folder, "main", 100_000, TRIALS), site.publish(folder, "heavy", 4, 2, noise=480)
    # Long enough that the first to come is still answering when the last arrives.
    crowded = site.publish(folder, "crowd", people, max(2, round(arrival / scenarios.PAUSE_SECONDS)))
    link, logs = entry_path(main), list[Log]()
    found: dict[str, Any] = {"database": connection.vendor}

    def flood(server: site.Serving, *, clips: bool = False) -> dict[str, float]:
        marks: list[float] = []
        log, rate = asyncio.run(
            scenarios.flood(server.port, link, seconds, clips=clips, ready=lambda: marks.append(server.cpu_seconds()))
        )
        logs.append(log)
        cpu = 1000 * (server.cpu_seconds() - marks[0]) / len(log.seconds)
        return {"answers_per_second": round(rate, 1), "server_cpu_ms": round(cpu, 2), **latency(log)}

    say("The empty view")
    with site.serving(empty=True) as server:
        limit = asyncio.run(scenarios.flood_empty_view(server.port, seconds))
    with site.serving() as server:
        say("Answers without a pause, alone and with their clips")
        logs.append(asyncio.run(scenarios.flood(server.port, link, WARM_UP_SECONDS))[0])
        found |= flood(server)
        rate = found["answers_per_second"]
        found |= {"empty_view_per_second": round(limit, 1), "share_of_limit": round(rate / limit, 2)}
        found["with_clips"] = flood(server, clips=True)

        say("Answers beside slow downloads")
        log, beside, going = asyncio.run(
            scenarios.flood_beside_downloads(server.port, link, entry_path(heavy), seconds)
        )
        logs.append(log)
        found["slow_downloads"] = {"downloads": going, "rate_ratio": round(beside / rate, 2), **latency(log)}

        say(f"A crowd of {people:,}")
        logs.append(log := asyncio.run(scenarios.crowd(server.port, entry_path(crowded), people, arrival)))
        small = site.export(crowded, folder / "small")
        found["crowd"] = {"people": people, "answers": len(log.seconds), **latency(log), "cells": dict(small.completed)}

        say(f"Answers with {stored:,} stored, and the export")
        asyncio.run(finish_one(server.port, link, logs[0]))
        site.grow(main, stored)
        full = flood(server)
        found["full_database"] = full | {"rate_ratio": round(full["answers_per_second"] / rate, 2)}
    large = site.export(main, folder / "large")
    found["exports"] = [
        {"trials": e.trials, "seconds": round(e.seconds, 1), "peak_mb": e.peak_mb} for e in (small, large)
    ]

    serials, errors = small.serials + large.serials, [error for log in logs for error in log.errors]
    copies = [serials[serial] for log in logs for serial in log.acknowledged]
    for error in sorted(set(errors)):
        say(f"{errors.count(error)} times: {error}")
    doubled = sum(count > 1 for count in copies)
    return found | {"acknowledged": len(copies), "errors": len(errors), "lost": copies.count(0), "doubled": doubled}


async def finish_one(port: int, link: str, log: Log) -> None:
    """Someone to copy, however short the floods were."""
    visitor = scenarios.Visitor(port, link, log, clips=False)
    await visitor.start()
    for _ in range(TRIALS):
        await visitor.answer()
    visitor.connection.close()


def latency(log: Log) -> dict[str, float]:
    cuts = statistics.quantiles(log.seconds, n=100, method="inclusive")
    return {f"p{share}_ms": round(1000 * cuts[share - 1], 1) for share in (50, 95, 99)}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--postgres", action="store_true", help="start a throwaway Postgres and use it")
    parser.add_argument("--seconds", type=float, default=8, help="the length of each flood")
    parser.add_argument("--people", type=int, default=1000, help="the size of the crowd")
    parser.add_argument("--arrival", type=float, default=60, help="the seconds within which the crowd arrives")
    parser.add_argument("--stored", type=int, default=1_000_000, help="the responses in the full database")
    options = parser.parse_args()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, options.people + 200), hard))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="secondguess-load-")))
        for name in [name for name in os.environ if name.startswith("SECONDGUESS_")] + ["DATABASE_URL", "REDIS_URL"]:
            os.environ.pop(name, None)  # never touch a real installation
        os.environ["SECONDGUESS_HOME"] = str(folder / "home")
        os.environ["SECONDGUESS_STARTS_PER_ADDRESS"] = "100000"  # every visitor comes from one address
        os.environ["DJANGO_SETTINGS_MODULE"] = "secondguess.settings"
        if options.postgres:
            from tests.servers import Postgres

            os.environ["DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        django.setup()
        found = measure(folder, options.seconds, options.people, options.arrival, options.stored)
    print(json.dumps(found, indent=2) if options.json else "\n".join(f"{k:<24}{v}" for k, v in found.items()))
    sys.exit(bool(found["errors"] or found["lost"] or found["doubled"]))


if __name__ == "__main__":
    main()
