"""Writes a run to Prolific as a draft. Publishing and paying stay with the researcher."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.utils.html import escape

from studies.database import alone
from studies.errors import StudyError, sentence
from studies.fieldwork import endings, invitations, links, places, runs
from studies.fieldwork.enrol import digest
from studies.fieldwork.pay import listings
from studies.models import HistoryStep, Listing, Participant, Pool, Study
from studies.protocols.frozen import FrozenProtocol
from studies.recruiters import prolific_codes
from studies.recruiters.prolific import shortest_limit
from studies.recruiters.prolific_api import OBJECT_ID, ProlificApi, ProlificError, RemoteStudy
from studies.recruiters.prolific_codes import Code
from studies.studyfile.screening import screens

BLOCKLIST, ALLOWLIST = "custom_blocklist", "custom_allowlist"
LISTS = {BLOCKLIST: "list of barred people", ALLOWLIST: "list of those who may come back"}
MAX_REWARD = 1000
SCREENING_MINUTES = 2  # for consent and a first survey
LEAST_SCREEN_OUT = 14  # Prolific asks for 10 pence or 14 cents
# The fields of Prolific's reply that are compared with what we asked for.
NUMBERS = {
    "total_available_places": "number of places",
    "reward": "reward in pence or cents",
    "estimated_completion_time": "duration in minutes",
    "maximum_allowed_time": "time limit in minutes",
}
OTHERS = {
    "external_study_url": "link",
    "prolific_id_option": "way of passing on a person's ID",
    "device_compatibility": "choice of devices",
    "project": "project",
}


@dataclass(frozen=True)
class Drafted:
    listing: Listing
    new: bool
    places: int
    barred: int
    screen_out: dict[str, Any]  # Prolific's action, if it pays those who are screened out
    expected: str = ""  # who may come, in a later wave

    @property
    def text(self) -> str:
        text = (
            f"{'Made' if self.new else 'Updated'} the unpublished draft {self.listing.remote_id} on Prolific. "
            f"Places: {self.places:,}. "
        )
        text += self.expected or f"Barred, since they have taken part: {self.barred:,}."
        if (cents := self.screen_out.get("fixed_screen_out_reward")) and (slots := self.screen_out.get("slots")):
            text += f" Prolific pays {cents / 100:.2f} to each of up to {slots:,} people who are screened out."
        return text


def draft(
    study: Study,
    reward: Decimal,
    description: str = "",
    project: str = "",
    screen_out_reward: Decimal | None = None,
    screen_out_places: int | None = None,
) -> Drafted:
    """Asking again updates the draft, and keeps the filters, description and actions that it was given on Prolific."""
    cents = _cents(reward)
    screen_out_cents = None if screen_out_reward is None else _cents(screen_out_reward)
    if screen_out_cents and screen_out_cents >= cents:
        raise StudyError("the reward for being screened out must be less than the study's")
    # A second click waits here, and then finds the first one's draft.
    with alone("prolific-draft"):
        last, protocol = listings.standing(study)
        codes = {ending: endings.code(study, protocol, ending) for ending in prolific_codes.DEFAULTS}
        if (obstacle := _against_screen_out(protocol, codes)) and (screen_out_cents or screen_out_places):
            raise StudyError(obstacle)
        wanted, client = _places(last), listings.api()
        listing, before, deleted = _unpublished(client, last)
        barred, filters, expected = _barred(study, client), (before and before.filters) or [], ""
        if study.follows:
            allowed, expected = _allowed(study, barred)
            wanted, filters, barred = min(wanted, len(allowed)), _only(filters, allowed), []
        entries = prolific_codes.merged(codes, listing.codes, (before and before.completion_codes) or [])
        fields = _fields(study, protocol, last, description, new=not before) | {
            "total_available_places": wanted,
            "reward": cents,
            "filters": _filters(filters, barred),
            "completion_codes": entries,
        }
        if project:
            fields["project"] = project
        paying = None if obstacle else _paying(fields, codes, listing, screen_out_cents, screen_out_places)
        asked, remote, warnings = _send(client, before, fields, paying)

        warnings += _differences(asked, remote, codes)
        if obstacle and screens(protocol.study):
            warnings.append(sentence(obstacle))
        settled = listing.screen_out_settled or bool(_screen_out(remote, codes))
        listing = listings.keep(last, remote, codes=codes, warnings=warnings, screen_out_settled=settled)
        Listing.objects.filter(pk__in=deleted).delete()
    return Drafted(listing, not before, wanted, len(barred), _screen_out(remote, codes), expected)


def _cents(amount: Decimal) -> int:
    if not (amount.is_finite() and 0 < amount <= MAX_REWARD) or amount * 100 % 1:
        raise StudyError(f"a reward is in pounds or dollars, from 0.01 to {MAX_REWARD:,}, such as 2.50")
    return int(amount * 100)


def _places(last: HistoryStep) -> int:
    if last.state == Study.State.CLOSED:
        raise StudyError("the study is closed, so everyone whom Prolific sent would be turned away")
    done = places.people(last, Pool(last.pool)).filter(state=Participant.State.COMPLETED).count()
    if (wanted := (places.capacity(last, Pool(last.pool)) or 0) - done) < 1:
        raise StudyError("everyone has completed already. Add places with `study cap`")
    return wanted


def _unpublished(client: ProlificApi, last: HistoryStep) -> tuple[Listing, RemoteStudy | None, list[int]]:
    """The run's draft, or a blank listing if Prolific has none, and the keys of the drafts that were deleted there."""
    found, before, deleted = Listing(), None, []
    for listing in listings.current(last):
        if remote := listings.refresh(listing, client):
            found, before = listing, remote
        else:
            deleted.append(listing.pk)
        if listing.published:
            raise StudyError(f"the study is published on Prolific already. Add places there: {listing.url}")
    return found, before, deleted


