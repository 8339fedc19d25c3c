"""The jobs that score and draw agents' clips, and that exchange moments with explanations computed elsewhere."""

from django.conf import settings

import saliency
from agents.environments.actions import action_words
from agents.playing.replaying import played_on, player_at
from agents.playing.valuing import option_values
from saliency.imported.moments import save_moment
from saliency.imported.results import ResultFile, imported_scores
from studies.jobs.kinds import Progress
from studies.jobs.payloads import FrozenAgent, Json
from studies.models import Job
from studies.sources.agent import payloads
from studies.sources.agent.frozen_agents import load_agent
from studies.sources.games.jobs import store_drawing, store_scores
from studies.storage.files import fetch, scratch, store


def score(job: Job, progress: Progress, payload: payloads.MomentScores) -> Json:
    moment = payload.shot
    with scratch() as folder:
        real = saliency.Scores.load(fetch(payload.real, folder)) if payload.real else None
    scores = saliency.score(
        load_agent(payload.agent),
        moment.recording,
        moment.start,
        moment.stop,
        payload.scoring,
        cache=settings.HOME / "cache",
        device=settings.DEVICE,
        progress=progress,
        real=real,
    )
    return store_scores(job, scores)


def value_options(job: Job, progress: Progress, payload: payloads.OptionValues) -> Json:
    agent, game = load_agent(payload.agent), payload.recording
    logits, sampled = player_at(agent, game, len(game)).step().logits, agent.spec.epsilon is None
    return {"values": option_values(logits, action_words(agent.spec), payload.options, sampled=sampled)}


def draw(job: Job, progress: Progress, payload: payloads.ClipDrawing) -> Json:
    agent, shots = load_agent(payload.agent), []
    with scratch() as folder:
        for moment in payload.shots:
            scores = saliency.Scores.load(fetch(moment.scores, folder)) if moment.scores else None
            shots.append(saliency.Shot(agent, moment.recording, moment.start, moment.stop, scores, moment.paused))
    return store_drawing(job, payload, shots).as_result()


def draw_sequel(job: Job, progress: Progress, payload: payloads.SequelDrawing) -> Json:
    """A stored game may end soon after its decision, so the agent plays on from there."""
    agent = load_agent(payload.agent)
    game = played_on(agent, payload.recording, payload.stop)
    shot = saliency.Shot(agent, game, payload.start, min(payload.stop, len(game)))
    return store_drawing(job, payload, [shot]).as_result()


def write_moment(job: Job, progress: Progress, payload: payloads.MomentFile) -> Json:
    with scratch() as folder:
        save_moment(_unscored(payload.agent, payload.shot), folder / "moment.npz")
        return {"files": [store(f"moments/{job.key}.npz", folder / "moment.npz")]}


def read_results(job: Job, progress: Progress, payload: payloads.ImportedScores) -> Json:
    with scratch() as folder:
        files = [ResultFile(name, fetch(upload, folder)) for name, upload in payload.results]
        lent = ResultFile(payload.lent[0], fetch(payload.lent[1], folder)) if payload.lent else None
        return store_scores(job, imported_scores(_unscored(payload.agent, payload.shot), payload.scoring, files, lent))


def _unscored(agent: FrozenAgent, moment: payloads.CutMoment) -> saliency.Shot:
    return saliency.Shot(load_agent(agent), moment.recording, moment.start, moment.stop)
