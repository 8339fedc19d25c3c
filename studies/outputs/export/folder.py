"""Writes the export beside its destination and then moves it there, so that a killed export leaves none."""

import glob
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import xlsxwriter
from django.conf import settings
from django.utils import timezone
from filelock import FileLock
from pydantic import ValidationError

from analysis.data.description import supplement_name
from analysis.data.manifest import MANIFEST_NAME, Manifest
from studies.database import snapshot
from studies.errors import StudyError
from studies.fieldwork.places import drop_overdue
from studies.fieldwork.scoring import Scoring
from studies.kinds.columns import OF_TRIAL
from studies.models import Participant, Pool, Protocol, Study
from studies.outputs.export import materials, past
from studies.outputs.export.codebook import codebook
from studies.outputs.export.item_names import design_and_plan
from studies.outputs.export.rows import item_rows, people_rows
from studies.outputs.export.writers import Table
from studies.outputs.paper.description import write_description
from studies.outputs.paper.supplement import supplement
from studies.protocols import history
from studies.protocols.history.audit import COMMAND_LINE
from studies.sources.games.rejections import replaced

Progress = Callable[[int, int], None]
WORKBOOK = "data.xlsx"


def export(
    study: Study,
    out: Path,
    pool: Pool = Pool.REAL,
    *,
    xlsx: bool = False,
    progress: Progress | None = None,
    actor: str = COMMAND_LINE,
) -> Manifest:
    """`out` is new, empty, or an earlier export of the same people, whose files are then replaced."""
    out = out.resolve()
    # Exports to one folder take turns. The lock is in our own folder, since its file stays behind.
    with FileLock(settings.HOME / "locks" / f"export-{hashlib.sha256(os.fsencode(out.name)).hexdigest()[:16]}"):
        _check_destination(out, study, pool)
        drop_overdue(study, pool)
        if pool == Pool.REAL:
            history.look(study, history.Look.EXPORT, actor)
        withdrawn = study.participants.filter(pool=pool, state=Participant.State.WITHDRAWN)
        while True:
            before = withdrawn.count()
            with _draft(out) as draft:
                try:
                    with snapshot():
                        manifest = _write(Study.objects.get(pk=study.pk), draft, pool, xlsx, progress)
                except xlsxwriter.exceptions.XlsxFileError as error:
                    raise StudyError(f"the workbook cannot be written: {error}") from None
                (draft / MANIFEST_NAME).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
                if withdrawn.count() == before:  # or else it holds answers that have been erased meanwhile
                    _move(draft, out)
                    return manifest


@contextmanager
def _draft(out: Path) -> Iterator[Path]:
    out.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{out.name}.exporting-"
    for leftover in out.parent.glob(glob.escape(prefix) + "*"):  # of a killed export, and full of people's answers
        shutil.rmtree(leftover)
    with TemporaryDirectory(dir=out.parent, prefix=prefix) as temporary:
        draft = Path(temporary) / "export"
        for folder in ("data", "materials/thumbnails"):
            (draft / folder).mkdir(parents=True)
        yield draft


def _write(study: Study, root: Path, pool: Pool, xlsx: bool, progress: Progress | None) -> Manifest:
    people = study.participants.filter(pool=pool)
    used, current = past.taken(study, pool), past.in_force(study, pool)
    protocols = list({protocol.pk: protocol for protocol in (*used, current)}.values())
    scoring = Scoring.of(study, pool)
    book, (design, plan) = codebook(protocols, scoring), design_and_plan(scoring)
    items, names = item_rows(protocols, scoring)
    in_force = {name for (pk, _, _), name in names.items() if pk == current.pk}
    stem = f"study-{re.sub('[^a-z0-9]', '', study.slug)}" + ("" if pool == Pool.REAL else f"_pool-{pool}")
    with ExitStack() as stack:
        options = {"constant_memory": True, "tmpdir": root.parent}
        workbook = xlsx and stack.enter_context(xlsxwriter.Workbook(root / WORKBOOK, options))
        tables = {}
        for name, columns in book.tables.items():
            sheet = workbook.add_worksheet(name) if workbook else None
            table = Table(root, f"data/{stem}_table-{name}_data.csv", list(columns), book.answers, sheet)
            tables[name] = stack.enter_context(closing(table))
        for item in items:
            tables["items"].add(materials.copy_thumbnail(root, item))
        total = people.count()
        for done, (person, trials) in enumerate(people_rows(people, scoring), 1):
            tables["participants"].add(person)
            for trial in trials:
                tables["trials"].add(trial)
                for use in trial.get("panel_use", ()) if "panels" in tables else ():
                    tables["panels"].add({name: trial[name] for name in OF_TRIAL} | {"revealed": False} | use)
            if progress and done % 100 == 0:
                progress(done, total)
        files = {name: table.finish() for name, table in tables.items()}
    materials.describe(root, current.study.title, pool, book)
    for protocol in protocols:
        materials.write_protocol(root, protocol, names)
        (root / supplement_name(protocol.hash)).write_text(supplement(protocol), encoding="utf-8")
    write_description(root, used, current)
    stored = Protocol.objects.get(pk=current.pk)
    return Manifest(
        slug=study.slug,
        title=current.study.title,
        exported_at=timezone.now(),
        pool=pool.value,
        protocols=tuple(protocol.hash for protocol in used or protocols),
        protocol=current.hash,
        history=() if pool == Pool.SIMULATED else tuple(past.steps(study)),
        design=design.model_copy(update={"participants": history.now(study).places}) if pool == Pool.REAL else design,
        plan=plan,
        plan_amended=current.study.analysis != protocols[0].study.analysis,
        changed_keys=tuple(scoring.changed_keys),
        earlier_items=tuple(item["item"] for item in items if item["item"] not in in_force),
        panels=files.pop("panels", None),
        files=files,
        declined=study.declined if pool == Pool.REAL else 0,
        erased_finishers=past.erased_finishers(study, pool),
        unblinded_at=history.unblinded_at(study) if pool == Pool.REAL else None,
        rejected_clips=sum(map(len, replaced(stored).values())),
        blind_scores=materials.in_order(stored.findings["blind_scores"]),
        flaws=materials.in_order({one.hash: one.bundle.flaws for one in used or protocols if one.bundle.flaws}),
        software=materials.in_order(stored.findings["software"]) | {"secondguess": version("secondguess")},
    )


def _check_destination(out: Path, study: Study, pool: Pool) -> None:
    if not out.exists() or not any(out.iterdir()):
        return
    try:
        earlier = Manifest.model_validate_json((out / MANIFEST_NAME).read_bytes())
    except (FileNotFoundError, ValidationError):
        raise StudyError(f"{out} is not empty and holds no export. Choose another folder") from None
    if (earlier.slug, earlier.pool) != (study.slug, pool):
        raise StudyError(f"{out} holds the {earlier.pool} data of {earlier.slug!r}. Choose another folder")


def _move(draft: Path, out: Path) -> None:
    if not out.exists():
        draft.rename(out)
        return
    # The manifest goes first and comes back last, so a folder with one is always whole. An old workbook would keep
    # the answers of someone who has withdrawn since. What the user has added stays.
    for name in (MANIFEST_NAME, WORKBOOK):
        (out / name).unlink(missing_ok=True)
    manifest = (draft / MANIFEST_NAME).rename(draft.with_name(MANIFEST_NAME))
    shutil.copytree(draft, out, copy_function=shutil.move, dirs_exist_ok=True)
    manifest.rename(out / MANIFEST_NAME)
