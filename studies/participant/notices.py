"""Friendly pages for someone who cannot go on."""

import logging

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from studies.errors import MissingPlugin
from studies.fieldwork.endings import Exit
from studies.texts.catalogue import bundled
from studies.texts.language import ENGLISH, Phrasebook, active, gettext, gettext_noop, speaking

log = logging.getLogger(__name__)
NOTICES = {
    "unknown": (
        404,
        gettext_noop("This link does not lead to a study"),
        gettext_noop("Please check that you copied the whole link."),
    ),
    "unidentified": (
        400,
        gettext_noop("This link is incomplete"),
        gettext_noop(
            "The part of the link that says who you are is missing or not valid. Please go back to where you found the "
            "study and open it from there."
        ),
    ),
    "full": (
        200,
        gettext_noop("This study is full"),
        gettext_noop("Thank you for your interest. A place may open up, so you can try later."),
    ),
    "paused": (200, gettext_noop("This study is not open at the moment"), gettext_noop("Please try again later.")),
    "closed": (200, gettext_noop("This study has closed"), gettext_noop("Thank you for your interest.")),
    "changed": (200, gettext_noop("The study has just been changed"), gettext_noop("Please reload this page.")),
    "piloted": (
        200,
        gettext_noop("You took part in this study's pilot"),
        gettext_noop(
            "Nobody can take part twice, so there is nothing to do here and no new completion code. Your part in the "
            "pilot still counts."
        ),
    ),
    "not_expected": (
        200,
        gettext_noop("This study is for those who completed its earlier part"),
        gettext_noop(
            "We cannot match you with anyone who may come back. If you think that is wrong, please write to the "
            "researchers."
        ),
    ),
    "unrecognised": (
        200,
        gettext_noop("This study is for those who completed its earlier part"),
        gettext_noop(
            "Please open this link in the browser that you used then. If you cannot, enter the number that you were "
            "given, or the address of your last page."
        ),
    ),
    "too_early": (
        200,
        gettext_noop("It is too early for this part of the study"),
        gettext_noop("Please open this link again at {time} or later."),
    ),
    "came_back": (
        200,
        gettext_noop("You have begun this part of the study already"),
        gettext_noop("Please go on in the browser in which you began it, or write to the researchers."),
    ),
    "unlisted": (
        200,
        gettext_noop("Prolific has no place for you in this study"),
        gettext_noop("If you have only just accepted the study there, please wait a minute and open it again."),
    ),
    # The page's script sends the request again, as after any status from 500 on.
    "checking": (503, gettext_noop("One moment"), gettext_noop("Please try again later.")),
    "busy": (
        429,
        gettext_noop("Too many people started from your network"),
        gettext_noop("Please wait a few minutes and open the link again."),
    ),
    "at_work": (
        200,
        gettext_noop("This study is open in another browser"),
        gettext_noop(
            "Someone is taking part with this ID. If that is you, please go on in that browser. If you cannot, leave "
            "it alone for five minutes and then reload this page. If it is not you, please write to the researchers."
        ),
    ),
    "silent": (200, gettext_noop("This study is open in another browser"), gettext_noop("Please reload this page.")),
    "used": (
        200,
        gettext_noop("This ID has been used already"),
        gettext_noop(
            "If you took part, please open this link in the browser that you used, or go back to the address of your "
            "last page. Your code and the way to withdraw are only there. If you cannot, or it was not you, please "
            "write to the researchers and give them your ID."
        ),
    ),
    "guessing": (
        429,
        gettext_noop("Too many tries from your network"),
        gettext_noop(
            "Please use the browser in which you began the study, or wait ten minutes and open the link again."
        ),
    ),
    "moved": (
        200,
        gettext_noop("This study has gone on in another browser"),
        gettext_noop(
            "Please go on there. To come back to this browser, wait five minutes and open the study again from where "
            "you found it. If that was not you, please write to the researchers."
        ),
    ),
    "first_browser": (
        403,
        gettext_noop("You cannot withdraw in this browser"),
        gettext_noop(
            "The study was begun in another browser, and only that one can erase the answers. Please open the study "
            "there, or write to the researchers and give them your ID. They can erase your answers for you."
        ),
    ),
    "error": (
        500,
        gettext_noop("Something went wrong on our side"),
        gettext_noop("Your answers so far are safe. Please reload in a moment."),
    ),
    "unavailable": (
        503,
        gettext_noop("This study cannot run at the moment"),
        gettext_noop(
            "A part of its software is missing on our side. Your answers so far are safe. Please try again later."
        ),
    ),
    "home": (200, "Secondguess", "To take part in a study, open the link that the researchers gave you."),
}
IN_USE = ("at_work", "silent", "used", "guessing", "moved", "first_browser")  # another browser has the study
RETURNING = ("not_expected", "unrecognised", "too_early", "came_back")  # at a study that follows another


def notice(request: HttpRequest, reason: str, **context: object) -> HttpResponse:
    status, heading, text = NOTICES[reason]
    with speaking(_of_browser(request) if active() is ENGLISH else active()):
        context |= {"heading": gettext(heading), "text": gettext(text)}
        return render(request, "participant/notice.html", context, status=status)


def _of_browser(request: HttpRequest) -> Phrasebook:
    """For a page that belongs to no study."""
    wanted = request.headers.get("Accept-Language", "").partition(",")[0].partition(";")[0].strip()
    return Phrasebook(language) if (language := bundled(wanted)) else ENGLISH


def refusal(reason: str, way_out: Exit | None = None, html: str = "", **blanks: object) -> HttpResponse:
    """The same for the page's script, which takes any reply that is not JSON for a broken connection. It shows the
    notice in place of its page if that has become useless, and otherwise adds the error to it."""
    status, heading, text = NOTICES[reason]
    heading, text = gettext(heading), gettext(text, **blanks)
    reply = {"error": gettext("{heading}. {text}", heading=heading, text=text), "reason": reason}
    if way_out or reason in (*IN_USE, *RETURNING):
        context = {"heading": heading, "text": text, "exit": way_out}
        reply["html"] = html or render_to_string("participant/turned_away.html", context)
    return JsonResponse(reply, status=409 if status == 200 else status)


def home(request: HttpRequest) -> HttpResponse:
    _, heading, text = NOTICES["home"]
    return render(request, "console/front.html", {"heading": heading, "text": text})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return notice(request, "unknown")


def server_error(request: HttpRequest) -> HttpResponse:
    return notice(request, "error")


class MissingPlugins(MiddlewareMixin):
    """The page's script takes the status for a broken connection, so it keeps an answer and sends it again."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, MissingPlugin):
            return None
        log.error("a participant cannot go on: %s", exception)
        return notice(request, "unavailable")
