"""One part of a trial as HTML. Nothing here may tell the answer before it is given, the agent or the condition."""

import secrets
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse

from studies.fieldwork.forms import forms_at
from studies.models import Stage
from studies.participant import stimuli
from studies.participant.advising import SoFar, advice_context
from studies.protocols.frozen import FrozenProtocol
from studies.protocols.parts import parts_of
from studies.questions.of_trials import TaskQuestion
from studies.studyfile.flow import Trials
from studies.studyfile.forms import Form
from studies.tasks.widget import OVERLAY, SCRIPT
from studies.texts.language import gettext

FEEDBACK = secrets.token_hex(16)  # stands for it in HTML that is shared between people


def part_html(
    protocol: FrozenProtocol, stage: Stage, place: int, seed: str = "", feedback: str = "", done: SoFar | None = None
) -> str:
    """Its addresses still start with `MEDIA`. Without a `seed`, no options are shuffled."""
    trial = stage.entry, stage.stimulus_id, stage.flipped, stage.condition
    return _shared(protocol, *trial, place, seed, done or SoFar()).replace(FEEDBACK, feedback)


def feedback_html(forms: Sequence[Form], cells: Mapping[str, Any], late: bool = False) -> str:
    """On the answers to these parts, which are among `cells`."""
    verdicts = [*filter(None, (asked.question.feedback(asked, cells) for form in forms for asked in form.questions))]
    return render_to_string("participant/feedback.html", {"verdicts": verdicts, "late": late})


def page_context(trials: Trials, forms: Sequence[Form], place: int) -> dict[str, Any]:
    """All that trial.html needs besides the stimulus."""
    part, form = trials.all_parts[place], forms[place]
    # A part that asks nothing keeps the heading of the last question, and the page keeps that answer in sight.
    asking = max((earlier for earlier in range(place + 1) if forms[earlier].questions), default=None)
    heading = gettext("Have a look, then go on.")
    if asking is not None:
        task = forms[asking].task
        heading = task.ask if task else trials.all_parts[asking].ask or gettext("What do you think?")
    asked = form.task.question if form.task else None
    return {
        "trials": trials,
        "part": part,
        "heading": heading if form.task else part.ask or heading,
        "looks_back": asking not in (None, place),
        "task": form.task,
        "questions": form.questions,
        "timed": form.timed,
        "overlay": asked.render(form.task, OVERLAY) if form.task and isinstance(asked, TaskQuestion) else "",
        "script": widget_file(trials, SCRIPT) if form.task else "",
    }


def widget_file(trials: Trials, name: str) -> str:
    return reverse("widget", args=[trials.task, name]) if name in trials.asking.widget.files else ""


@lru_cache(maxsize=4096)
def _shared(
    protocol: FrozenProtocol,
    entry: int,
    stimulus: int,
    flipped: bool,
    condition: str,
    place: int,
    seed: str,
    done: SoFar,
) -> str:
    stage = Stage(entry=entry, stimulus_id=stimulus, flipped=flipped, condition=condition)
    part = parts_of(protocol, entry, stimulus, condition)[place]
    context = page_context(part.trials, forms_at(protocol, stage, seed, done.left_out), place)
    context |= {"part": part.keys, "stimulus": stimuli.described(protocol, part, flipped, done.view)}
    context |= {
        "feedback": FEEDBACK,
        "replays": None if part.keys.replays is None else part.keys.replays + done.requests,
    }
    return render_to_string("participant/trial.html", context | advice_context(part, flipped, done))
