"""Limits how many people start from one address, and how often it tries IDs that are in use. The counts are in the
database, so that all web processes share them."""

import hmac
from datetime import timedelta

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from studies.database import writing
from studies.errors import TurnedAway
from studies.models import StartCount, Study

WINDOW = timedelta(minutes=10)
HITS_PER_ADDRESS = 20
GROUPS = 2**16


def count(study: Study, address: str) -> None:
    """The caller holds the study's lock."""
    _count(study, _group(study, address), settings.STARTS_PER_ADDRESS, "busy")


def count_hit(study: Study, address: str) -> None:
    """For a browser that gave an ID which began elsewhere, or which the earlier wave does not have. These are counted
    apart from starts, so that one guesser keeps nobody else on their network from starting."""
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        _count(study, GROUPS + _group(study, address), HITS_PER_ADDRESS, "guessing")


def check_hits(study: Study, address: str) -> None:
    """Raises once an address has used up its tries, so that a right guess then looks like a wrong one."""
    if _running(study, GROUPS + _group(study, address)).filter(count__gte=HITS_PER_ADDRESS).exists():
        raise TurnedAway("guessing")


def _running(study: Study, group: int) -> QuerySet[StartCount]:
    return StartCount.objects.filter(study=study, group=group, since__gt=timezone.now() - WINDOW)


def _group(study: Study, address: str) -> int:
    """Two bytes tell a crowd from a flood, and are too few to name an address: 65,536 of IPv4's share each value."""
    return int.from_bytes(hmac.digest(study.secret.encode(), f"address:{address}".encode(), "sha256")[:2])


def _count(study: Study, group: int, limit: int, reason: str) -> None:
    running = _running(study, group)
    if running.filter(count__lt=limit).update(count=F("count") + 1):
        return
    if running.exists():
        raise TurnedAway(reason)
    StartCount.objects.create(study=study, group=group, since=timezone.now())


def expire() -> None:
    if (old := StartCount.objects.filter(since__lte=timezone.now() - WINDOW)).exists():
        old.delete()
