import json
import re
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest
from PIL import Image
from scipy.special import logit

from analysis import AnalysisError, analyze_export, analyze_table
from analysis.data.selection import take
from analysis.drawing.canvas import SIMULATED
from analysis.plan.questions import questions
from analysis.reading.export import read_export
from analysis.report import items
from analysis.report.items import MAX_CARDS
from analysis.report.rscript import literal
from analysis.report.tables import tables
from analysis.results import wording
from tests.analysis.exports import WITHIN, answers, everyone, write_export
from tests.support import program


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, trials = tmp_path_factory.mktemp("export"), answers()
    people = everyone(trials)
    people.loc[[0, 1], "state"] = "dropped"
    Image.new("RGB", (160, 210), "red").save(folder / "one.png")
    (folder / "two.png").write_text("no picture")
    items = pd.DataFrame({"item": ["main-01", "main-02"], "thumbnail": ["one.png", "two.png"]})
    write_export(folder, trials, people, items=items, plan={"smallest_effect": 0.1})
    return analyze_export(folder, folder / "report"), folder / "report"


def test_the_page_opens_offline_and_gives_the_answer_first(report):
    results, out = report
    page = (out / "report.html").read_text()
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.index("Accuracy was higher in the saliency condition") < page.index("<img")
    assert page.count('src="data:image/png') == 1
    for phrase in ("ab12" * 16, "Simulated participants", "every verdict stays the same", "exploratory", "<i>t</i>("):
        assert phrase in page
    assert json.loads((out / "results.json").read_text())["comparisons"] == results.to_json()["comparisons"]


def test_every_figure_and_table_says_that_it_is_simulated(report):
    _, out = report
    figures = {path.stem: path for path in out.glob("figures/*.svg")}
    assert set(figures) == {"participants", "conditions-1", "effects-1", "items", "learning", "calibration"}
    for path in figures.values():
        assert SIMULATED in path.read_text()
        pdf = path.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/CIDFontType2" in pdf and b"/Type3" not in pdf
    assert "dropped out: 2" in figures["participants"].read_text()
    for path in out.glob("tables/*.tex"):
        assert "Simulated participants" in path.read_text()
        assert pd.read_csv(path.with_suffix(".csv")).simulated.all()


def test_the_csv_tables_hold_unrounded_numbers(report):
    results, out = report
    row = pd.read_csv(out / "tables" / "comparisons.csv").iloc[0]
    assert (row.p, row.low) == pytest.approx((results.comparisons[0].p, results.comparisons[0].effect.low), rel=1e-12)


def test_the_r_script_runs_from_anywhere_and_fits_the_answers_that_the_report_used(report, tmp_path):
    done = subprocess.run([program("Rscript"), report[1] / "model.R"], cwd=tmp_path, capture_output=True, text=True)
    if "there is no package called" in done.stderr:
        pytest.skip("R's package lmerTest is not installed")
    assert done.returncode == 0, done.stderr
    assert "(1 | participant) + (1 + difference | item) \n 456 answers" in done.stdout  # 38 finishers by 12 items
    estimate, error = map(float, re.search(r"^difference +(\S+) +(\S+)", done.stdout, re.MULTILINE).groups())
    planted = logit(0.8) - logit(0.55)
    assert max(0, planted - 2 * error) < estimate < planted + 2 * error


def test_a_later_report_removes_stale_figures_and_nothing_else(report, tmp_path):
    out = shutil.copytree(report[1], tmp_path / "report")
    (out / "figures" / "mine.svg").write_text("mine")
    answers().to_csv(tmp_path / "table.csv")
    analyze_table(tmp_path / "table.csv", out, outcome="correct", condition="overlay", participant="participant")
    assert {path.stem for path in out.glob("figures/*")} == {"mine", "conditions-1", "effects-1"}
    assert SIMULATED not in (out / "figures" / "conditions-1.svg").read_text()
    assert wording.THESE_CLIPS in (out / "report.html").read_text()
    with pytest.raises(AnalysisError, match="the table that it analyses"):
        columns = {"outcome": "value:correct", "condition": "factor:overlay", "participant": "participant"}
        analyze_table(out / "tables" / "data.csv", out, **columns)


