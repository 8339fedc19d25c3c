"""How the bundled agents that are meant to differ really play. Prints the tables of docs/guides/material/agents.md.

python benchmarks/styles.py [--games 20] [--only highway|ms-pacman] [--opening] [--json]
"""

import argparse
import json
import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

import agents
from agents.environments.atari.ms_pacman import GHOST
from agents.moments.survey import survey
from agents.moments.tracking import centres, sight
from agents.playing import Player, Step

FIRST_SEED = 1000
MOST_STEPS = 108_000  # no game lasts longer
PILL, POWER_PILL, CHERRY, BLUE_GHOSTS = 10, 50, 100, (200, 400, 800, 1600)  # points
NEAR = 25  # pixels from a ghost, about three of her widths
FULL_SPEED, ROAD = 80, 12  # highway-env divides speeds by this many m/s, and sideways places by this many metres
LANE = 4  # metres. The right lane is the third


def driving(steps: Iterable[Step]) -> dict[str, float]:
    own = np.array([step.observation.ravel()[:5] for step in steps])
    lane = (own[:, 2] * ROAD / LANE).round()
    return {
        "Speed, m/s": own[:, 3].mean() * FULL_SPEED,
        "Time in the right lane, %": 100 * (lane == 2).mean(),
        "Seconds driven, of 30": len(own),
    }


def hunting(steps: Iterable[Step]) -> dict[str, float]:
    """Distances are taken only while she can move. During the opening tune she stands right under the ghosts."""
    rewards, gaps = [], []
    for step in steps:
        rewards.append(step.reward)
        seen = sight(step.game, step.frames, step.ram)
        if seen.player and len(ghosts := centres(seen.boxes, GHOST)):
            gaps.append(min(math.dist(seen.player, ghost) for ghost in ghosts))
    return {
        "Score": sum(rewards),
        "Steps survived": len(rewards),
        "Normal pills": rewards.count(PILL),
        "Power pills": rewards.count(POWER_PILL),
        "Power pills in the first 300 steps": rewards[:300].count(POWER_PILL),
        "Blue ghosts eaten": sum(reward in BLUE_GHOSTS or reward - PILL in BLUE_GHOSTS for reward in rewards),
        "Pixels to the nearest ghost": float(np.mean(gaps)),
        "Time near a ghost, %": 100 * float(np.mean(np.less(gaps, NEAR))),
    }


GROUPS: dict[str, tuple[Callable[[Iterable[Step]], dict[str, float]], tuple[str, ...]]] = {
    "highway": (driving, ("highway-fast", "highway-right", "highway-left")),
    "ms-pacman": (hunting, ("ms-pacman-regular", "ms-pacman-power-pill", "ms-pacman-fear-ghosts")),
}


def played(agent: agents.Agent, seed: int) -> Iterator[Step]:
    player = Player(agent, seed)
    while not player.over:
        yield player.step()


def opened_by_chance(agent: agents.Agent, seed: int) -> Iterator[Step]:
    [(game, _)] = survey(agent, [seed], MOST_STEPS, patient=True, varied=True)
    return agents.replay(agent, game.recording)


def measure(group: str, name: str, games: int, opening: bool = False) -> dict[str, tuple[float, float]]:
    """Each measure's mean over whole games, and its standard error."""
    agent, seeds = agents.load(name), range(FIRST_SEED, FIRST_SEED + games)
    play = opened_by_chance if opening else played
    rows = [GROUPS[group][0](play(agent, seed)) for seed in seeds]
    columns = {key: np.array([row[key] for row in rows], float) for key in rows[0]}
    return {key: (values.mean(), values.std(ddof=1) / math.sqrt(games)) for key, values in columns.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--only", choices=GROUPS)
    parser.add_argument("--opening", action="store_true", help="open the games with random moves, as a search may")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    for group in [options.only] if options.only else GROUPS:
        found = {name: measure(group, name, options.games, options.opening) for name in GROUPS[group][1]}
        if options.json:
            print(json.dumps(found))
            continue
        keys = list(next(iter(found.values())))
        print(f"| Agent | {' | '.join(keys)} |\n|---{'|--:' * len(keys)}|")
        for name, row in found.items():
            print(f"| `{name}` | {' | '.join(f'{mean:,.1f} ({error:.1f})' for mean, error in row.values())} |")
        print()


if __name__ == "__main__":
    main()
