"""Can the template `lander` be answered from its frames? A model observer learns from the frames of other games, and
then takes the published clips. It is no evidence about people.

Run it from a checkout: python -m benchmarks.lander_observer [--json]
"""

import argparse
import json
import sqlite3
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, stats
from sklearn.ensemble import ExtraTreesClassifier

import agents
from agents.environments.actions import action_words
from agents.playing import Player
from agents.playing.replaying import film
from tests.support import Cli

AGENT, HULL = "lunar-lander-steady", (128, 102, 230)
GAMES = range(200)  # no clip set has a game with a seed under 1,000
LONGEST = 40  # steps, in which the craft has come down
BACK = (0, 3, 8)  # frames before the last


def pose(frame: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The middle of the craft's purple pixels, and their second moments, which tell its tilt."""
    blobs, _ = ndimage.label(np.abs(frame.astype(int) - HULL).sum(axis=2) < 60, np.ones((3, 3)))
    if np.bincount(blobs.ravel())[1:].max(initial=0) < 20:  # the craft is out of the picture
        return np.zeros(5)
    rows, columns = np.nonzero(blobs == np.bincount(blobs[blobs > 0]).argmax())
    spread = np.cov(rows, columns)
    return np.array([rows.mean(), columns.mean(), spread[0, 1], spread[0, 0] - spread[1, 1], stats.skew(columns)])


def notes(frames: Sequence[NDArray[np.uint8]]) -> NDArray[np.float64]:
    """Where the craft is in the last frame, and how that has changed."""
    last, *earlier = (pose(frames[-1 - back]) for back in BACK)
    return np.nan_to_num(np.concatenate([last, *(last - before for before in earlier)]))


def lessons(agent: agents.Agent) -> Iterator[tuple[NDArray[np.float64], str]]:
    """Every decision in flight, with the frames up to it."""
    words = action_words(agent.spec)
    for seed in GAMES:
        player, actions, asked = Player(agent, seed), [], []
        while not player.over and len(actions) < LONGEST:
            actions.append(player.step().action)
            asked += [len(actions) - 1] * player.emulator.askable
        game = agents.Recording(agent=agent.fingerprint, seed=seed, actions=tuple(actions))
        seen, before = deque[NDArray[np.uint8]](maxlen=max(BACK) + 1), 1
        for step, frame in film(agent, game, 1, max(asked) + 1):
            seen.append(frame)
            if step != before and step in asked:
                yield notes(seen), words[actions[step]]
            before = step


def trials(folder: Path) -> Iterator[tuple[NDArray[np.float64], str]]:
    """The main block's plain videos as participants get them, with their keys."""
    cli = Cli(folder / "home")
    cli.json("new", "lander", folder / "lander")
    cli.json("publish", folder / "lander")
    with closing(sqlite3.connect(cli.home / "secondguess.sqlite3")) as database:
        rows = database.execute(
            "SELECT scene, content FROM studies_stimulus JOIN studies_item ON item_id = studies_item.id "
            "WHERE deck = 'predict-action/main' AND condition = 'plain'"
        ).fetchall()
    for scene, content in rows:
        with av.open(cli.home / "files" / json.loads(content)["sides"][0]["panels"][0]["file"]) as video:
            frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        yield notes(frames), json.loads(scene)["answer"]


def measure(folder: Path) -> dict[str, float]:
    asked, keys = zip(*trials(folder), strict=True)
    seen, answers = zip(*lessons(agents.load(AGENT)), strict=True)
    observer = ExtraTreesClassifier(300, min_samples_leaf=3, class_weight="balanced", random_state=0)
    right = int((observer.fit(seen, answers).predict(asked) == keys).sum())
    low, high = stats.binomtest(right, len(keys)).proportion_ci()
    found = {"lessons": len(seen), "trials": len(keys), "accuracy": right / len(keys), "low": low, "high": high}
    found["best_single_answer"] = max(Counter(keys).values()) / len(keys)
    return {key: round(value, 3) for key, value in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        found = measure(Path(temporary))
    print(json.dumps(found, indent=2) if options.json else "\n".join(f"{k:<22}{v}" for k, v in found.items()))


if __name__ == "__main__":
    main()
