"""Writes a public export from a full one. It copies only what it knows, so nothing else in that folder can leak."""

import hashlib
import json
import secrets
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from agents import plugins
from agents.errors import AgentError
from analysis.data.manifest import MANIFEST_NAME, Manifest, TableFile
from analysis.errors import AnalysisError
from analysis.phrases import counted, listed
from analysis.plan import Plan
from analysis.reading.export import read_manifest
from analysis.repeating import differences
from analysis.traits import trait_of
from studies.models import Pool, Protocol, Study
from studies.outputs.export import folder
from studies.outputs.export.joining import HOURS, joined_name
from studies.outputs.export.materials import write_json
from studies.outputs.public import coarsening
from studies.outputs.public.kinds import BACKGROUND, Kind, Kinds
from studies.outputs.public.notes import Notes
from studies.protocols.frozen import frozen

README = "README.md"
NUMBER = r"(-?\d+(\.\d+)?(e[+-]?\d+)?)?"
Pseudonyms = defaultdict[str, str]


@dataclass(frozen=True)
class Written:
    manifest: Manifest
    notes: Notes
    people: pd.DataFrame  # the participant table


def export_public(study: Study, out: Path, pool: Pool = Pool.REAL, progress: folder.Progress | None = None) -> Written:
    """`out` is new, empty, or an earlier public export of the same people."""
    made = []

    def fill(draft: Path) -> Manifest:
        with folder.private_draft(study, pool, out) as full:
            folder.write(study, full, pool, progress=progress)
            made.append(write_public(full, draft))
        return made[-1].manifest

    folder.deliver(study, out, pool, fill, public=True)
    return made[-1]


def write_public(full: Path, root: Path, names: Pseudonyms | None = None) -> Written:
    """The pseudonyms are drawn anew each time, and are shared by the waves."""
    names = defaultdict(lambda: f"s{secrets.token_hex(6)}") if names is None else names
    manifest, earlier = read_manifest(full), None
    if wave := manifest.earlier_wave:
        earlier = write_public(full / wave.folder, root / wave.folder, names)
    stored = Protocol.objects.filter(study__slug=manifest.slug, hash__in=[*manifest.protocols, manifest.protocol])
    protocols = {protocol.hash: frozen(protocol.pk) for protocol in stored}
    kinds = Kinds(list(protocols.values()), protocols[manifest.protocol])
    notes, files, kept = Notes(manifest.slug, manifest.pool, earlier=earlier.notes if earlier else None), {}, {}
    (root / "data").mkdir(parents=True, exist_ok=True)
    for name, file in _tables(manifest):
        table = _published(_read(full / file.path), name, kinds, names, notes, earlier, manifest.plan)
        if name == "participants":
            people = table = _unremarkable(table, manifest, notes)
        files[name], kept[name] = _write(table, root, file.path), set(table)
    _describe(full, root, kept, notes)
    public = _undated(manifest, full, files, names)
    (root / MANIFEST_NAME).write_text(public.model_dump_json(indent=2) + "\n", encoding="utf-8")
    _repeat_tests(full, root, manifest, notes)
    (root / README).write_text(notes.readme, encoding="utf-8")
    return Written(public, notes, people)


def _tables(manifest: Manifest) -> Iterator[tuple[str, TableFile]]:
    yield from manifest.files.items()
    yield from ((name, file) for name, file in manifest if isinstance(file, TableFile))


def _read(path: Path) -> pd.DataFrame:
    """As text, so that every cell that is kept is written as it was."""
    return pd.read_csv(path, dtype=object, na_filter=False, encoding="utf-8")


def _write(table: pd.DataFrame, root: Path, path: str) -> TableFile:
    table.to_csv(root / path, index=False, encoding="utf-8", lineterminator="\r\n")
    with (root / path).open("rb") as file:
        return TableFile(path=path, rows=len(table), sha256=hashlib.file_digest(file, "sha256").hexdigest())


def _published(
    table: pd.DataFrame, name: str, kinds: Kinds, names: Pseudonyms, notes: Notes, earlier: Written | None, plan: Plan
) -> pd.DataFrame:
    if "participant" in table:
        table = table.assign(participant=[names[old] for old in table.participant])
        table = table.sort_values("participant", kind="stable")
    columns = {}
    for column in map(str, table):
        if earlier and name == "participants" and "@" in column:
            cells = _joined(table, column, earlier, notes)
        elif column == "duration_s" and name == "participants" and (least := plan.exclude.min_duration_s):
            cells = (pd.to_numeric(table[column]) < least).map({True: "0", False: ""})
            notes.coarser[column] = f"It is 0 under the plan's {least:g} seconds, and otherwise empty."
        else:
            cells = _own(table[column], column, kinds.of(name, column), notes)
        if cells is not None:
            columns[column] = cells
    return pd.DataFrame(columns)


def _own(cells: pd.Series, column: str, kind: Kind, notes: Notes) -> pd.Series | None:
    if kind in (Kind.NUMBER, Kind.AMOUNT) and not pd.Series(cells.unique(), dtype=object).str.fullmatch(NUMBER).all():
        kind = Kind.UNDECLARED
    width = coarsening.AGE_BAND if trait_of(column) == "Age" else None
    if kind == Kind.AMOUNT and (made := coarsening.banded(cells, width)):
        cells, notes.coarser[column] = made.cells, made.how
    elif kind not in (Kind.NUMBER, Kind.LABEL, Kind.PSEUDONYM, Kind.BRANCH, Kind.OPTION):
        notes.removed[column] = kind
        return None
    notes.background |= {column: kind} if kind in BACKGROUND else {}
    return cells


