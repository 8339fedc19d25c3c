"""The agents' cards, and the upload of a checkpoint."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import slugify

from agents import catalog
from agents.wording import input_text, network_text, play_text
from studies.console import forms
from studies.console.access import REFUSALS, page, researcher, user_of
from studies.console.checkpoints import CheckpointUpload, as_sent, settings_in
from studies.console.flags import without_flags
from studies.errors import sentence
from studies.jobs.console_payloads import AgentImport
from studies.models import ConsoleJob, Job
from studies.services import site_agents, uploads


@researcher
def agents(request: HttpRequest) -> HttpResponse:
    user, cards = user_of(request), []
    imports = list(uploads.imports(user, "agent"))
    try:
        cards = catalog.cards(settings.AGENTS_FOLDER)
        if request.method == "POST":
            (_delete if "delete" in request.POST else _receive)(request)
            return redirect("console:agents")
    except REFUSALS as error:
        messages.error(request, without_flags(sentence(error)))
    for console_job in imports:
        console_job.job.error = without_flags(console_job.job.error)
    typed = request.POST.dict() if "game" in request.POST else _refused(imports)
    return page(
        request,
        "agents",
        cards=[_described(user, card) for card in cards],
        imports=imports,
        busy=not all(one.settled for one in imports),
        typed=typed,
        form=CheckpointUpload(initial=typed, auto_id=False),
    )


def _receive(request: HttpRequest) -> None:
    asked = forms.sent(CheckpointUpload, request)
    chosen = {"settings": settings_in(asked), "network": asked["network"], "no_normalise": asked["no_normalise"]}
    uploads.receive_agent(user_of(request), asked["file"], asked["name"], asked["game"], asked["normalise"], **chosen)


def _delete(request: HttpRequest) -> None:
    messages.success(request, site_agents.delete(user_of(request), str(request.POST["delete"])))


def _refused(imports: list[ConsoleJob]) -> dict[str, Any]:
    """The form as it was sent for the newest import, if a worker has refused that."""
    refused = imports and imports[0].job.state == Job.State.FAILED
    return as_sent(AgentImport.model_validate(imports[0].job.payload)) if refused else {}


def _described(user: User, card: catalog.Card) -> dict[str, Any]:
    picture = f"console/previews/{slugify(card.spec.game.partition(' ')[0])}.png"
    return {
        "card": card,
        "network": network_text(card.spec),
        "input": input_text(card.spec),
        "play": play_text(card.spec),
        "picture": picture if finders.find(picture) else None,
        "warnings": list(map(without_flags, card.warnings)),
        "deletable": site_agents.may_delete(user, card),
    }
