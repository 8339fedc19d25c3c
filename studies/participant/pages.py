"""What a participant's browser gets for a stage. Nothing here may tell the answer, the agent or the condition."""

import re
from functools import lru_cache
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import mark_safe

from studies.fieldwork.endings import Exit, exit_of, on_shared_computer
from studies.fieldwork.forms import survey_at, trial_at
from studies.fieldwork.respond import tries
from studies.fieldwork.statements import stages_from
from studies.models import Participant, Response, Stage
from studies.participant import illustrations, stimuli
from studies.participant.stimuli import MEDIA
from studies.participant.verdicts import verdicts
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.responses import viewings
from studies.responses.answers import MAX_TEXT
from studies.studyfile.flow import Trials
from studies.studyfile.posing import option_seed, trial_form
from studies.tasks.widget import CONTROLS, OVERLAY, SCRIPT, STYLE
from studies.texts.language import activate, gettext, gettext_noop

LEGEND = re.compile(r"<p>\{\{ ?legend ?\}\}</p>")
CONFIDENCE = (
    gettext_noop("Guessing"),
    gettext_noop("Unsure"),
    gettext_noop("Fairly sure"),
    gettext_noop("Sure"),
    gettext_noop("Certain"),
)


def current(
    participant: Participant, stages: dict[int, Stage] | None = None, *, stale: bool = False, erased_id: str = ""
) -> dict[str, Any]:
    """The participant's stage, or their ending. `stages` may hold it and the next, to save a query.

    `stale` says that the page has just sent an answer which was not stored. `erased_id` is for `exit_of`.
    """
    protocol, position = frozen(participant.protocol_id), participant.position
    activate(protocol.bundle.wording)
    notice = render_to_string("participant/stale.html", {"state": participant.state}) if stale else ""
    if not participant.under_way:
        html = notice + _ending(participant, stale, erased_id)
        return {"kind": "end", "position": position, "progress": 1, "html": html}
    stages = stages or stages_from(participant, position, 2)
    stage, following = stages[position], stages.get(position + 1)
    step, attempt = protocol.study.entries[stage.entry].step, tries(protocol, stage)
    seed = option_seed(protocol.study, step.trials, participant.slot_number, position) if step.trials else ""
    html = stage_html(protocol, stage, illustrations.addresses(_base(participant)), seed, attempt, following is None)
    upcoming = range(len(files(participant, following))) if following else ()
    return {
        "kind": step.kind,
        "position": position,
        "attempt": attempt,
        "progress": position / participant.length,
        "html": notice + html.replace(MEDIA, _media(participant, position)),
        "seen": viewings.elsewhere(participant.viewings, timezone.now().timestamp()),
        "preload": [f"{_media(participant, position + 1)}{index}" for index in upcoming],
    }


def stage_html(
    protocol: FrozenProtocol,
    stage: Stage,
    address: illustrations.Address,
    seed: str = "",
    attempt: int = 0,
    last: bool = False,
) -> str:
    """A trial's addresses still start with `MEDIA`. Without a `seed`, no options are shuffled."""
    step = protocol.study.entries[stage.entry].step
    if step.trials:
        html = _trial(protocol.pk, protocol.hash, stage.entry, stage.stimulus_id, stage.flipped, stage.condition, seed)
    else:
        left = step.comprehension.tries - attempt if step.comprehension and attempt else None
        text = _text(protocol, stage, step.text_file, address)
        context: dict[str, object] = {"survey": step.questionnaire, "text": text, "tries_left": left}
        context |= {"questions": survey_at(protocol, stage), "last": last, "max_text": MAX_TEXT}
        html = render_to_string("participant/survey.html" if step.questionnaire else "participant/page.html", context)
    return illustrations.labelled(html, protocol, stage.entry, address)


