"""What the editor and the builder send: the draft that is not saved yet, and how it stands to the saved files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import wraps

from django.http import HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from studies.console.access import REFUSALS, View, Visit, member
from studies.console.builder.edits import Outcome, apply_all
from studies.console.builder.trying import WantedMoment
from studies.console.builder.working_copy import Edit, Typed, WorkingCopy
from studies.errors import sentence
from studies.models import Role, Study
from studies.services import drafts, folders

MOST_COMPARED = 5000  # lines. Longer versions are shown without marks


class Posted(BaseModel):
    files: dict[str, Typed] = Field({}, max_length=200)
    edits: list[Edit] = Field([], max_length=500)  # from the forms, made on those files
    aside: dict[str, str] = Field({}, max_length=1000)
    at: str = Field("", max_length=500)  # the address of what is being worked on, or in the editor its file's name
    cell: int = Field(0, ge=0)  # the condition to preview
    cursor: int = Field(0, ge=0)  # in characters
    moment: WantedMoment = WantedMoment()
    render: bool = False

    def applied(self, study: Study, *, find_slips: bool = True) -> Outcome:
        return apply_all(self.edits, WorkingCopy(study, self.files, self.aside, find_slips=find_slips))


@dataclass(frozen=True)
class Conflict:
    name: str
    version: str  # of what is saved now
    yours: list[tuple[str, bool]]  # lines, and whether the other version lacks them
    theirs: list[tuple[str, bool]]


def scripted(view: Callable[[Visit, Posted], dict[str, object]]) -> View:
    """For a page's script, which sends JSON in the field `sent`. The reply has `error` if it is refused."""

    @wraps(view)
    def run(visit: Visit) -> HttpResponseBase:
        try:
            drafts.ensure_folder(visit.study)
            return JsonResponse(view(visit, Posted.model_validate_json(visit.request.POST.get("sent", "{}"))))
        except ValidationError as error:
            detail = error.errors()[0]
            return JsonResponse({"error": sentence(f"{_subject(detail['loc'])}: {detail['msg']}")})
        except REFUSALS as error:
            return JsonResponse({"error": sentence(error)})

    return require_POST(member(Role.COLLABORATOR)(run))


def _subject(where: tuple[str | int, ...]) -> str:
    return str(where[1] if where[:1] == ("files",) and where[1:] else where[-1] if where else "what was sent")


def conflicts(working: WorkingCopy) -> list[Conflict]:
    """The files that someone else has saved since they were opened here."""
    found = []
    for name, text in working.unsaved.items():
        saved = folders.read(working.study, name)
        if saved != text and folders.version(saved) != working.files[name].version:
            yours, theirs = text.split("\n"), saved.split("\n")
            long = len(yours) + len(theirs) > MOST_COMPARED
            same = [] if long else SequenceMatcher(None, yours, theirs).get_matching_blocks()
            shared = [{match[side] + n for match in same for n in range(match.size)} for side in (0, 1)]
            marked = [
                [(line, not long and n not in kept) for n, line in enumerate(lines)]
                for lines, kept in zip((yours, theirs), shared, strict=True)
            ]
            found.append(Conflict(name, folders.version(saved), *marked))
    return found


def standing(working: WorkingCopy, refusals: Sequence[str] = ()) -> dict[str, object]:
    """The part of a reply that `drafts.js` reads."""
    files = {name: file.model_dump() | {"changed": file.changed} for name, file in working.files.items()}
    for name, text in working.unsaved.items():
        if folders.read(working.study, name) == text:  # someone has saved the same
            files[name] = {"text": text, "version": folders.version(text), "changed": False}
    html = render_to_string("console/conflicts.html", {"conflicts": conflicts(working)})
    refused = {"error": " ".join(dict.fromkeys(refusals))} if refusals else {}
    return {"files": files, "aside": working.aside, "conflicts": html} | refused
