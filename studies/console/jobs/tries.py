"""The job that draws one moment with one method, for the builder."""

import base64
from typing import Any

from django.conf import settings

from saliency.inspecting.one_clip import Request, explain
from studies.jobs.console_payloads import Try
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.sources.agent.frozen_agents import load_agent
from studies.storage.files import scratch


def draw(job: Job, progress: Progress, payload: Try) -> dict[str, Any]:
    agent, explanation = load_agent(payload.agent), payload.explanation
    pace, stills = agent.spec.emulator.steps_per_second, explanation.layout == "stills"
    span = round(payload.second * pace), max(1, round(payload.seconds * pace))
    request = Request([agent], [explanation], payload.game, *span, settings.HOME / "cache", settings.DEVICE)
    with scratch() as folder:
        out = folder / ("moment.png" if stills else "moment.mp4")
        [panel], rendered = explain(request, out, progress=progress)
        content = base64.b64encode(out.read_bytes()).decode()
    legend = [entry.text for entry in explanation.legend(agent.spec.game, panel.scale)]
    words = " ".join([*(text.removesuffix(".") + "." for text in legend), rendered.caption])
    return {"type": "image/png" if stills else "video/mp4", "content": content, "words": words}
