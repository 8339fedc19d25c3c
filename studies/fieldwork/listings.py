"""Drafts a study on Prolific, or connects one that is there already. Publishing and paying stay with the researcher."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils.html import escape

from studies import history
from studies.errors import StudyError
from studies.fieldwork import endings, links, places, runs
from studies.fieldwork.runs import Run
from studies.models import HistoryStep, Listing, Participant, Pool, Study
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.recruiters import RECRUITERS
from studies.recruiters.prolific import ProlificSubmission, one_each, shortest_limit
from studies.recruiters.prolific_api import OBJECT_ID, ProlificApi, ProlificError, RemoteStudy

BLOCKLIST = "custom_blocklist"
MAX_REWARD = 1000
# For each ending: Prolific's type of code, and why its people are asked to return the study, if they are.
CODES = {
    "completed": ("COMPLETED", ""),
    "screened_out": ("SCREENED_OUT", ""),
    "failed_attention": ("FAILED_ATTENTION_CHECK", ""),
    "no_consent": ("NO_CONSENT", "You did not consent."),
    "incompatible": ("INCOMPATIBLE_DEVICE", "Your browser or screen cannot show the study."),
    "failed_comprehension": ("OTHER", "The questions about the instructions were not answered correctly."),
    "turned_away": ("OTHER", "The study could not let you in."),
}


@dataclass(frozen=True)
class Drafted:
    listing: Listing
    new: bool
    places: int
    barred: int

    @property
    def text(self) -> str:
        return (
            f"{'Made' if self.new else 'Updated'} the unpublished draft {self.listing.remote_id} on Prolific. "
            f"Places: {self.places:,}. Barred, since they have taken part: {self.barred:,}."
        )


def api(**limits: Any) -> ProlificApi:
    return ProlificApi(settings.PROLIFIC_API, settings.PROLIFIC_TOKEN, **limits)


def offered(protocol: FrozenProtocol) -> bool:
    return bool(settings.PROLIFIC_TOKEN) and RECRUITERS[protocol.study.participants.recruiter].has_api


def current(last: HistoryStep) -> QuerySet[Listing]:
    """Those of the pilot or the main study that newcomers would join."""
    return Listing.objects.filter(study=last.study_id, **runs.current(last).columns).order_by("pk")


def draft(study: Study, reward: Decimal, description: str = "", project: str = "") -> Drafted:
    """Asking again updates the draft, and keeps the filters and the description that it was given on Prolific."""
    last, protocol = _standing(study)
    if not (reward.is_finite() and 0 < reward <= MAX_REWARD) or reward * 100 % 1:
        raise StudyError(f"the reward is in pounds or dollars, from 0.01 to {MAX_REWARD:,}, such as 2.50")
    if last.state == Study.State.CLOSED:
        raise StudyError("the study is closed, so everyone whom Prolific sent would be turned away")
    client, barred = api(), _barred(study)
    before = _unpublished(client, last)
    done = places.people(last, Pool(last.pool)).filter(state=Participant.State.COMPLETED).count()
    if (wanted := (places.capacity(last, Pool(last.pool)) or 0) - done) < 1:
        raise StudyError("everyone has completed already. Add places with `study cap`")
    fields = _fields(study, protocol) | {"total_available_places": wanted, "reward": int(reward * 100)}
    fields["filters"] = _filters((before and before.filters) or [], barred)
    if description or not before:
        text = description or f"This study runs in your browser. It takes about {math.ceil(protocol.minutes)} minutes."
        fields["description"] = "".join(f"<p>{escape(part)}</p>" for part in re.split(r"\n\s*\n", text.strip()))
    if project:
        fields["project"] = project
    if before:
        return Drafted(_keep(last, client.update_draft(before.id, fields)), False, wanted, len(barred))
    fields |= {"name": protocol.study.title, "internal_name": study.slug + (f" (pilot {last.pilot})" * _is_pilot(last))}
    if protocol.study.participants.min_screen:
        fields["device_compatibility"] = ["desktop"]
    return Drafted(_keep(last, client.create_draft(fields)), True, wanted, len(barred))


def connect(study: Study, remote_id: str, client: ProlificApi | None = None) -> Listing:
    """Only a study whose link leads here, so that nobody reads the submissions of the account's other studies."""
    last, _ = _standing(study)
    if not OBJECT_ID.fullmatch(remote_id := remote_id.strip().lower()):
        raise StudyError("a study's ID on Prolific has 24 digits and letters. It is in the address of its page there")
    remote = (client or api()).study(remote_id)
    if links.entry_path(study) not in (remote.external_study_url or ""):
        raise StudyError(f"that study on Prolific does not lead to {study.slug!r}. Give it the link first")
    return _keep(last, remote)


