"""Every template, with fewer and shorter clips, from `new` to its report, and in Chromium under each condition."""

import os
import re
from functools import partial
from itertools import count
from pathlib import Path

import pytest

import analysis
from saliency.surrogate import fitted
from studies.fieldwork.links import entry_path
from studies.models import Pool
from studies.outputs.export import export
from studies.participant.simulation import Crowd, simulate
from studies.protocols.templates import create, templates
from tests import kit
from tests.browser import acting, comparing
from tests.support import program

SCREENSHOTS = os.environ.get("SECONDGUESS_SCREENSHOTS")  # a folder, for those who want to look at every page


def shortened(name, folder):
    file = create(name, folder)
    # The demo searches for the moments of these two as they would.
    text = (kit.unsearched if name in ("predict-action", "own-method") else kit.quicker)(file.read_text())
    text = re.sub(r"seconds: \d+\b(?!\.)", "seconds: 0.5", text)
    if name == "amitai-2022":  # its cars take one step a second, and its simulator is slow: one pair will do
        text = re.sub(r", (left|\w+-vs-left): [\w-]+", "", text.replace("seconds: 0.5", "seconds: 3"))
    if name == "takeover":  # one game a set, and any outcome
        text = text.replace("stability: 0.75", "stability: 0, replays: 5, episodes: 1").replace("count: 4", "count: 2")
    text = re.sub(r"(count|summaries|variants): [2358]\b", r"\1: 1", text)
    text = re.sub(r"count: \d\d(?=.*split: \[(.*)\])", lambda found: f"count: {len(found[1].split())}", text)
    file.write_text(re.sub(r"count: \d\d", "count: 4" if "chess" in name else "count: 2", text))
    if name == "own-videos":
        kit.write_listed_videos(folder)
    if "chess" in name:
        program("stockfish", "/usr/games")
    return file


@pytest.mark.usefixtures("less_play")
@pytest.mark.parametrize("name", templates())
def test_a_template_runs_from_new_to_its_report(name, database, site, page, switch_on, tmp_path, monkeypatch):
    monkeypatch.setattr("saliency.surrogate.fitted", partial(fitted, steps=500))
    monkeypatch.setattr("agents.moments.prospecting.LONGEST_GAME", 20)
    monkeypatch.setattr("agents.moments.disagreements.SEARCHED_SECONDS", (10, 10))
    if name == "amitai-2022":
        for setting, value in {"SECONDS": 4, "FEWEST_STEPS": 1, "_known": {}}.items():
            monkeypatch.setattr(f"agents.playing.typical.{setting}", value)
    file = shortened(name, tmp_path / name)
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
