"""The study's link: the browser check, consent, and the start."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from studies.errors import TurnedAway
from studies.fieldwork import access, enrol, returning
from studies.fieldwork.endings import Exit, exit_for
from studies.fieldwork.links import entry_path
from studies.fieldwork.pay import following
from studies.models import Participant, Pool, Study
from studies.models.protocols import new_token
from studies.participant import illustrations, throttle
from studies.participant.notices import IN_USE, notice, refusal
from studies.participant.pages import ending_html
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.recruiters import RECRUITERS
from studies.texts.language import activate

# These people may have a place at a recruiter to give back.
SHUT_OUT = ("full", "paused", "closed", "piloted", "unlisted", "not_expected", "too_early")


@require_safe
def entry(request: HttpRequest, token: str) -> HttpResponse:
    """Takes no place: link previews and crawlers come here too. The page is the same for an ID that is in use,
    since only its script can show that this is the person's browser."""
    study, context, arrival = get_object_or_404(Study, token=token), {}, None
    try:
        arrival = _arrive(study, request)
        context = {"title": arrival.protocol.study.title, "door": _door(arrival)}
        enrol.check_door(arrival)
    except TurnedAway as turned:
        return notice(request, turned.reason, exit=_way_back(arrival, turned), **context)
    context |= {"consent": _consent(study, arrival.protocol), "pool": arrival.pool}
    return render(request, "participant/entry.html", context)


def _consent(study: Study, protocol: FrozenProtocol) -> str:
    if not protocol.study.entries[0].step.consent:
        return ""
    return mark_safe(illustrations.page(protocol, 0, (), illustrations.addresses(f"/s/{study.token}/{protocol.hash}/")))


def _arrive(study: Study, request: HttpRequest) -> enrol.Arrival:
    """Sets the language, also for someone who is turned away. A preview may have another protocol than the study."""
    if study.protocol_id:
        activate(frozen(study.protocol_id).bundle.wording)
    arrival = enrol.arrive(study, request.GET)
    activate(arrival.protocol.bundle.wording)
    return replace(arrival, address=request.META.get("REMOTE_ADDR", ""))


def _way_back(arrival: enrol.Arrival | None, turned: TurnedAway) -> Exit | None:
    if not arrival or turned.reason not in SHUT_OUT:
        return None
    way_out = exit_for(arrival.study, arrival.protocol, "turned_away", arrival.recruiter_id, counted=arrival.counted)
    return way_out if way_out.url else None


def _refusal(request: HttpRequest, arrival: enrol.Arrival | None, turned: TurnedAway) -> HttpResponse:
    if isinstance(turned, returning.TooEarly):
        return refusal(turned.reason, _way_back(arrival, turned), time=returning.utc(turned.due))
    if turned.reason == "unrecognised":
        query = request.GET.dict()
        context = {"tried": query.pop(returning.KEY, ""), "query": query}
        return refusal(turned.reason, html=render_to_string("participant/unrecognised.html", context))
    return refusal(turned.reason, _way_back(arrival, turned))


def _door(arrival: enrol.Arrival) -> dict[str, object]:
    protocol, token = arrival.protocol, arrival.study.token
    recruiter = RECRUITERS[protocol.study.participants.recruiter]
    remembers = arrival.counted and not recruiter.invited
    followed = arrival.study.follows if arrival.counted else None
    return {
        "start": reverse("start", args=[token]),
        "find": reverse("find", args=[token]) if arrival.recruiter_id else "",
        "admit": reverse("find", args=[token]) if followed else "",
        # Enough of the earlier wave's link to find what the browser keeps for it, and too little to open that study.
        "earlier": entry_path(followed)[:12] if followed and not recruiter.shared_computers else "",
        "leave": reverse("leave", args=[token]),
        "protocol": protocol.hash,
        "memory": ("tab" if recruiter.shared_computers else "browser") if remembers else "",
        "piloted": arrival.last.pilot > (arrival.pool == Pool.PILOT),  # before this pilot, or the main study
        "video": any(shown.content.seconds for shown in (*protocol.stimuli.values(), *protocol.on_pages)),
        "screen": (screen := protocol.study.participants.min_screen) and screen.model_dump(),
    }


