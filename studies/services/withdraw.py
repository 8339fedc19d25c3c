"""Erases what is stored about people. A row without answers remains, so that the counts stay true."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from analysis.phrases import counted
from studies.database import wipe_log, writing
from studies.errors import StudyError
from studies.fieldwork import identities
from studies.fieldwork.enrol import digest
from studies.fieldwork.pay import kept_marks, pay_lists
from studies.models import Identity, Move, Participant, Pool, Response, Slot, Study
from studies.protocols import history, waves
from studies.protocols.frozen import frozen
from studies.protocols.history import audit
from studies.recruiters import RECRUITERS
from studies.services import report_files, reports
from studies.storage import erasures

COUNTED, WITHDRAWN = (Pool.REAL, Pool.PILOT), Participant.State.WITHDRAWN
WAVE = "(another wave)"  # in the log
STAYING = "Those of an earlier wave stay, since they came back in another browser. Erase the person to remove those."


@dataclass(frozen=True)
class Erased:
    """What a restore had brought back."""

    people: int
    ids: int

    @property
    def text(self) -> str:
        return f"Applied the list of erasures (people erased again: {self.people:,}, recruiter IDs: {self.ids:,})."


def withdraw(participant: Participant) -> None:
    """At the person's own wish. It covers their later waves, and the earlier ones that they have proved theirs."""

    def line(visit: Participant) -> str:
        progress = f"after {visit.position} of {visit.length} pages and trials"
        where = progress if visit == participant else f"from the wave {participant.study.slug}"
        text = f"{visit.pseudonym} withdrew {where}, which erased their answers."
        return text + f" {STAYING}" * participant.earlier_answers_stay

    _erase(participant.first_proven_visit, audit.PARTICIPANT, line)
    participant.refresh_from_db()


def erase_person(study: Study, name: str) -> Participant:
    """`name` is a pseudonym from an export, or the person's ID at the recruiter. It covers all their waves."""
    match list(study.participants.filter(_named(study, name := name.strip())).order_by("pk")):
        case []:
            # Another wave is not searched, since the same ID may be someone else's there.
            others = ", ".join(wave.slug for wave in waves.together(study) if wave != study)
            raise StudyError(
                f"nobody in {study.slug!r} has the pseudonym or recruiter's ID {name!r}, spelt just so"
                + f". They may be in another of its waves, so try there too: {others}" * bool(others)
            )
        case [participant]:
            line = f"Erased the answers of {participant.pseudonym}, as a researcher asked in the wave {study.slug}."
            _erase(participant.first_visit, WAVE, lambda visit: line if visit != participant else "")
            participant.refresh_from_db()
            return participant
        case several:
            raise StudyError(
                f"{name!r} fits more than one person ({', '.join(one.pseudonym for one in several)}), so nothing was "
                "erased. Give that person's other name: the console lists each pseudonym beside its recruiter's ID"
            )


def _named(study: Study, name: str) -> Q:
    """Exactly so, or as the person's recruiter would read it from a link: Prolific's IDs have no letter case."""
    named = Q(pseudonym=name) | Q(identity__digest=digest(study, name))
    for protocol in study.participants.values_list("protocol", flat=True).distinct():
        settings = frozen(protocol).study.participants
        if settings.recruiter in RECRUITERS:  # a plugin's may be gone
            recruiter = RECRUITERS[settings.recruiter]
            if read := recruiter.identify(settings, {settings.parameter or recruiter.parameter or "": name}):
                named |= Q(protocol=protocol, identity__digest=digest(study, read))
    return named


