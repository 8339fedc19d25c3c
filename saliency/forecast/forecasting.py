"""The one way in to a forecast."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.agent import Agent
from agents.selection import Selection
from saliency.clip import Progress
from saliency.errors import SaliencyError
from saliency.explanation import Explanation, Scoring
from saliency.forecast import actions, viewing
from saliency.forecast.cases import Case, Sampler
from saliency.forecast.hardness import balanced, best_rule, hardened
from saliency.forecast.observers import Marking, sit
from saliency.forecast.results import GAME_LIMITS, GAMES, SECONDS, Forecast, Observed
from saliency.forecast.showing import glances, recent_steps, score_lasts
from saliency.scores import Scores
from saliency.shot import check

ADDED, PLANTED = "(plain)", "(planted hint)"  # no level of a study has brackets in its name
FEWEST_MOMENTS, FEWEST_GAMES = 40, 6


def forecast_gains(
    agent: Agent,
    selection: Selection,
    conditions: Mapping[str, Explanation],
    *,
    games: int = GAMES,
    seconds: float = SECONDS,
    seed: int = 0,
    cache: Path | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Forecast:
    """How well model observers predict the agent's next move under each condition, in games that they have not seen.
    It is no evidence about people. Gains are over the first plain condition, and one is added if there is none.

    `seconds` are played of each game. `cache` is a folder in which a fitted surrogate is kept.
    """
    _check(agent, selection, conditions, games)
    if all(each.method for each in conditions.values()):
        conditions = {ADDED: next(iter(conditions.values())).plain, **conditions}
    baseline = next(name for name, each in conditions.items() if not each.method)
    length, progress = selection.clip_steps(agent.spec), progress or (lambda done, total: None)
    seen = {name: glances(agent, each, length) for name, each in conditions.items()}
    recent, rounds = [0, recent_steps(agent, length)], games + len(conditions) + 1

    cases: list[Case] = []
    scores: dict[Scoring, list[Scores]] = {each.scoring: [] for each in conditions.values() if each.scoring}
    by_action = selection.asks_action(agent.spec.game)
    observing: Any = actions if by_action else viewing
    drawn = any(actions.needs_screens(agent, each, cache) for each in conditions.values())
    sampler = (actions.ActionSampler if by_action else Sampler)(
        agent, selection, set(recent).union(*seen.values()), drawn
    )
    for done, batch in enumerate(sampler.games(games, seconds, seed), 1):
        if batch.cases:
            cases += batch.cases
            for scoring, rows in scores.items():
                rows += score_lasts(agent, batch, scoring, cache, device)
        progress(done, rounds)
    numbers, answers = _key(cases, games)

    notes = {
        name: observing.view(agent, cases, seen[name], each, scores[each.scoring] if each.scoring else ())
        for name, each in conditions.items()
    }
    options = selection.answers(agent.spec)
    notes[PLANTED] = observing.view_planted(agent, cases, seen[baseline], conditions[baseline], options)
    marks = {}
    for done, name in enumerate(notes, games + 1):
        marks[name] = sit(notes[name], numbers, answers)
        progress(done, rounds)

    cues = observing.cues_of(agent.spec.game, cases, recent)
    ordinary = Marking(numbers, balanced(answers, np.array([case.by_lot for case in cases], float)))
    hard = Marking(numbers, hardened(cues, answers, np.array([not case.fluke for case in cases], float)))
    observed = []
    for name, found in marks.items():
        against = None if name == baseline else marks[baseline]
        observed.append(
            Observed(name=name, **dict(ordinary.standing(found, against)), hard=hard.standing(found, against))
        )
    rule, hard_rule = (one.mean(best_rule(cues, answers, one.weights).astype(float)).value for one in (ordinary, hard))
    return Forecast(
        conditions=tuple(observed[:-1]),
        baseline=baseline,
        planted=observed[-1],
        games=numbers.max() + 1,
        moments=len(cases),
        chance=1 / len(set(answers)),
        rule=rule,
        hard_rule=hard_rule,
    )


def _check(agent: Agent, selection: Selection, conditions: Mapping[str, Explanation], games: int) -> None:
    if not conditions:
        raise SaliencyError("a forecast needs at least one condition.")
    if not GAME_LIMITS[0] <= games <= GAME_LIMITS[1]:
        raise SaliencyError(f"a forecast plays from {GAME_LIMITS[0]} to {GAME_LIMITS[1]} games, not {games}.")
    # How many games a study would search is of no concern here.
    if problems := selection.model_copy(update={"episodes": 1}).problems(agent.spec, predicted=True):
        raise SaliencyError(" ".join(problems))
    for explanation in conditions.values():
        check(agent, explanation)


def _key(cases: Sequence[Case], games: int) -> tuple[NDArray[np.int64], NDArray[np.str_]]:
    """Each case's game, numbered from 0, and its answer."""
    numbers = {seed: number for number, seed in enumerate(dict.fromkeys(case.seed for case in cases))}
    answers = [case.answer for case in cases]
    if len(cases) < FEWEST_MOMENTS or len(numbers) < FEWEST_GAMES:
        raise SaliencyError(
            f"{games} games gave {len(cases)} different moments to ask about, in {len(numbers)} of them. A forecast "
            f"needs {FEWEST_MOMENTS} in {FEWEST_GAMES} games. Play more games, unless this agent's are all alike."
        )
    if len(set(answers)) == 1:
        raise SaliencyError(f"the answer is {answers[0]} at every moment, so there is nothing to learn.")
    return np.array([numbers[case.seed] for case in cases]), np.array(answers)
