"""Can the template `pendulum` be answered from its frames? Two model observers see only the published videos. One has
learnt from the frames of other games. The other reads the rod's angle and speed, and knows the agent. Neither is
evidence about people.

Run it from a checkout: python -m benchmarks.pendulum_observer [--json]
"""

import argparse
import json
import sqlite3
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

import agents
from agents.playing.replaying import film
from tests.support import Cli

AGENT, ROD, FRAME_SECONDS, RANGE = "pendulum-steady", (204, 77, 77), 0.05, 4
GAMES, STEPS = range(100), 14  # no clip set has a game with a seed under 1,000. The rod is up by that step
TOLERANCE = 0.15
# A rough eye misjudges the angle by this many degrees, and the speed by this share, as standard deviations.
ROUGH_DEGREES, ROUGH_SHARE, ROUGH_LOOKS = 5, 0.2, 200


def angle(frame: NDArray[np.uint8]) -> float:
    """Anticlockwise from upright, from the middle of the rod's red pixels. The axle is in the middle of the picture."""
    rows, columns = np.nonzero(np.abs(frame.astype(int) - ROD).sum(axis=2) < 60)
    return float(np.arctan2(frame.shape[1] / 2 - columns.mean(), frame.shape[0] / 2 - rows.mean()))


def pose(frames: Sequence[NDArray[np.uint8]]) -> tuple[float, float]:
    """The rod's angle in the last frame, and its speed since the frame before."""
    before, last = angle(frames[-2]), angle(frames[-1])
    return last, float(np.angle(np.exp(1j * (last - before)))) / FRAME_SECONDS


def features(poses: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.stack([np.cos(poses[:, 0]), np.sin(poses[:, 0]), poses[:, 1]], axis=1).astype(np.float32)


def lessons(agent: agents.Agent) -> Iterator[tuple[tuple[float, float], float]]:
    for seed in GAMES:
        game, seen, before = agents.record(agent, seed, STEPS), deque[NDArray[np.uint8]](maxlen=2), 0
        for step, frame in film(agent, game, 0, STEPS):
            seen.append(frame)
            if step != before:
                yield pose(seen), float(np.ravel(game.actions[step])[0])
            before = step


def trials(home: Path) -> Iterator[tuple[tuple[float, float], float]]:
    """The main block's plain videos as participants get them, with their keys."""
    with closing(sqlite3.connect(home / "secondguess.sqlite3")) as database:
        rows = database.execute(
            "SELECT scene, content FROM studies_stimulus JOIN studies_item ON item_id = studies_item.id "
            "WHERE deck = 'estimate-action/main' AND condition = 'plain'"
        ).fetchall()
    for scene, content in rows:
        with av.open(home / "files" / json.loads(content)["sides"][0]["panels"][0]["file"]) as video:
            frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        yield pose(frames), json.loads(scene)["action"][0]


def measure(folder: Path) -> dict[str, dict[str, float]]:
    cli, agent, rng = Cli(folder / "home"), agents.load(AGENT), np.random.default_rng(0)
    cli.json("new", "pendulum", folder / "pendulum")
    blind = cli.json("publish", folder / "pendulum")["blind_scores"]["main"]
    asked, keys = map(np.array, zip(*trials(cli.home), strict=True))
    seen, answers = map(np.array, zip(*lessons(agent), strict=True))
    learner = ExtraTreesRegressor(300, random_state=0).fit(features(seen), answers)

    def knowing(poses: NDArray[np.float64]) -> NDArray[np.float32]:
        return agent.think(features(poses), agent.initial_state(len(poses))).logits.numpy()[:, 0] * RANGE / 2

    def roughly() -> NDArray[np.float64]:
        noise = rng.standard_normal(asked.shape)
        return asked + noise * np.stack([np.full(len(asked), np.radians(ROUGH_DEGREES)), ROUGH_SHARE * asked[:, 1]], 1)

    guesses = {
        "knows the agent": knowing(asked),
        "knows the agent, with a rough eye": np.array([knowing(roughly()) for _ in range(ROUGH_LOOKS)]),
        f"learnt from {len(seen)} decisions": learner.predict(features(asked)),
    }
    errors = {name: np.abs(its - keys) / RANGE for name, its in guesses.items()}
    found = {name: {"abs_error": its.mean(), "correct": (its <= TOLERANCE).mean()} for name, its in errors.items()}
    found |= {rule: {"correct": share} for rule, share in blind.items()}
    return {name: {key: round(float(value), 3) for key, value in its.items()} for name, its in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        found = measure(Path(temporary))
    print(json.dumps(found, indent=2) if options.json else "\n".join(f"{k:<44}{v}" for k, v in found.items()))


if __name__ == "__main__":
    main()
