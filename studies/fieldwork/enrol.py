"""Lets a person in: finds them if they are known, and otherwise gives them the next free place."""

import hashlib
import hmac
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.signing import BadSignature
from django.db.models import F, Q
from django.utils import timezone

from studies.database import writing
from studies.errors import TurnedAway
from studies.fieldwork import places, starts
from studies.fieldwork.links import entry_path, signer
from studies.fieldwork.responses.flags import TAKEN_OVER
from studies.models import HistoryStep, Identity, Invitation, Participant, Pool, Protocol, Stage, Study
from studies.protocols import history, plugin_code, waves
from studies.protocols.dealt_stimuli import dealt_stimuli
from studies.protocols.design import assign, schedule
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.recruiters import RECRUITERS
from studies.studyfile.conditions import Cell, cell_name

VISITOR = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Return:
    """Who a newcomer was in the wave before."""

    earlier: Participant
    groups: Sequence[Cell]  # those in which they keep their levels
    proven: bool = False  # by that wave's browser or link
    by_id: bool = False  # by their recruiter's ID alone


@dataclass(frozen=True)
class Arrival:
    """Someone at a study's door."""

    study: Study
    protocol: FrozenProtocol
    pool: Pool
    last: HistoryStep  # how the study stood
    recruiter_id: str = ""
    group: Cell | None = None  # chosen by a preview
    address: str = ""  # from which they ask to start
    listed: bool = False  # the recruiter has told us that it sent them, and who has left
    time_limit: float | None = None  # the recruiter's, in minutes
    returning: Return | None = None

    @property
    def counted(self) -> bool:
        return self.pool in (Pool.REAL, Pool.PILOT)

    @property
    def may_replace(self) -> bool:
        """Whether they may have been sent in the place of someone who has left without our knowing."""
        recruiter = RECRUITERS[self.protocol.study.participants.recruiter]
        return self.counted and recruiter.replaces_leavers and not self.listed


def pass_path(
    study: Study, pool: Pool, protocol: int | None = None, group: Cell | None = None, user: int | None = None
) -> str:
    """A way in for a preview or a simulated person, whatever the study's state. With `user`, it works for as long as
    that researcher may see the study."""
    ticket = signer(study).sign_object([pool, protocol or study.protocol_id, group, *filter(None, [user])])
    return f"{entry_path(study)}?pass={ticket}"


def arrive(study: Study, query: Mapping[str, object]) -> Arrival:
    last = history.now(study)
    if "pass" in query:
        try:
            pool, protocol, group, *user = signer(study).unsign_object(str(query["pass"]))
            on_team = Q(is_superuser=True) | Q(memberships__study=study)
            if user and not User.objects.filter(on_team, pk=user[0], is_active=True).exists():
                raise TurnedAway("unknown")
            return Arrival(study, frozen(protocol), Pool(pool), last, group=group and tuple(group))
        except (BadSignature, Protocol.DoesNotExist):
            raise TurnedAway("unknown") from None
    if last.state == Study.State.DRAFT:
        raise TurnedAway("paused")
    protocol = frozen(last.protocol_id)
    settings = protocol.study.participants
    recruiter, person = RECRUITERS[settings.recruiter], ""
    if recruiter.parameter:
        person = recruiter.identify(settings, query) or ""
        issued = Invitation.objects.filter(study__in=[study, *waves.earlier(study)], token=person)
        if not person or (recruiter.invited and not issued.exists()):
            raise TurnedAway("unidentified")
    return Arrival(study, protocol, Pool(last.pool), last, person)


def digest(study: Study, person: str) -> str:
    return hmac.new(study.secret.encode(), person.encode(), "sha256").hexdigest()


def browser_digest(arrival: Arrival, participant: Participant, visitor: str) -> str:
    """It differs between two people who use one browser, and is empty if the browser sent no number."""
    return digest(arrival.study, f"{participant.pseudonym}:{visitor}") if VISITOR.fullmatch(visitor) else ""


def identified(arrival: Arrival, visitor: str) -> Participant | None:
    """`visitor` is a random number that the browser keeps. It stands for the person where no recruiter names one.
    Only `access` says whether that browser may have the person's link."""
    key = _identity(arrival, visitor)
    return Participant.objects.filter(identity__study=arrival.study, identity__digest=key).first()


def known(arrival: Arrival, visitor: str) -> Participant | None:
    """The same, unless they took a pilot that is over."""
    found = identified(arrival, visitor)
    if found and found.pool == Pool.PILOT and (arrival.pool, arrival.last.pilot) != (found.pool, found.pilot):
        # To the recruiter this is another study, for which their pilot's completion code would get them paid again.
        at_work = found.state == Participant.State.ACTIVE and timezone.now() <= found.deadline
        if not at_work:
            raise TurnedAway("piloted")
    return found


