"""Reads the manual's commands and examples, and holds what they do against what their page says.

The lines under a `$` line are what the command prints, and a comment after `print(...)` is part of what an example
prints. As in doctest, `...` stands for any text. A command without shown output has to write a file, unless
another page or line shows what that command prints.
"""

import doctest
import io
import json
import re
import shlex
import zipfile
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import av
import pandas as pd
from PIL import Image

from tests.support import PAGES

# These run smaller, so a page can show only such output as holds at any size. The last of two equal flags stands.
LESS = {
    "agent train": "--steps 1",
    "experiment": "--start 25 --steps 3",
    "explain --agent": "--steps 3",
    "gallery": "--agent pong --start 25 --steps 2",
    "quality": "--clips 2 --steps 2",
}
# For each kind of file, something that is true only if it opens and has content.
OPENS = {
    ".bib": Path.exists,  # A study may have nothing to cite.
    ".csv": lambda path: len(pd.read_csv(path).columns),
    ".html": lambda path: "<h1" in path.read_text(encoding="utf-8"),
    ".json": lambda path: json.loads(path.read_bytes()),
    ".mp4": lambda path: len(list(av.open(io.BytesIO(path.read_bytes())).decode(video=0))),
    ".pdf": lambda path: path.read_bytes().rstrip().endswith(b"%%EOF"),
    ".png": lambda path: Image.open(path).convert("RGB").getcolors(1) is None,
    ".svg": lambda path: len(ElementTree.parse(path).getroot()),
    **dict.fromkeys((".npz", ".xlsx", ".zip"), lambda path: zipfile.ZipFile(io.BytesIO(path.read_bytes())).namelist()),
}


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    shown: str

    def check(self, run):
        """`run` takes the arguments, and returns what was printed. It writes within the current folder."""
        line, before = " ".join(self.arguments), _files()
        less = next((flags for start, flags in LESS.items() if line.startswith(start)), "")
        printed = run(*self.arguments, *less.split())
        written = {path for path, _ in _files() - before}
        assert_shown(self.shown or "...", printed)
        known = {command.arguments[0] for page in PAGES for command in commands(page) if command.shown}
        assert written or self.arguments[0] in known, f"`{line}` writes nothing, and no page shows this:\n{printed}"
        for flag in {"--out", "--raw"} & set(self.arguments):
            out = Path(self.arguments[self.arguments.index(flag) + 1])
            assert any(path.is_relative_to(out) for path in written), f"`{line}` did not write {out}"
        for path in written:
            assert OPENS.get(path.suffix, lambda path: path.stat().st_size)(path), f"`{line}` left {path} empty"


def _files():
    files = (path for path in Path().rglob("*") if path.is_file() and not path.name.endswith("lock"))
    return {(path, path.stat().st_mtime_ns) for path in files}


def commands(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    found = re.findall(r"(?ms)^\$ secondguess (.*?)\n(.*?)^(?=\$ |```)", text)
    return [Command(shlex.split(line, comments=True), shown.strip()) for line, shown in found]


def examples(page):
    return re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8"))


def check_example(example):
    with redirect_stdout(io.StringIO()) as printed:
        exec(example, {})
    assert_shown("...".join(["", *re.findall(r"print\(.*\)  # (.*)", example), ""]), printed.getvalue())


def assert_shown(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), f"shown:\n{shown}\nprinted:\n{printed}"


def missing_files(page):
    """Those that the page's text names inside a folder that is there, as in `report/report.html`."""
    named = re.findall(r"`([\w-]+/[\w./-]+)`", page.read_text(encoding="utf-8"))
    return [path for path in map(Path, named) if Path(path.parts[0]).is_dir() and not path.exists()]