def _barred(study: Study, client: ProlificApi) -> list[str]:
    """Of those whose IDs are erased here we have only hashes, so we look for them among the earlier submissions."""
    taken = study.identities.filter(participant__pool__in=(Pool.REAL, Pool.PILOT))
    barred = set(taken.values_list("recruiter_id", flat=True))
    erased = set(taken.filter(recruiter_id="").values_list("digest", flat=True))
    if erased := erased.union(study.erased_identities.values_list("digest", flat=True)):
        for listing in study.listings.all():
            try:
                listed = [sent.id for sent in client.submissions(listing.remote_id)]
            except ProlificError as error:
                if error.status not in (400, 403, 404):  # as for a deleted draft, or a study of another account
                    raise
            else:
                barred |= {person for person in listed if digest(study, person) in erased}
    return sorted(filter(OBJECT_ID.fullmatch, barred))


def _allowed(study: Study, barred: list[str]) -> tuple[list[str], str]:
    """Who may come back now, and what to say of the others. Prolific would let those in too early, and lose them."""
    people = invitations.expected(study)
    if not (allowed := sorted(filter(OBJECT_ID.fullmatch, set(invitations.invite_back(study, people)) - set(barred)))):
        raise StudyError(f"the draft would list nobody. {people.text}".removesuffix("."))
    again = " Draft again then, before you publish." * bool(people.later)
    return allowed, f"It lists {len(allowed):,} who may take part. {people.text}{again}"


def _only(filters: list[dict[str, Any]], allowed: list[str]) -> list[dict[str, Any]]:
    """An earlier list is replaced, since someone on it may have withdrawn."""
    others = [one for one in filters if one.get("filter_id") != ALLOWLIST]
    return [*others, {"filter_id": ALLOWLIST, "selected_values": allowed}]


def _filters(filters: list[dict[str, Any]], barred: list[str]) -> list[dict[str, Any]]:
    others = [one for one in filters if one.get("filter_id") != BLOCKLIST]
    blocked = {*barred, *(person for one in filters if one not in others for person in one["selected_values"])}
    return others + ([{"filter_id": BLOCKLIST, "selected_values": sorted(blocked)}] if blocked else [])


def _fields(
    study: Study, protocol: FrozenProtocol, last: HistoryStep, description: str, *, new: bool
) -> dict[str, Any]:
    settings, minutes = protocol.study.participants, math.ceil(protocol.minutes)
    fields: dict[str, Any] = {
        "external_study_url": links.link(study) + "&STUDY_ID={{%STUDY_ID%}}",
        "prolific_id_option": "url_parameters",
        "estimated_completion_time": minutes,
        "maximum_allowed_time": math.ceil(max(settings.time_limit_minutes or 0, shortest_limit(minutes))),
    }
    if description or new:
        text = description or f"This study runs in your browser. It takes about {minutes} minutes."
        fields["description"] = "".join(f"<p>{escape(part)}</p>" for part in re.split(r"\n\s*\n", text.strip()))
    if new:
        run = runs.current(last)
        fields |= {"name": protocol.study.title, "internal_name": study.slug + f" ({run.title})" * bool(run.pilot)}
        if settings.min_screen:
            fields["device_compatibility"] = ["desktop"]
    return fields


