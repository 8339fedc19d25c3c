"""What the summaries of the template huber-2021 show, by count. Prints the tables of its NOTES.md.

Run it from a checkout: python -m benchmarks.summaries [--seeds 1 2 3] [--importance actions] [--json]
"""

import argparse
import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

import agents
from benchmarks.styles import CHERRY, hunting
from studies.sources import AgentClips
from tests.support import ROOT

STUDY, SET = ROOT / "studies/examples/huber-2021/study.yaml", "summaries"
COUNTS = ["Normal pills", "Power pills", "Blue ghosts eaten", "Cherries", "Time near a ghost, %", "Score"]
# What a key could say: the count, the agent that has more of it, and the agent that has less.
CLAIMS = [
    ("Power pills", "power-pill", "regular"),
    ("Power pills", "power-pill", "fear-ghosts"),
    ("Blue ghosts eaten", "regular", "power-pill"),
    ("Blue ghosts eaten", "regular", "fear-ghosts"),
    ("Time near a ghost, %", "power-pill", "fear-ghosts"),
    ("Score", "regular", "power-pill"),
    ("Score", "regular", "fear-ghosts"),
    ("Score", "power-pill", "fear-ghosts"),
]


def count(agent: agents.Agent, selection: agents.Selection) -> dict[str, float]:
    """What a clip's last action brings is not on screen, and is not counted."""
    moments = agents.choose_moments(agent, selection, predicted=False).moments
    steps = list(chain.from_iterable(agents.replay(agent, one.recording, one.start, one.stop - 1) for one in moments))
    found = hunting(steps) | {"Cherries": sum(step.reward == CHERRY for step in steps)}
    return {name: found[name] for name in COUNTS}


def clip_set(changes: dict[str, Any]) -> AgentClips:
    return AgentClips.model_validate(YAML().load(STUDY)["clips"][SET] | changes)


def summaries(clips: AgentClips) -> Iterator[dict[str, Any]]:
    """A row for each variant of the template's summaries."""
    for select in ("highlights", "random"):
        for label, name in clips.agents.items():
            for variant in range(1, clips.variants + 1):
                selection = clips.in_part(SET, f"{variant:02}", 0).selection(SET, {"select": select})
                place = {"select": select, "agent": label, "seed": clips.seed, "variant": variant}
                yield place | count(agents.load(name), selection)


def print_tables(rows: pd.DataFrame) -> None:
    print(f"| Moments | Agent | {' | '.join(COUNTS)} |\n|---|---{'|--:' * len(COUNTS)}|")
    for (select, agent), own in rows.groupby(["select", "agent"], sort=False):
        cells = [f"{own[name].mean():.1f} ({own[name].min():.0f} to {own[name].max():.0f})" for name in COUNTS]
        print(f"| {select} | `{agent}` | {' | '.join(cells)} |")
    sides = rows.pivot(index=["select", "seed", "variant"], columns="agent", values=COUNTS)
    print("\n| Count | Is higher for | Than for | Highlights | Random |\n|---|---|---|--:|--:|")
    for name, more, less in CLAIMS:
        holds = sides[name, more] > sides[name, less]
        cells = [f"{holds[select].sum()} of {len(holds[select])}" for select in ("highlights", "random")]
        print(f"| {name} | `{more}` | `{less}` | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", help="instead of the clip set's own seed")
    parser.add_argument("--importance", choices=["actions", "critic"], help="instead of the clip set's own")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    changes = {"importance": options.importance} if options.importance else {}
    seeds = [{"seed": seed} for seed in options.seeds] if options.seeds else [{}]
    rows = [row for seed in seeds for row in summaries(clip_set(changes | seed))]
    if options.json:
        print(json.dumps(rows))
    else:
        print_tables(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
