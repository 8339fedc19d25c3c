"""Fits blind rules on games that no clip comes from, and tells what blind rules score on a set."""

from collections.abc import Sequence
from statistics import fmean

from agents.agent import Agent
from agents.moments.next_action import scout_for
from agents.moments.rules import blind_scores, credit
from agents.moments.survey import survey
from agents.moments.thresholds import Threshold, fit_thresholds
from agents.selection import MAX_EPISODES, ON_OTHER_GAMES, ON_THE_SET, SMALL_SET, Moment, Selection

OTHER_GAMES = range(MAX_EPISODES - 3, MAX_EPISODES)  # no search plays these seeds
FEW_RULES = 3  # a small set faces only the best ones: of a dozen rules, one would pass its limit by chance


def fit_on_other_games(agent: Agent, selection: Selection) -> list[Threshold]:
    """The best threshold of each cue, on ordinary clear moves. A single moment is either hit or missed, so it gets
    none. Nor do failures, of which other games have too few."""
    if selection.count == 1 or selection.of_failures:
        return []
    kind = "junction" if selection.select == "junction" else "random"
    scout = scout_for(agent.spec, selection.model_copy(update={"select": kind, "seconds": 1}), predicted=True)
    seconds, most = (15, FEW_RULES) if selection.count <= SMALL_SET else (50, None)
    games = survey(agent, OTHER_GAMES, round(seconds * agent.spec.emulator.steps_per_second), varied=True)
    return fit_thresholds([move for game in games for move in scout.candidates(*game)], scout.options)[:most]


def measure(
    agent: Agent, selection: Selection, moments: Sequence[Moment], foreign: Sequence[Threshold]
) -> dict[str, float]:
    """The share of the moments that each named rule gets right, then the best of the `foreign` rules, then the best
    rule fitted to the moments themselves."""
    options = selection.answers(agent.spec)

    def share(rule: Threshold) -> float:
        return round(fmean(credit(rule.guess(one.cues), one.answer, options) for one in moments), 9)

    scores = blind_scores(moments, options)
    own = fit_thresholds(moments, options) if len(moments) > SMALL_SET else []
    for where, rules in {ON_OTHER_GAMES: foreign, ON_THE_SET: own}.items():
        if best := max(rules, key=share, default=None):
            scores[f"{best} {where}"] = share(best)
    return scores
