"""Logging in, passwords, and the administrators' pages."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studies.console import forms
from studies.console.access import administrator, complain, page, researcher, user_of
from studies.errors import StudyError
from studies.models import Event
from studies.protocols.history import audit
from studies.services import accounts


class Login(LoginView):
    template_name = "console/login.html"
    authentication_form = forms.LoginForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, unused=not User.objects.exists(), ended="ended" in self.request.GET)

    def form_valid(self, form: Any) -> HttpResponse:
        self.request.session.clear_expired()
        audit.record(form.get_user().username, "Logged in.")
        return super().form_valid(form)


@researcher
def password(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = PasswordChangeForm(user, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return page(request, "password", form=form)
    update_session_auth_hash(request, form.save())
    audit.record(user.username, "Changed their password.")
    messages.success(request, "Your password is changed.")
    return redirect("console:home")


@administrator
def listing(request: HttpRequest) -> HttpResponse:
    """A new password is in this one reply, and is stored nowhere."""
    issued = None
    try:
        if request.method == "POST":
            issued = _change(request)
    except StudyError as error:
        complain(request, error)
    rows = [
        (user, accounts.standing(user), accounts.is_locked(user), accounts.stamp(user), accounts.may_draft(user))
        for user in User.objects.order_by("username")
    ]
    return page(request, "accounts", accounts=rows, issued=issued, prolific=bool(settings.PROLIFIC_TOKEN))


def _change(request: HttpRequest) -> tuple[User, str] | None:
    asked, actor = forms.sent(forms.AccountChange, request), user_of(request)
    if request.POST.keys().isdisjoint(("reset", "disable", "let_in", "prolific")):
        return accounts.add(asked["name"], actor.username, admin=asked["admin"])
    if (user := accounts.find(asked["name"])) == actor:
        raise StudyError("this is your own account")
    if "reset" in request.POST:
        if asked["seen"] not in ("", accounts.stamp(user)):  # as when the reply is reloaded
            raise StudyError(
                f"the password of {user.username} has been changed since that page was opened, and it stays"
            )
        return user, accounts.reset(user, actor.username, enable=False)
    if "prolific" in request.POST:
        granted = request.POST["prolific"] == "allow"
        messages.success(request, accounts.grant_prolific(user, actor.username, granted=granted))
        return None
    (accounts.let_in if "let_in" in request.POST else accounts.disable)(user, actor.username)
    return None


@administrator
def log(request: HttpRequest) -> HttpResponse:
    return page(
        request, "site_log", events=Paginator(Event.objects.order_by("-pk"), 100).get_page(request.GET.get("page"))
    )
