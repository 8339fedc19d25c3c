"""Sets one run's submissions on Prolific beside our records. It pays nobody: it makes lists to paste into Prolific.

Quality flags play no part here. They may exclude someone from an analysis, and are no ground to withhold pay.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from decimal import Decimal

from studies.database import snapshot
from studies.errors import StudyError
from studies.fieldwork.endings import code
from studies.fieldwork.enrol import digest
from studies.fieldwork.pay import listings, pay_lists
from studies.fieldwork.pay.bonuses import earned_bonuses
from studies.fieldwork.pay.pay_lists import Due, Kind, Offer
from studies.fieldwork.runs import MAIN, Run
from studies.models import Participant, Pool, Study
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.recruiters import RECRUITERS
from studies.recruiters.prolific import AT_WORK, AWAITING, REWARDED, SHORT_MINUTES, ProlificSubmission, read_submissions

MAX_BYTES = 50_000_000  # of the file of submissions
PAID = (Pool.REAL, Pool.PILOT)
State = Participant.State
LEFT_AT_THE_DOOR = {
    "no_consent": "did not consent",
    "incompatible": "had a browser that could not play the clips",
    "turned_away": "was turned away",
}
ABSENT = {State.COMPLETED: "finished", State.SCREENED_OUT: "was screened out"}  # who may be owed pay


@dataclass(frozen=True)
class Review:
    id: str
    reason: str


@dataclass(frozen=True)
class Bonus:
    id: str
    amount: Decimal


@dataclass(frozen=True)
class Payments:
    run: Run
    approve: tuple[str, ...]
    review: tuple[Review, ...]
    bonuses: tuple[Bonus, ...]  # of those who are approved or in `approve`
    others: int  # people who need no decision: approved, rejected, returned, timed out or still at work
    elsewhere: int  # people who finished under another recruiter, and so are in none of the lists
    screened_out: tuple[str, ...]  # people who are owed a reward for being screened, and have had none
    offers: dict[str, Offer]  # by kind, for the lists that are not empty
    paid: int  # people who are left out of a list, since an earlier one with them is marked as paid
    topped_up: int  # people in `bonuses` who have had a part of theirs

    @property
    def screened_out_text(self) -> str:
        return "".join(f"{person}\n" for person in self.screened_out)

    @property
    def approve_text(self) -> str:
        return "".join(f"{person}\n" for person in self.approve)

    @property
    def bonus_text(self) -> str:
        return "".join(f"{bonus.id},{bonus.amount}\n" for bonus in self.bonuses)

    @property
    def remarks(self) -> list[str]:
        texts = [
            (self.paid, "Left out, since they are marked as paid: {:,}."),
            (self.topped_up, "Bonuses that are only what is left to pay, as after a corrected key: {:,}."),
            (self.others, "No decision is needed for {:,} more."),
            (self.elsewhere, "{:,} finished while the study had another recruiter. These lists do not pay them."),
        ]
        return [text.format(count) for count, text in texts if count]

    @property
    def bonus_total(self) -> Decimal:
        return sum((bonus.amount for bonus in self.bonuses), Decimal("0.00"))


@dataclass(frozen=True)
class Match:
    sent: ProlificSubmission
    run: Run | None  # in which they took part, if they did
    person: Participant | None  # None too if their ID has been erased

    @property
    def came_back(self) -> bool:
        """Whether they began this submission after they had finished here. A pilot, the main study and a top-up are
        separate studies on Prolific, and one link leads from each to the same record here."""
        finished = self.person and self.person.finished_at
        return bool(finished and self.sent.started and self.sent.started > finished)


def prolific_protocols(study: Study) -> list[FrozenProtocol]:
    """Those that recruit on Prolific, of the one in force and all that people took part under."""
    used = {*study.participants.filter(pool__in=PAID).values_list("protocol", flat=True).distinct(), study.protocol_id}
    protocols = (frozen(pk) for pk in sorted(filter(None, used)))
    listing = [name for name, recruiter in RECRUITERS.items() if recruiter.lists_submissions]
    return [protocol for protocol in protocols if protocol.study.participants.recruiter in listing]


def reconcile(study: Study, text: str | None = None, run: Run = MAIN) -> Payments:
    """`text` is the CSV file that Prolific offers on a study's page of submissions. Without it we ask Prolific.
    The lists are numbered, so that they can be marked as paid."""
    if not (protocols := prolific_protocols(study)):
        raise StudyError(f"{study.slug!r} does not recruit on Prolific: its file has no `recruiter: prolific`")
    submissions = listings.submissions(study, run) if text is None else read_submissions(text)
    with snapshot():
        people = list(study.participants.filter(**run.columns).select_related("identity").order_by("pk"))
        matches, earned = _match(study, submissions), earned_bonuses(study, run)
        had = {kind: pay_lists.paid(study, kind) for kind in Kind}
    so_far = {pk: due.amount for pk, due in had[Kind.BONUSES].items()}
    owed = {pk: Due(left, bonus) for pk, bonus in earned.items() if (left := bonus - so_far.get(pk, 0)) > 0}
    paid = {kind: had[kind].keys() - (owed if kind == Kind.BONUSES else ()) for kind in Kind}
    if not (named := [person for person in people if hasattr(person, "identity")]) and people:
        raise StudyError(f"the recruiter IDs of {run.title} have been erased, so its submissions cannot be matched")
    on_prolific = {protocol.pk for protocol in protocols}
    recruited = {person for person in named if person.protocol_id in on_prolific}
    if text is not None:
        _check_file(matches, run, len(recruited))

    def to_review(name: str, reason: str, person: Participant | None) -> Review:
        amount = person and person.pk in owed and owed[person.pk].amount
        return Review(name, reason + (f". Their bonus would be {amount}" if amount else ""))

    due: dict[Kind, dict[int, str]] = {kind: {} for kind in Kind}
    review, others = [], 0
    for match in matches:
        sent, person = match.sent, match.person
        if match.run and (match.run != run or match.came_back or not person):
            reason, person = _taken_before(match, match.run) if sent.status == AWAITING else None, None
        else:
            reason = _doubt(study, protocols, sent, person, paid[Kind.SCREENED_OUT])
        if reason:
            review.append(to_review(sent.id, reason, person))
        others += not reason and sent.status != AWAITING
        if person:
            for kind in _owed(sent, person, earned.get(person.pk), doubted=bool(reason)):
                due[kind][person.pk] = sent.id
    present, where = {match.person for match in matches}, "listed on Prolific" if text is None else "in this file"
    absent = [person for person in named if person not in present]
    review += [
        to_review(person.identity.recruiter_id, f"{ABSENT[State(person.state)]}, but is not {where}", person)
        for person in absent
        if person in recruited and person.state in ABSENT and not any(person.pk in had[kind] for kind in Kind)
    ]
    unpaid = {kind: {pk: name for pk, name in due[kind].items() if pk not in paid[kind]} for kind in Kind}
    return Payments(
        run=run,
        approve=tuple(unpaid[Kind.APPROVE].values()),
        review=tuple(review),
        bonuses=tuple(Bonus(name, owed[pk].amount) for pk, name in unpaid[Kind.BONUSES].items()),
        others=others,
        elsewhere=sum(person not in recruited and person.state == State.COMPLETED for person in absent),
        screened_out=tuple(unpaid[Kind.SCREENED_OUT].values()),
        offers={
            kind.value: pay_lists.offer(study, run, kind, unpaid[kind], owed if kind == Kind.BONUSES else {})
            for kind in Kind
            if unpaid[kind]
        },
        paid=len({pk for kind in Kind for pk in due[kind].keys() & paid[kind]}),
        topped_up=len(unpaid[Kind.BONUSES].keys() & so_far),
    )


def _match(study: Study, submissions: list[ProlificSubmission]) -> list[Match]:
    identities = study.identities.filter(participant__pool__in=PAID).select_related("participant")
    known: dict[str, tuple[Run | None, Participant | None]]
    known = {one.digest: (Run(one.pilot), None) for one in study.erased_identities.all()}
    known |= {one.digest: (Run(one.participant.pilot), one.participant) for one in identities}
    return [Match(sent, *known.get(digest(study, sent.id), (None, None))) for sent in submissions]


def _check_file(matches: list[Match], run: Run, size: int) -> None:
    """Refuses a file that has more people of another run, unless it also has most of the `size` people of this one.
    That happens when one study on Prolific was given more places for each run."""
    counts = Counter(match.run for match in matches if match.run and not match.came_back)
    for other, theirs in counts.most_common(1):
        if theirs > counts[run] and 2 * counts[run] <= size:
            raise StudyError(
                f"this file seems to be that of {other.title}: of its people, {theirs:,} took part there and "
                f"{counts[run]:,} in {run.title}. Name the run {other.name}, or give the file of {run.title}"
            )


def _owed(sent: ProlificSubmission, person: Participant, bonus: Decimal | None, *, doubted: bool) -> list[Kind]:
    if person.state == State.SCREENED_OUT:  # until they have given their code there, Prolific may yet pay them itself
        return [] if sent.status in (*REWARDED, *AT_WORK) else [Kind.SCREENED_OUT]
    if doubted or sent.status not in (AWAITING, *REWARDED):
        return []
    return [Kind.APPROVE] * (sent.status == AWAITING) + [Kind.BONUSES] * bool(bonus)


def _taken_before(match: Match, run: Run) -> str:
    if not match.person:
        return f"took part in {run.title}, and their ID has since been erased here: ask them to return this submission"
    took_part = f"took part in {run.title}, on {match.person.started_at:%Y-%m-%d}"
    if match.came_back:
        return (
            f"{took_part}, and this is another submission: ask them to return it. "
            "Their pay and bonus go with the first one"
        )
    return f"{took_part}, and is paid with that run. If they have a submission there too, ask them to return this one"


def _doubt(
    study: Study,
    protocols: list[FrozenProtocol],
    sent: ProlificSubmission,
    person: Participant | None,
    rewarded: Container[int],
) -> str | None:
    """Why a researcher has to look at this submission, if they have to. `rewarded` were paid for being screened."""
    if sent.status != AWAITING:
        unpaid = sent.status not in (*REWARDED, "rejected") and person and person.state == State.COMPLETED
        return f"finished, but their status on Prolific is {sent.status}" if unpaid else None
    if person is None:
        left = LEFT_AT_THE_DOOR.items()
        why = next((why for end, why in left for one in protocols if sent.gave(code(study, one, end))), None)
        return f"{why}: ask them to return the study" if why else "never started this study"
    protocol, failed = frozen(person.protocol_id), person.counts.get("attention_failed", 0)
    progress = f"after {person.position} of {person.length} pages and trials"
    if person.state == State.WITHDRAWN:
        return f"withdrew {progress}, and their answers are erased"
    if person.under_way:
        return f"has not finished: stopped {progress}"
    if person.pk in rewarded:
        return "was screened out, and has had their reward: ask them to return the study"
    if person.state == State.SCREENED_OUT:
        return "was screened out, and is owed a reward for their time"
    if person.state == State.FAILED_COMPREHENSION:
        return "failed the comprehension check: ask them to return the study"
    rejectable = failed >= (1 if (protocol.study.participants.minutes or protocol.minutes) < SHORT_MINUTES else 2)
    if rejectable or person.state == State.FAILED_ATTENTION:
        verdict = "which allows a rejection" if rejectable else "which is too few for a rejection"
        return f"failed {failed} attention check{'s' * (failed > 1)}, {verdict}"
    if sent.code is not None and not sent.gave(code(study, protocol, "completed")):
        return f"finished, but gave {f'the code {sent.code[:70]!r}' if sent.code else 'no code'}"
    return None
