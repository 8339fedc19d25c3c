"""The job that makes a forecast."""

from functools import partial
from typing import Any

from django.conf import settings

import saliency
from studies.jobs import queue
from studies.jobs.console_payloads import Forecast
from studies.jobs.kinds import Progress
from studies.jobs.workers.worker import work_once
from studies.models import Job
from studies.sources.agent.frozen_agents import load_agent


def forecast(job: Job, progress: Progress, payload: Forecast) -> dict[str, Any]:
    parts, made = payload.parts, []

    def give_way(number: int, done: int, total: int) -> None:
        """This may be the only worker, so between games it does the jobs that someone is waiting for."""
        progress(number * total + done, len(parts) * total)
        while queue.claimable().exclude(kind=job.kind).exists() and work_once():
            pass

    for number, (part, agent) in enumerate(zip(parts, payload.agents, strict=True)):
        found = saliency.forecast_gains(
            load_agent(agent),
            part.selection,
            dict(part.conditions),
            cache=settings.HOME / "cache",
            device=settings.DEVICE,
            progress=partial(give_way, number),
        )
        made.append(found.model_dump(mode="json"))
    return {"parts": made}
