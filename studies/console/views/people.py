"""The only pages with recruiters' IDs. They show nobody's condition, since bonuses tell how well each person did."""

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponse

from analysis.phrases import counted
from studies.console import forms
from studies.console.access import Visit, action, member
from studies.errors import StudyError
from studies.fieldwork import runs
from studies.fieldwork.pay import pay_lists
from studies.fieldwork.pay import payments as paying
from studies.fieldwork.responses.flags import raised
from studies.models import Pool, Role
from studies.protocols import history, waves
from studies.services import members, withdraw
from studies.storage.files import scratch
from studies.texts.tables import read_text


@member(Role.COLLABORATOR)
def people(visit: Visit) -> HttpResponse:
    study = visit.study
    everyone = study.participants.filter(pool__in=[Pool.REAL, Pool.PILOT]).annotate(
        known_as=F("identity__recruiter_id")
    )
    pages = Paginator(everyone.order_by("-pk"), 100).get_page(visit.request.GET.get("page"))
    rows = [(person, "; ".join(raised(person.counts).values())) for person in pages]
    context: dict[str, object] = {"begun": history.begun(study), "waves": len(waves.together(study)) > 1}
    if paying.prolific_protocols(study):
        context |= {"runs": runs.launched(study), "current": runs.current(history.now(study))}
        context["followed"] = study.listings.exists()
        context["pay_lists"] = [(one, runs.Run(one.pilot)) for one in pay_lists.standing(study)]
    return visit.page("people", pages=pages, rows=rows, **context)


@action(Role.COLLABORATOR, "people")
def payments(visit: Visit) -> HttpResponse:
    """The IDs and amounts are in this one reply, and the file is not kept."""
    run, text = runs.find(visit.study, visit.request.POST.get("run", runs.MAIN.name)), None
    if "ask" not in visit.request.POST:
        file = forms.sent(forms.Upload, visit.request)["file"]
        with scratch() as folder:
            with (folder / "the file").open("wb") as copy:
                copy.writelines(file.chunks())
            text = read_text(folder / "the file", paying.MAX_BYTES, ascii_matters=True)
    lists = paying.reconcile(visit.study, text, run)
    visit.record(f"Matched Prolific's submissions against the participants of {run.title}.")
    return visit.page("people", lists=lists)


@action(Role.COLLABORATOR, "people")
def mark_paid(visit: Visit) -> str:
    if not (
        numbers := [int(text) for text in visit.request.POST.getlist("list") if text.isdecimal() and len(text) < 10]
    ):
        raise StudyError("no list was ticked, so none is marked as paid")
    return pay_lists.mark(visit.study, numbers, undo="undo" in visit.request.POST)


@action(Role.COLLABORATOR, "people")
def erase(visit: Visit) -> str:
    person = withdraw.erase_person(visit.study, forms.sent(forms.Named, visit.request)["name"])
    return f"Erased the answers of {person.pseudonym}. Earlier downloads and backups still hold them."


@action(Role.OWNER, "people")
def erase_ids(visit: Visit) -> str:
    if "sure" not in visit.request.POST:
        raise StudyError("tick the box to confirm")
    for wave in waves.earlier(visit.study):
        if members.role_of(visit.user, wave) != Role.OWNER:
            raise StudyError(f"the wave {wave.slug!r} would lose its IDs too, and only its owners may erase them")
    return f"Erased the recruiter's IDs of {counted(withdraw.erase_identities(visit.study), 'person')}."
