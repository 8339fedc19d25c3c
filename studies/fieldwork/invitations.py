"""Whom a researcher asks to come back."""

from studies.errors import StudyError
from studies.fieldwork import links, returning
from studies.models import Pool, Study
from studies.protocols import history
from studies.protocols.frozen import frozen
from studies.recruiters import RECRUITERS


def expected(study: Study) -> returning.Expected:
    """For the pilot or the main study, whichever is running."""
    if not (study.follows and study.protocol_id):
        raise StudyError(f"{study.slug!r} follows no other study")
    return returning.expected(study, frozen(study.protocol_id).study, study.follows, Pool(history.now(study).pool))


def invite_back(study: Study, people: returning.Expected) -> list[str]:
    """A line for each who may come now: their ID at the recruiter, their personal link, or else their pseudonym."""
    settings = frozen(study.protocol_id or 0).study.participants
    recruiter = RECRUITERS[settings.recruiter]
    if not recruiter.lasting_ids:
        return sorted(one.pseudonym for one in people.now)
    ids = sorted(one.identity.recruiter_id for one in people.now)
    start = f"{links.address()}{links.entry_path(study)}?{settings.parameter or recruiter.parameter}="
    return [start + one for one in ids] if recruiter.invited else ids
