"""Freezes a study file as a protocol, waits for its stimuli, and opens it."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum

from studies.errors import StudyError
from studies.jobs import queue
from studies.jobs.rendering.assembly import advance, unfinished
from studies.jobs.workers.embedded import Children
from studies.models import Candidate, Job, Protocol, Study
from studies.protocols import history
from studies.protocols.history import audit
from studies.protocols.published import defaults_for
from studies.sources import phases
from studies.storage import hashes
from studies.storage.files import agent_file
from studies.studyfile import Bundle, read, yamltext
from studies.texts.folder import inside

Rejected = dict[str, dict[str, str]]
PATIENCE_SECONDS = 20
UNFORESEEN_JOBS = 20  # the room that a bar keeps for jobs that only the results of others will call for


@dataclass(frozen=True)
class Status:
    """How far a protocol's jobs are."""

    phase: str = "Planning"
    done: float = 0  # jobs, with the progress of running ones
    share: float = 0  # of all the work. It is a guess that never falls
    running: int = 0
    trouble: str = ""  # why a job is waiting to be tried again


def freeze(bundle: Bundle, *, amend: bool = False, rejected: Rejected | None = None) -> Protocol:
    """Stores the protocol, unless it is there already, and queues its first jobs. Participants do not get it yet."""
    uploads = {name: _store_upload(bundle, name) for name in bundle.own_files}
    keep_agents(bundle)
    with transaction.atomic():
        study, _ = Study.objects.get_or_create(slug=bundle.slug)
        if rejected is None:
            rejected = rejections_for(bundle, candidate(study))
        digest = protocol_hash(bundle, uploads, rejected)
        history.check_change(study, digest, amend)
        cards = {name: card.model_dump(mode="json", exclude={"path"}) for name, card in bundle.cards.items()}
        parts = {"source": bundle.source, "texts": bundle.texts, "agents": cards, "uploads": uploads}
        parts |= {"rejected": rejected, "defaults": defaults_for(bundle)}
        study.protocols.filter(hash=digest, state=Protocol.State.FAILED).update(defaults=parts["defaults"])
        protocol, _ = study.protocols.get_or_create(hash=digest, defaults=parts)
    return retry(protocol)


def rejections_for(bundle: Bundle, before: Protocol | None) -> Rejected:
    """Those of an earlier protocol, under the names that their clip sets have now."""
    if not (before and before.rejected):
        return {}
    names = bundle.study.names_in(read(before.source, before.texts))
    others = {name: keys for name, keys in before.rejected.items() if name not in names.values()}
    return others | {name: before.rejected[was] for name, was in names.items() if was in before.rejected}


def keep_agents(bundle: Bundle) -> None:
    """Where a worker on another machine finds them."""
    for card in bundle.cards.values():
        if card.path and not card.bundled:
            hashes.keep(agent_file(card.fingerprint), card.path)


def candidate(study: Study) -> Protocol | None:
    """What was rendered last, in the console or by `publish`."""
    chosen = Candidate.objects.filter(study=study, replaces=study.protocol_id).select_related("protocol").first()
    return chosen.protocol if chosen else study.protocol or study.protocols.order_by("pk").last()


def protocol_hash(bundle: Bundle, uploads: Mapping[str, str], rejected: Rejected) -> str:
    fingerprints = {name: card.fingerprint for name, card in bundle.cards.items()}
    # The order of keys matters in a study file, and comments and layout do not.
    content = json.dumps(yamltext.parse(bundle.source).data)
    return queue.digest(content, bundle.texts, fingerprints, uploads, rejected)


def retry(protocol: Protocol) -> Protocol:
    """Goes on with a protocol's rendering, after a failure too."""
    with transaction.atomic():
        queue.requeue(Job.objects.filter(protocols=protocol, state=Job.State.FAILED))
        Protocol.objects.filter(pk=protocol.pk, state="failed").update(state=Protocol.State.RENDERING, error="")
    advance(protocol.pk)
    protocol.refresh_from_db()
    return protocol


def status(jobs: QuerySet[Job], before: Status) -> Status:
    """Nobody knows how many jobs there will be. New ones do not set the share back, but divide what is left."""
    waiting = jobs.exclude(state=Job.State.DONE)
    kinds = set(waiting.values_list("kind", flat=True))
    phase = next((name for name, its in phases().items() if kinds & set(its)), before.phase)
    sums = jobs.aggregate(
        total=Count("pk"), done=Sum("progress", default=0), running=Count("pk", filter=Q(state=Job.State.RUNNING))
    )
    done, left = max(sums["done"], before.done), max(sums["total"] - before.done, 0) + UNFORESEEN_JOBS
    share = before.share + (1 - before.share) * (done - before.done) / left
    trouble = waiting.exclude(error="").values_list("error", flat=True).first() or ""
    return Status(phase, done, share, sums["running"], trouble)


def attend(
    pending: Callable[[], QuerySet[Job] | None], watch: Callable[[Status], None], warn: Callable[[str], None]
) -> None:
    """Returns when `pending` names no more jobs to wait for. Without a broker it starts the workers itself."""
    with ExitStack() as stack:
        children = Children()
        stack.callback(children.stop)
        now, said, busy_at = Status(), {""}, time.monotonic()
        while (jobs := pending()) is not None:
            if not settings.REDIS_URL:
                children.tend()
            watch(now := status(jobs, now))
            busy_at = time.monotonic() if Job.objects.filter(state=Job.State.RUNNING).exists() else busy_at
            idle = time.monotonic() - busy_at > PATIENCE_SECONDS
            message = "no worker has taken a job yet. Is `secondguess worker` running?" if idle else now.trouble
            if message not in said:
                said.add(message)
                warn(message)
            time.sleep(0.25)


def wait(protocol: Protocol, watch: Callable[[Status], None], warn: Callable[[str], None]) -> None:
    """Returns when the protocol is ready."""
    attend(lambda: protocol.jobs.all() if unfinished().filter(pk=protocol.pk).exists() else None, watch, warn)
    protocol.refresh_from_db(fields=["state", "error", "findings"])
    if protocol.state == Protocol.State.FAILED:
        raise StudyError(protocol.error)


def discard(protocol: Protocol) -> None:
    """Removes a protocol that never opened, and its study unless that has another, or a team in the console.
    Finished jobs stay for next time, and so does a protocol under review, which may hold rejections."""
    if Candidate.objects.filter(protocol=protocol).exists():
        return
    with transaction.atomic():
        study = protocol.study
        protocol.delete()
        if not study.protocols.exists() and not study.memberships.exists():
            study.delete()


def launch(protocol: Protocol, *, amend: bool = False, pilot: int | None = None) -> Study:
    """Gives newcomers this protocol, in the command line's name. `history.launch` says how."""
    history.launch(protocol, audit.COMMAND_LINE, amend=amend, pilot=pilot)
    return Study.objects.get(pk=protocol.study_id)


def _store_upload(bundle: Bundle, name: str) -> str:
    path = inside(bundle.folder, name)
    with path.open("rb") as file:
        stored = f"uploads/{hashlib.file_digest(file, 'sha256').hexdigest()}"
    return hashes.keep(stored, path)
