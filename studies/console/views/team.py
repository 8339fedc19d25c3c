"""Who works on a study, and what they did."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect

from studies.console import forms
from studies.console.access import Visit, action, member
from studies.errors import StudyError
from studies.models import Role
from studies.protocols.history import audit
from studies.services import accounts, drafts, members


@member(Role.ANALYST)
def team(visit: Visit) -> HttpResponse:
    memberships = visit.study.memberships.filter(user__is_superuser=False).select_related("user")
    return visit.page(
        "team",
        memberships=memberships.order_by("-role", "user__username"),
        administrators=User.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        roles=Role.choices,
    )


@action(Role.OWNER, "team")
def set_role(visit: Visit) -> str | HttpResponse:
    asked = forms.sent(forms.Member, visit.request)
    user, role = accounts.find(asked["name"]), None if "remove" in visit.request.POST else asked["role"]
    if role and "change" not in visit.request.POST and (has := members.role_of(user, visit.study)):
        raise StudyError(f"{user.username!r} is on the team already, as {has.label.lower()}, and nothing was changed")
    members.set_role(visit.study, user, role, by_administrator=visit.user.is_superuser)
    done = f"Gave {user.username} the role {role.label.lower()}." if role else f"Took {user.username} off the study."
    if members.role_of(visit.user, visit.study):
        return done
    visit.announce(done)
    return redirect("console:home")


@action(Role.OWNER, "team")
def delete_study(visit: Visit) -> HttpResponse:
    slug = visit.study.slug
    if visit.request.POST.get("name", "").strip().lower() != slug:
        raise StudyError(f"type {slug!r} to confirm")
    drafts.delete(visit.study)
    audit.record(visit.user.username, "Deleted the study.", slug=slug)
    messages.success(visit.request, f"Deleted {slug}.")
    return redirect("console:home")


@member(Role.ANALYST)
def log(visit: Visit) -> HttpResponse:
    events = Paginator(visit.study.events.order_by("-pk"), 100).get_page(visit.request.GET.get("page"))
    return visit.page("log", events=events)