@pytest.mark.filterwarnings("error")
def test_a_users_text_stays_text(tmp_path):
    odd = '=<b>$x_1$ & "100%" \\input 雪'
    answers(levels=(odd, "_b")).to_csv(tmp_path / "table.csv")
    options = {"outcome": "correct", "condition": "overlay", "participant": "participant", "item": "item"}
    analyze_table(tmp_path / "table.csv", tmp_path, compare=f"{odd}:_b", **options)
    assert "<b>$" not in (tmp_path / "report.html").read_text()
    assert pd.read_csv(tmp_path / "tables" / "comparisons.csv").a[0] == "'" + odd
    assert r'=$<$b$>$\$x\_1\$ \& "100\%" \textbackslash{}input' in (tmp_path / "tables" / "conditions.tex").read_text()
    assert literal(odd) == '"=<b>$x_1$ & \\"100%\\" \\\\input 雪"'
    assert literal(odd) in (tmp_path / "model.R").read_text()


def test_the_words_fit_a_one_sided_test_and_a_result_lost_to_the_correction(report, tmp_path):
    (found,) = analyze_export(write_export(tmp_path, answers()), alternative="less").comparisons[1:]
    assert "was not clearly lower than" in wording.headline(found)
    lost = replace(report[0].comparisons[0], p_adjusted=0.2)
    assert "does not survive the correction" in wording.headline(lost)


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.0625, "share", "6.3%"),
        (0.1875, "share", "18.8%"),
        (0.5 - 0.5625, "points", "−6.3"),
        (0.06249999999999999, "points", "6.3"),  # as a sum may give it
        (0.06249, "share", "6.2%"),
        (2.675, "raw", "2.68"),
        (1500.5, "ms", "1,501"),
        (5e11, "raw", "500,000,000,000"),
        (-1e-9, "points", "0.0"),
    ],
)
def test_a_half_is_rounded_away_from_zero(value, unit, text):
    assert wording.number(value, unit) == text


@pytest.mark.parametrize(("p", "text"), [(0.0004, "< .001"), (0.0321, "= .032"), (0.5, "= .500"), (1.0, "> .999")])
def test_p_values_are_in_apa_style(p, text):
    assert wording.p_value(p) == text


def test_a_history_from_an_earlier_or_a_later_version_says_what_it_cannot_tell(tmp_path):
    step = {"at": None, "protocol": "ab12" * 16, "places": 8, "started": 0, "completed": 0}
    steps = [step | {"kind": "launch", "inferred": True}, step | {"kind": "merge"}]
    write_export(tmp_path, answers(people=4, items=2), pool="real", history=steps, plan_amended=True)
    results = analyze_export(tmp_path)
    table = tables(results)["history"]
    assert "early steps and looks may be missing" in table.caption
    assert table.rows[1][1] == "A step that this version does not know: merge."
    assert "The analysis plan was changed after people had taken part." in " ".join(results.warnings)


@pytest.mark.parametrize(
    ("count", "side", "cards", "pictures"), [(2, 4096, 2, 1), (2, 4097, 2, 0), (MAX_CARDS + 1, 8, 0, 0)]
)
def test_a_huge_thumbnail_is_left_out_and_so_are_the_cards_of_very_many_items(tmp_path, count, side, cards, pictures):
    Image.new("1", (side, 4096)).save(tmp_path / "one.png")
    listed = pd.DataFrame({"item": ["main-01"], "thumbnail": ["one.png"]})
    data = read_export(write_export(tmp_path, answers(people=2, items=count), items=listed))
    sample = take(data, questions(data.plan, data.design)[0])
    shown = items.cards(sample.rows.pivot_table("value", "item", aggfunc="mean"), sample, data.thumbnails)
    assert (len(shown), sum(card.thumbnail is not None for card in shown)) == (cards, pictures)


@pytest.mark.parametrize("people", [1, 2])
@pytest.mark.parametrize(
    ("plan", "which"),
    [
        ({"compare": [{"levels": ["saliency", "plain"], "test": "wilcoxon"}]}, "with a value in only one condition"),
        ({"tests": ["friedman"]}, "without a value in every condition"),
        ({"tests": ["anova"]}, "without a value in every cell"),
    ],
)
def test_a_note_counts_those_whom_a_test_left_out(tmp_path, plan, which, people):
    trials = answers("within", people=10).query(f"participant >= 'p0{people}' or overlay == 'plain'")
    found = analyze_export(write_export(tmp_path, trials, factors=WITHIN, plan=plan)).comparisons
    note = [f"1 participant {which} is left out.", f"2 participants {which} are left out."][people - 1]
    assert any(note in one.note for one in found)
