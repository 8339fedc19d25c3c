"""A study in the console: made from a template, checked, and frozen as the protocol that is under review."""

import hashlib
import shutil
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.utils.text import slugify

from agents import catalog
from agents.errors import AgentError
from studies.errors import StudyError
from studies.models import Candidate, Membership, Pool, Protocol, Role, Study
from studies.protocols import templates
from studies.protocols.published import as_published
from studies.services import folders, publish, reports, uploads
from studies.services.publish import candidate as candidate
from studies.storage import hashes
from studies.storage.files import agent_file
from studies.studyfile import Bundle, InvalidStudy, Mistake, check, packed_agents, yamltext
from studies.studyfile.loading import FILE_NAME
from studies.texts.folder import status


def create(template: str, name: str, owner: User) -> Study:
    if not (slug := slugify(name)[:50].strip("-_")):
        raise StudyError("a study's name needs some Latin letters or digits")
    taken = StudyError(f"there is already a study named {slug!r}. Choose another name")
    try:
        with transaction.atomic():
            study = Study.objects.create(slug=slug)
            Membership.objects.create(study=study, user=owner, role=Role.OWNER)
            if folders.folder_of(study).exists():
                raise taken
            templates.create(template, folders.folder_of(study), in_console=True)
    except IntegrityError:
        raise taken from None
    return study


def delete(study: Study) -> None:
    if study.participants.filter(pool__in=[Pool.REAL, Pool.PILOT]).exists():
        raise StudyError("people have taken part, so the study cannot be deleted. Close it instead")
    if follower := study.followers.first():
        raise StudyError(f"{follower.slug!r} follows this study, so it cannot be deleted")
    reports.discard(study.console_jobs.all())
    Study.objects.filter(pk=study.pk).delete()
    shutil.rmtree(folders.folder_of(study), ignore_errors=True)


def checked(
    study: Study, source: str | None = None, unsaved: dict[str, str] | None = None, *, find_slips: bool = True
) -> Bundle:
    """The study's files, with `source` and `unsaved` in place of the saved ones. Raises `InvalidStudy`."""
    ensure_folder(study)
    source = folders.read(study, FILE_NAME) if source is None else source
    path = folders.folder_of(study) / FILE_NAME
    bundle = check(source, path, settings.AGENTS_FOLDER, unsaved=unsaved, find_slips=find_slips, published=as_published)
    if bundle.slug != study.slug:  # it would be frozen into someone else's study
        line = yamltext.parse(source).line_of(("slug",))
        text = f"a study keeps its name. Write {study.slug!r} here"
        raise InvalidStudy([Mistake(text, FILE_NAME, line, ("slug",), key="slug")])
    return bundle


def render(study: Study) -> Protocol:
    bundle = checked(study)
    return propose(study, bundle, _rejected(candidate(study), bundle))


def propose(study: Study, bundle: Bundle, rejected: publish.Rejected) -> Protocol:
    # Nobody gets it before the launch, which is where an amendment has to be confirmed.
    protocol = publish.freeze(bundle, amend=True, rejected=rejected)
    Candidate.objects.update_or_create(study=study, defaults={"protocol": protocol, "replaces": study.protocol})
    return protocol


def differs(study: Study, protocol: Protocol, bundle: Bundle | None = None) -> bool:
    """Whether the editor's files would make another protocol than this. `bundle` saves reading them again."""
    if not (folder := folders.folder_of(study).resolve()).exists():
        return False
    try:
        source, path = folders.read(study, FILE_NAME), folder / FILE_NAME
        bundle = bundle or check(source, path, settings.AGENTS_FOLDER, find_slips=False, skim=True)
        return (
            protocol.hash != publish.protocol_hash(bundle, protocol.uploads, protocol.rejected)
            or protocol.uploads.keys() != {*bundle.own_files}
            or any(stored != f"uploads/{_digest(folder, name)}" for name, stored in protocol.uploads.items())
        )
    except StudyError:
        return True


def ensure_folder(study: Study) -> None:
    """A study from the command line or from a pack gets its files when someone first needs them."""
    if not folders.folder_of(study).exists() and (protocol := candidate(study)):
        restore(study, protocol)


def restore(study: Study, protocol: Protocol) -> None:
    """Puts a protocol's files back into the editor, and its agents among the site's. One whose name means another
    agent here stays with the study."""
    with folders.replacing(study) as folder:
        write_out(protocol, folder)
    uploads.add_agents(protocol)
    for card in protocol.agents.values():
        if default_storage.exists(stored := agent_file(card["fingerprint"])):
            own = folders.folder_of(study) / packed_agents.FOLDER / f"{card['name']}{catalog.SUFFIX}"
            if _site_has(card["name"], card["fingerprint"]):
                own.unlink(missing_ok=True)
            else:
                uploads.install(stored, own)


def _site_has(name: str, fingerprint: str) -> bool:
    try:
        return catalog.find(name, settings.AGENTS_FOLDER).fingerprint == fingerprint
    except AgentError:
        return False


def write_out(protocol: Protocol, folder: Path) -> None:
    """Writes the study folder that a protocol was frozen from."""
    for name, text in (protocol.texts | {FILE_NAME: protocol.source}).items():
        if name not in protocol.uploads:  # a workbook is both
            _prepared(folder, name).write_text(text, encoding="utf-8")
    for name, stored in protocol.uploads.items():
        if hashes.check(stored).fault:
            continue  # so that the study file's check asks for it
        with default_storage.open(stored) as source, _prepared(folder, name).open("wb") as target:
            shutil.copyfileobj(source, target)


def _prepared(folder: Path, name: str) -> Path:
    if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
        raise StudyError(f"{name[:60]} lies outside the study's folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _rejected(protocol: Protocol | None, bundle: Bundle) -> publish.Rejected:
    """Rejections outlast an edit, unless their clip set has gone."""
    return {name: keys for name, keys in publish.rejections_for(bundle, protocol).items() if name in bundle.study.clips}


def _digest(folder: Path, name: str) -> str:
    found = status(folder, name)
    return _cached_digest(folder, name, found.st_size, found.st_mtime_ns)


@lru_cache(maxsize=2 * folders.MAX_FILES)
def _cached_digest(folder: Path, name: str, size: int, changed: int) -> str:
    with (folder / name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
