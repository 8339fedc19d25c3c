"""What a part says of the advice and the first answer, and what it lets a person ask for."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from agents.messages import capitalised
from studies.fieldwork import access
from studies.fieldwork.responses import viewings
from studies.models import Participant, Stage
from studies.protocols.parts import ShownPart
from studies.questions.first_answer import FIRST
from studies.studyfile.parts import FirstPart
from studies.tasks.choosing import OptionTask
from studies.texts.language import gettext, translated


class SoFar(NamedTuple):
    """What one person has done on a trial that bears on its page."""

    view: int = 0  # the one that is open
    requests: int = 0  # each of which allows one more viewing
    first: str | None = None  # their answer before the advice
    left_out: frozenset[str] | None = None  # the questions that earlier answers rule out


def so_far(participant: Participant, stage: Stage, part: ShownPart) -> SoFar:
    """A browser that took over is not told an answer that it did not give."""
    earlier = enumerate(part.trials.all_parts[: part.place])
    asked = any(isinstance(one, FirstPart) and access.reaches(participant, stage.position, at) for at, one in earlier)
    first = stage.responses.get().data.get(FIRST + "response") if asked else None
    return SoFar(viewings.open_view(participant.viewings), len(viewings.openings(participant.viewings)), first)


def advice_context(part: ShownPart, flipped: bool, done: SoFar) -> dict[str, Any]:
    """For advice.html."""
    task, scene = part.trials.asking, part.shown.scene

    def said(answer: str | None) -> dict[str, str] | None:
        if not answer or not isinstance(task, OptionTask):
            return None
        option = next(one for one in task.choices(scene, flipped) if one.value == answer)
        # A widget that draws on the picture needs the answer itself. Any other value could name an agent.
        return {"words": task.spelt_out(scene, option), "drawn": answer * (task.widget is not OptionTask.widget)}

    return {
        "first": said(done.first),
        "advice": said(part.advice) if done.view or not part.advice_asked else None,
        "offers": [(view, label, view == done.view) for view, label in _offers(part, done.view)],
    }


def _offers(part: ShownPart, open_view: int) -> Iterator[tuple[int, str]]:
    """Advice cannot be unseen, so it stays. An explanation can be closed again."""
    for view, content in list(enumerate(part.contents))[1:]:
        if content.foil:
            yield view, gettext("Why not: {action}?", action=translated(capitalised(content.foil)))
        elif not open_view:
            yield view, gettext("Show the advice") if part.advice_asked else gettext("Show the explanation")
    if open_view and not part.advice_asked:
        yield 0, gettext("Hide the explanation")
