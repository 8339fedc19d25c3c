"""A researcher's studies, and the two ways to get a new one."""

from django.contrib.staticfiles import finders
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studies.console import forms
from studies.console.access import Visit, complain, member, page, researcher, user_of
from studies.errors import StudyError
from studies.jobs.console_payloads import PackImport
from studies.models import Pool, Role, Study
from studies.protocols import history, templates
from studies.protocols.history import audit
from studies.services import drafts, members, uploads
from studies.studyfile import read


@researcher
def home(request: HttpRequest) -> HttpResponse:
    user, rows = user_of(request), []
    completed = Count("participants", filter=Q(participants__pool=Pool.REAL, participants__state="completed"))
    for one in members.studies_of(user).annotate(completed=completed).order_by("-pk"):
        if (role := members.role_of(user, one)) is None:  # they have left the team of its earlier wave
            continue
        row: dict[str, object] = {"study": one, "role": role}
        if protocol := one.protocol or drafts.candidate(one):
            file, pictured = (
                read(protocol.source, protocol.texts),
                protocol.items.exclude(thumbnail="").order_by("pk").first(),
            )
            row |= {
                "title": file.title,
                "target": history.now(one).places or file.participants.count,
                "pictured": pictured,
            }
        rows.append(row)
    imports = uploads.imports(user, "unpack")
    return page(request, "home", rows=rows, imports=imports, busy=not all(one.settled for one in imports))


@researcher
def gallery(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            asked = forms.sent(forms.NewStudy, request)
            made = drafts.create(asked["template"], asked["name"], user_of(request))
        except StudyError as error:
            complain(request, error)
        else:
            audit.record(user_of(request).username, f"Started the study from the template {asked['template']}.", made)
            return redirect("console:builder", made.slug)
    return page(request, "gallery", templates=[(one, _previews(one.name)) for one in templates.templates().values()])


def _previews(template: str) -> list[str]:
    """A video, or two pictures that take turns."""
    names = (f"console/previews/{template}{ending}" for ending in (".mp4", "-a.svg", "-b.svg"))
    return [name for name in names if finders.find(name)]


@require_POST
@researcher
def import_pack(request: HttpRequest) -> HttpResponse:
    try:
        uploads.receive(PackImport, user_of(request), forms.sent(forms.Upload, request)["file"])
    except StudyError as error:
        complain(request, error)
    return redirect("console:home")


@require_POST
@researcher
def dismiss(request: HttpRequest) -> HttpResponse:
    if (form := forms.Numbered(request.POST)).is_valid():
        uploads.dismiss(user_of(request), form.cleaned_data["number"])
    return redirect("console:agents" if request.POST.get("page") == "agents" else "console:home")


@member(Role.ANALYST)
def study(visit: Visit) -> HttpResponse:
    """Goes to where the work now is."""
    if visit.study.state == Study.State.DRAFT:
        tab = "review" if visit.role == Role.ANALYST or drafts.candidate(visit.study) else "builder"
    else:
        tab = "results" if visit.study.state == Study.State.CLOSED else "monitor"
    return redirect(f"console:{tab}", visit.study.slug)
