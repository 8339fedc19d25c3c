"""What a participant's browser gets for a stage. Nothing here may tell the answer, the agent or the condition."""

import re
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import mark_safe

from studies.fieldwork import access
from studies.fieldwork.endings import Exit, exit_of, on_shared_computer
from studies.fieldwork.forms import attempt_at, forms_at, narrowed, seed_at, survey_at
from studies.fieldwork.memory import Memory
from studies.fieldwork.responses import viewings
from studies.fieldwork.statements import stages_from
from studies.models import Participant, Response, Stage
from studies.participant import illustrations, quoting, trials
from studies.participant.advising import so_far
from studies.participant.stimuli import MEDIA
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.protocols.parts import parts_of
from studies.questions.rules import not_asked
from studies.studyfile.branching import QuestionPage
from studies.tasks.widget import SCRIPT, STYLE
from studies.texts.language import activate

LEGEND = re.compile(r"<p>\{\{ ?legend ?\}\}</p>")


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
    step, attempt = protocol.study.entries[stage.entry].step, attempt_at(protocol, participant, stage)
    memory = Memory(protocol, participant)
    left_out = memory.left_out(stage, participant.part)
    if step.trials:
        html, says_late = _trial_html(protocol, participant, stage, left_out)
    else:
        address = illustrations.addresses(_base(participant))
        html, says_late = stage_html(protocol, stage, address, attempt, memory.ahead == 1, left_out), False
    upcoming = [index for index, file in enumerate(files(participant, following, memory)) if file] if following else ()
    return {
        "kind": step.kind,
        "position": position,
        "attempt": attempt,
        "progress": memory.done / (memory.done + memory.ahead),
        "html": notice + quoting.filled_in(html, memory, stage, participant.part),
        "says_late": says_late,
        "seen": viewings.elsewhere(participant.viewings, timezone.now().timestamp()),
        "preload": [f"{_media(participant, position + 1)}{index}" for index in upcoming],
    }


def stage_html(
    protocol: FrozenProtocol,
    stage: Stage,
    address: illustrations.Address,
    attempt: int = 0,
    last: bool = False,
    left_out: frozenset[str] | None = None,
) -> str:
    """Of a page or a survey. Without `left_out` it is nobody's, and shows every question."""
    step = protocol.study.entries[stage.entry].step
    left = step.comprehension.tries - attempt if step.comprehension and attempt else None
    text = _text(protocol, stage, step.text_file, address)
    context: dict[str, object] = {"survey": step.questionnaire, "text": text, "tries_left": left}
    questions = survey_at(protocol, stage)
    questions = questions if left_out is None else QuestionPage(questions, step.questionnaire).sent(left_out)
    context |= {"questions": questions, "last": last}
    html = render_to_string("participant/survey.html" if step.questionnaire else "participant/page.html", context)
    return illustrations.labelled(html, protocol, stage.entry, address)


def _trial_html(
    protocol: FrozenProtocol, participant: Participant, stage: Stage, left_out: frozenset[str]
) -> tuple[str, bool]:
    """With whether its feedback says that the time ran out. If it does not, the page's script has to."""
    place, seed, feedback, late = participant.part, seed_at(protocol, participant, stage), "", False
    part = parts_of(protocol, stage.entry, stage.stimulus_id, stage.condition)[place]
    if part.keys.feedback:
        response, forms = stage.responses.get(), forms_at(protocol, stage, seed)[:place]
        own = [form for earlier, form in enumerate(forms) if access.reaches(participant, stage.position, earlier)]
        gone = not_asked(response.data)
        own = [
            narrowed(form, [one for one in form.written if not (one.question.if_ and one.question.name in gone)])
            for form in own
        ]
        # A part whose clip failed to play has asked nothing.
        own = [form for form in own if all(asked.question.name in response.data for asked in form.written)]
        late = bool(own) and response.status == Response.Status.TIMEOUT
        feedback = trials.feedback_html(own, response.data | {"correct": response.correct}, late)
    done = so_far(participant, stage, part)._replace(left_out=left_out)
    html = trials.part_html(protocol, stage, place, seed, feedback, done).replace(
        MEDIA, _media(participant, stage.position)
    )
    return illustrations.labelled(html, protocol, stage.entry, illustrations.addresses(_base(participant))), late


def files(participant: Participant, stage: Stage, memory: Memory | None = None) -> list[str]:
    """The files that a participant may fetch for a stage, in the order of their addresses: those of the parts that
    they have come to."""
    protocol = frozen(participant.protocol_id)
    parts = parts_of(protocol, stage.entry, stage.stimulus_id, stage.condition)
    if not (memory or Memory(protocol, participant)).may_see(stage):
        return []
    if stage.position >= participant.position:
        parts = parts[: 1 + participant.part * (stage.position == participant.position)]
    view = viewings.open_view(participant.viewings) * (stage.position == participant.position)
    return [file for part in parts if not part.rests for file in part.files(stage.flipped, view)]


def widgets(participant: Participant) -> dict[str, list[str]]:
    """Of all the study's tasks, whatever the condition. They come with the page, so no trial waits for a connection."""
    blocks = frozen(participant.protocol_id).study.blocks if participant.under_way else ()
    return {
        kind: sorted({trials.widget_file(block, name) for block in blocks} - {""})
        for kind, name in (("scripts", SCRIPT), ("styles", STYLE))
    }


def ending_html(ending: str, way_out: Exit | None, **context: object) -> str:
    return render_to_string("participant/ending.html", {"ending": ending, "exit": way_out, **context})


def _ending(participant: Participant, stale: bool, erased_id: str) -> str:
    own = participant.takeover is None
    leaving = participant if own and on_shared_computer(participant) else None
    context = {"stale": stale, "own": own, "leaving": leaving, "participant": participant}
    return ending_html(participant.state, exit_of(participant, erased_id), **context)


def _text(protocol: FrozenProtocol, stage: Stage, file: str | None, address: illustrations.Address) -> str:
    if file is None:
        return ""
    legend = render_to_string("participant/legend.html", {"legend": protocol.legend(levels_of(stage.condition))})
    html = illustrations.page(protocol, stage.entry, levels_of(stage.condition), address)
    return mark_safe(LEGEND.sub(lambda _: legend, html))


def _base(participant: Participant) -> str:
    return f"/p/{participant.link_token}/"


def _media(participant: Participant, position: int) -> str:
    return f"{_base(participant)}media/{position}/"
