"""The jobs that choose the moments of agents' clips, and that tell what blind rules score on them."""

from dataclasses import asdict
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agents import Agent
from agents.moments import fitting
from agents.moments.composing import Composer
from agents.moments.named import named_moments
from agents.moments.prospecting import Haul, prospect
from agents.moments.shortfall import TooFew
from agents.moments.survey import Glimpse, replayed, revisit
from agents.moments.thresholds import Threshold
from agents.selection import Moment, MomentSet, Selection
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.rendering.frozen_agents import load_agent


class MoreGames(Exception):
    """The set needs this many games in all."""


def search_game(job: Job, progress: Progress) -> dict[str, Any]:
    asked = job.payload
    haul = prospect(
        *_subject(job), asked["number"], predicted=asked["predicted"], foils=asked["foils"], progress=progress
    )
    return {"files": [default_storage.save(f"games/{job.key}.json", ContentFile(haul.model_dump_json().encode()))]}


def compose(job: Job, progress: Progress) -> dict[str, Any]:
    """The set, or under `games` how many games it takes to go on, or under `shortfall` what it lacks."""
    asked, (_, selection) = job.payload, _subject(job)

    def hauls(numbers: range) -> list[Haul]:
        if numbers.stop > len(asked["games"]):
            raise MoreGames(numbers.stop)
        return [_read_haul(asked["games"][number]) for number in numbers]

    try:
        composer = Composer(hauls, selection, _options(job), _foreign(job))
        return _chosen(job, composer.compose(asked["foils"], asked["rejected"], _avoided(job)))
    except MoreGames as wanted:
        return {"games": wanted.args[0]}
    except TooFew as error:
        return {"shortfall": error.shortfall.model_dump()}


def choose_at_once(job: Job, progress: Progress) -> dict[str, Any]:
    """Moments that need no search."""
    needs = {key: job.payload[key] for key in ("predicted", "foils", "rejected")}
    return _chosen(job, named_moments(*_subject(job), **needs, progress=progress))


def replay_game(job: Job, progress: Progress) -> dict[str, Any]:
    games = replayed(load_agent(**job.payload["agent"]), job.payload["seed"], job.payload["steps"])
    return {"recordings": [game.model_dump(mode="json") for game in games]}


def fit_rules(job: Job, progress: Progress) -> dict[str, Any]:
    return {"rules": [asdict(rule) for rule in fitting.fit_on_other_games(*_subject(job))]}


def measure_rules(job: Job, progress: Progress) -> dict[str, Any]:
    moments = [Moment.model_validate(moment) for moment in job.payload["moments"]]
    return {"scores": fitting.measure(*_subject(job), moments, _foreign(job))}


def _subject(job: Job) -> tuple[Agent, Selection]:
    return load_agent(**job.payload["agent"]), Selection.model_validate(job.payload["selection"])


def _options(job: Job) -> tuple[str, ...]:
    agent, selection = _subject(job)
    return selection.answers(agent.spec) if job.payload["predicted"] else ()


def _foreign(job: Job) -> list[Threshold]:
    return [Threshold(**rule) for rule in job.payload["rules"]]


def _avoided(job: Job) -> list[Glimpse]:
    agent = load_agent(**job.payload["agent"])
    return [revisit(agent, Moment.model_validate(moment))[-1] for moment in job.payload["unlike"]]


def _chosen(job: Job, moments: list[Moment]) -> dict[str, Any]:
    return {"moments": MomentSet(moments=tuple(moments), options=_options(job)).model_dump(mode="json")}


def _read_haul(name: str) -> Haul:
    with default_storage.open(name) as file:
        return Haul.model_validate_json(file.read())
