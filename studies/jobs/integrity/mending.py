"""The job that mends. The job that made a lost file is run again under another key, so that what it makes can be
compared with what participants saw before anything is replaced. No item and no file that is intact ever changes."""

import json
import re
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from PIL import Image, ImageChops, ImageStat

from saliency.explanation import VERSION
from studies.errors import StudyError, sentence
from studies.jobs import queue
from studies.jobs.integrity import copies
from studies.jobs.kinds import REFUSALS, Progress, call
from studies.jobs.payloads import Mending
from studies.jobs.rendering.work import files_of
from studies.models import Job, Protocol, StoredFile, Study
from studies.protocols.history import audit
from studies.storage import hashes
from studies.storage.files import agent_file, fetch, scratch, store

ACTOR = "(Secondguess)"
FROM_BACKUP = "take it from a backup with `secondguess doctor --mend-from BACKUP.zip`"
NO_COPY = {
    "stimuli": "it came from a study pack, and no job here made it. Give that pack to `--mend-from`",
    "uploads": "the console has no copy of it. Upload it under Design, or publish the study's folder again",
    "agents": "this site no longer has that agent. Add it again",
}
INPUTS = ("scores/", "games/", "uploads/")
REDRAWN = (
    "lost stimuli were drawn again from the same material, and are not known to be the same byte for byte. "
    "The study's log says which, and when"
)
LEAST_DIFFERENCE = 1.0  # mean, of 255: processors round differently, which comes to far less


def mend(job: Job, progress: Progress, payload: Mending) -> dict[str, Any]:
    """Why a file stays lost is kept with the file."""
    still_lost = StoredFile.objects.filter(name__startswith=payload.stem).exclude(fault="")
    try:
        _mend(payload.stem, job.key, progress)
    except REFUSALS as error:
        still_lost.update(obstacle=sentence(error))
    except Exception as error:
        if job.attempts >= queue.MAX_ATTEMPTS:
            still_lost.update(obstacle=f"Making it again failed ({type(error).__name__}: {error}). Or {FROM_BACKUP}.")
        raise
    return {}


def perform(job: Job, progress: Progress) -> dict[str, Any]:
    """Does any job, once the stored files that it reads are intact."""
    if job.kind != queue.MEND:
        _mend_inputs(job, progress)
    return call(job, progress)


def _mend_inputs(job: Job, progress: Progress) -> None:
    """Before a job reads the scores, games, uploads and agents that its payload names."""
    payload = json.dumps(job.payload)
    names = {found[0] for found in hashes.LASTING.finditer(payload) if found[0].startswith(INPUTS)}
    for name in sorted(names):
        if hashes.check(name).fault:
            try:
                _mend(hashes.stem_of(name), job.key, progress)
            except StudyError as error:
                raise StudyError(f"it is made from {job.payload.get('name', name)}, which is lost: {error}") from None
    for name in map(agent_file, set(re.findall(r'"fingerprint": "(\w+)"', payload))):
        if default_storage.exists(name) and hashes.check(name).fault:  # a worker has the bundled agents by itself
            _mend(hashes.stem_of(name), job.key, progress)


def _mend(stem: str, asker: str, progress: Progress) -> None:
    if not (lost := [state for state in map(hashes.check, _names(stem)) if state.fault]):
        return
    if maker := _maker(stem):
        _make_again(maker, lost, asker, progress)
    elif not all(copies.from_this_machine(state.name) for state in lost):
        raise StudyError(f"{NO_COPY.get(stem.partition('/')[0], 'Publish the study again')}, or {FROM_BACKUP}")


def _maker(stem: str) -> Job | None:
    return Job.objects.filter(key=hashes.key_of(stem), state=Job.State.DONE).first()


def _names(stem: str) -> list[str]:
    if maker := _maker(stem):
        return files_of(maker)
    return list(StoredFile.objects.filter(name__startswith=stem).values_list("name", flat=True))


def _make_again(maker: Job, lost: list[StoredFile], asker: str, progress: Progress) -> None:
    trial = Job(key=queue.digest(asker, maker.key), kind=maker.kind, payload=maker.payload)
    trial.result = perform(trial, progress)
    try:
        made = dict(zip(files_of(maker), files_of(trial), strict=False))
        unlike = [one for one in lost if one.name not in made or _hash(made[one.name]) != one.sha256]
        shown = [state for state in unlike if state.name.startswith("stimuli/")]
        if shown and (change := _change(maker, trial, lost)):
            raise StudyError(
                f"drawn again, it would not be what participants have seen: {change}. Publish any amendment, "
                f"which draws a new one for newcomers, or {FROM_BACKUP}"
            )
        if any(made[state.name] != trial.result["thumbnail"] for state in shown):
            _warn(maker)
        for state in lost:
            with scratch() as folder:
                hashes.record([store(state.name, fetch(made[state.name], folder))])
            _log(maker, state, same=state not in unlike)
    finally:
        for name in files_of(trial):
            default_storage.delete(name)


def _change(maker: Job, trial: Job, lost: list[StoredFile]) -> str:
    """For files that are not known to have come out the same: the sign, if any, that they show something else."""
    before, now = maker.result or {}, json.loads(json.dumps(trial.result).replace(trial.key, maker.key))
    if before.get("engine", now.get("engine")) != now.get("engine"):
        return f"it was made with {before['engine']}, and the engine is now {now.get('engine')}"
    if now["side"] != before["side"]:
        return "its size, length or caption differs"
    if maker.kind == "board" and lost[0].sha256:  # a drawing, in which nothing is rounded
        return "the board's picture differs"
    if maker.key != queue.digest(maker.kind, VERSION, maker.payload):
        return "this version of Secondguess may draw it differently"
    kept = set(files_of(maker)) - {state.name for state in lost}
    if any(_differ(name, name.replace(maker.key, trial.key)) for name in kept if name.endswith(".png")):
        return "its pictures differ from those that are left"
    return ""


def _differ(*names: str) -> bool:
    with default_storage.open(names[0]) as first, default_storage.open(names[1]) as second:
        difference = ImageChops.difference(Image.open(first), Image.open(second))
        return max(ImageStat.Stat(difference).mean) > LEAST_DIFFERENCE


def _hash(name: str) -> str:
    with default_storage.open(name) as file:
        return hashes.measure(name, file).sha256


def _warn(maker: Job) -> None:
    with transaction.atomic():
        for protocol in Protocol.objects.select_for_update().filter(pk__in=maker.protocols.filter(state="ready")):
            if REDRAWN not in protocol.findings["warnings"]:
                protocol.findings["warnings"].append(REDRAWN)
                protocol.save(update_fields=["findings"])


def _log(maker: Job, state: StoredFile, *, same: bool) -> None:
    if same:
        outcome = "It is the same, byte for byte."
    elif state.sha256:
        outcome = "It is from the same material, but its bytes differ."
    else:
        outcome = "It is from the same material, but no hash of it was recorded to compare with."
    for study in Study.objects.filter(protocols__jobs=maker).distinct():
        audit.record(ACTOR, f"Made the {state.fault} file {state.name} again. {outcome}", study)
