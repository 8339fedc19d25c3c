"""Finds a study, and says where it is."""

from django.conf import settings
from django.core import signing
from django.urls import reverse

from studies.errors import StudyError, unknown
from studies.models import Invitation, Study
from studies.protocols.frozen import frozen
from studies.recruiters import RECRUITERS

ADDRESS_FILE = "address"
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def find(slug: str) -> Study:
    """A study that has been published."""
    published = Study.objects.exclude(protocol=None)
    if study := published.filter(slug=slug.strip().lower()).first():
        return study
    slugs = list(published.values_list("slug", flat=True))
    raise StudyError(unknown("study", slug, slugs) if slugs else f"there is no study {slug!r}. Publish it first")


def address() -> str:
    """Where the site is: as configured, or else where `serve` last listened."""
    noted = settings.HOME / ADDRESS_FILE
    return settings.PUBLIC_URL or (noted.read_text() if noted.exists() else DEFAULT_ADDRESS)


def entry_path(study: Study) -> str:
    return reverse("entry", args=[study.token])


def link(study: Study) -> str:
    """The link for participants, with the recruiter's placeholder if it has one."""
    assert study.protocol_id
    participants = frozen(study.protocol_id).study.participants
    return RECRUITERS[participants.recruiter].link(participants, address() + entry_path(study))


def invite(study: Study, count: int) -> list[str]:
    """New personal links."""
    assert study.protocol_id
    participants = frozen(study.protocol_id).study.participants
    if participants.follows:
        raise StudyError(f"only the people of {participants.follows!r} may come. Without a count, `invite` lists them")
    if not (recruiter := RECRUITERS[participants.recruiter]).invited:
        raise StudyError("personal links need `recruiter: personal` under `participants` in the study file")
    start = f"{address()}{entry_path(study)}?{participants.parameter or recruiter.parameter}="
    return [start + one.token for one in Invitation.objects.bulk_create(Invitation(study=study) for _ in range(count))]


def signer(study: Study) -> signing.Signer:
    return signing.Signer(key=study.secret, salt="pass", fallback_keys=[])
