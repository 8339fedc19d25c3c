"""Who may see and do what. Every console view but the login goes through `researcher`, `member` or `action`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast
from urllib.parse import urlsplit, urlunsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied, TooManyFilesSent
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views import defaults
from django.views.decorators.http import require_POST

from agents.errors import AgentError
from analysis.data.flaws import flaw_sentences
from studies.errors import MissingPlugin, StudyError, sentence
from studies.jobs.integrity import survey
from studies.models import Role, Study
from studies.protocols.history import audit
from studies.protocols.published import published
from studies.services import members
from studies.services.folders import Received

View = Callable[..., HttpResponseBase]
REFUSALS = (StudyError, AgentError)
TABS = {
    "builder": ("Design", Role.COLLABORATOR),
    "review": ("Review", Role.ANALYST),
    "launch": ("Launch", Role.COLLABORATOR),
    "monitor": ("Monitor", Role.ANALYST),
    "people": ("Participants", Role.COLLABORATOR),
    "results": ("Results", Role.ANALYST),
    "team": ("Team", Role.ANALYST),
    "log": ("Log", Role.ANALYST),
}
UNDER_TAB = {"editor": "builder", "games": "review", "replay": "review"}  # pages that have no tab of their own


@dataclass(frozen=True)
class Visit:
    """A member's request about one study."""

    request: HttpRequest
    study: Study
    role: Role

    @property
    def user(self) -> User:
        return user_of(self.request)

    def page(self, template: str, /, **context: Any) -> HttpResponse:
        tab = UNDER_TAB.get(template, template)
        tabs = [(f"console:{name}", title, name == tab) for name, (title, least) in TABS.items() if self.role >= least]
        powers = {"may_change": self.role >= Role.COLLABORATOR, "owns": self.role == Role.OWNER}
        context["lost_files"] = survey.noticed(self.study)
        if protocol := published(self.study):
            context["flaws"] = list(flaw_sentences(protocol.findings["flaws"]))
        return page(self.request, template, study=self.study, tabs=tabs, heading=TABS[tab][0], **powers, **context)

    def record(self, text: str) -> None:
        audit.record(self.user.username, text, self.study)

    def announce(self, text: str) -> None:
        self.record(text)
        messages.success(self.request, text)

    def acknowledge(self, upload: Received) -> None:
        if upload.news:
            self.announce(upload.news)
        if upload.refusal:
            messages.error(self.request, upload.refusal)


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def page(request: HttpRequest, name: str, /, status: int = 200, **context: object) -> HttpResponse:
    shared = {"user": request.user, "messages": messages.get_messages(request), "page": name}
    return render(request, f"console/{name}.html", shared | context, status=status)


def complain(request: HttpRequest, error: Exception) -> None:
    messages.error(request, sentence(error))


def researcher(view: View) -> View:
    """For anyone who is logged in."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> Any:
        if not request.user.is_authenticated:
            return _to_login(request)
        try:
            return view(request, **arguments)
        except Http404:
            text = "It may have been deleted, or belong to a study whose owner has not added you."
            return page(request, "problem", 404, heading="There is no such page", text=text)
        except PermissionDenied as error:
            return page(request, "problem", 403, heading="You cannot do this", text=str(error))
        except MissingPlugin as error:
            return page(request, "problem", 503, heading="This study needs a plugin", text=sentence(error))

    return guarded


def _to_login(request: HttpRequest) -> HttpResponse:
    """A form's target is no page to come back to, so the login leads to the page that had the form."""
    if request.method != "POST":
        return redirect_to_login(request.get_full_path())
    return redirect_to_login(_came_from(request), f"{reverse('console:login')}?ended=1")


def _came_from(request: HttpRequest) -> str:
    home, page = reverse("console:home"), urlsplit(request.headers.get("Referer", ""))
    return urlunsplit(("", "", page.path, page.query, "")) if page.path.startswith(home) else home


def administrator(view: View) -> View:
    @researcher
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponseBase:
        if not user_of(request).is_superuser:
            raise PermissionDenied("This is for the site's administrators.")
        return view(request)

    return guarded


def member(least: Role) -> Callable[[View], View]:
    """The view gets a Visit. To those outside a study, it does not exist."""

    def decorate(view: View) -> View:
        @researcher
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            study = get_object_or_404(Study, slug=slug)
            if (role := members.role_of(user_of(request), study)) is None:
                raise Http404
            if role < least:
                raise PermissionDenied(f"This needs the role {least.label.lower()}. Yours is {role.label.lower()}.")
            return view(Visit(request, study, role), **arguments)

        return guarded

    return decorate


def action(least: Role, back: str) -> Callable[[Callable[[Visit], str | HttpResponseBase]], View]:
    """A form's target. It says what it did, which is logged and shown on the page `back`, as a refusal is."""

    def decorate(view: Callable[[Visit], str | HttpResponseBase]) -> View:
        @wraps(view)
        def run(visit: Visit) -> HttpResponseBase:
            try:
                if not isinstance(done := view(visit), str):
                    return done
                visit.announce(done)
            except REFUSALS as error:
                complain(visit.request, error)
            return redirect(f"console:{back}", visit.study.slug)

        return require_POST(member(least)(run))

    return decorate


def expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = "Nothing was changed. Go back, reload the page and try again. The console needs cookies."
    return render(request, "console/problem.html", {"heading": "This form has expired", "text": text}, status=403)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not isinstance(exception, TooManyFilesSent):
        return defaults.bad_request(request, exception)
    text = f"Nothing was stored. Go back, and upload up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at a time."
    return render(request, "console/problem.html", {"heading": "These are too many files", "text": text}, status=400)
