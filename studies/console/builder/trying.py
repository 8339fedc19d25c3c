"""One moment under one level, drawn by a worker before the study is rendered."""

from pydantic import BaseModel, Field

from saliency.explanation import VERSION
from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import StudyError
from studies.jobs import queue
from studies.jobs.console_payloads import Try
from studies.jobs.payloads import FrozenAgent
from studies.models import Job

KEPT, MOST_WAITING = 30, 3
SECONDS = 2


class WantedMoment(BaseModel):
    game: int = Field(1, ge=0, lt=2**31)  # its seed
    second: float = Field(5, ge=0, le=600)  # at which the clip starts


def job_for(working: WorkingCopy, level: Node, moment: WantedMoment) -> Job:
    """With the agent of the first block that shows the level. The clip is the job's result, so it leaves no file."""
    if (bundle := working.unplanned) is None:
        raise StudyError("mend the mistakes in the conditions, clips and flow first")
    players = (
        player
        for trials in bundle.study.blocks
        for cell in bundle.study.cells_shown(trials.deck)
        if level.name in cell
        for player in bundle.study.clips[trials.clips].players(bundle.deck(trials), bundle.condition(trials, cell))
    )
    if (player := next(players, None)) is None:
        raise StudyError("no trials show an agent's clips under this level")
    if player.explanation.method and player.explanation.method.from_files:
        raise StudyError("this method shows files that were made for the chosen moments, so it cannot be tried")
    agent = FrozenAgent.of(bundle.cards[player.agent])
    payload = Try(agent=agent, explanation=player.explanation, seconds=SECONDS, **moment.model_dump()).stored()
    key, tries = queue.digest(Try.kind, VERSION, payload), Job.objects.filter(kind=Try.kind)
    if not tries.filter(key=key).exists():
        if tries.filter(state__in=queue.UNFINISHED).count() >= MOST_WAITING:
            raise StudyError("other moments are still being drawn. Try again in a minute")
        tries.filter(pk__in=list(tries.order_by("-pk").values_list("pk", flat=True)[KEPT:])).delete()
    return queue.enqueue(Try.kind, key, payload)