def _unremarkable(people: pd.DataFrame, manifest: Manifest, notes: Notes) -> pd.DataFrame:
    """Withholds answers until several people share each combination of them. Those that the plan uses are kept first.
    An earlier wave's answers are published with that wave, so they are taken as known."""
    used, earlier = _used(manifest.plan), notes.earlier
    copied = {joined_name(column, earlier.slug) for column in earlier.background} if earlier else set()
    known = ["state", *copied.intersection(people)]
    for column in sorted((one for one in notes.background if one not in copied), key=lambda one: one not in used):
        blank = "" if notes.background[column] == Kind.AMOUNT else coarsening.WITHHELD
        cells = coarsening.shared(people[column], people.groupby(known).ngroup(), blank)
        if count := int((cells != people[column]).sum()):
            how = f"So that nobody stands out, it is {blank or 'empty'} for {counted(count, 'participant')}."
            notes.coarser[column] = f"{notes.coarser.get(column, '')} {how}".strip()
        people, known = people.assign(**{column: cells}), [*known, column]
    return people


def _joined(table: pd.DataFrame, column: str, earlier: Written, notes: Notes) -> pd.Series | None:
    """A copy of the earlier wave's public column. Bands made of fewer people would tell more than it does."""
    theirs = earlier.notes
    source = next((one for one in (*earlier.people, *theirs.removed) if joined_name(one, theirs.slug) == column), None)
    if source is None and column == joined_name(HOURS, theirs.slug):  # The recruiter holds these hours too.
        return _own(table[column], column, Kind.AMOUNT, notes)
    if source not in earlier.people:
        notes.removed[column] = theirs.removed.get(source or "", Kind.UNDECLARED)
        return None
    notes.coarser |= {column: theirs.coarser[source]} if source in theirs.coarser else {}
    notes.background |= {column: theirs.background[source]} if source in theirs.background else {}
    return table.participant.map(dict(zip(earlier.people.participant, earlier.people[source], strict=True))).fillna("")


def _describe(full: Path, root: Path, kept: dict[str, set[str]], notes: Notes) -> None:
    """The codebook and the materials, which are the researcher's and say nothing of participants."""
    book = _read(full / "codebook.csv")
    book = book[[column.removeprefix("'") in kept.get(table, ()) for table, column in book[["table", "column"]].values]]
    more = [notes.coarser.get(column, "") for column in book.column]
    book = book.assign(description=[f"{was} {how}".strip() for was, how in zip(book.description, more, strict=True)])
    _write(book, root, "codebook.csv")
    meanings = book.drop_duplicates("column")[["column", "description"]].values
    description = json.loads((full / "dataset_description.json").read_bytes())
    description["variableMeasured"] = [
        {"@type": "PropertyValue", "name": column, "description": meaning.removeprefix("'")}
        for column, meaning in meanings
    ]
    write_json(root / "dataset_description.json", description)
    shutil.copytree(full / "materials", root / "materials", dirs_exist_ok=True)
    for path in (root / "materials").glob("protocol-*.json"):
        write_json(path, {key: value for key, value in json.loads(path.read_bytes()).items() if key != "frozen_at"})


def _undated(manifest: Manifest, full: Path, files: dict[str, TableFile], names: Pseudonyms) -> Manifest:
    """With the counts that the report would have worked out from the times."""
    looks = [step.at for step in manifest.history if step.kind == "look" and step.at]
    keys = [
        key.model_copy(update={"at": None, "after_look": any(key.at and look < key.at for look in looks)})
        for key in manifest.changed_keys
    ]
    changes: dict[str, Any] = {name: file for name, file in files.items() if name not in manifest.files}
    changes |= {
        "public": True,
        "exported_at": None,
        "unblinded_at": None,
        "finished_after_look": _finished_after_look(manifest, full),
        "history": tuple(step.model_copy(update={"at": None, "until": None}) for step in manifest.history),
        "changed_keys": tuple(keys),
        "erased_finishers": tuple(sorted(names[old] for old in manifest.erased_finishers or ())),
        "files": {name: files[name] for name in manifest.files},
    }
    return manifest.model_copy(update=changes)


def _finished_after_look(manifest: Manifest, full: Path) -> int:
    ends = _read(full / manifest.files["participants"].path).finished_at
    return sum(datetime.fromisoformat(end) > look for end in ends if end) if (look := manifest.unblinded_at) else 0


def _repeat_tests(full: Path, root: Path, manifest: Manifest, notes: Notes) -> None:
    """Runs the plan on both exports."""
    used = _used(manifest.plan)
    causes = [f"{column} is coarser" for column in notes.coarser if column in used]
    causes += [f"{column} is removed" for column in notes.removed if column in used]
    try:
        plugins.load()
        notes.differences = list(differences(full, root))
    except (AnalysisError, AgentError) as error:
        notes.doubt = f"The planned tests could not be compared with those of the full data: {error}"
        return
    if notes.differences:
        why = listed(causes) if causes else "they depend on the order of the people, as random resampling does"
        notes.doubt = f"Some planned tests give other results, since {why}."
    if coded := manifest.plan.codes:
        notes.doubt += (
            f" The tests of {listed(coded)} cannot be repeated, since the texts that coders score are removed."
        )
        notes.doubt = notes.doubt.strip()


def _used(plan: Plan) -> set[str]:
    return set(_words(plan.model_dump(mode="json", exclude={"labels"})))


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _words(inner)
