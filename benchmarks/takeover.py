"""Can the failures of the template `takeover` be told by blind rules, and can they be foreseen at all? These rules are
no evidence about people.

Run it from a checkout: python -m benchmarks.takeover [--json]
"""

import argparse
import json
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import agents
from agents.environments.atari.breakout import PADDLE_TOP
from agents.moments.cues import is_gap, read_cues
from agents.moments.survey import revisit
from agents.moments.thresholds import every_threshold
from agents.selection import FAILURE, OUTCOMES, Moment

TEMPLATE = Path(__file__).parents[1] / "studies/examples/takeover/study.yaml"
PADDLE = 16  # pixels wide
SPEED = 10  # pixels a step that it can keep up, which is about half of its top speed
LANDING = "where the ball will land minus the paddle's x"


def _steps_left(cues: dict[str, float]) -> float:
    return 3 * (PADDLE_TOP - cues["the ball's y"]) / (cues["the change in the ball's y over 0.15 s"] or 1)


def blind(moments: Sequence[Moment]) -> dict[str, float]:
    """Thresholds are fitted to the very clips that they are scored on. Models are scored on clips that they have not
    seen, and on a set of matched pairs they can fall below chance."""
    failed, scores = [moment.answer == FAILURE for moment in moments], {}
    groups: dict[str, Callable[[str], bool]] = {"scene": lambda cue: not is_gap(cue), "gap": is_gap}
    for name, belongs in groups.items():
        hits = (hits for rule, hits in every_threshold(moments, OUTCOMES) if belongs(rule.cue))
        scores[f"best threshold on a cue of the {name}"] = max(hits) / len(moments)
    waits = np.array([_steps_left(moment.cues) for moment in moments])
    bands = (((low <= waits) & (waits <= high)) == failed for low in waits for high in waits)
    scores["best range of the time until the ball lands"] = max(float(right.mean()) for right in bands)
    cues = [cue for cue in moments[0].cues if not is_gap(cue) and all(cue in moment.cues for moment in moments)]
    table = [[moment.cues[cue] for cue in cues] for moment in moments]
    models: dict[str, Any] = {
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
        "extra trees": ExtraTreesClassifier(50, random_state=0),
    }
    for name, model in models.items():
        folds = RepeatedStratifiedKFold(n_splits=6, n_repeats=3, random_state=0)
        scores[f"{name} on all cues of the scene"] = float(cross_val_score(model, table, failed, cv=folds).mean())
    return scores


def understanding(agent: agents.Agent, moments: Sequence[Moment]) -> dict[str, float]:
    """Nothing is fitted. The viewer works out where the ball will land, and expects a loss if the paddle is far off."""
    rate = agent.spec.emulator.steps_per_second
    seen = [read_cues(agent.spec.game, [step.places for step in revisit(agent, moment)], rate) for moment in moments]
    failed = np.array([moment.answer == FAILURE for moment in moments])
    gaps = np.array([cues.get(LANDING, 0) for cues in seen])
    motions = np.array([cues["the change in the paddle's x over 0.15 s"] for cues in seen])
    reach = PADDLE / 2 + SPEED * np.array([_steps_left(cues) for cues in seen])
    rules = {
        "the paddle is over its width from where the ball will land": abs(gaps) > PADDLE,
        "it still is after it has repeated its last 0.15 s": abs(gaps - motions) > PADDLE,
        "it cannot get there in time": abs(gaps) > reach,
    }
    return {rule: float(np.mean(says == failed)) for rule, says in rules.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    as_json, keys = parser.parse_args().json, dict(YAML(typ="safe").load(TEMPLATE)["clips"]["main"])
    agent, warmup = agents.load(keys.pop("agent")), dict(YAML(typ="safe").load(TEMPLATE)["clips"]["warmup"])
    del warmup["agent"]
    practice = agents.choose_moments(agent, agents.Selection(**warmup, seed=zlib.crc32(b"warmup"))).moments
    moments = agents.choose_moments(agent, agents.Selection(**keys, seed=zlib.crc32(b"main")), unlike=practice).moments
    scores = blind(moments) | understanding(agent, moments)
    print(json.dumps(scores) if as_json else "\n".join(f"{share:4.0%}  {rule}" for rule, share in scores.items()))


if __name__ == "__main__":
    main()
