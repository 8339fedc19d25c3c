"""Every template, from `new` to its report, and in Chromium under each condition."""

import os
import re
from itertools import count
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest

import analysis
from studies.fieldwork.links import entry_path
from studies.models import Pool
from studies.outputs.export import export
from studies.participant.simulation import Crowd, simulate
from studies.protocols.templates import create, templates
from tests import kit
from tests.browser import acting, comparing
from tests.servers import Running
from tests.sizes import NAMED_MOMENTS, OWN_METHOD, resize
from tests.support import program

SCREENSHOTS = os.environ.get("SECONDGUESS_SCREENSHOTS")  # a folder, for those who want to look at every page
SHORT = {"seconds": 0.5}
EASY = {"stability": 0, "replays": 5, "blind_limit": 1, "episodes": 2}  # The first moments that have an answer will do.
ONE, TWO = SHORT | EASY | {"count": 1}, SHORT | EASY | {"count": 2}
FAILURES = SHORT | {"stability": 0, "replays": 5, "episodes": 1, "count": 2}
# The keys that are set in each template. One that is not listed runs as it comes.
SIZES = {
    "amitai-2022": {  # Its cars take one step a second, and its simulator is slow, so one pair will do.
        "clips/summaries": {"count": 1, "seconds": 3, "summaries": 1},
        "clips/summaries/agents": {"left": None},
        "flow/4/trials/answer": {"fast-vs-left": None, "right-vs-left": None},
        "flow/4/trials/questions/0/answer": {"fast-vs-left": None},
    },
    "chess-advice": {"clips/main": {"count": 4}},
    "frozen-lake": {"clips/learning": {"count": 2}, "clips/test": {"count": 2}},
    "greydanus-2018": {"clips/games": SHORT, "clips/example": SHORT},
    "huber-2021": {"clips/summaries": SHORT | {"count": 1, "variants": 1}, "clips/example": SHORT},
    "iyer-2018-matching": {"clips/warmup": ONE, "clips/main": TWO},
    "iyer-2018-prediction": {"clips/warmup": ONE, "clips/main": TWO},
    "lander": {"clips/warmup": EASY, "clips/main": EASY | {"count": 2}},
    "own-method": OWN_METHOD,
    "pendulum": {"clips/warmup": EASY | {"count": 1}, "clips/main": EASY | {"count": 2}},
    "predict-action": NAMED_MOMENTS,  # for its layout and its report. It also has a test as it comes.
    "puri-2020-chess": {"clips/warmup": {"count": 1}, "clips/main": {"count": 4}},
    "surrogate-rules": {"clips/learn": TWO, "clips/test": TWO | {"count": 3}},
    "takeover": {"clips/warmup": FAILURES, "clips/main": FAILURES},
}


def written(name, folder):
    file = create(name, folder)
    if name == "own-videos":
        kit.write_listed_videos(folder)
    if "chess" in name:
        program("stockfish", "/usr/games")
    return resize(file, SIZES[name]) if name in SIZES else file


def test_predict_action_runs_as_it_comes(cli, page, tmp_path):
    link = cli.json("publish", cli.json("new", "predict-action", tmp_path / "mine")["file"])["link"]
    with Running(cli, "serve", "--port", 0) as server:
        acting.agree(page, urljoin(server.printed["address"], urlsplit(link).path))
        assert acting.finish(page) == cli.json("study", "status", "mine")["codes"]["completed"]
    trials = kit.read_csv(cli.json("export", "mine", "--out", tmp_path / "real")["trials_file"])
    assert [(row["status"], row["response"]) for row in trials] == [("answered", "left")] * 42
    main = [row for row in trials if row["practice"] == "0"]
    assert len({row["item"] for row in main}) == 40
    assert sorted(row["correct"] for row in main) == ["0"] * 20 + ["1"] * 20  # The right answers are balanced.


@pytest.mark.parametrize("name", templates())
def test_a_template_runs_from_new_to_its_report(name, database, site, page, switch_on, tmp_path):
    file = written(name, tmp_path / name)
    switch_on(*file.parent.glob("*.py"))
    study, numbers, seen = kit.publish(file), count(), []
    secrets = [*study.protocol.agents, "perturbation", "overfit", "hint-pixels", "sarfa", "stimuli/", "mismatch"]

    def look(page):
        for right in page.get_by_label("The ghosts turn blue").all():  # of huber-2021's comprehension check
            right.check()
        if page.locator(".trial").count():
            seen.append(page.content().lower())
        if SCREENSHOTS:
            page.screenshot(path=Path(SCREENSHOTS) / f"{name}-{next(numbers):02}.png", full_page=True)

    acting.agree(page, site + entry_path(study))
    assert re.fullmatch("[A-Z]{8}", acting.finish(page, look=look))
    assert not [secret for secret in secrets for html in seen if secret in html]
    if name.startswith("iyer"):
        ringed = ['fill="#ffe100"' in html for html in seen]  # the legend shows Ms. Pac-Man's yellow ring
        assert ringed == ["what happened next" not in html for html in seen]  # and a sequel is plain
    tables = kit.exported(study, tmp_path / "real")
    assert [row["state"] for row in tables["participants"]] == ["completed"]
    assert {row["status"] for row in tables["trials"]} == {"answered"}

    games = comparing.measured(study, site, page, comparing.first_pictures)
    assert games and not comparing.differing(games)

    assert simulate(study, 12, Crowd(seed=1)) == 12
    export(study, tmp_path / "simulated", Pool.SIMULATED)
    analysis.analyze_export(tmp_path / "simulated", tmp_path / "report")
    assert "simulated" in (tmp_path / "report/report.html").read_text(encoding="utf-8").lower()
