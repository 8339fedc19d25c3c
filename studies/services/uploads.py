"""Uploads that a worker has to look into: checkpoints and study packs. The worker may be on another machine, so they
travel through the storage, and the web server puts an imported agent in its own folder of agents afterwards."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from agents import catalog
from agents.environments import game_name
from agents.errors import AgentError
from studies.jobs import queue
from studies.jobs.console_payloads import AgentImport, PackImport, Upload
from studies.models import ConsoleJob, Job, Protocol
from studies.models.protocols import new_token
from studies.protocols.history import audit
from studies.storage.files import agent_file, fetch

IMPORTS = (AgentImport.kind, PackImport.kind)
ADDED = "Added the agent {}."


def receive_agent(
    user: User, file: UploadedFile, name: str, game: str, statistics: UploadedFile | None, **chosen: Any
) -> ConsoleJob:
    catalog.new_path(name, settings.AGENTS_FOLDER)
    if not game and not (file.name or "").lower().endswith(catalog.SUFFIX):
        raise AgentError("this checkpoint does not tell its game. Name it (--game).")
    if game:
        game_name(game)  # only to refuse an unknown one, since its name drops the version that an Atari id tells
    payload = {"name": name, "game": game or None, **chosen}
    if statistics:
        payload["normalise"] = default_storage.save(f"incoming/{new_token()}", statistics)
        payload["normalise_file"] = statistics.name
    return receive(AgentImport, user, file, **payload)


def receive(model: type[Upload], user: User, file: UploadedFile, **more: Any) -> ConsoleJob:
    upload = default_storage.save(f"incoming/{(key := new_token())}", file)
    payload = model(upload=upload, file=str(file.name), user=user.pk, **more)
    with transaction.atomic():
        job = queue.enqueue(payload.kind, key, payload.stored())
        return ConsoleJob.objects.create(job=job, user=user)


def imports(user: User, kind: str) -> QuerySet[ConsoleJob]:
    """The user's imports, until they are dismissed."""
    settle()
    return user.console_jobs.filter(job__kind=kind).select_related("job").order_by("-pk")


def dismiss(user: User, pk: int) -> None:
    Job.objects.filter(pk__in=user.console_jobs.filter(pk=pk, settled=True).values("job")).delete()


def settle() -> None:
    """Takes over what finished imports have left, and deletes their uploads."""
    finished = ConsoleJob.objects.filter(settled=False, job__kind__in=IMPORTS).exclude(job__state__in=queue.UNFINISHED)
    for console_job in finished.select_related("job", "user"):
        with transaction.atomic():
            if not ConsoleJob.objects.filter(pk=console_job.pk, settled=False).update(settled=True):
                continue
            if console_job.job.kind == "agent" and console_job.job.result:
                _shelve(console_job, console_job.job.result["file"])
            elif console_job.job.result:
                for protocol in Protocol.objects.filter(study__slug=console_job.job.result["slug"], from_pack=True):
                    add_agents(protocol, console_job.user.username)
        for stored in filter(None, map(console_job.job.payload.get, ("upload", "normalise"))):
            default_storage.delete(stored)


def add_agents(protocol: Protocol, actor: str = "") -> list[str]:
    """Puts a protocol's agents among the site's, and returns their names. One whose name is taken is left out. The
    log names the `actor`, who may then delete them."""
    added = []
    for card in protocol.agents.values():
        if default_storage.exists(stored := agent_file(card["fingerprint"])):
            with suppress(AgentError):
                install(stored, catalog.new_path(card["name"], settings.AGENTS_FOLDER))
                added.append(card["name"])
    for name in added if actor else ():
        audit.record(actor, ADDED.format(name))
    return added


def install(stored: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".new-") as folder:
        fetch(stored, Path(folder)).replace(target)


def _shelve(console_job: ConsoleJob, stored: str) -> None:
    name = AgentImport.model_validate(console_job.job.payload).name
    try:
        install(stored, catalog.new_path(name, settings.AGENTS_FOLDER))
        audit.record(console_job.user.username, ADDED.format(name))
    except AgentError as error:  # the name has been taken meanwhile
        Job.objects.filter(pk=console_job.job_id).update(state=Job.State.FAILED, error=str(error), result=None)
    transaction.on_commit(lambda: default_storage.delete(stored))