def check_door(arrival: Arrival) -> None:
    """Raises if a newcomer would not get in now. It takes no lock, since anything may fetch the link."""
    plugin_code.unchanged(arrival.protocol)
    _check_open(arrival, arrival.last)
    where = (arrival.last, arrival.pool, arrival.protocol)
    if not any(places.upcoming(*where)) and (not arrival.may_replace or places.replacement(*where) is None):
        raise TurnedAway("full")


def enrol(arrival: Arrival, visitor: str) -> Participant:
    """Records consent and writes all the person's stages. Asking again gives the same participant."""
    protocol, settings = arrival.protocol, arrival.protocol.study.participants
    code = plugin_code.unchanged(protocol)
    consent = protocol.study.entries[0].step.consent
    limit = timedelta(
        minutes=settings.time_limit_minutes or arrival.time_limit or settings.time_limit(protocol.minutes)
    )
    with writing():
        # One at a time for each study. The tables' constraints stand behind this lock.
        study = Study.objects.select_for_update(no_key=True).get(pk=arrival.study.pk)
        if participant := known(arrival, visitor):
            return participant
        _check_open(arrival, last := history.now(study))
        carried, groups = _carried_over(arrival), arrival.returning.groups if arrival.returning else ()
        slot, now = places.take(last, arrival.pool, protocol, groups, replacing=arrival.may_replace), timezone.now()
        if arrival.counted and arrival.address:
            starts.count(study, arrival.address)
        group = assign(protocol.study, slot.number).group if arrival.group is None else arrival.group
        stages = _stages(protocol, slot.number, group)
        participant = slot.participant = Participant.objects.create(
            study=study,
            protocol_id=protocol.pk,
            pool=arrival.pool,
            pilot=last.pilot if arrival.pool == Pool.PILOT else 0,
            slot_number=slot.number,
            condition=cell_name(group),
            length=len(stages),
            consent=hashlib.sha256(protocol.bundle.texts[consent].encode()).hexdigest() if consent else "",
            started_at=now,
            seen_at=now,
            deadline=now + limit,
            **carried,
            **({} if stages else {"state": Participant.State.COMPLETED, "finished_at": now}),
        )
        slot.save()
        Identity.objects.create(
            study=study,
            participant=participant,
            digest=_identity(arrival, visitor),
            recruiter_id=arrival.recruiter_id,
            browser=browser_digest(arrival, participant, visitor) if arrival.recruiter_id else "",
        )
        for stage in stages:
            stage.participant = participant
        Stage.objects.bulk_create(stages)
        if arrival.pool == Pool.REAL:
            plugin_code.record(protocol, code)
    return participant


def count_leaver(arrival: Arrival, ending: str) -> None:
    """Who declines, or has a browser that cannot play the clips, leaves nothing but this count."""
    column = {"no_consent": "declined", "incompatible": "incompatible"}[ending]
    if arrival.pool == Pool.REAL:
        Study.objects.filter(pk=arrival.study.pk).update(**{column: F(column) + 1})


def _identity(arrival: Arrival, visitor: str) -> str:
    if not arrival.recruiter_id and not VISITOR.fullmatch(visitor):
        raise TurnedAway("unidentified")
    key = digest(arrival.study, arrival.recruiter_id or f"{'browser' if arrival.counted else arrival.pool}:{visitor}")
    if arrival.last.pilot and arrival.study.erased_identities.filter(digest=key).exists():
        raise TurnedAway("piloted")
    return key


def _check_open(arrival: Arrival, last: HistoryStep) -> None:
    if not arrival.counted:
        return
    if last.state not in (Study.State.OPEN, Study.State.PILOT):
        raise TurnedAway("closed" if last.state == Study.State.CLOSED else "paused")
    if (last.protocol_id, last.pool) != (arrival.protocol.pk, arrival.pool):  # a step was taken since they knocked
        raise TurnedAway("changed")


def _carried_over(arrival: Arrival) -> dict[str, object]:
    """What a person keeps from the wave before. Its row stays locked, so that a withdrawal there finds this one."""
    if (back := arrival.returning) is None:
        if arrival.counted and arrival.protocol.study.participants.follows:
            raise TurnedAway("not_expected")
        return {}
    row = Participant.objects.filter(pk=back.earlier.pk, state=Participant.State.COMPLETED)
    if (earlier := row.select_for_update(no_key=True).first()) is None:
        raise TurnedAway("not_expected")
    if earlier.later.filter(study=arrival.study).exists():
        raise TurnedAway("came_back")
    counts = {TAKEN_OVER: 1} if back.by_id else {}
    return {"earlier": earlier, "pseudonym": earlier.pseudonym, "proven": back.proven, "counts": counts}


def _stages(protocol: FrozenProtocol, slot: int, group: Cell) -> list[Stage]:
    plan = schedule(protocol.study, protocol.decks, slot, group, protocol.bundle.all_strata)
    return [
        Stage(position=position, entry=one.entry, condition=cell_name(one.cell), flipped=one.flipped, stimulus_id=shown)
        for position, (one, shown) in enumerate(zip(plan, dealt_stimuli(protocol, plan), strict=True))
    ]
