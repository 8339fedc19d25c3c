"""The jobs that `start_plan` asks for."""

from django.conf import settings

from saliency.live.game import LiveGame
from saliency.live.sampling import sample
from saliency.rendering import enlarge
from studies.jobs.kinds import Progress
from studies.jobs.payloads import Json
from studies.jobs.rendering.pictures import store_picture, store_thumbnail
from studies.models import Job
from studies.protocols.content import Drawn, Side
from studies.sources.agent.frozen_agents import load_agent
from studies.sources.agent.start_plan import TOO_SLOW, AdviserTrial, StartDrawing


def try_adviser(job: Job, progress: Progress, payload: AdviserTrial) -> Json:
    found = sample(load_agent(payload.agent), payload.explanation, settings.HOME / "cache", TOO_SLOW, progress)
    return vars(found) | {"scale": found.scale.model_dump(mode="json")}


def draw_start(job: Job, progress: Progress, payload: StartDrawing) -> Json:
    game, name = LiveGame(load_agent(payload.agent), payload.seed, payload.explanation), f"stimuli/{job.key}"
    picture = enlarge(game.drawn(None, None)[0], game.still().zoom(payload.explanation))
    return Drawn(Side(panels=(store_picture(name, picture),)), store_thumbnail(name, picture)).as_result()
