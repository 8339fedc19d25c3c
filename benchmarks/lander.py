"""Publishing 40 LunarLander clips in two conditions, against Gymnasium's own cost. docs/evidence/speed.md has the
method.

Run it from a checkout: python -m benchmarks.lander [--json]
"""

import argparse
import json
import os
import resource
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import gymnasium

import agents
from saliency.drawing.video import X264
from tests.support import Cli

CLIPS, FPS, START, STOP = 40, 25, 40, 140
LEVELS = {"plain": None, "bars": {"explain": "perturbation"}}


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU in this process and its children."""
    clock, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - clock, sum(os.times()[:4]) - cpu


def by_hand(games: dict[int, tuple[int, ...]], folder: Path) -> None:
    """Steps, draws and encodes each video of the study, with the same encoder settings."""
    env = gymnasium.make("LunarLander-v3", render_mode="rgb_array")
    for level, seed in ((level, seed) for level in LEVELS for seed in games):
        env.reset(seed=seed)
        with av.open(folder / f"{level}-{seed}.mp4", "w") as video:
            stream = video.add_stream("libx264", rate=FPS, options=X264 | {"x264-params": "cabac=1"})
            stream.width, stream.height, stream.thread_count = 600, 400, 1
            for index, action in enumerate(games[seed]):
                if index >= START:
                    video.mux(stream.encode(av.VideoFrame.from_ndarray(env.render(), "rgb24")))
                env.step(action)
            video.mux(stream.encode())


def measure(folder: Path) -> dict[str, float]:
    places = [{"seed": seed, "step": STOP - 1} for seed in range(CLIPS)]  # named, so that nothing is searched
    clips = {"main": {"agent": "lunar-lander", "seconds": (STOP - START) / FPS, "at": places}}
    keys = {"slug": "lander", "title": "Benchmark", "participants": 2, "conditions": {"levels": LEVELS}}
    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    (folder / "study.yaml").write_text(json.dumps(keys | {"clips": clips, "flow": flow}))
    cli, agent = Cli(folder / "home"), agents.load("lunar-lander")
    games = {seed: agents.record(agent, seed, STOP).actions for seed in range(CLIPS)}
    assert {len(actions) for actions in games.values()} == {STOP}

    theirs, ours = timed(lambda: by_hand(games, folder)), timed(lambda: cli.json("publish", folder / "study.yaml"))
    found = {"largest_process_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024}
    for kind, plain, published in zip(("clock", "cpu"), theirs, ours, strict=True):
        found |= {f"gymnasium_{kind}_s": plain, f"publish_{kind}_s": published, f"{kind}_ratio": published / plain}
    return {key: round(value, 2) for key, value in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        found = measure(Path(temporary))
    print(json.dumps(found, indent=2) if options.json else "\n".join(f"{k:<22}{v}" for k, v in found.items()))


if __name__ == "__main__":
    main()
