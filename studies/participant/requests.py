"""A person asks for advice or an explanation. The server logs that, and only then sends it."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from pydantic import Field

from studies.database import writing
from studies.fieldwork import access
from studies.fieldwork.responses import viewings
from studies.fieldwork.responses.answers import Report
from studies.fieldwork.statements import save_viewings, stages_from
from studies.participant import pages
from studies.participant.taking_part import call
from studies.protocols.frozen import frozen
from studies.protocols.parts import parts_of


class ViewRequest(Report):
    view: int = Field(ge=0, le=100)


@call
def request_view(request: HttpRequest, token: str) -> HttpResponse:
    """Replies with the current stage. A request from a page that is out of date opens nothing."""
    sent, now = ViewRequest.parse(request.body), timezone.now().timestamp()
    with writing():
        participant, granted = access.by_link(token, lock=True), False
        if participant.under_way and (sent.position, sent.attempt) == (participant.position, participant.part):
            stage = stages_from(participant, sent.position, 1)[sent.position]
            parts = parts_of(frozen(participant.protocol_id), stage.entry, stage.stimulus_id, stage.condition)
            if granted := bool(parts) and sent.view < len(parts[sent.attempt].views):
                noted = viewings.noted(participant.viewings, sent, now)
                participant.viewings = viewings.with_request(noted, sent.page, sent.view, now)
                save_viewings(participant)
    return JsonResponse({"stage": pages.current(participant) | {"requested": granted and sent.view > 0}})
