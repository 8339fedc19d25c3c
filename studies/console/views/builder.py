"""The builder: the study file as forms."""

from contextlib import suppress
from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string

from studies.console import findings
from studies.console.access import Visit, member
from studies.console.builder import choices, labels, preview, trying
from studies.console.builder.controls import Controls
from studies.console.builder.faults import faults_of
from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import WorkingCopy
from studies.console.typed import Posted, scripted, standing
from studies.errors import StudyError
from studies.jobs import queue
from studies.models import Job, Role
from studies.services import checklist, drafts, folders, uploads
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import FlowStep
from studies.studyfile.loading import FILE_NAME


@member(Role.COLLABORATOR)
def builder(visit: Visit) -> HttpResponse:
    uploads.settle()
    drafts.ensure_folder(study := visit.study)
    working = WorkingCopy(study, {}, find_slips=False)
    context = _forms(working, visit.request.GET.get("at", "")[:500], 0)
    edited = (protocol := drafts.candidate(study)) and drafts.differs(study, protocol, working.bundle)
    return visit.page("builder", edited=edited, **context)


@scripted
def edit(visit: Visit, sent: Posted) -> dict[str, object]:
    """Nothing is saved here. The reply has the changed text, and the forms as they now are."""
    working, going_on, refusals = sent.applied(visit.study, find_slips=False)
    context = _forms(working, at := going_on if going_on.startswith("flow") else sent.at, sent.cell)
    html = render_to_string("console/builder/forms.html", context | {"study": visit.study})
    return standing(working, refusals) | {
        "html": html,
        "at": at,
        "focus": going_on,
        "preview": context.get("preview", ""),
    }


@scripted
def upload(visit: Visit, sent: Posted) -> dict[str, object]:
    """No file is replaced, since Undo and Discard could not bring it back, and other parts of the study may show it."""
    received = folders.upload(visit.study, visit.request.FILES.getlist("uploads"), replace=False)
    if received.news:
        visit.record(received.news)
    return {"stored": received, "news": received.news, "error": received.refusal}


@scripted
def power(visit: Visit, sent: Posted) -> dict[str, object]:
    if (bundle := WorkingCopy(visit.study, sent.files, find_slips=False).bundle) is None:
        return {"text": "The power is worked out once the study has no mistakes."}
    if Job.objects.filter(kind="power", state__in=queue.UNFINISHED).count() > 1:  # of designs since edited
        return {"text": "Working out the power…", "waiting": True}
    check = checklist.power(bundle, bundle.study.participants.count)
    if check.state == "waiting":
        return {"text": "Working out the power…", "waiting": True}
    return {"text": check.text, "more": check.more, "low": check.state == "warning"}


@scripted
def try_moment(visit: Visit, sent: Posted) -> dict[str, object]:
    working = WorkingCopy(visit.study, sent.files, find_slips=False)
    if working.top is None or not sent.at or (node := working.top.at(sent.at)).key.name != "explain":
        raise StudyError("choose a level's method to try")
    job = trying.job_for(working, node.group, sent.moment)
    if job.state == Job.State.FAILED:
        job.delete()  # so that it can be tried again
        raise StudyError(job.error)
    return job.result or {"waiting": True, "progress": job.progress}


def _forms(working: WorkingCopy, at: str, cell: int) -> dict[str, Any]:
    section = first if (first := at.partition("/")[0]) in labels.SECTIONS else ""
    context: dict[str, Any] = {"at": at, "section": section, "name": FILE_NAME, "in_forms": True}
    if (top := working.top) is None:
        return context | {"mistakes": [(one, None) for one in working.mistakes], "mistake_count": len(working.mistakes)}
    faults, cells = faults_of(working, top), choices.cells(top)
    troubled = {name if (name := fault.address.partition("/")[0]) in labels.SECTIONS else "" for fault in faults}
    context |= findings.of_design(working.bundle) | {
        "sections": [(name, title, name in troubled) for name, title in labels.SECTIONS.items()],
        "control": Controls(working, faults, at).section(top, section),
        "faults": faults,
        "source": working.open(FILE_NAME).text,
        "blind": section == "analysis" and working.design is None,
    }
    if step := _open_step(top, at):
        cell = min(cell, len(cells) - 1)
        context |= {"cells": [*map(cell_name, cells)], "cell": cell}
        context["preview"] = preview.document(working, step, cells[cell])
    return context


def _open_step(top: Node, at: str) -> Node | None:
    found, parts = None, at.split("/")
    with suppress(StudyError):
        for length in range(2, len(parts) + 1):
            if (node := top.at("/".join(parts[:length]))).shape.model is FlowStep:
                found = node
    return found
