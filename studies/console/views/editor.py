"""The editor: a study's files, their mistakes, and the design in figures."""

from contextlib import suppress
from urllib.parse import urlencode

from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.shortcuts import render as render_page
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_POST

from studies.console import findings, forms
from studies.console.access import Visit, action, complain, member
from studies.console.builder import completion
from studies.console.builder.working_copy import Typed, WorkingCopy
from studies.console.typed import Posted, conflicts, scripted, standing
from studies.errors import StudyError, sentence
from studies.models import Role
from studies.services import drafts, folders, uploads
from studies.studyfile import InvalidStudy
from studies.studyfile.loading import FILE_NAME, MAX_TEXT_BYTES
from studies.texts.folder import MEDIA


@member(Role.COLLABORATOR)
def editor(visit: Visit) -> HttpResponseBase:
    request, study, name = visit.request, visit.study, visit.request.GET.get("file", FILE_NAME).strip()
    uploads.settle()
    drafts.ensure_folder(study)
    text, opened = None, ""
    try:
        if request.method == "POST":
            asked = forms.sent(forms.Edit, request)
            name, text, opened = asked["name"], asked["text"], asked["version"]
            return _save(visit, name, text, opened)
    except StudyError as error:
        complain(request, error)
    try:
        saved = folders.read(study, name)
    except StudyError as error:
        complain(request, error)
        if name != FILE_NAME:
            return redirect("console:editor", study.slug)
        saved = ""
    text, protocol = saved if text is None else text, drafts.candidate(study)
    working = WorkingCopy(study, {name: Typed.model_construct(text=text, version=opened or folders.version(saved))})
    return visit.page(
        "editor",
        files=folders.listing(study),
        text=text,
        version=folders.version(saved),
        protocol=protocol,
        edited=protocol and drafts.differs(study, protocol),
        conflicts=conflicts(working),
        **findings.of_text(working, name),
    )


def _save(visit: Visit, name: str, text: str, version: str) -> HttpResponseBase:
    if text != folders.read(visit.study, name) or not text:
        folders.save(visit.study, name, text, version)
        visit.announce(f"Saved {name}.")
    if "render" in visit.request.POST:
        return render(visit.request, slug=visit.study.slug)
    return redirect(f"{visit.request.path}?{urlencode({'file': name})}")


@require_POST
@member(Role.COLLABORATOR)
def check(visit: Visit) -> HttpResponse:
    """For text that is not saved yet."""
    form = forms.Edit(visit.request.POST)
    if not form.is_valid() or len(form.cleaned_data["text"]) > MAX_TEXT_BYTES:
        return HttpResponse(status=400)
    name, typed = form.cleaned_data["name"], Typed(text=form.cleaned_data["text"], version="")
    return render_page(
        visit.request, "console/findings.html", findings.of_text(WorkingCopy(visit.study, {name: typed}), name)
    )


@scripted
def check_all(visit: Visit, sent: Posted) -> dict[str, object]:
    """With every file that is not saved yet."""
    working, _, refusals = sent.applied(visit.study)
    html = render_to_string("console/findings.html", findings.of_text(working, sent.at or FILE_NAME))
    return standing(working, refusals) | {"html": html}


@scripted
def complete(visit: Visit, sent: Posted) -> dict[str, object]:
    working = WorkingCopy(visit.study, sent.files, find_slips=False)
    text = working.open(FILE_NAME).text
    return {"words": completion.completions(working, text[: sent.cursor], text[sent.cursor :])}


@scripted
def save_all(visit: Visit, sent: Posted) -> dict[str, object]:
    """Nothing is saved while one file is in conflict, since the files have to fit each other."""
    if sent.edits:
        raise StudyError("nothing was saved, since changes from the forms were still on their way. Save again")
    working = WorkingCopy(visit.study, sent.files, sent.aside)
    if conflicts(working):
        return standing(working) | {"error": "Nothing was saved, since someone else has changed the same file."}
    try:
        for name, text in working.unsaved.items():
            if text != folders.read(visit.study, name):
                folders.save(visit.study, name, text, working.files[name].version)
                visit.record(f"Saved {name}.")
        if sent.render:
            _freeze(visit)
    except StudyError as error:
        return standing(working) | {"error": sentence(error)}
    return standing(working) | {"next": reverse("console:review", args=[visit.study.slug]) if sent.render else ""}


@member(Role.COLLABORATOR)
def file(visit: Visit, name: str) -> HttpResponseBase:
    with suppress(StudyError):
        if name.lower().endswith(MEDIA) and (path := folders.place(folders.folder_of(visit.study), name)).is_file():
            return FileResponse(path.open("rb"))
    raise Http404


@action(Role.COLLABORATOR, "editor")
def upload(visit: Visit) -> HttpResponseBase:
    if not (files := visit.request.FILES.getlist("files")):
        raise StudyError("choose the files to upload")
    drafts.ensure_folder(visit.study)
    visit.acknowledge(folders.upload(visit.study, files, visit.request.POST.get("into", "").strip()))
    return redirect("console:editor", visit.study.slug)


@action(Role.COLLABORATOR, "editor")
def delete(visit: Visit) -> str:
    folders.delete(visit.study, name := forms.sent(forms.Named, visit.request)["name"])
    return f"Deleted {name}."


@action(Role.COLLABORATOR, "editor")
def restore(visit: Visit) -> str:
    if (protocol := drafts.candidate(visit.study)) is None:
        raise StudyError("nothing has been rendered yet")
    drafts.restore(visit.study, protocol)
    return f"Put back the files of protocol {protocol.hash[:12]}."


@action(Role.COLLABORATOR, "editor")
def render(visit: Visit) -> HttpResponseBase:
    _freeze(visit)
    return redirect("console:review", visit.study.slug)


def _freeze(visit: Visit) -> None:
    try:
        protocol = drafts.render(visit.study)
    except InvalidStudy:
        raise StudyError("the study cannot be rendered until its mistakes are mended") from None
    visit.record(f"Froze the files as protocol {protocol.hash[:12]}.")
