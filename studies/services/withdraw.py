"""Erases what is stored about people. A row without answers remains, so that the counts stay true."""

from django.db.models import Q

from studies.database import wipe_log, writing
from studies.errors import StudyError
from studies.fieldwork import identities
from studies.fieldwork.enrol import digest
from studies.models import Identity, Participant, Response, Slot, Study
from studies.services import reports


def withdraw(participant: Participant) -> None:
    """Deletes the person's answers and recruiter's ID, and the console's exports of them, and frees their place."""
    with writing():
        Participant.objects.filter(pk=participant.pk).update(state=Participant.State.WITHDRAWN, counts={}, viewings={})
        Response.objects.filter(stage__participant=participant).delete()
        Identity.objects.filter(participant=participant).update(recruiter_id="")
        Slot.objects.filter(participant=participant).update(participant=None)
    participant.refresh_from_db()
    reports.forget_erased(participant.study)
    wipe_log()


def erase_person(study: Study, name: str) -> Participant:
    """`name` is a pseudonym from an export, or the person's ID at the recruiter."""
    name = name.strip()
    named = Q(pseudonym=name) | Q(identity__digest__in=[digest(study, name), digest(study, name.lower())])
    if (participant := study.participants.filter(named).first()) is None:
        raise StudyError(f"nobody in {study.slug!r} has the pseudonym or recruiter's ID {name!r}")
    withdraw(participant)
    return participant


def erase_identities(study: Study) -> int:
    """Deletes every link between the study's participants and the recruiter. Returns how many there were."""
    if study.state != Study.State.CLOSED:
        raise StudyError("close the study first: without the IDs, nothing keeps a person from taking part twice")
    with writing():
        count = identities.erase(study, study.identities.all())
        study.invitations.all().delete()
    wipe_log()
    return count
