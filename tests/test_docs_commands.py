"""Runs the manual's commands and Python examples, on less material, and with the files that a reader would bring."""

import io
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from django.core.management import call_command

from studies.models import Pool
from studies.outputs.export import export
from studies.participant.simulation import Crowd, simulate
from tests import kit
from tests.servers import Running
from tests.support import PAGES, ROOT, program, public_data

# The last of two equal flags stands.
LESS = {
    "agent evaluate": "--episodes 1",
    "agent train": "--steps 1",
    "experiment": "--start 25 --steps 3",
    "explain --agent": "--steps 3",
    "gallery": "--agent pong --start 25 --steps 2",
    "power": "--runs 100 --participants 120 --items 40",
    "puzzles": "--count 1",
    "quality": "--clips 2 --steps 2",
    "simulate": "--participants 16",
    "surrogate": "--steps 100",
}
FEWER = {
    "count=40": "count=2, seconds=1, replays=5, blind_limit=1",
    "episodes=2": "episodes=1",
    "steps=1000": "steps=100",
}


def commands(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?m)^\$ secondguess (.*)", text)]


def examples(page):
    return re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8"))


def less(arguments):
    return next((flags for start, flags in LESS.items() if " ".join(arguments).startswith(start)), "").split()


def assert_written(arguments):
    for flag in {"--out", "--raw"} & set(arguments):
        out = Path(arguments[arguments.index(flag) + 1])
        assert any(out.iterdir()) if out.is_dir() else out.stat().st_size


def fill_in(template, folder, page, switch_on):
    """What a reader does after `new`."""
    if template == "own-videos":
        kit.write_listed_videos(folder)
    elif template in ("predict-action", "own-method"):
        (folder / "study.yaml").write_text(kit.unsearched((folder / "study.yaml").read_text()))
    if template == "own-method":
        plugin = (folder / "my_method.py").resolve()
        assert examples(page) == [plugin.read_text()] and len(plugin.read_text().splitlines()) < 30
        switch_on(plugin)


def bring(page, small):
    if page in ("analysis.md", "coding.md", "backups.md"):
        flow = [{"consent": "consent.md"}, {"trials": kit.TRIALS | {"reason": True}}]
        study = small(slug="mystudy", flow=flow, analysis={"codes": {"insight": {}}})
        simulate(study, 8, Crowd())
        export(study, Path("data"), Pool.SIMULATED)
    elif page == "paper.md":
        kit.write_study(Path("mystudy"))
    elif page in ("tables.md", "notebooks.md"):
        kit.write_study(Path("mystudy"))
        table = pd.read_csv(ROOT / "tests/analysis/data/between.csv").replace({"a": "plain", "b": "saliency"})
        table.rename(columns={"participant": "id", "item": "clip", "condition": "group"}).to_csv("trials.csv")
        Path("sessions").mkdir()
        for person, rows in pd.read_csv("trials.csv").groupby("id"):
            rows.to_csv(f"sessions/{person}.csv")
    elif page == "reliance.md":
        shutil.copy(ROOT / "tests/analysis/data/advice.csv", "decisions.csv")
    elif page == "recordings.md":
        Path("games").mkdir()
    elif page == "reproduce.md":
        for name in ("retrospection", "trust"):
            shutil.copy(public_data(f"huber-2021/main_values_{name}.csv"), ".")
    elif page == "boards.md":
        program("stockfish", "/usr/games")


@pytest.mark.usefixtures("less_play")
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) + examples(page)], ids=lambda p: p.name)
def test_a_page_works_as_written(page, small, cli, jobs_in_this_process, switch_on, tmp_path, monkeypatch, settings):
    settings.AGENTS_FOLDER = tmp_path / "agents"
    monkeypatch.chdir(tmp_path)
    bring(page.name, small)
    for arguments in commands(page):
        if arguments == ["serve"]:
            with Running(cli, "serve", "--port", 0) as server:
                assert server.printed["address"].startswith("http://127.0.0.1:")
            continue
        call_command(*arguments, *less(arguments), stdout=(printed := io.StringIO()))
        assert printed.getvalue().strip()
        assert_written(arguments)
        if arguments[0] == "new":
            fill_in(arguments[1], Path(arguments[2]), page, switch_on)
        if arguments[:2] == ["coding", "sheets"]:
            for sheet in Path("sheets").iterdir():
                pd.read_excel(sheet).assign(insight=lambda table: table.index % 2).to_excel(sheet, index=False)
    # The first has run its example, as a plugin. test_onnx.py runs the second's, on networks that a reader would bring.
    for example in examples(page) if page.name not in ("own-method.md", "onnx.md") else ():
        for whole, fewer in FEWER.items():
            example = example.replace(whole, fewer)
        exec(example, {})