def _erase(first: Participant, actor: str, line: Callable[[Participant], str]) -> None:
    """Deletes the person's answers and recruiter's ID, and the console's exports of them, and frees their place. It
    does the same in the waves that follow. The first time, each visit's `line` goes into its study's log."""
    visits = [first]
    with writing():
        for visit in visits:
            row = Participant.objects.filter(pk=visit.pk).exclude(state=WITHDRAWN)
            if row.update(state=WITHDRAWN, counts={}, viewings={}) and visit.pool in COUNTED and line(visit):
                audit.record(actor, line(visit), visit.study)
            Response.objects.filter(stage__participant=visit).delete()
            Move.objects.filter(stage__participant=visit).delete()
            pay_lists.forget_amounts(visit.study, visit.pk)
            Identity.objects.filter(participant=visit).update(recruiter_id="")
            Slot.objects.filter(participant=visit).update(participant=None)
            visits += visit.later.order_by("pk")  # only now, since nobody can start one once this row has changed
    wipe_log()
    for study in (first.study, *waves.later(first.study)):  # a later wave's export holds this wave's too
        reports.forget_erased(study)
        shutil.rmtree(report_files.scratch_of(study.pk, first.pool), ignore_errors=True)
    report_files.sweep()
    erasures.add(erasures.entry("answers", visit.token) for visit in visits)


def erase_identities(study: Study) -> int:
    """Deletes every link between the study's participants and the recruiter. Returns how many there were. Waves share
    their pseudonyms, so an ID in one would lead to the answers of all, and all lose theirs together."""
    for wave in (every := waves.together(study)):
        if wave.state != Study.State.CLOSED and wave == study:
            raise StudyError("close the study first: without the IDs, nothing keeps a person from taking part twice")
        if wave.state != Study.State.CLOSED:
            raise StudyError(f"close the wave {wave.slug!r} first: it has the same people, and needs their IDs")
    counts = {wave: _erase_identities(wave) for wave in every}
    for wave in (wave for wave in every if wave != study):
        who = counted(counts[wave], "person")
        audit.record(WAVE, f"Erased the recruiter's IDs of {who}, with those of {study.slug}.", wave)
    return counts[study]


def _erase_identities(study: Study) -> int:
    with writing():
        count = identities.erase(study, study.identities.all())
        study.invitations.all().delete()
    erasures.add(_entries("id", study.participants.filter(identity=None)))
    wipe_log()
    return count


def catch_up() -> Erased:
    """Makes the list of erasures and the database agree: whatever either has erased or marked as paid, both have."""
    listed, everyone = erasures.listed(), Participant.objects.all()
    done = _entries("answers", everyone.filter(state=WITHDRAWN)) | _entries("id", everyone.filter(identity=None))
    if unlisted := done.keys() - listed:
        erasures.add(unlisted)
        report_files.sweep()
    back = [pk for entry, pk in _entries("answers", everyone.exclude(state=WITHDRAWN)).items() if entry in listed]
    for participant in everyone.filter(pk__in=back):
        _erase(participant, audit.RESTORE, lambda visit: f"Erased the answers of {visit.pseudonym} again.")
    ids = sum(_erase_ids_again(study, listed) for study in Study.objects.all())
    for study in Study.objects.all():
        kept_marks.catch_up(study, listed)
    return Erased(len(back), ids)


def _erase_ids_again(study: Study, listed: set[bytes]) -> int:
    known = _entries("id", study.participants.filter(pool__in=COUNTED).exclude(identity=None))
    if not (back := [pk for entry, pk in known.items() if entry in listed]):
        return 0
    if len(back) == len(known):
        if step := history.close(study, audit.RESTORE):  # as it was when they were erased
            audit.record(audit.RESTORE, history.describe(step), study)
        _erase_identities(Study.objects.get(pk=study.pk))
    else:  # the study has gone on since the restore, and the newcomers have yet to be paid
        with writing():
            theirs = study.identities.filter(participant__in=back)
            study.invitations.filter(token__in=theirs.values("recruiter_id")).delete()
            identities.erase(study, theirs)
        wipe_log()
    audit.record(audit.RESTORE, f"Erased the recruiter's IDs of {counted(len(back), 'person')} again.", study)
    return len(back)


def _entries(part: erasures.Part, people: QuerySet[Participant]) -> dict[bytes, int]:
    """Each person's entry in the list, with their key."""
    return {erasures.entry(part, token): pk for pk, token in people.values_list("pk", "token")}
