"""Surveys in files of their own, scores over several answers, and scales that differ by condition."""

import json
import re

import numpy as np
import pytest
from pytest import approx

from studies.models import Pool
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.analysis.test_commands import run
from tests.studies.test_questions import codebook

SCALE = """\
title: Your view
citation: Doe (2020), A scale & its <uses>
questions:
  - name: liking
    type: likert
    ask: Agree?
    statements:
      helps: {ask: {plain: The videos helped., saliency: The maps helped.}}
      bright: {ask: The maps were bright., only: [saliency]}
      dull: It was dull.
    reversed: [dull]
  - {name: effort, type: slider, ask: "How hard?", min: 0, max: 20}
  - {name: success, type: number, ask: "How well?", min: 1, max: 10}
scores:
  load: {sum: [effort, success], reversed: [success]}
  all: {mean: [liking, effort]}
"""
FLOW = [{"survey": "scale.yaml"}]
GRID = {"name": "g", "type": "likert", "ask": "Agree?", "statements": {"a": "A", "b": "B"}, "score": "sum"}


def test_a_scale_is_worded_by_condition_and_scored_over_what_each_was_asked(small, tmp_path):
    study = small(items=1, flow=FLOW, files={"scale.yaml": SCALE})
    (tmp_path / "study/scale.yaml").unlink()
    frozen.cache_clear()
    for person in (kit.Person(study).start(), kit.Person(study).start()):
        page, mapped = person.stage["html"], person.row.condition == "saliency"
        assert ("maps" in page, "videos" in page, "q0-2" in page) == (mapped, not mapped, mapped)
        person.answer(fields={"q0-0": ["4"], "q0-1": ["1"], "q0-2": ["0"], "q1": ["12"], "q2": ["3"]})

    rows = sorted(kit.exported(study, tmp_path / "out")["participants"], key=lambda row: row["condition"])
    assert [[row[name] for name in ("helps", "bright", "dull", "liking", "load", "all")] for row in rows] == [
        ["5", "", "2", "4.5", "20", "7.0"],
        ["5", "2", "1", "4.0", "20", "6.0"],
    ]
    meanings = codebook(tmp_path / "out")
    assert re.match('Under plain: "The videos helped.".* Under saliency: "The maps helped."', meanings["helps"])
    assert meanings["load"].startswith(
        "The sum of effort, success. Reversed, as min + max - answer: success. Source: Doe"
    )


def test_the_report_cites_a_scale_and_compares_it_and_gives_its_reliability(small, tmp_path):
    study = small(items=1, flow=FLOW, files={"scale.yaml": SCALE}, analysis={"outcomes": ["liking", "load"]})
    simulate(study, 12, Crowd())
    people = kit.exported(study, tmp_path / "out", Pool.SIMULATED)["participants"]
    results = run("analyze", tmp_path / "out", "--json", "--out", tmp_path / "report")
    assert [(one["outcome"], one["p"] is not None) for one in results["comparisons"]] == [
        ("liking", True),
        ("load", True),
    ]
    covariances = np.cov([(float(row["helps"]), -float(row["dull"])) for row in people], rowvar=False)
    liking = next(one for one in results["reliability"] if one["scale"] == "liking")
    assert (liking["participants"], liking["alpha"]["value"]) == (12, approx(4 * covariances[0, 1] / covariances.sum()))
    assert "”: Doe (2020), A scale &amp; its &lt;uses&gt;." in (tmp_path / "report/report.html").read_text("utf-8")


def test_conditions_may_have_a_survey_each_with_the_same_columns(small, tmp_path):
    flow = [{"survey": {"questions": [GRID | {"ask": f"As {level}?"}]}, "only": [level]} for level in kit.LEVELS]
    study = small(items=1, flow=flow, analysis={"outcomes": "g"})
    for _ in kit.LEVELS:
        kit.Person(study).start().answer(fields={"q0-0": ["4"], "q0-1": ["1"]})
    assert [row["g"] for row in kit.exported(study, tmp_path / "out")["participants"]] == ["7", "7"]
    [scale] = json.loads((tmp_path / "out/manifest.json").read_text("utf-8"))["design"]["scales"]
    assert scale == {"name": "g", "items": ["a", "b"], "reversed": [], "low": 1, "high": 5, "summed": True}

    flow[1]["survey"]["questions"][0]["labels"] = list("1234567")
    with pytest.raises(InvalidStudy, match="'g' is already a column of the export, for another kind of answer"):
        load(kit.write_study(tmp_path / "other", items=1, flow=flow))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("only: [saliency]", "only: [salience]", "scale.yaml:9: there is no level 'salience'"),
        ("plain: The videos helped., ", "", "scale.yaml:8: `ask` has no wording for 'plain'"),
        ("[dull]", "[dull]\n    score: sum", "'liking' is a sum that does not have the same number of parts"),
        (
            "[effort, success]",
            "[efort, success]",
            "scale.yaml:14: scores: there is no statement, grid, slider or number 'efort'",
        ),
        (", min: 1, max: 10", "", "'success' can be reversed only if it has `min` and `max`"),
        ("  all:", "  effort:", "scale.yaml:16: 'effort' is already a column"),
        ("citation", "citaton", "scale.yaml:2: there is no key 'citaton'"),
        ("  all:", "\tall:", "scale.yaml:16: this line has a tab"),
    ],
)
def test_a_mistake_in_a_surveys_file_is_reported_with_its_line_there(tmp_path, old, new, message):
    with pytest.raises(InvalidStudy, match=re.escape(message)):
        load(kit.write_study(tmp_path, items=1, flow=FLOW, files={"scale.yaml": SCALE.replace(old, new)}))


def test_a_surveys_file_lies_in_the_studys_folder(tmp_path):
    (tmp_path / "scale.yaml").write_text(SCALE, encoding="utf-8")
    with pytest.raises(InvalidStudy, match=r"study.yaml:\d+: ../scale.yaml lies outside"):
        load(kit.write_study(tmp_path / "study", items=1, flow=[{"survey": "../scale.yaml"}]))
