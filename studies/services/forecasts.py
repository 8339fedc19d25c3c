"""The forecast in the launch checklist. It takes minutes, so it starts only on request, and nothing waits for it."""

from dataclasses import dataclass
from typing import Any

from saliency import explanation
from saliency.forecast import results, wording
from studies.errors import StudyError, sentence
from studies.jobs import queue
from studies.jobs.console_payloads import Forecast
from studies.jobs.payloads import FrozenAgent
from studies.models import Job
from studies.studyfile import Bundle
from studies.studyfile.forecast_plan import ForecastPlan, plan_forecast


@dataclass(frozen=True)
class ForecastStatus:
    text: str
    more: tuple[str, ...] = ()
    offered: bool = False  # whether it can be started
    running: bool = False
    progress: float = 0


def status(bundle: Bundle) -> ForecastStatus:
    plan = plan_forecast(bundle)
    if not plan.parts:
        return ForecastStatus(" ".join(plan.notes))
    job = Job.objects.filter(key=_request(bundle, plan)[0]).first()
    if job is None:
        text = (
            f"In a few minutes, model observers can show whether each condition of the block {plan.block} holds "
            "anything that helps to answer. That is no evidence about people, and you may launch without it."
        )
        return ForecastStatus(text, plan.notes, offered=True)
    if job.state == Job.State.FAILED:
        return ForecastStatus(f"It could not be made. {sentence(job.error)}", plan.notes, offered=True)
    if job.result is None:
        text = "Model observers are learning from other games. You need not wait for them."
        return ForecastStatus(text, plan.notes, running=True, progress=job.progress)
    found = (line for part in job.result["parts"] for line in wording.findings(results.Forecast.model_validate(part)))
    return ForecastStatus(f"For the block {plan.block}, with 95% intervals. {wording.CAVEAT}", (*found, *plan.notes))


def start(bundle: Bundle) -> None:
    plan = plan_forecast(bundle)
    if not plan.parts:
        raise StudyError("this study has no block that can be forecast")
    key, payload = _request(bundle, plan)
    if Job.objects.filter(kind=Forecast.kind, state__in=queue.UNFINISHED).exclude(key=key).exists():
        raise StudyError("another forecast is running, and the site makes one at a time. Try again in a few minutes")
    queue.enqueue(Forecast.kind, key, payload)
    queue.requeue(Job.objects.filter(key=key, state=Job.State.FAILED))


def _request(bundle: Bundle, plan: ForecastPlan) -> tuple[str, dict[str, Any]]:
    """The key and the payload. Neither holds the study's wording or size, so a forecast outlasts such edits."""
    agents = [FrozenAgent.of(bundle.cards[part.agent]) for part in plan.parts]
    payload = Forecast(agents=agents, parts=plan.parts).stored()
    return queue.digest(Forecast.kind, results.VERSION, explanation.VERSION, payload), payload
