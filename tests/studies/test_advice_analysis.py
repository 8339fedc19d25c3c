"""The advice columns as outcomes of our own studies: in the plan, the report and `power`."""

import numpy as np
import pytest
from ruamel.yaml import YAML

import analysis
from analysis.plan.questions import questions
from analysis.power.scenario import build_scenario
from analysis.power.study import DealtStudy
from analysis.report.reliance import accuracies, paths
from analysis.results.answering import sample_for
from analysis.results.reliance import by_condition
from studies import planning
from studies.errors import InvalidStudy
from studies.protocols.trial_flow import trial_flow
from studies.studyfile import load
from tests import kit
from tests.studies.test_advice import COLOURS, LEVELS, advice_on, cards
from tests.studies.test_power_dealing import rows_of

ALL = LEVELS | {"at-once": {"advice": "with"}}


def planned(folder, plan, **keys):
    file = cards(folder, **{"items": 8, "levels": ALL} | keys)
    YAML().dump(YAML().load(file) | {"analysis": plan}, file)
    return file


def pairs(file, outcome):
    bundle = load(file)
    return [one.levels for one in questions(bundle.analysis, bundle.outline()) if one.outcome == outcome]


def test_an_outcome_is_compared_among_the_levels_that_have_it(tmp_path):
    file = planned(tmp_path / "default", {"outcomes": ["over_reliance", "rair"]})
    assert pairs(file, "over_reliance") == [(level, "alone") for level in list(ALL)[1:]]
    assert pairs(file, "rair") == [("explained", "advised")]
    compare = [["advised", "alone"], ["explained", "advised"]]
    file = planned(tmp_path / "written", {"secondary": "rsr", "compare": compare})
    assert len(pairs(file, "correct")) == 2 and pairs(file, "rsr") == [("explained", "advised")]


@pytest.mark.parametrize(
    ("plan", "keys", "message"),
    [
        ({"outcomes": "rair", "compare": [["advised", "alone"]]}, {}, "levels with `when: after`, and alone has none"),
        ({"compare": [{"levels": ["at-once", "advised"], "outcome": "switched"}]}, {}, "and at-once has none"),
        ({"secondary": "rsr", "compare": [["at-once", "advised"]]}, {}, "the plan compares no two such levels"),
        ({"outcomes": "rsr"}, {"levels": {"alone": {"advice": "none"}, "advised": None}}, "no two such levels"),
        ({"outcomes": "asked"}, {}, "needs a scored block with `when: asked`"),
        ({"outcomes": "over_reliance"}, {"advice": {"right": 1}}, "needs a scored block with wrong advice"),
        ({"outcomes": "rair", "smallest_effect": 10}, {}, "write 0.10 for ten points"),
    ],
)
def test_a_comparison_that_the_advice_does_not_allow_is_refused(tmp_path, plan, keys, message):
    with pytest.raises(InvalidStudy) as caught:
        load(planned(tmp_path, plan, **keys))
    assert message in str(caught.value.mistakes[0])


def test_the_report_of_people_with_known_habits(database, tmp_path):
    """Everyone first says black, which is right on four of eight games. They then follow the advice, but with an
    explanation half of them keep their answer. Each has wrong advice on one black and one red game."""
    file = planned(tmp_path / "study", {"outcomes": ["rsr", "over_reliance"]})
    study, explained = kit.publish(file), 0
    for _ in range(16):
        person = kit.Person(study).start()
        explained += (own := person.row.condition == "explained")
        while person.stage["kind"] == "trials":
            person.answer(choice=0 if own and explained % 2 else COLOURS.index(advice_on(person) or "black"))
        person.finish()
    kit.exported(study, tmp_path / "export")
    results = analysis.analyze_export(tmp_path / "export", tmp_path / "report")
    (kept,) = (found for found in results.comparisons if found.question.outcome == "rsr")
    assert [(mean.name, mean.value) for mean in kept.means] == [("explained", 0.5), ("advised", 0)]
    assert "First accuracy was 50% in explained and 50% in advised." in kept.note
    assert not [found for found in results.comparisons if "left out" in found.note]

    cells = by_condition(results.data)
    assert dict(accuracies(cells["alone"])) == {"first_correct": 0.5, "advice_correct": 0.75}
    assert dict(accuracies(cells["at-once"])) == {"advice_correct": 0.75, "correct": 0.75}
    assert dict(accuracies(cells["explained"])) == {"first_correct": 0.5, "advice_correct": 0.75, "correct": 0.625}
    assert paths(cells["explained"]).tolist() == [[6, 6, 0], [2, 2, 0], [12, 0, 0], [4, 0, 0]]
    page = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    assert "reliance-team.svg" in page and "reliance-first-answers.svg" in page and "relative self-reliance" in page
    with pytest.raises(analysis.AnalysisError, match="`when: after`"):
        analysis.analyze_export(tmp_path / "export", outcome="rair", compare="advised:alone")

    bundle, slots = load(file), dict(study.participants.values_list("pseudonym", "slot_number"))
    scenario = build_scenario(bundle.outline(), bundle.analysis, trial_flow(bundle), number=2)
    real = sample_for(results.data, scenario.question)
    real = real.only(np.any([real.within(name) for name in scenario.arms], axis=0))
    assert scenario.question.outcome == "over_reliance"
    assert sorted(rows_of(DealtStudy(scenario, 16, 8).sample, int)) == sorted(rows_of(real, slots))


@pytest.mark.parametrize(
    ("outcome", "share"),
    [
        ("followed", 1),
        ("over_reliance", 0.25),
        ("under_reliance", 0.75),
        ("rair", 0.375),
        ("rsr", 0.125),
        ("switched", 0.5),
    ],
)
def test_power_counts_only_the_trials_that_have_the_outcome(tmp_path, outcome, share):
    """A quarter of the advice is wrong, and half of the first answers. There are two options."""
    file = planned(tmp_path, {"outcomes": outcome, "compare": [["explained", "advised"]]})
    scenario = planning.power(file, participants=100, items=8, runs=100).scenario
    assert (
        len(DealtStudy(scenario, 800, 8).arm) / (400 * 8) == pytest.approx(share, rel=0.1) and scenario.kind == "share"
    )
