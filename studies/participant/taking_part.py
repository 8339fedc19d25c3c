"""A participant's link, their own or a takeover's: the page, and the calls that its script makes."""

from collections.abc import Callable
from functools import wraps
from urllib.parse import urlencode

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from studies.errors import BadAnswer, TurnedAway
from studies.fieldwork import access, endings, respond
from studies.fieldwork.links import entry_path
from studies.fieldwork.responses.answers import Report, Submission
from studies.models import Participant
from studies.participant import pages
from studies.participant.notices import notice, refusal
from studies.protocols.frozen import frozen
from studies.services import withdraw as withdrawal
from studies.texts.language import activate

View = Callable[[HttpRequest, str], HttpResponse]


def _page(view: Callable[[HttpRequest, Participant], HttpResponse]) -> View:
    """For what the browser loads. The view gets the person whose study the link opens."""

    @wraps(view)
    def opened(request: HttpRequest, token: str) -> HttpResponse:
        try:
            participant = access.by_link(token)
        except Participant.DoesNotExist:  # unless there is no such link, its computer has gone to the next person
            return redirect(entry_path(get_object_or_404(Participant, token=token).study))
        except TurnedAway as turned:
            return notice(request, turned.reason)
        return view(request, participant)

    return opened


def call(view: View) -> View:
    """For what the page's script posts."""

    @csrf_exempt
    @require_POST
    @wraps(view)
    def answered(request: HttpRequest, token: str) -> HttpResponse:
        try:
            return view(request, token)
        except Participant.DoesNotExist:
            return refusal("unknown")
        except TurnedAway as turned:
            return refusal(turned.reason)
        except RequestDataTooBig:
            return JsonResponse({"error": "The answer is too long. Please shorten it."}, status=413)
        except BadAnswer as error:
            return JsonResponse({"error": str(error), "field": error.field}, status=400)

    return answered


@require_safe
@_page
def page(request: HttpRequest, participant: Participant) -> HttpResponse:
    return render(request, "participant/study.html", _context(participant) | pages.widgets(participant))


@call
def resume(request: HttpRequest, token: str) -> HttpResponse:
    participant = access.by_link(token)
    if participant.under_way:
        respond.note_opening(participant)
    return JsonResponse({"stage": pages.current(participant, erased_id=request.GET.get("id", ""))})


@call
def active(request: HttpRequest, token: str) -> HttpResponse:
    respond.note_activity(access.by_link(token))
    return JsonResponse({})


@call
def seen(request: HttpRequest, token: str) -> HttpResponse:
    return JsonResponse({"seen": respond.note_viewing(token, Report.parse(request.body))})


@call
def answer(request: HttpRequest, token: str) -> HttpResponse:
    """Replies only after the commit, so that the next stage, or the completion code, is the acknowledgement."""
    sent = Submission.parse(request.body)
    outcome = respond.respond(token, sent)
    participant, stages = outcome.participant, outcome.stages
    fetched = stages if participant.position - sent.position in (0, 1) else None
    stage = pages.current(participant, fetched, stale=not outcome.stored)
    return JsonResponse({"stage": stage, "stored": outcome.stored})


@csrf_exempt
@require_POST
def skip(request: HttpRequest, token: str) -> HttpResponse:
    participant = get_object_or_404(Participant, token=token, pool="preview")
    respond.skip(participant)
    return JsonResponse({"stage": pages.current(participant)})


@csrf_exempt
@require_http_methods(["GET", "POST"])
@_page
def withdraw(request: HttpRequest, participant: Participant) -> HttpResponse:
    context, link = _context(participant), reverse("participant", args=[participant.link_token])
    if participant.takeover:
        return notice(request, "first_browser", back=link, **context)
    if request.method == "GET":
        return render(request, "participant/withdraw.html", context | {"participant": participant})
    person = endings.recruiter_id(participant)
    withdrawal.withdraw(participant)
    # We no longer have their ID, so where the way back needs it, the page's address keeps it.
    needed = endings.exit_of(participant, person) != endings.exit_of(participant)
    return redirect(f"{link}?{urlencode({'id': person})}" if needed else link)


@csrf_exempt
@require_POST
def hand_over(request: HttpRequest, token: str) -> HttpResponse:
    participant = get_object_or_404(Participant, token=token)
    endings.hand_over(participant)
    return redirect(entry_path(participant.study))


def _context(participant: Participant) -> dict[str, object]:
    bundle = frozen(participant.protocol_id).bundle
    activate(bundle.wording)
    return {"title": bundle.title, "token": participant.link_token, "pool": participant.pool}
