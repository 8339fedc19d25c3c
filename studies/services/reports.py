"""Exports and reports that the console asks for. A study keeps the newest of each pool, until someone withdraws."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum

from studies.errors import StudyError
from studies.fieldwork import outcomes
from studies.jobs import queue
from studies.jobs.console_payloads import Report
from studies.models import ConsoleJob, Job, Participant, Pool, Protocol, Study
from studies.models.protocols import new_token
from studies.protocols import history, waves
from studies.services import report_files

POOLS = (Pool.REAL, Pool.PILOT, Pool.SIMULATED)
MOST_SIMULATED = 200


def request(study: Study, user: User, pool: Pool) -> ConsoleJob:
    if not study.participants.filter(pool=pool).exists():
        raise StudyError("nobody has taken part yet")
    if pool == Pool.REAL and outcomes.hidden(study):
        raise StudyError("the outcomes are hidden while the study is open. Close it, or unblind it")
    for wave in waves.earlier(study) if pool == Pool.REAL else ():
        if outcomes.hidden(wave):
            raise StudyError(f"the export holds {wave.slug!r} too, whose outcomes are hidden. Close or unblind that")
    return _start(study, user, pool, {})


def rehearse(study: Study, user: User, protocol: Protocol) -> ConsoleJob:
    """A report on new simulated participants, who take the place of any earlier ones."""
    return _start(study, user, Pool.SIMULATED, {"simulate": protocol.pk})


def latest(study: Study) -> dict[str, Job]:
    """By pool."""
    forget_erased(study)
    return {
        Report.model_validate(console_job.job.payload).pool.value: console_job.job
        for console_job in _of(study).order_by("pk")
    }


def forget_erased(study: Study) -> None:
    """Deletes what may hold the answers of someone who has withdrawn since. A report that is being made starts anew.
    A new key disowns the job's files, and its worker can no longer finish it."""
    changed = 0
    for pool in POOLS:
        withdrawn = count_withdrawn(study, pool)
        for job in (one.job for one in _of_pool(study, pool) if one.job.payload.get("withdrawn") != withdrawn):
            payload = job.payload | {"withdrawn": withdrawn}
            state = Job.State.QUEUED if job.state in queue.UNFINISHED else job.state
            changed += Job.objects.filter(pk=job.pk, key=job.key).update(
                key=new_token(), payload=payload, state=state, attempts=0, holder="", result=None
            )
    if changed:
        report_files.sweep()


def discard(console_jobs: QuerySet[ConsoleJob]) -> None:
    Job.objects.filter(Q(kind="report") | ~Q(state=Job.State.RUNNING), pk__in=console_jobs.values("job")).delete()
    transaction.on_commit(report_files.sweep)


def tally(study: Study, pool: Pool) -> dict[str, int]:
    """Counts that change whenever the export would. Take them before the export, which then has at least as much."""
    counts = _exported(study, pool).aggregate(
        started=Count("pk"), ended=Count("finished_at"), answers=Sum("position", default=0)
    )
    declined = Study.objects.get(pk=study.pk).declined if pool == Pool.REAL else 0
    return counts | {"declined": declined, "step": history.now(study).number}


def outdated(study: Study, job: Job, candidate: Protocol | None) -> list[str]:
    """What has happened since a finished export and report were made. `candidate` is what a rehearsal would run."""
    if not job.result:
        return []
    payload = Report.model_validate(job.payload)
    if (pool := payload.pool) == Pool.SIMULATED:
        return ["The study has been changed."] if candidate and candidate.pk != payload.simulate else []
    if (then := job.result.get("tally")) is None:
        return ["Secondguess has been updated."]
    more = {name: count - then[name] for name, count in tally(study, pool).items()}
    verbs = {"started": "started", "ended": "finished", "declined": "declined"}
    reasons = [
        f"{more[name]:,} more {'person has' if more[name] == 1 else 'people have'} {verb}."
        for name, verb in verbs.items()
        if more[name] > 0
    ]
    if more["answers"] and not more["ended"]:
        reasons.append("More answers have come in.")
    later = [step for step in history.record(study) if step.number > then["step"] and step.pool == pool]
    return reasons + [history.describe(step) for step in later if step.kind != history.Kind.LOOK]


def _start(study: Study, user: User, pool: Pool, more: dict[str, int]) -> ConsoleJob:
    with transaction.atomic():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        earlier = _of_pool(study, pool)
        if earlier.filter(job__state__in=queue.UNFINISHED).exists():
            raise StudyError("that report is being made already")
        discard(earlier)
        payload = Report(study=study.pk, pool=pool, withdrawn=count_withdrawn(study, pool), **more).stored()
        return ConsoleJob.objects.create(job=queue.enqueue(Report.kind, new_token(), payload), user=user, study=study)


def _of(study: Study) -> QuerySet[ConsoleJob]:
    return study.console_jobs.filter(job__kind="report").select_related("job")


def _of_pool(study: Study, pool: Pool) -> QuerySet[ConsoleJob]:
    return _of(study).filter(pk__in=[one.pk for one in _of(study) if one.job.payload["pool"] == pool])


def count_withdrawn(study: Study, pool: Pool) -> int:
    """Of all whom an export of the study holds."""
    return _exported(study, pool).filter(state=Participant.State.WITHDRAWN).count()


def _exported(study: Study, pool: Pool) -> QuerySet[Participant]:
    return Participant.objects.filter(study__in=[study, *waves.earlier(study)], pool=pool)
