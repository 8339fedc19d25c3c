"""Opens a pack from anywhere. Nothing is written before its names and sizes have passed."""

import hashlib
import json
import re
import shutil
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from studies.errors import StudyError
from studies.outputs.packs.contents import FILE, INDEX, MAX_BYTES, MAX_FILES, MAX_INDEX_BYTES, Index, named_hash


def extract(path: Path, folder: Path) -> Index:
    """Puts the files that the index names into `folder`, under their names in the pack."""
    try:
        with ZipFile(path) as archive:
            members, root = _members(archive, path.name)
            with archive.open(members[root + INDEX]) as file:
                index = _index(file.read(MAX_INDEX_BYTES))
            for name in sorted(index.files):
                if not re.fullmatch(FILE, name) or root + name not in members:
                    raise StudyError(f"the pack is not whole: it lacks {name[:100]}")
                (folder / name).parent.mkdir(exist_ok=True)
                with archive.open(members[root + name]) as source, (folder / name).open("w+b") as target:
                    shutil.copyfileobj(source, target)
                    target.seek(0)
                    if hashlib.file_digest(target, "sha256").hexdigest() != named_hash(name):
                        raise StudyError(f"the pack is damaged: {name} has been changed")
    except (BadZipFile, EOFError, zlib.error, NotImplementedError, UnicodeDecodeError):
        raise StudyError(f"{path.name} is damaged, cut short or no study pack") from None
    return index


def _members(archive: ZipFile, title: str) -> tuple[dict[str, ZipInfo], str]:
    """With the folder that holds the index: a pack that a browser unzipped and its owner zipped again has one."""
    listed = archive.infolist()
    if len(listed) > MAX_FILES or sum(member.file_size for member in listed) > MAX_BYTES:
        raise StudyError(f"a pack may hold {MAX_FILES:,} files and {MAX_BYTES // 10**9} GB, and {title} has more")
    members = {member.filename.replace("\\", "/"): member for member in listed}
    for name, member in members.items():
        if re.match("/|[A-Za-z]:", name) or ".." in name.split("/"):
            raise StudyError(f"{title} has a path that leaves the archive: {name[:100]}")
        # Only these two are unpacked piece by piece, and so never past the size that the archive declares.
        if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise StudyError(f"{title} is encrypted or unusually compressed. Use the pack as it was downloaded")
    roots = [name.removesuffix(INDEX) for name in members if name.rpartition("/")[2] == INDEX]
    if len(roots) != 1:
        raise StudyError(f"{title} is no study pack: it needs exactly one {INDEX}")
    if members[roots[0] + INDEX].file_size > MAX_INDEX_BYTES:
        raise StudyError(f"the pack's {INDEX} is larger than {MAX_INDEX_BYTES // 10**6} MB")
    return members, roots[0]


def _index(data: bytes) -> Index:
    try:
        index = Index.model_validate_json(data)
    except ValidationError as error:
        if any(detail["loc"] == ("format",) for detail in error.errors()):
            raise StudyError("the pack comes from a newer version of Secondguess") from None
        first = error.errors()[0]
        raise StudyError(f"the pack's {INDEX} is damaged: {'.'.join(map(str, first['loc']))} {first['msg']}") from None
    if "\\u0000" in json.dumps(index.model_dump(mode="json")).replace("\\\\", ""):  # which Postgres cannot store
        raise StudyError(f"the pack's {INDEX} is damaged: it holds a NUL character")
    try:
        return index.upgraded()
    except (TypeError, ValueError):
        raise StudyError(f"the pack's {INDEX} is damaged: its stimuli cannot be read") from None
