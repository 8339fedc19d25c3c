"""Who may come to a study that follows another, how they are known again, and which groups they can join.

The main study takes those who completed the earlier main study, and a pilot those who completed one of its pilots. A
recruiter's ID lets a person in, but is no secret. So only the earlier wave's browser or link proves who they are."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from analysis.phrases import counted
from studies.errors import TurnedAway
from studies.fieldwork import starts
from studies.fieldwork.enrol import VISITOR, Arrival, Return, digest
from studies.models import Participant, Pool, Study
from studies.protocols import waves
from studies.protocols.frozen import frozen, levels_of
from studies.recruiters import RECRUITERS
from studies.studyfile import StudyFile
from studies.studyfile.conditions import Cell, Factor

KEY = "earlier"  # the link's parameter for a pseudonym, or for the address of the person's earlier pages


class TooEarly(TurnedAway):
    def __init__(self, due: datetime) -> None:
        super().__init__("too_early")
        self.due = due


@dataclass(frozen=True)
class Expected:
    """Those who completed the earlier wave, and have not come to this one."""

    slug: str
    now: list[Participant]
    later: list[datetime]  # from when each of the others may come
    barred: int  # this study has no group for them, or no way to know them

    @property
    def text(self) -> str:
        text = f"Of those who completed {self.slug}, {len(self.now):,} may come now."
        if self.later:
            text += f" Another {len(self.later):,} must wait, the last of them until {utc(max(self.later))}."
        if self.barred:
            text += f" {counted(self.barred, 'participant')} cannot come: their ID is erased, or is from another "
            text += "recruiter, or this study lacks their group."
        return text


def utc(due: datetime) -> str:
    """Rounded up, so that nobody who comes at that minute is early."""
    return f"{due + timedelta(minutes=1, microseconds=-1):%Y-%m-%d %H:%M} UTC"


def admit(arrival: Arrival, visitor: str, key: str = "") -> Arrival:
    """A newcomer's arrival, with who they were in the earlier wave. Raises if they may not come."""
    file, followed = arrival.protocol.study, arrival.study.follows
    if followed is None or arrival.pool == Pool.PREVIEW or file.participants.follows != followed.slug:
        return arrival
    finishers, kept = _finishers(followed, arrival.pool), waves.kept_factors(file, followed)
    if arrival.pool == Pool.SIMULATED:  # they come in turn, without waiting, and then strangers do
        waiting = finishers.exclude(later__study=arrival.study).order_by("pk").iterator()
        found = (Return(one, groups) for one in waiting if (groups := _groups(file, kept, one)))
        return replace(arrival, returning=next(found, None))
    person, proven = _recognise(arrival, finishers.exclude(identity=None), followed, visitor, key)
    if person.later.filter(study=arrival.study).exists():
        raise TurnedAway("came_back")
    if not (groups := _groups(file, kept, person)):
        raise TurnedAway("not_expected")
    if timezone.now() < (due := _due(file, person)):
        raise TooEarly(due)
    return replace(arrival, returning=Return(person, groups, proven, by_id=not proven and _by_id(file)))


def expected(study: Study, file: StudyFile, followed: Study, pool: Pool) -> Expected:
    waiting = _finishers(followed, pool).exclude(later__study=study).select_related("identity").order_by("pk")
    kept, now = waves.kept_factors(file, followed), timezone.now()
    able = [one for one in waiting if hasattr(one, "identity") and _known(file, one) and _groups(file, kept, one)]
    later = [due for one in able if (due := _due(file, one)) > now]
    return Expected(followed.slug, [one for one in able if _due(file, one) <= now], later, len(waiting) - len(able))


def _finishers(followed: Study, pool: Pool) -> QuerySet[Participant]:
    return followed.participants.filter(pool=pool, state=Participant.State.COMPLETED)


def _due(file: StudyFile, person: Participant) -> datetime:
    assert person.finished_at
    return person.finished_at + timedelta(hours=file.participants.after_hours)


def _by_id(file: StudyFile) -> bool:
    return RECRUITERS[file.participants.recruiter].lasting_ids


def _known(file: StudyFile, person: Participant) -> bool:
    """Two recruiters may give one ID to different people."""
    return not _by_id(file) or frozen(person.protocol_id).study.participants.recruiter == file.participants.recruiter


def _groups(file: StudyFile, kept: list[Factor], person: Participant) -> list[Cell]:
    """The file's groups in which the person keeps their levels. There are several if it has a new factor."""
    levels: set[str] = set()
    for factor in kept:
        visit: Participant | None = person
        while visit and factor.levels.keys().isdisjoint(levels_of(visit.condition)):
            visit = visit.earlier
        if visit is None:
            return []
        levels |= factor.levels.keys() & levels_of(visit.condition)
    return [cell for cell in file.cells("between") if levels <= set(cell)]


def _recognise(
    arrival: Arrival, finishers: QuerySet[Participant], followed: Study, visitor: str, key: str
) -> tuple[Participant, bool]:
    """The person, and whether a secret of their earlier visit shows that it is them."""
    file = arrival.protocol.study
    recruiter = RECRUITERS[file.participants.recruiter]
    if recruiter.lasting_ids:
        person = finishers.filter(identity__digest=digest(followed, arrival.recruiter_id)).first()
        person = person if person and _known(file, person) else None
        if person and (recruiter.invited or _in_browser(finishers.filter(pk=person.pk), followed, visitor)):
            return person, True
    elif key := key.strip().lower():
        # The link of someone in a lab stays in the history of the next person's browser, and so proves nothing.
        if person := finishers.filter(token__in=VISITOR.findall(key)[:5], handed_over=False).first():
            return person, True
        person = finishers.filter(pseudonym=key).first() if key.isalnum() else None
    elif len(found := _in_browser(finishers, followed, visitor)) == 1:
        return finishers.get(pk=found[0]), True
    else:
        raise TurnedAway("unrecognised")
    if person is None:
        starts.count_hit(arrival.study, arrival.address)
        raise TurnedAway("not_expected" if recruiter.lasting_ids else "unrecognised")
    starts.check_hits(arrival.study, arrival.address)
    return person, False


def _in_browser(people: QuerySet[Participant], study: Study, visitor: str) -> list[int]:
    """Those who agreed to take part in this browser."""
    if not VISITOR.fullmatch(visitor):
        return []
    without_id = digest(study, f"browser:{visitor}")
    rows = people.values_list("pk", "pseudonym", "identity__digest", "identity__browser")
    return [pk for pk, name, its, browser in rows if its == without_id or browser == digest(study, f"{name}:{visitor}")]
