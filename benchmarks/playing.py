"""People play the frozen lake with explained advice on the real `serve`, one move a second each.

python -m benchmarks.playing --people 60 200
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django

ANSWERERS = 10  # people in a study of clips, who each answer once a second
STUDY = {
    "slug": "lake",
    "title": "Benchmark",
    "participants": 10_000,
    "conditions": {"levels": {"explained": {"explain": "goal-chances"}}},
    "clips": {"games": {"agent": "frozen-lake", "select": "starts", "count": 12}},
    "flow": [{"consent": "consent.md"}, {"trials": {"task": "play", "clips": "games", "advice": "with"}}],
}


def plain_loop(moves: int = 500) -> float:
    """Milliseconds of CPU for a step, the agent's values, a frame and its PNG, in Gymnasium itself."""
    from io import BytesIO

    from PIL import Image

    import agents
    from agents.environments.gymnasium.making import make
    from benchmarks.frozen_lake import LAKE

    agent, env, ended, began = agents.load("frozen-lake"), make(LAKE, drawn=True), [True], time.process_time()
    for seed in range(moves):
        if any(ended):
            seen = env.reset(seed=seed)[0]
        values = agent.think(seen[None].astype("float32"), agent.initial_state()).logits
        seen, _, *ended, _ = env.step(int(values.argmax()))
        frame: Any = env.render()
        Image.fromarray(frame).save(BytesIO(), "PNG")
    return 1000 * (time.process_time() - began) / moves


def family(pid: int) -> list[Path]:
    """The folders in /proc of a process and of all below it."""
    listed = (file.read_text().split() for file in Path(f"/proc/{pid}/task").glob("*/children"))
    return [Path(f"/proc/{pid}"), *(folder for some in listed for child in some for folder in family(int(child)))]


def megabytes(pid: int) -> int:
    """The peak resident sizes added up, which counts shared libraries once for each process."""
    lines = (line for folder in family(pid) for line in (folder / "status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) // 1024


def cpu_seconds(pid: int) -> float:
    ticks = ((folder / "stat").read_text().rpartition(")")[2].split()[11:13] for folder in family(pid))
    return sum(int(tick) for pair in ticks for tick in pair) / os.sysconf("SC_CLK_TCK")


def quantiles(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=20)
    return {"count": len(seconds), "median_ms": round(1000 * cuts[9], 1), "p95_ms": round(1000 * cuts[18], 1)}


async def crowd(port: int, links: list[str], people: int, seconds: int) -> dict[str, Any]:
    from benchmarks.load.visitors import Log, Visitor

    answers, moves, busy = Log(), list[float](), [0]

    async def turn(visitor: Visitor, **keys: Any) -> dict[str, Any]:
        body = json.dumps({"position": visitor.stage["position"], **keys})
        wait = 0.2
        while "busy" in (reply := json.loads(await visitor.connection.request(visitor.base + "play", body))):
            busy[0] += 1
            await asyncio.sleep(wait * random.uniform(0.5, 1.5))  # as the page does
            wait = min(2 * wait, 3)
        return dict(reply["game"])

    async def each_second(rng: random.Random) -> Any:
        """Each at a random moment of its second, so that requests come in bursts too."""
        for second in range(seconds):
            await asyncio.sleep(began + second + rng.random() - time.perf_counter())
            yield

    async def play(visitor: Visitor, state: dict[str, Any], rng: random.Random) -> None:
        async for _ in each_second(rng):
            sent, action = time.perf_counter(), state["advice"] if rng.random() < 0.8 else rng.randrange(4)
            state = await turn(visitor, kind="move", number=state["number"], action=action, rt_ms=1000)
            moves.append(time.perf_counter() - sent)
            if state["over"]:
                done = json.dumps({"position": visitor.stage["position"], "fields": {"choice": ['"over"']}})
                visitor.stage = json.loads(await visitor.connection.request(visitor.base + "answer", done))["stage"]
                state = await turn(visitor)

    async def answer(visitor: Visitor, rng: random.Random) -> None:
        async for _ in each_second(rng):
            await visitor.answer()

    players = [Visitor(port, links[0], Log(), clips=False) for _ in range(people)]
    others = [Visitor(port, links[1], answers, clips=False) for _ in range(ANSWERERS)]
    for visitor in (*players, *others):
        await visitor.start()
    opened = time.perf_counter()
    states = [await turn(visitor) for visitor in players[:1]]
    first_ms = round(1000 * (time.perf_counter() - opened), 1)
    states += [await turn(visitor) for visitor in players[1:]]
    began = time.perf_counter()
    await asyncio.gather(
        *(play(visitor, states[n], random.Random(n)) for n, visitor in enumerate(players)),
        *(answer(visitor, random.Random(-n - 1)) for n, visitor in enumerate(others)),
    )
    for visitor in (*players, *others):
        visitor.connection.close()
    found = {"people": people, "seconds": round(time.perf_counter() - began, 1), "answers": quantiles(answers.seconds)}
    return found | ({"moves": quantiles(moves), "busy_replies": busy[0], "first_state_ms": first_ms} if people else {})


def measure(folder: Path, crowds: list[int], seconds: int) -> dict[str, Any]:
    from django.conf import settings

    from benchmarks.load import site
    from studies.database import ensure_migrated
    from studies.fieldwork.links import entry_path
    from studies.jobs.workers.worker import work_once
    from studies.models import Move
    from studies.services import publish
    from studies.studyfile import load

    ensure_migrated()
    (folder / "consent.md").write_text("A benchmark. Its participants are scripts.")
    (folder / "study.yaml").write_text(json.dumps(STUDY))
    protocol = publish.freeze(load(folder / "study.yaml", settings.AGENTS_FOLDER))
    while work_once():
        pass
    protocol.refresh_from_db()
    links = [
        entry_path(study) for study in (publish.launch(protocol), site.publish(folder, "clips", 1000, seconds + 1))
    ]
    limit, runs = plain_loop(), []
    with site.serving() as server:
        for people in (0, *crowds):
            stored, spent = Move.objects.count(), cpu_seconds(server.pid)
            runs.append(run := asyncio.run(crowd(server.port, links, people, seconds)))
            if people:
                if Move.objects.count() - stored != run["moves"]["count"]:
                    raise SystemExit("Error: a move was lost or doubled.")
                cost = 1000 * (cpu_seconds(server.pid) - spent) / run["moves"]["count"]
                run |= {"cpu_ms_a_move": round(cost, 1), "times_the_plain_loop": round(cost / limit, 2)}
            run["peak_mb"] = megabytes(server.pid)
    return {"plain_loop_ms_a_move": round(limit, 1), "runs": runs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, nargs="+", default=[60, 200], help="the size of each crowd")
    parser.add_argument("--seconds", type=int, default=30, help="for which each crowd plays, at most 100")
    parser.add_argument("--json", action="store_true", help="prints one line")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ.update(SECONDGUESS_HOME=f"{folder}/home", DJANGO_SETTINGS_MODULE="secondguess.settings")
        os.environ.update(
            DATABASE_URL="", REDIS_URL="", SECONDGUESS_S3_BUCKET="", SECONDGUESS_URL="", OMP_NUM_THREADS="1"
        )
        django.setup()
        found = measure(Path(folder), options.people, min(options.seconds, 100))
    print(json.dumps(found, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
