"""Cuts the link between people and their answers, without letting a pilot's people in again."""

from django.db.models import QuerySet

from studies.models import ErasedIdentity, Identity, Pool, Study
from studies.protocols import history


def erase(study: Study, identities: QuerySet[Identity]) -> int:
    """Returns how many there were. The hashes of the pilots' people stay, by themselves, until the study is closed for
    good. The caller holds a transaction."""
    # Enrolment takes this lock too, so a person is always known by one of the two tables.
    state = Study.objects.select_for_update(no_key=True).get(pk=study.pk).state
    if state == Study.State.CLOSED and history.begun(study):
        study.erased_identities.all().delete()
    else:
        # They are stored in the order of the hashes, since the order of arrival would lead back to the answers.
        piloted = identities.filter(participant__pool=Pool.PILOT).order_by("digest")
        ErasedIdentity.objects.bulk_create(
            ErasedIdentity(study=study, digest=digest, pilot=pilot)
            for digest, pilot in piloted.values_list("digest", "participant__pilot")
        )
    return identities.delete()[0]
