"""Which studies on Prolific send people to each run, and how they stand there."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from studies.errors import StudyError
from studies.fieldwork import links, runs
from studies.fieldwork.runs import Run
from studies.models import HistoryStep, Listing, Study
from studies.protocols import history
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.recruiters import RECRUITERS
from studies.recruiters.prolific import ProlificSubmission, one_each
from studies.recruiters.prolific_api import OBJECT_ID, ProlificApi, ProlificError, RemoteStudy


def api(**limits: Any) -> ProlificApi:
    return ProlificApi(settings.PROLIFIC_API, settings.PROLIFIC_TOKEN, **limits)


def offered(protocol: FrozenProtocol) -> bool:
    return bool(settings.PROLIFIC_TOKEN) and RECRUITERS[protocol.study.participants.recruiter].has_api


def current(last: HistoryStep) -> QuerySet[Listing]:
    """Those of the pilot or the main study that newcomers would join."""
    return Listing.objects.filter(study=last.study_id, **runs.current(last).columns).order_by("pk")


def connect(study: Study, remote_id: str, client: ProlificApi | None = None) -> Listing:
    """Only a study whose link leads here, so that nobody reads the submissions of the account's other studies."""
    last, _ = standing(study)
    if not OBJECT_ID.fullmatch(remote_id := remote_id.strip().lower()):
        raise StudyError("a study's ID on Prolific has 24 digits and letters. It is in the address of its page there")
    if other := study.listings.filter(remote_id=remote_id).exclude(**runs.current(last).columns).first():
        raise StudyError(f"that study on Prolific belongs to {Run(other.pilot).title}. Each run needs one of its own")
    remote = (client or api()).study(remote_id)
    if links.entry_path(study) not in (remote.external_study_url or ""):
        raise StudyError(f"that study on Prolific does not lead to {study.slug!r}. Give it the link first")
    return keep(last, remote)


def refresh(listing: Listing, client: ProlificApi) -> RemoteStudy | None:
    """None for a draft that has been deleted there."""
    try:
        remote = client.study(listing.remote_id)
    except ProlificError as error:
        if error.status != 404 or listing.published:
            raise
        return None
    if (listing.published, listing.time_limit) != (now := (remote.published, remote.maximum_allowed_time)):
        listing.published, listing.time_limit = now
        Listing.objects.filter(pk=listing.pk).update(published=now[0], time_limit=now[1])
    return remote


def on_prolific(followed: Iterable[Listing], client: ProlificApi) -> list[Listing]:
    """Those that have not been deleted there. A published study cannot be, and its time limit stands."""
    return [listing for listing in followed if listing.published or refresh(listing, client)]


def submissions(study: Study, run: Run) -> list[ProlificSubmission]:
    client = api()
    if not (found := on_prolific(study.listings.filter(**run.columns), client)):
        raise StudyError(
            f"no study on Prolific is followed for {run.title}. "
            "Give Prolific's CSV file of submissions, or see `secondguess prolific --help`"
        )
    return one_each(sent for listing in found for sent in client.submissions(listing.remote_id))


def standing(study: Study) -> tuple[HistoryStep, FrozenProtocol]:
    if not (last := history.now(study)).number:
        raise StudyError("launch the study or its pilot first")
    if not RECRUITERS[(protocol := frozen(last.protocol_id)).study.participants.recruiter].has_api:
        raise StudyError(f"{study.slug!r} does not recruit on Prolific: its file has no `recruiter: prolific`")
    return last, protocol


def keep(last: HistoryStep, remote: RemoteStudy, **more: object) -> Listing:
    known = {"published": remote.published, "time_limit": remote.maximum_allowed_time, "trouble": ""} | more
    return Listing.objects.update_or_create(
        study=last.study, remote_id=remote.id, defaults=known, create_defaults=known | runs.current(last).columns
    )[0]
