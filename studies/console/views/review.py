"""Rendering's progress, and then the stimuli and the previews."""

from dataclasses import asdict

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404

from studies.console import forms
from studies.console.access import Visit, action, member
from studies.errors import StudyError
from studies.fieldwork import enrol
from studies.jobs import mend_orders
from studies.jobs.integrity import survey
from studies.models import Item, Pool, Protocol, Role, Stimulus
from studies.outputs.paper.supplement import supplement as all_pages
from studies.participant.media import send
from studies.protocols.content import Content
from studies.protocols.frozen import frozen
from studies.services import drafts, moments, publish
from studies.services import review as reviewing
from studies.studyfile.conditions import cell_name
from studies.tasks.play import Play

PAGE_ITEMS = 12  # browsers limit how many videos a page may hold


def _status(visit: Visit, protocol: Protocol) -> publish.Status:
    """The session remembers how far the bar has come."""
    session, key = visit.request.session, f"rendering {visit.study.pk}"
    shown, before = session.get(key, (None, {}))
    status = publish.status(protocol.jobs.all(), publish.Status(**before if shown == protocol.pk else {}))
    session[key] = protocol.pk, asdict(status)
    return status


@member(Role.ANALYST)
def review(visit: Visit) -> HttpResponse:
    study, protocol = visit.study, drafts.candidate(visit.study)
    if protocol is None:
        return visit.page("review")
    context = {
        "protocol": protocol,
        "edited": drafts.differs(study, protocol),
        "may_reject": visit.role >= Role.COLLABORATOR and reviewing.may_reject(study),
        "rejected": (rejected := reviewing.rejections(protocol, PAGE_ITEMS)),
        "exchange": moments.exchange(protocol),
    }
    if protocol.state != Protocol.State.READY:
        return visit.page("review", status_now=_status(visit, protocol), **context)
    items = Paginator(reviewing.items(protocol), PAGE_ITEMS).get_page(visit.request.GET.get("page"))
    groups = frozen(protocol.pk).study.cells("between")
    return visit.page(
        "review",
        pages=items,
        items=[reviewing.describe(item) for item in items],
        replacements={one.by.pk for one in rejected if one.by},
        rejectable=[f"reason/{clips}/{key}" for clips, key in reviewing.moments(protocol)],
        legend=reviewing.legend(protocol),
        played=any(block.task == Play.name for block in frozen(protocol.pk).study.blocks),
        blind=[(clips, list(rules.items())) for clips, rules in protocol.findings["blind_scores"].items()],
        previews=[
            (cell_name(one), enrol.pass_path(study, Pool.PREVIEW, protocol.pk, one, visit.user.pk)) for one in groups
        ],
        **context,
    )


@member(Role.ANALYST)
def supplement(visit: Visit) -> HttpResponse:
    if (protocol := drafts.candidate(visit.study)) is None or protocol.state != Protocol.State.READY:
        raise Http404
    disposition = f'attachment; filename="{visit.study.slug}-supplement.html"'
    return HttpResponse(all_pages(frozen(protocol.pk)), headers={"Content-Disposition": disposition})


def shown_protocol(visit: Visit) -> Protocol:
    """The protocol that a form was about, if that is still the one under review."""
    protocol = drafts.candidate(visit.study)
    if protocol is None or protocol.hash != visit.request.POST.get("protocol"):
        raise StudyError("the study has changed since you opened this page. Please look again")
    return protocol


@action(Role.COLLABORATOR, "review")
def retry(visit: Visit) -> str:
    return f"Went on rendering protocol {publish.retry(shown_protocol(visit)).hash[:12]}."


@action(Role.COLLABORATOR, "log")
def mend_files(visit: Visit) -> str:
    mend_orders.mend(one.file for one in survey.noticed(visit.study))
    return "Asked for the lost files to be made again."


@action(Role.COLLABORATOR, "review")
def reject(visit: Visit) -> str:
    reasons = forms.reasons(visit.request)
    names = reviewing.reject(visit.study, shown_protocol(visit), reasons)
    return f"Rejected {', '.join(f'{name} ({why})' for name, why in zip(names, reasons.values(), strict=True))}."


@action(Role.COLLABORATOR, "review")
def take_back(visit: Visit) -> str:
    clips, _, key = visit.request.POST.get("moment", "").partition("/")
    return f"Took back a rejection in {clips} ({reviewing.take_back(visit.study, shown_protocol(visit), clips, key)})."


@member(Role.ANALYST)
def stimulus(visit: Visit, pk: int, side: int, panel: int) -> HttpResponseBase:
    content = Content.model_validate(get_object_or_404(Stimulus, pk=pk, item__protocol__study=visit.study).content)
    try:
        return send(visit.request, content.sides[side].panels[panel].files["after" in visit.request.GET])
    except IndexError:
        raise Http404 from None


@member(Role.ANALYST)
def thumbnail(visit: Visit, pk: int) -> HttpResponseBase:
    item = get_object_or_404(Item.objects.exclude(thumbnail=""), pk=pk, protocol__study=visit.study)
    return send(visit.request, item.thumbnail)