def refresh(listing: Listing, client: ProlificApi) -> RemoteStudy:
    remote = client.study(listing.remote_id)
    if (listing.published, listing.time_limit) != (now := (remote.published, remote.maximum_allowed_time)):
        listing.published, listing.time_limit = now
        Listing.objects.filter(pk=listing.pk).update(published=now[0], time_limit=now[1])
    return remote


def submissions(study: Study, run: Run) -> list[ProlificSubmission]:
    if not (found := list(study.listings.filter(**run.columns))):
        raise StudyError(
            f"no study on Prolific is followed for {run.title}. "
            "Give Prolific's CSV file of submissions, or see `secondguess prolific --help`"
        )
    client = api()
    return one_each(sent for listing in found for sent in client.submissions(listing.remote_id))


def _standing(study: Study) -> tuple[HistoryStep, FrozenProtocol]:
    if not (last := history.now(study)).number:
        raise StudyError("launch the study or its pilot first")
    if not RECRUITERS[(protocol := frozen(last.protocol_id)).study.participants.recruiter].has_api:
        raise StudyError(f"{study.slug!r} does not recruit on Prolific: its file has no `recruiter: prolific`")
    return last, protocol


def _is_pilot(last: HistoryStep) -> bool:
    return last.pool == Pool.PILOT


def _keep(last: HistoryStep, remote: RemoteStudy) -> Listing:
    known = {"published": remote.published, "time_limit": remote.maximum_allowed_time, "trouble": ""}
    return Listing.objects.update_or_create(
        study=last.study, remote_id=remote.id, defaults=known, create_defaults=known | runs.current(last).columns
    )[0]


def _unpublished(client: ProlificApi, last: HistoryStep) -> RemoteStudy | None:
    found = None
    for listing in current(last):
        try:
            found = refresh(listing, client)
        except ProlificError as error:
            if error.status != 404 or listing.published:
                raise
            listing.delete()  # as the draft was on Prolific
        if listing.published:
            raise StudyError(f"the study is published on Prolific already. Add places there: {listing.url}")
    return found


def _barred(study: Study) -> list[str]:
    taken = study.identities.filter(participant__pool__in=(Pool.REAL, Pool.PILOT))
    return sorted(filter(OBJECT_ID.fullmatch, taken.values_list("recruiter_id", flat=True)))


def _filters(filters: list[dict[str, Any]], barred: list[str]) -> list[dict[str, Any]]:
    others = [one for one in filters if one.get("filter_id") != BLOCKLIST]
    blocked = {*barred, *(person for one in filters if one not in others for person in one["selected_values"])}
    return others + ([{"filter_id": BLOCKLIST, "selected_values": sorted(blocked)}] if blocked else [])


def _fields(study: Study, protocol: FrozenProtocol) -> dict[str, Any]:
    minutes, codes = math.ceil(protocol.minutes), dict[str, Any]()
    for ending, (kind, reason) in CODES.items():
        action = {"action": "REQUEST_RETURN", "return_reason": reason} if reason else {"action": "MANUALLY_REVIEW"}
        code = endings.code(study, protocol, ending)
        codes.setdefault(code, {"code": code, "code_type": kind, "actions": [action]})  # endings may share one
    limit = max(protocol.study.participants.time_limit_minutes or 0, shortest_limit(minutes))
    return {
        "external_study_url": links.link(study) + "&STUDY_ID={{%STUDY_ID%}}",
        "prolific_id_option": "url_parameters",
        "completion_codes": list(codes.values()),
        "estimated_completion_time": minutes,
        "maximum_allowed_time": math.ceil(limit),
    }
