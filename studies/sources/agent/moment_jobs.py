"""The jobs that choose the moments of agents' clips, and that tell what blind rules score on them."""

from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import TypeVar

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agents import Agent
from agents.moments import choosing, fitting
from agents.moments.composing import Composer
from agents.moments.disagreements import Fork, choose_forks, find_forks
from agents.moments.failures import FailureComposer, Shortlist, replay_matches
from agents.moments.matched import matched_games
from agents.moments.named import named_moments
from agents.moments.prospecting import SearchedGame
from agents.moments.shortfall import TooFew
from agents.moments.survey import replayed, revisit
from agents.moments.thresholds import Threshold
from agents.selection import Moment, MomentSet, Selection
from studies.jobs.kinds import Progress
from studies.jobs.payloads import Json
from studies.models import Job
from studies.sources.agent import payloads
from studies.sources.agent.failure_payloads import FailureChoice, MatchReplays
from studies.sources.agent.frozen_agents import load_agent

Found = TypeVar("Found")


class MoreGames(Exception):
    """The set needs this many games in all."""


class MoreReplays(Exception):
    """A set of failures needs these shortlists replayed."""


def search_game(job: Job, progress: Progress, payload: payloads.GameSearch) -> Json:
    found = choosing.search_game(
        *_subject(payload), payload.number, predicted=payload.predicted, foils=payload.foils, progress=progress
    )
    return {"files": [default_storage.save(f"games/{job.key}.json", ContentFile(found.model_dump_json().encode()))]}


def compose(job: Job, progress: Progress, payload: payloads.SetChoice) -> Json:
    """The set, or under `games` how many games it takes to go on, or under `shortfall` what it lacks."""
    rules = [Threshold(**rule) for rule in payload.rules]
    games = partial(_games, payload)
    return _composed(payload, Composer(games, payload.selection, _options(payload), rules, payload.tolerance))


def compose_failures(job: Job, progress: Progress, payload: FailureChoice) -> Json:
    """As `compose`, or under `shortlists` the safe moments that have to be replayed first."""
    matches, game = iter(payload.matches), load_agent(payload.agent).spec.game

    def replayed(shortlists: list[Shortlist]) -> list[list[float | None]]:
        if len(known := list(islice(matches, len(shortlists)))) < len(shortlists):
            raise MoreReplays([one.model_dump(mode="json") for one in shortlists])
        return known

    try:
        return _composed(payload, FailureComposer(partial(_games, payload), payload.selection, replayed, game))
    except MoreReplays as wanted:
        return {"games": len(payload.games), "shortlists": wanted.args[0]}


def try_matches(job: Job, progress: Progress, payload: MatchReplays) -> Json:
    return {"shares": replay_matches(*_subject(payload), Shortlist.model_validate(payload.shortlist))}


def choose_at_once(job: Job, progress: Progress, payload: payloads.NamedChoice) -> Json:
    """Moments that need no search."""
    moments = named_moments(
        *_subject(payload),
        predicted=payload.predicted,
        foils=payload.foils,
        rejected=payload.rejected,
        progress=progress,
    )
    return _chosen(payload, moments)


def choose_matched(job: Job, progress: Progress, payload: payloads.MatchedChoice) -> Json:
    """One job plays for all the agents, since their games must agree."""
    agents = list(map(load_agent, payload.agents))
    found = matched_games(agents, payload.selection, foils=payload.foils, rejected=payload.rejected, progress=progress)
    return {"sets": [one.model_dump(mode="json") for one in found.sets], "tallies": list(map(asdict, found.tallies))}


def search_forks(job: Job, progress: Progress, payload: payloads.ForkSearch) -> Json:
    """The moments of one game at which two agents part ways."""
    forks = find_forks(list(map(load_agent, payload.agents)), payload.selection, payload.number, progress)
    return {"forks": [fork.model_dump(mode="json") for fork in forks]}


def compose_forks(job: Job, progress: Progress, payload: payloads.ForkChoice) -> Json:
    """Both agents' sets, or under `games` how many games it takes to go on."""

    def games(numbers: range) -> list[list[Fork]]:
        return [list(map(Fork.model_validate, forks)) for forks in _numbered(payload.forks, numbers)]

    try:
        sets = choose_forks(games, payload.selection, payload.rejected)
    except MoreGames as wanted:
        return {"games": wanted.args[0]}
    return {"sets": [one.model_dump(mode="json") for one in sets]}


def replay_game(job: Job, progress: Progress, payload: payloads.Replay) -> Json:
    games = replayed(load_agent(payload.agent), payload.seed, payload.steps)
    return {"recordings": [game.model_dump(mode="json") for game in games]}


def fit_rules(job: Job, progress: Progress, payload: payloads.RuleFit) -> Json:
    return {"rules": [asdict(rule) for rule in fitting.fit_on_other_games(*_subject(payload))]}


def measure_rules(job: Job, progress: Progress, payload: payloads.BlindScores) -> Json:
    return {
        "scores": fitting.measure(*_subject(payload), payload.moments, [Threshold(**rule) for rule in payload.rules])
    }


def _games(payload: payloads.SetChoice, numbers: range) -> list[SearchedGame]:
    return list(map(_read_game, _numbered(payload.games, numbers)))


def _composed(payload: payloads.SetChoice, composer: Composer) -> Json:
    try:
        avoided = [revisit(load_agent(payload.agent), Moment(**dict(moment)))[-1] for moment in payload.unlike]
        return _chosen(payload, composer.compose(payload.foils, payload.rejected, avoided))
    except MoreGames as wanted:
        return {"games": wanted.args[0]}
    except TooFew as error:
        return {"shortfall": error.shortfall.model_dump()}


def _subject(payload: payloads.Choice) -> tuple[Agent, Selection]:
    return load_agent(payload.agent), payload.selection


def _options(payload: payloads.Search) -> tuple[str, ...]:
    return payload.selection.answers(load_agent(payload.agent).spec) if payload.predicted else ()


def _chosen(payload: payloads.Search, moments: list[Moment]) -> Json:
    return {"moments": MomentSet(moments=tuple(moments), options=_options(payload)).model_dump(mode="json")}


def _numbered(games: list[Found], numbers: range) -> list[Found]:
    if numbers.stop > len(games):
        raise MoreGames(numbers.stop)
    return [games[number] for number in numbers]


def _read_game(name: str) -> SearchedGame:
    with default_storage.open(name) as file:
        return SearchedGame.model_validate_json(file.read())
