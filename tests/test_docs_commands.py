"""Runs the manual's commands and Python examples, with the files that a reader would bring. `tests.manual` compares."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from django.core.management import call_command, load_command_class

from studies.models import Pool
from studies.outputs.export import export
from studies.participant.simulation import Crowd, simulate
from tests import kit
from tests.manual import check_example, commands, examples, missing_files
from tests.servers import Running
from tests.sizes import NAMED_MOMENTS, OWN_METHOD, resize
from tests.support import PAGES, ROOT, program, public_data

SIZES = {"predict-action": NAMED_MOMENTS, "own-method": OWN_METHOD}
WITH_A_STUDY = ("analysis.md", "coding.md", "backups.md")


def needs_database(page):
    classes = [load_command_class("studies", command.arguments[0]) for command in commands(page)]
    return page.name in (*WITH_A_STUDY, "deployment.md") or any(one.uses_database for one in classes)


def pages(*, database):
    found = [page for page in PAGES if commands(page) + examples(page) and needs_database(page) == database]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


def run(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue()


def fill_in(template, folder, page, switch_on):
    """What a reader does after `new`."""
    if template == "own-videos":
        kit.write_listed_videos(folder)
    elif template == "own-method":
        plugin = (folder / "my_method.py").resolve()
        assert examples(page) == [plugin.read_text()] and len(plugin.read_text().splitlines()) < 30
        switch_on(plugin)


def bring(page):
    if page in WITH_A_STUDY:
        flow = [{"consent": "consent.md"}, {"trials": kit.TRIALS | {"reason": True}}]
        study = kit.publish(
            kit.write_study(Path("study"), slug="mystudy", flow=flow, analysis={"codes": {"insight": {}}})
        )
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


@pytest.fixture
def follow(cli, switch_on, tmp_path, monkeypatch, settings):
    """Does what a page says, in an empty folder."""
    (folder := tmp_path / "reader").mkdir()
    monkeypatch.chdir(folder)
    settings.AGENTS_FOLDER = folder / "agents"

    def follow(page):
        bring(page.name)
        template = None
        for command in commands(page):
            arguments = command.arguments
            if arguments == ["serve"]:
                with Running(cli, "serve", "--port", 0) as server:
                    assert server.printed["address"].startswith("http://127.0.0.1:")
                continue
            if arguments[0] == "publish" and template in SIZES:
                resize(Path(arguments[1]), SIZES[template])
            command.check(run)
            if arguments[0] == "new":
                fill_in(template := arguments[1], Path(arguments[2]), page, switch_on)
            if arguments[:2] == ["coding", "sheets"]:
                for sheet in Path("sheets").iterdir():
                    pd.read_excel(sheet).assign(insight=lambda table: table.index % 2).to_excel(sheet, index=False)
        # The first has run its example, as a plugin. test_onnx.py runs the second's, on a reader's networks.
        for example in examples(page) if page.name not in ("own-method.md", "onnx.md") else ():
            check_example(example.replace("count=40", "count=2, seconds=1, replays=5, blind_limit=1"))
        assert missing_files(page) == []

    return follow


@pages(database=False)
def test_a_page_works_as_written(page, follow):
    follow(page)


@pages(database=True)
def test_a_page_with_a_database_works_as_written(page, follow, real_workers):
    follow(page)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("$ secondguess reproduce greydanus-2018\n... 32 students ...\n```", "shown:"),
        ("$ secondguess schema\n```", "writes nothing"),
        ("$ secondguess new own-videos mine\n```\nOpen `mine/table.csv`.", "table.csv"),
        ("```python\nprint(6 * 7)  # 41\n```", "shown:"),
    ],
    ids=["figure", "nothing shown", "file", "example"],
)
def test_a_page_that_says_something_false_fails(text, why, follow, tmp_path):
    (page := tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match=why):
        follow(page)