def feedback(participant: Participant, stage: Stage, response: Response) -> str | None:
    """What follows an answer, if the block gives feedback or reveals the explanation."""
    protocol = frozen(participant.protocol_id)
    trials = protocol.study.entries[stage.entry].step.trials
    if not trials or not stage.stimulus_id or response.status == Response.Status.PLAYBACK_FAILURE:
        return None
    context: dict[str, Any] = {}
    shown = protocol.stimuli[stage.stimulus_id]
    if trials.gives_feedback and (words := trials.asking.feedback(shown.scene, stage.flipped, response.data)):
        context = {"response": response, "words": words}
    if trials.gives_feedback and (
        marks := list(verdicts(trial_at(protocol, participant, stage).questions, response.data))
    ):
        context |= {"response": response, "verdicts": marks}
    if trials.reveal:
        own, skipped = protocol.revealed(shown, stage.condition), len(shown.content.files)
        context["reveal"] = stimuli.described(protocol, trials, own, stage.flipped, skipped)
    if not context:
        return None
    html = render_to_string("participant/feedback.html", context).replace(MEDIA, _media(participant, stage.position))
    return illustrations.labelled(html, protocol, stage.entry, illustrations.addresses(_base(participant)))


def files(participant: Participant, stage: Stage) -> list[str]:
    """The files that a participant may fetch for a stage, in the order of their addresses."""
    protocol = frozen(participant.protocol_id)
    trials = protocol.study.entries[stage.entry].step.trials
    if not trials or not stage.stimulus_id:
        return []
    shown = [protocol.stimuli[stage.stimulus_id]]
    if trials.reveal and stage.position < participant.position:
        shown.append(protocol.revealed(shown[0], stage.condition))
    return [file for one in shown for file in stimuli.files(trials, one, stage.flipped)]


def widgets(participant: Participant) -> dict[str, list[str]]:
    """Of all the study's tasks, whatever the condition. They come with the page, so no trial waits for a connection."""
    blocks = frozen(participant.protocol_id).study.blocks if participant.under_way else ()
    return {
        kind: sorted({widget_file(trials, name) for trials in blocks} - {""})
        for kind, name in (("scripts", SCRIPT), ("styles", STYLE))
    }


def ending_html(ending: str, way_out: Exit | None, **context: object) -> str:
    return render_to_string("participant/ending.html", {"ending": ending, "exit": way_out, **context})


def _ending(participant: Participant, stale: bool, erased_id: str) -> str:
    own = participant.takeover is None
    context = {"stale": stale, "own": own, "leaving": participant if own and on_shared_computer(participant) else None}
    return ending_html(participant.state, exit_of(participant, erased_id), **context)


def _text(protocol: FrozenProtocol, stage: Stage, file: str | None, address: illustrations.Address) -> str:
    if file is None:
        return ""
    legend = render_to_string("participant/legend.html", {"legend": protocol.legend(levels_of(stage.condition))})
    html = illustrations.page(protocol, stage.entry, levels_of(stage.condition), address)
    return mark_safe(LEGEND.sub(lambda _: legend, html))


@lru_cache(maxsize=4096)
def _trial(
    protocol: int, protocol_hash: str, entry: int, stimulus: int, flipped: bool, condition: str, seed: str
) -> str:
    """The hash is only part of the cache's key: a number may be used again after a restore."""
    trials, shown = frozen(protocol).study.entries[entry].step.trials, frozen(protocol).stimuli[stimulus]
    assert trials
    task = trials.asking
    form = trial_form(frozen(protocol).study, trials, levels_of(condition), shown.item, shown.scene, flipped, seed)
    own = task.shuffled(shown.scene, flipped, form.order) if form.order else task.context(shown.scene, flipped)
    context = {
        "trials": trials,
        "question": shown.scene.ask or trials.ask or task.question(shown.scene),
        "stimulus": stimuli.described(frozen(protocol), trials, shown, flipped, 0),
        "controls": task.widget.render(CONTROLS, own),
        "overlay": task.widget.render(OVERLAY, own),
        "script": widget_file(trials, SCRIPT),
        "questions": form.questions,
        "confidence": trials.sureness and (trials.sureness.labels or tuple(map(gettext, CONFIDENCE))),
        "max_text": MAX_TEXT,
    }
    return render_to_string("participant/trial.html", context)


def widget_file(trials: Trials, name: str) -> str:
    return reverse("widget", args=[trials.task, name]) if name in trials.asking.widget.files else ""


def _base(participant: Participant) -> str:
    return f"/p/{participant.link_token}/"


def _media(participant: Participant, position: int) -> str:
    return f"{_base(participant)}media/{position}/"
