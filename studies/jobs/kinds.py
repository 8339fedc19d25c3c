"""The kinds of job, and the function that does each."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, get_type_hints

from django.utils.module_loading import import_string

from agents.errors import AgentError
from analysis.errors import AnalysisError
from saliency.errors import SaliencyError
from studies.clip_sets import job_kinds
from studies.errors import StudyError
from studies.models import Job

Progress = Callable[[int, int], None]
REFUSALS = (StudyError, AgentError, SaliencyError, AnalysisError)  # which another try would meet again

# Each is imported on first use, since most of them load torch.
# Each source of items brings kinds of its own.
KINDS = {
    "mend": "studies.jobs.integrity.mending.mend",
    "agent": "studies.console.jobs.imports.agent",
    "unpack": "studies.console.jobs.imports.pack",
    "power": "studies.console.jobs.statistics.power",
    "report": "studies.console.jobs.statistics.report",
    "try": "studies.console.jobs.tries.draw",
    "forecast": "studies.console.jobs.forecasts.forecast",
}


def call(job: Job, progress: Progress) -> dict[str, Any]:
    """A function that has a parameter `payload` also gets the job's payload, as the model of its annotation."""
    function = import_string(KINDS.get(job.kind) or job_kinds()[job.kind])
    if "payload" in inspect.signature(function).parameters:
        function = partial(function, payload=get_type_hints(function)["payload"].model_validate(job.payload))
    result: dict[str, Any] = function(job, progress)
    return result