@csrf_exempt
@require_POST
def find(request: HttpRequest, token: str) -> HttpResponse:
    """Says where a browser with a recruiter's ID belongs: at its link, or as a newcomer at none. Where the study
    follows another, it turns away those who may not come before they read the consent page."""
    study, visitor, arrival = get_object_or_404(Study, token=token), request.POST.get("visitor", ""), None
    try:
        participant = access.by_id(arrival := _arrive(study, request), visitor)
        if participant is None and study.follows_id:
            enrol.check_door(arrival)
            returning.admit(arrival, visitor, request.GET.get(returning.KEY, ""))
        return _sent_on(participant)
    except TurnedAway as turned:
        if turned.reason != "silent" or not arrival or not (person := enrol.identified(arrival, visitor)):
            return _refusal(request, arrival, turned)
    # Whoever takes over reads what the first browser agreed to, since they may be someone else.
    protocol = frozen(person.protocol_id)
    context = {"title": protocol.study.title, "consent": _consent(study, protocol)}
    return refusal("silent", html=render_to_string("participant/taking_over.html", context))


@csrf_exempt
@require_POST
def start(request: HttpRequest, token: str) -> HttpResponse:
    study, visitor, arrival = get_object_or_404(Study, token=token), request.POST.get("visitor", ""), None
    try:
        arrival = _arrive(study, request)
        if arrival.recruiter_id and not enrol.VISITOR.fullmatch(visitor):
            visitor = new_token()  # they get their link, but will not be recognised again
        if participant := access.by_id(arrival, visitor, take_over=True):
            return _sent_on(participant)
        if request.POST.get("protocol") != arrival.protocol.hash:
            raise TurnedAway("changed")
        arrival = returning.admit(arrival, visitor, request.GET.get(returning.KEY, ""))
        participant = following.admit(arrival, visitor, request.GET.get("STUDY_ID", ""))
        # Another browser may have been quicker with the same ID.
        return _sent_on(access.by_id(arrival, visitor) if arrival.recruiter_id else participant)
    except TurnedAway as turned:
        return _refusal(request, arrival, turned)


def _sent_on(participant: Participant | None) -> HttpResponse:
    return JsonResponse({"url": participant and reverse("participant", args=[participant.link_token])})


@csrf_exempt
@require_POST
def leave(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study, token=token)
    ending = "incompatible" if request.POST.get("ending") in ("incompatible", "small_screen") else "no_consent"
    try:
        arrival = _arrive(study, request)
    except TurnedAway as turned:
        return refusal(turned.reason)
    visitor = request.POST.get("visitor", "")
    if html := _agreed_already(arrival, visitor):
        return JsonResponse({"html": html, "left": False})
    who = arrival.recruiter_id or visitor
    if throttle.allows(request) and throttle.leavers.count(f"{study.pk}:{ending}:{who}") == 1:
        enrol.count_leaver(arrival, ending)
    way_out = exit_for(study, arrival.protocol, ending, arrival.recruiter_id, counted=arrival.counted)
    shared = arrival.counted and RECRUITERS[arrival.protocol.study.participants.recruiter].shared_computers
    small = request.POST.get("ending") == "small_screen"
    return JsonResponse({"html": ending_html(ending, way_out, shared=shared, small_screen=small), "left": True})


def _agreed_already(arrival: enrol.Arrival, visitor: str) -> str:
    """As in another tab, while this one still showed the consent page."""
    try:
        participant = access.by_id(arrival, visitor)
    except TurnedAway as turned:  # declining needs no name
        return render_to_string("participant/agreed.html") if turned.reason in IN_USE else ""
    return render_to_string("participant/agreed.html", {"participant": participant}) if participant else ""
