"""Writes the export beside its destination and then moves it there, so that a killed export leaves none."""

import glob
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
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
from analysis.errors import AnalysisError
from studies.database import snapshot
from studies.errors import StudyError
from studies.fieldwork.places import drop_overdue
from studies.fieldwork.scoring import Scoring
from studies.kinds.columns import OF_TRIAL
from studies.models import Pool, Protocol, Study
from studies.outputs.export import materials, past
from studies.outputs.export.codebook import Codebook, codebook
from studies.outputs.export.item_names import design_and_plan
from studies.outputs.export.joining import Join
from studies.outputs.export.moves import move_rows
from studies.outputs.export.rows import Row, item_rows, people_rows
from studies.outputs.export.writers import Table
from studies.outputs.paper.description import write_description
from studies.outputs.paper.supplement import supplement
from studies.protocols import history, waves
from studies.protocols.history.audit import COMMAND_LINE
from studies.services import report_files
from studies.services.reports import count_withdrawn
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
    return deliver(study, out, pool, lambda draft: write(study, draft, pool, xlsx, progress), actor=actor)


def deliver(
    study: Study,
    out: Path,
    pool: Pool,
    fill: Callable[[Path], Manifest],
    *,
    public: bool = False,
    actor: str = COMMAND_LINE,
) -> Manifest:
    """Has `fill` write an export into an empty folder, and moves that to `out`."""
    out = out.resolve()
    # Exports to one folder take turns. The lock is in our own folder, since its file stays behind.
    with FileLock(settings.HOME / "locks" / _lock_name(out)):
        _check_destination(out, study, pool, public)
        for wave in (study, *waves.earlier(study)):
            drop_overdue(wave, pool)
            if pool == Pool.REAL:
                history.look(wave, history.Look.EXPORT, actor)
        while True:
            before = count_withdrawn(study, pool)
            with _draft(out) as draft:
                try:
                    manifest = fill(draft)
                except (OSError, AnalysisError):
                    if count_withdrawn(study, pool) == before:  # or else an erasure has deleted its private draft
                        raise
                    continue
                if count_withdrawn(study, pool) == before:  # or else it holds answers that have been erased meanwhile
                    _move(draft, out)
                    return manifest


def write(study: Study, root: Path, pool: Pool, xlsx: bool = False, progress: Progress | None = None) -> Manifest:
    try:
        with snapshot():
            return _write(Study.objects.get(pk=study.pk), root, pool, xlsx, progress)[0]
    except xlsxwriter.exceptions.XlsxFileError as error:
        raise StudyError(f"the workbook cannot be written: {error}") from None


def private_draft(study: Study, pool: Pool, out: Path) -> AbstractContextManager[Path]:
    """For full data of which `out` gets only a part. It lies in our own folder, since that of `out` may be shared."""
    return _draft(report_files.scratch_of(study.pk, pool) / _lock_name(out.resolve()))


def _lock_name(out: Path) -> str:
    return f"export-{hashlib.sha256(os.fsencode(out.name)).hexdigest()[:16]}"


@contextmanager
def _draft(out: Path) -> Iterator[Path]:
    out.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{out.name}.exporting-"
    for leftover in out.parent.glob(glob.escape(prefix) + "*"):  # of a killed export, and full of people's answers
        shutil.rmtree(leftover)
    with TemporaryDirectory(dir=out.parent, prefix=prefix) as temporary:
        yield Path(temporary) / "export"


def _write(
    study: Study,
    root: Path,
    pool: Pool,
    xlsx: bool,
    progress: Progress | None,
    remember: Callable[[Row], None] = lambda person: None,
) -> tuple[Manifest, Codebook]:
    for folder in ("data", "materials/thumbnails"):
        (root / folder).mkdir(parents=True)
    people = study.participants.filter(pool=pool)
    used, current = past.taken(study, pool), past.in_force(study, pool)
    protocols = list({protocol.pk: protocol for protocol in (*used, current)}.values())
    scoring = Scoring.of(study, pool)
    book, (design, plan) = codebook(protocols, scoring), design_and_plan(scoring)
    summary = None
    if join := Join.of(study, pool):
        earlier, its_book = _write(join.followed, root / join.folder, pool, False, None, join.remember)
        book, design = join.codebook(book, its_book), join.design(design, earlier.design)
        summary = join.summary(current.study, earlier)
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
            person |= join.rows.get(person["participant"], {}) if join else {}
            tables["participants"].add(person)
            remember(person)
            for trial in trials:
                tables["trials"].add(trial)
                for use in trial.get("panel_use", ()) if "panels" in tables else ():
                    tables["panels"].add({name: trial[name] for name in OF_TRIAL} | {"revealed": False} | use)
            if progress and done % 100 == 0:
                progress(done, total)
        for move in move_rows(people, scoring) if "moves" in tables else ():
            tables["moves"].add(move)
        files = {name: table.finish() for name, table in tables.items()}
    materials.describe(root, current.study.title, pool, book)
    for protocol in protocols:
        materials.write_protocol(root, protocol, names)
        (root / supplement_name(protocol.hash)).write_text(supplement(protocol), encoding="utf-8")
    write_description(root, used, current)
    stored = Protocol.objects.get(pk=current.pk)
    manifest = Manifest(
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
        lacking_levels={
            one.hash: tuple(level for level in current.study.factor_of if level not in one.study.factor_of)
            for one in used
        },
        changed_keys=tuple(scoring.changed_keys),
        earlier_items=tuple(item["item"] for item in items if item["item"] not in in_force),
        panels=files.pop("panels", None),
        moves=files.pop("moves", None),
        files=files,
        declined=study.declined if pool == Pool.REAL else 0,
        erased_finishers=past.erased_finishers(study, pool),
        unblinded_at=history.unblinded_at(study) if pool == Pool.REAL else None,
        earlier_wave=summary,
        rejected_clips=sum(map(len, replaced(stored).values())),
        blind_scores=materials.in_order(stored.findings["blind_scores"]),
        flaws=materials.in_order({one.hash: one.bundle.flaws for one in used or protocols if one.bundle.flaws}),
        software=materials.in_order(stored.findings["software"]) | {"secondguess": version("secondguess")},
    )
    (root / MANIFEST_NAME).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return manifest, book


def _check_destination(out: Path, study: Study, pool: Pool, public: bool) -> None:
    if not out.exists() or not any(out.iterdir()):
        return
    try:
        earlier = Manifest.model_validate_json((out / MANIFEST_NAME).read_bytes())
    except (FileNotFoundError, ValidationError):
        raise StudyError(f"{out} is not empty and holds no export. Choose another folder") from None
    if (earlier.slug, earlier.pool) != (study.slug, pool):
        raise StudyError(f"{out} holds the {earlier.pool} data of {earlier.slug!r}. Choose another folder")
    if earlier.public != public:  # a file that only the full export has would be published with the rest
        raise StudyError(f"{out} holds a {'public' if earlier.public else 'full'} export. Choose another folder")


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
