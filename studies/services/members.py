"""Who works on a study. A site's administrator counts as an owner of all, those from the command line too.

A later wave holds the data of the wave before it, so nobody has a role there without one in that wave."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from studies.errors import StudyError
from studies.models import Participant, Pool, Role, Study


def studies_of(user: User) -> QuerySet[Study]:
    return Study.objects.all() if user.is_superuser else Study.objects.filter(memberships__user=user)


def role_of(user: User, study: Study) -> Role | None:
    if user.is_superuser:
        return Role.OWNER
    membership = study.memberships.filter(user=user).first()
    if membership is None:
        return None
    # A collaborator may see and erase all that an owner may.
    earlier = role_of(user, study.follows) if study.follows else Role.OWNER
    return Role(membership.role) if earlier and earlier >= Role.COLLABORATOR else earlier


def check_follower(user: User, slug: str | None) -> None:
    """Raises unless this researcher may launch a study that follows `slug`. It tells nothing of others' studies."""
    followed = Study.objects.filter(slug=slug).first()
    if slug and not (followed and (role_of(user, followed) or 0) >= Role.COLLABORATOR):
        raise StudyError(f"this study follows {slug!r}, and you are no collaborator or owner of a study of that name")


def set_role(study: Study, user: User, role: Role | None, *, by_administrator: bool = False) -> None:
    """None takes the person off the study. Only an administrator may leave a study to the administrators alone."""
    if user.is_superuser and role != Role.OWNER:
        raise StudyError(f"{user.username!r} is an administrator, and so stays an owner of every study")
    if role and study.follows and not role_of(user, study.follows):
        raise StudyError(f"this study holds the data of {study.follows.slug!r}. Add {user.username!r} there first")
    with transaction.atomic():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        owners = study.memberships.filter(role=Role.OWNER, user__is_active=True).values_list("user", flat=True)
        if role != Role.OWNER and not by_administrator and list(owners) == [user.pk]:
            raise StudyError(f"{user.username!r} is the only owner. Make someone else an owner first")
        if role is None:
            if not study.memberships.filter(user=user).delete()[0]:
                raise StudyError(f"{user.username!r} is not on this study's team")
            end_previews([study])
        else:
            study.memberships.update_or_create(user=user, defaults={"role": role})


def end_previews(studies: Iterable[Study]) -> None:
    """For when someone loses access. A preview does not tell whose it is, and counts for nothing."""
    Participant.objects.filter(study__in=studies, pool=Pool.PREVIEW).delete()
