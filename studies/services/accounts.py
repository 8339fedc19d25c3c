"""Researchers' accounts. Passwords are generated, so that none stands in a shell's history."""

import re
import secrets

from axes.models import AccessAttempt
from axes.utils import reset as unlock
from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from studies.errors import StudyError
from studies.fieldwork import links
from studies.models import ProlificGrant
from studies.protocols.history import audit
from studies.services import members

NAME = re.compile(r"[a-z0-9][a-z0-9@.+_-]{0,149}")
LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none is mistaken for another


def plain(name: str) -> str:
    """Names ignore letter case, for the count of failed logins too."""
    return name.strip().lower()


def console() -> str:
    return links.address() + reverse("console:home")


def standing(user: User) -> str:
    if not user.is_active:
        return "disabled"
    kind = "administrator" if user.is_superuser else "researcher" + ", may draft on Prolific" * may_draft(user)
    return kind + ", locked" * is_locked(user)


def may_draft(user: User) -> bool:
    """In the site's account on Prolific. No role can stand for this, since anyone may make a study and own it."""
    return user.is_superuser or ProlificGrant.objects.filter(user=user).exists()


def is_locked(user: User) -> bool:
    """By wrong passwords, for a while."""
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    recent = AccessAttempt.objects.filter(username=user.username, attempt_time__gte=since)
    return sum(recent.values_list("failures_since_start", flat=True)) >= settings.AXES_FAILURE_LIMIT


def stamp(user: User) -> str:
    """Changes with the password, and tells nothing of it."""
    return salted_hmac("account form", user.password, algorithm="sha256").hexdigest()[:16]


def find(name: str) -> User:
    if user := User.objects.filter(username=plain(name)).first():
        return user
    raise StudyError(f"there is no account {name!r}. An administrator can add it")


def add(name: str, actor: str, *, admin: bool = False) -> tuple[User, str]:
    """The new account and its password. A site's first account is an administrator."""
    if not NAME.fullmatch(plain(name)):
        raise StudyError(f"{name[:60]!r} cannot name an account. Use an e-mail address, or letters, digits and . _ -")
    user = User(username=plain(name), is_superuser=admin or not User.objects.exists())
    user.set_password(password := _password())
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise StudyError(f"there is already an account {plain(name)!r}") from None
    audit.record(actor, f"Added the account {user.username} ({standing(user)}).")
    return user, password


def ensure(name: str, actor: str) -> tuple[User, str]:
    """The account of this name, new or not, with a new password."""
    user = User.objects.filter(username=plain(name)).first()
    return (user, reset(user, actor)) if user else add(name, actor)


def reset(user: User, actor: str, *, enable: bool = True) -> str:
    """A new password. It ends the account's logins and lifts a lock, and with `enable` a disabling too."""
    user.set_password(password := _password())
    user.is_active |= enable
    user.save()
    unlock(username=user.username)
    audit.record(actor, f"Gave {user.username} a new password.")
    return password


def disable(user: User, actor: str) -> None:
    """The account stays, with its roles, and nobody can log in with it."""
    user.is_active = False
    user.save()
    members.end_previews(members.studies_of(user))
    audit.record(actor, f"Disabled the account {user.username}.")


def let_in(user: User, actor: str) -> None:
    """Lifts a disabling and a lock. The password stays."""
    was, user.is_active = "Unlocked" if user.is_active else "Enabled", True
    user.save()
    unlock(username=user.username)
    audit.record(actor, f"{was} the account {user.username}.")


def grant_prolific(user: User, actor: str, *, granted: bool) -> str:
    """Says what it did."""
    if user.is_superuser:
        raise StudyError(f"{user.username!r} is an administrator, and so may always draft on Prolific")
    if granted:
        ProlificGrant.objects.get_or_create(user=user)
    else:
        ProlificGrant.objects.filter(user=user).delete()
    audit.record(actor, done := f"{'Allowed' if granted else 'Forbade'} {user.username} to draft on Prolific.")
    return done


def _password() -> str:
    return "-".join("".join(secrets.choice(LETTERS) for _ in range(4)) for _ in range(4))
