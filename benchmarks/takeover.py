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
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import agents
from agents.environments.atari.breakout import PADDLE_TOP
from agents.moments.cues import Cues, is_gap, read_cues
from agents.moments.losses import follow, returns
from agents.moments.survey import SurveyedStep, revisit, survey
from agents.moments.thresholds import every_threshold
from agents.selection import FAILURE, OUTCOMES, Moment

TEMPLATE = Path(__file__).parents[1] / "studies/examples/takeover/study.yaml"
PADDLE = 16  # pixels wide
OTHER_GAMES = range(60)  # no clip set has a game with a seed under 1,000
LANDING = "where the ball will land minus the paddle's x"


def _steps_left(cues: Cues) -> float:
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


def understanding(agent: agents.Agent, moments: Sequence[Moment], horizon: int) -> dict[str, float]:
    """A viewer who works out where the ball will land, and one who has also watched other games of this agent."""
    game, rate = agent.spec.game, agent.spec.emulator.steps_per_second

    def seen(clip: Sequence[SurveyedStep]) -> Cues:
        cues = read_cues(game, [step.places for step in clip], rate)
        if LANDING not in cues:
            return {}
        # Motions count toward the place where the ball will land, so that left and right teach the same.
        side, wait = np.sign(cues[LANDING]), _steps_left(cues)
        toward = {f"{cue}, toward it": side * value for cue, value in cues.items() if "change in the paddle" in cue}
        return (
            cues | toward | {"gap": abs(cues[LANDING]), "wait": wait, "speed needed": abs(cues[LANDING]) / (wait or 1)}
        )

    lessons: list[tuple[Cues, bool]] = []
    for played, steps in (one for seed in OTHER_GAMES for one in survey(agent, [seed], 6000)):
        ends = dict.fromkeys(returns(game, steps) or (), False) | {
            loss.shown: True for loss in follow(agent, played, steps)[0]
        }
        lessons += [(seen(steps[: end - horizon + more]), lost) for end, lost in ends.items() for more in (0, 1, 2)]
    tests, failed = [seen(revisit(agent, one)) for one in moments], np.array([one.answer == FAILURE for one in moments])
    table, lost = DictVectorizer(sparse=False), [lost for cues, lost in lessons if cues]
    trees = ExtraTreesClassifier(300, min_samples_leaf=5, class_weight="balanced", random_state=0)
    trees.fit(table.fit_transform([cues for cues, _ in lessons if cues]), lost)
    risks, gaps = trees.predict_proba(table.transform(tests))[:, 1], np.array([cues.get("gap", 0) for cues in tests])
    return {
        "a loss if the paddle is over its width from where the ball will land": float(
            np.mean((gaps > PADDLE) == failed)
        ),
        "an observer that has learnt from other games": float(np.mean((risks > 0.5) == failed)),
        "the same, if it knows that half of the clips are failures": float(
            np.mean((risks > np.median(risks)) == failed)
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    as_json, sets = parser.parse_args().json, YAML(typ="safe").load(TEMPLATE)["clips"]
    [name] = {keys.pop("agent") for keys in sets.values()}
    agent, moments = agents.load(name), tuple[Moment, ...]()
    for name, keys in sets.items():  # The practice comes first, and the main set keeps clear of its scenes.
        selection = agents.Selection(**keys, seed=zlib.crc32(name.encode()))
        moments = agents.choose_moments(agent, selection, unlike=moments).moments
    scores = blind(moments) | understanding(agent, moments, selection.horizon_steps(agent.spec))
    print(json.dumps(scores) if as_json else "\n".join(f"{share:4.0%}  {rule}" for rule, share in scores.items()))


if __name__ == "__main__":
    main()
