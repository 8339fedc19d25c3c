"""The code and the way on that each ending gives."""

from dataclasses import dataclass, replace
from typing import cast, get_args

from studies.fieldwork.enrol import digest
from studies.models import Identity, Participant, Pool, Study
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.recruiters import RECRUITERS
from studies.recruiters.base import UNBEGUN
from studies.studyfile.participants import Ending

ENDINGS: tuple[str, ...] = get_args(Ending)
LETTERS = "ABCDEFGHJKMNPRTW"  # none is mistaken for another, and no spreadsheet takes a code for a number


@dataclass(frozen=True)
class Exit:
    code: str  # empty where the recruiter has no use for one
    url: str | None
    recruiter: str
    at_once: bool = False  # the browser goes there by itself
    to_cancel: bool = False  # they have given up, and may still hold a place there


def on_shared_computer(participant: Participant) -> bool:
    recruiter = RECRUITERS[frozen(participant.protocol_id).study.participants.recruiter]
    return recruiter.shared_computers and participant.pool in (Pool.REAL, Pool.PILOT)


def hand_over(participant: Participant) -> None:
    """Closes the link of someone who is done, since it stays in the history of the next person's browser."""
    if on_shared_computer(participant) and not participant.under_way:
        Participant.objects.filter(pk=participant.pk).update(handed_over=True)


def code(study: Study, protocol: FrozenProtocol, ending: str) -> str:
    generated = "".join(LETTERS[int(digit, 16)] for digit in digest(study, f"code:{ending}")[:8])
    return protocol.study.participants.codes.get(cast(Ending, ending), generated)


def exit_for(study: Study, protocol: FrozenProtocol, ending: str, recruiter_id: str, *, counted: bool) -> Exit:
    """A preview or a simulated person never gets a real code, nor is sent to the recruiter."""
    settings = protocol.study.participants
    if not counted:
        return Exit("" if ending in UNBEGUN else "PREVIEW", None, "")
    recruiter, its_code = RECRUITERS[settings.recruiter], code(study, protocol, ending)
    url = recruiter.exit_url(settings, ending, its_code, recruiter_id)
    shown = its_code if recruiter.shows_code(settings, ending) else ""
    at_once, to_cancel = ending in recruiter.sends_on, ending in ("no_consent", "turned_away")
    return Exit(shown, url, recruiter.site(settings), bool(url) and at_once, bool(url) and to_cancel)


def recruiter_id(participant: Participant) -> str:
    return Identity.objects.filter(participant=participant).values_list("recruiter_id", flat=True).first() or ""


def exit_of(participant: Participant, erased_id: str = "") -> Exit:
    """Someone who withdraws part-way leaves as one who declines, by the ID that their browser still has. After another
    ending that code would cost them their pay, so they only get the recruiter's front page."""
    study, protocol = participant.study, frozen(participant.protocol_id)
    counted, settings = participant.pool in (Pool.REAL, Pool.PILOT), protocol.study.participants
    if participant.state != Participant.State.WITHDRAWN:
        return exit_for(study, protocol, participant.state, recruiter_id(participant), counted=counted)
    recruiter, declined = (
        RECRUITERS[settings.recruiter],
        exit_for(study, protocol, "no_consent", erased_id, counted=counted),
    )
    front_page = recruiter.front_page(settings) if counted else None
    if participant.finished_at:
        return Exit("", front_page, declined.recruiter)
    return replace(declined, url=declined.url or front_page, at_once=False, to_cancel=bool(declined.url or front_page))
