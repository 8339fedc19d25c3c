"""Takes a step. Each function returns the new step, or None where the study stood so already."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Count, Q
from django.utils import timezone

from studies.database import writing
from studies.errors import StudyError
from studies.models import Candidate, HistoryStep, Participant, Pool, Protocol, Study
from studies.protocols import plugin_code, waves
from studies.protocols.frozen import frozen
from studies.protocols.history import reading
from studies.protocols.history.rules import Kind, Look, State, refusal

STANDING = ("state", "pool", "protocol_id", "places", "pilot", "pilot_places")


def launch(
    protocol: Protocol, actor: str, *, amend: bool = False, pilot: int | None = None, after: int | None = None
) -> HistoryStep | None:
    """Gives newcomers this protocol: in a new pilot of `pilot` people, or else in the main study. Once the main study
    is launched, that is an amendment, which leaves a paused study paused."""
    if protocol.state != Protocol.State.READY:
        raise StudyError("the stimuli are not ready yet")
    plugin_code.unchanged(frozen(protocol.pk))
    with _turn(study := protocol.study, after) as last:
        check_change(study, protocol.hash, amend)
        study.follows = waves.followed_by(frozen(protocol.pk).study)
        study.save(update_fields=["follows"])
        if protocol.pk != last.protocol_id:  # or it would come back under review if the study returned to this one
            Candidate.objects.filter(study=study).delete()
        given = {"protocol_id": protocol.pk, "places": places_with(protocol, last)}
        if pilot:
            run = {"pilot": last.pilot + 1, "pilot_places": pilot}
            return _add(last, Kind.PILOT, actor, state=State.PILOT, pool=Pool.PILOT, **run, **given)
        if last.state == State.DRAFT or last.pool == Pool.PILOT:
            return _add(last, Kind.LAUNCH, actor, state=State.OPEN, pool=Pool.REAL, **given)
        return None if protocol.pk == last.protocol_id else _add(last, Kind.AMEND, actor, **given)


def check_change(study: Study, digest: str, amend: bool) -> None:
    """Raises unless newcomers may be given the protocol with this hash. It can be asked before rendering."""
    last = reading.now(study)
    if not last.number or last.protocol.hash == digest:
        return
    if last.pool == Pool.REAL and (why := refusal(Kind.AMEND, last, reading.begun(study))):
        raise StudyError(why)
    if not amend and (count := study.participants.filter(pool=Pool.REAL).count()):
        raise StudyError(
            f"{count:,} {'person has' if count == 1 else 'people have'} taken part in {study.slug!r}, and this "
            "file differs from theirs. Publish with --amend to give it to newcomers, or under another slug"
        )


def places_with(protocol: Protocol, last: HistoryStep) -> int:
    """The places if this protocol came next. The later word stands: a changed `count` replaces a resize, and a
    protocol that leaves `count` alone keeps it."""
    count = frozen(protocol.pk).study.participants.count
    return last.places if last.number and frozen(last.protocol_id).study.participants.count == count else count


def resize(study: Study, places: int, actor: str) -> HistoryStep | None:
    with _turn(study) as last:
        return None if places == last.places else _add(last, Kind.RESIZE, actor, places=places)


def pause(study: Study, actor: str) -> HistoryStep | None:
    with _turn(study) as last:
        return None if last.state == State.PAUSED else _add(last, Kind.PAUSE, actor, state=State.PAUSED)


def resume(study: Study, actor: str) -> HistoryStep:
    """Goes on with whichever was stopped: a pilot or the main study."""
    with _turn(study) as last:
        return _add(last, Kind.RESUME, actor, state=State.PILOT if last.pool == Pool.PILOT else State.OPEN)


def open_up(study: Study, actor: str) -> HistoryStep | None:
    """Resumes what is paused. After a pilot that is running or closed, it launches the main study."""
    with _turn(study) as last:
        if last.pool == Pool.PILOT and last.state != State.PAUSED:
            return launch(last.protocol, actor)
        return None if last.state == State.OPEN else resume(study, actor)


def close(study: Study, actor: str, *, after: int | None = None) -> HistoryStep | None:
    with _turn(study, after) as last:
        return None if last.state == State.CLOSED else _add(last, Kind.CLOSE, actor, state=State.CLOSED)


def look(study: Study, how: Look, actor: str) -> HistoryStep | None:
    """Call it before the main study's results are shown. Where nobody has started, there is nothing to see."""
    with _turn(study) as last:
        return _add(last, Kind.LOOK, actor, look=how) if reading.begun(study) else None


@contextmanager
def _turn(study: Study, after: int | None = None) -> Iterator[HistoryStep]:
    """Holds the lock that enrolment takes too, so everyone starts wholly before a step or wholly after it.
    `after` is the number of the last step that the caller knew of."""
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        if after is not None and study.steps.filter(number__gt=after).exclude(kind=Kind.LOOK).exists():
            raise StudyError("the study has changed since this page was loaded, so nothing was done. Look again")
        yield reading.now(study)
        study.refresh_from_db(fields=["state", "protocol"])


def _add(last: HistoryStep, kind: Kind, actor: str, **changes: object) -> HistoryStep:
    people = Participant.objects.filter(study=last.study_id, pool=Pool.REAL).aggregate(
        started=Count("pk"), completed=Count("pk", filter=Q(state=Participant.State.COMPLETED))
    )
    if why := refusal(kind, last, people["started"] > 0):
        raise StudyError(why)
    standing = {name: getattr(last, name) for name in STANDING} | changes
    step = HistoryStep.objects.create(
        study=last.study, number=last.number + 1, kind=kind, at=timezone.now(), actor=actor, **standing, **people
    )
    Study.objects.filter(pk=last.study_id).update(state=step.state, protocol=step.protocol_id)
    return step