def _against_screen_out(protocol: FrozenProtocol, codes: dict[str, str]) -> str:
    """Why the study can have no paid screen-out, if it cannot."""
    if not screens(protocol.study):
        return "no question of this study screens anyone out, so it needs no reward or places for that"
    if list(codes.values()).count(codes["screened_out"]) > 1:
        return "for Prolific to pay those who are screened out and nobody else, give `screened_out` a code of its own"
    return ""


def _paying(
    fields: dict[str, Any], codes: dict[str, str], listing: Listing, cents: int | None, slots: int | None
) -> list[Code] | None:
    """The draft's codes with a paid screen-out, if one is to be added or changed."""
    entries = fields["completion_codes"]
    entry = next(one for one in entries if one["code"] == codes["screened_out"])
    chosen = listing.screen_out_settled or entry.get("actions") != prolific_codes.BY_HAND
    if chosen and not (cents or slots):
        return None
    share, had = min(SCREENING_MINUTES / fields["estimated_completion_time"], 0.5), prolific_codes.screen_out(entry)
    cents = cents or had.get("fixed_screen_out_reward") or max(LEAST_SCREEN_OUT, round(share * fields["reward"]))
    slots = slots or had.get("slots") or fields["total_available_places"]
    return [prolific_codes.with_screen_out(one, cents, slots) if one is entry else one for one in entries]


def _send(
    client: ProlificApi, before: RemoteStudy | None, fields: dict[str, Any], paying: list[Code] | None
) -> tuple[dict[str, Any], RemoteStudy, list[str]]:
    """What was asked in the end, the reply, and any refusal. Only a try shows whether a workspace has the paid
    screen-out."""
    refusal = []
    if paying:
        try:
            return (asked := fields | {"completion_codes": paying}), client.save_draft(before, asked), []
        except ProlificError as error:
            if error.status not in (400, 403):
                raise
            refusal = [f"The paid screen-out was not set, and not every workspace has it. {error}"]
    return fields, client.save_draft(before, fields), refusal


def _screen_out(remote: RemoteStudy, codes: dict[str, str]) -> dict[str, Any]:
    entries = (one for one in remote.completion_codes or () if one.get("code") == codes["screened_out"])
    return prolific_codes.screen_out(next(entries, {}))


def _differences(asked: dict[str, Any], remote: RemoteStudy, codes: dict[str, str]) -> list[str]:
    """Prolific may accept a draft, and yet leave out or change a part of it."""
    got = remote.model_dump()
    found = [
        f"Prolific's draft has {str(got.get(key) or 'nothing').removesuffix('.0')} as its {what}, "
        f"and we asked for {asked[key]}."
        for key, what in NUMBERS.items()
        if got.get(key) != asked[key]
    ]
    parts = [(what, asked[key], got.get(key)) for key, what in OTHERS.items() if key in asked]
    for one in asked["filters"]:
        parts.append((LISTS.get(one["filter_id"], f"filter {one['filter_id']}"), [one], remote.filters))
    for ending, code in codes.items():
        wanted = [{"code": code, "actions": one["actions"]} for one in asked["completion_codes"] if one["code"] == code]
        parts.append((f"code and action for `{ending}`", wanted, remote.completion_codes))
    lacking = [what for what, wanted, there in parts if not _within(wanted, there)]
    return found + [f"Prolific's draft lacks the {what} that we asked for. Set it there." for what in lacking]


def _within(asked: object, got: object) -> bool:
    """A reply may have further keys and entries, in any order."""
    if isinstance(asked, dict):
        return isinstance(got, dict) and all(_within(value, got.get(key)) for key, value in asked.items())
    if isinstance(asked, list):
        return isinstance(got, list) and all(one in got or any(_within(one, it) for it in got) for one in asked)
    return asked == got
