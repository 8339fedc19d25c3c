"""The Method's account of the participants, the tables' layout, the references, and a replication's table."""

import io
import random
import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.axes import Axes
from PIL import Image
from scipy import stats

from analysis import analyze_export
from analysis.data.description import ItemFigure, StillPanel
from analysis.procedures import TESTS
from analysis.references import WORKS, cite
from analysis.report.paper import stimuli, typesetting
from analysis.report.paper.sections import MethodSection, Subsection, method_section
from analysis.report.table import ReportTable
from analysis.report.tables import tables
from analysis.results.wording import p_value
from saliency.registry.table import METHODS, is_ours
from tests.analysis.exports import BETWEEN, answers, everyone, write_export
from tests.support import ROOT, watching
from tests.typesetting import trouble

ODD = "[1] *a* _b_ <i>$x^2$ & 100% #3 {\\input{/etc/passwd}} ~ | `c` [d](e) é Ł ß 雪 🙂"


def test_the_participants_are_those_who_are_analysed(tmp_path):
    trials = answers(people=14, items=2)
    people = everyone(trials).assign(age=np.arange(20, 48), duration_s=np.arange(1, 29) * 60)
    people["gender"] = ["Woman", "man"] * 13 + ["woman", ""]
    people.loc[0, ["state", "age"]] = "dropped", 99
    people.loc[1, "attention_failed"] = 1
    people.loc[2, "age"] = np.nan
    design, plan = {"measures": ["age"]}, {"exclude": {"attention_failed": 1}}
    export = write_export(tmp_path, trials, people, design=design, plan=plan, pool="real")
    part = method_section(analyze_export(export)).parts[0]
    kept, text = people[2:], " ".join(part.paragraphs)
    test = stats.ttest_ind(*(rows.age.dropna() for _, rows in kept.groupby("overlay")))
    for phrase in (
        "We left out 1 who did not finish (dropped out) and 1 who finished (failed attention checks).",
        f"23 to 47 years old (M = 35.0, SD = {(25 * 26 / 12) ** 0.5:.1f}; missing for 1)",
        "13 answered “woman”, 12 answered “man” and 1 gave no answer",
        f"F(1, 23) = {test.statistic**2:.2f}, p {p_value(test.pvalue)}",
        "Between 50% and 50% of a group answered “woman”, χ²(1) = 0.00",
        "a median of 15.5 minutes",
        "[Say what participants were paid.]",
    ):
        assert phrase in text
    assert (part.tables[0].header, part.tables[0].rows[0]) == (
        ("", "plain", "saliency", "All"),
        ["Participants", "12", "14", "26"],
    )


def test_halves_are_rounded_up_and_simulated_people_take_no_time(tmp_path):
    trials = answers(people=8, items=2)
    people = everyone(trials).assign(age=[20] * 12 + [21] * 4, duration_s=0.4)
    people["gender"] = np.where(
        people.groupby("overlay").cumcount() < people.overlay.map({"plain": 5, "saliency": 7}), "a", "b"
    )
    part = method_section(analyze_export(write_export(tmp_path, trials, people, design={"measures": ["age"]}))).parts[0]
    text = " ".join(part.paragraphs)
    assert "M = 20.3," in text and "Between 63% and 88%" in text  # 20.25, and 5 and 7 of 8
    assert "minutes" not in f"{text} {part.tables[0].rows}".lower()


def test_those_who_declined_and_trials_that_ran_out_of_time_are_counted(tmp_path):
    trials = answers(people=4, items=2)
    trials.loc[[0, 3, 5], ["status", "response", "correct"]] = "timeout", "", 0
    text = " ".join(method_section(analyze_export(write_export(tmp_path, trials, declined=2))).parts[0].paragraphs)
    assert "Consent was declined 2 times." in text
    assert "Time ran out on 3 trials, which counted as wrong." in text


@pytest.mark.parametrize("points", [10, 12])
def test_tables_of_any_shape_fit_the_page(tmp_path, points):
    rng = random.Random(points)
    words = ["highlights+saliency", "−12.5 points [−100.0, 25.1]", "W" * 45, "objects_score_total", "< .001", "a"]
    words += ["The test gives no finite number for these answers. " * 3, "MEAN MMM", "t(1,234.5) = −12.34", "[x]", "*"]
    shapes = [(2, 3), (3, 400), (5, 6), (7, 30), (8, 4), (40, 5)]
    made = [[[rng.choice(words) for _ in range(columns)] for _ in range(rows)] for columns, rows in shapes]
    body = [
        ReportTable(f"t{n}", "A caption. " * 20, rows[0], rows[1:]).latex(simulated=True) for n, rows in enumerate(made)
    ]
    start = rf"\documentclass[{points}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "all.tex").write_text("\n\\clearpage\n".join([start, *body, r"\end{document}"]))
    assert trouble(tmp_path, "all", references=False) == []
    assert body[1].count("MEAN MMM") >= sum(row.count("MEAN MMM") for row in made[1]) > 0  # no cell is lost


def test_every_reference_compiles_and_a_users_text_stays_text(tmp_path):
    table = ReportTable("background", ODD, (ODD, "All"), [(ODD, "1")])
    parts = (Subsection("Materials", (ODD, "1. " + " ".join(f"({work.label})" for work in WORKS)), (table,)),)
    method = MethodSection(ODD, False, parts, (ODD + "}",))
    (tmp_path / "method.tex").write_text(tex := typesetting.as_latex(method))
    (tmp_path / "method.bib").write_text(typesetting.as_bibtex(method))
    (tmp_path / "preview.tex").write_text(typesetting.preview(method, tex, {}))
    assert trouble(tmp_path) == []
    assert (tmp_path / "preview.bbl").read_text().count(r"\bibitem") == len(WORKS)
    tokens = MarkdownIt("commonmark").enable("table").parse(typesetting.as_markdown(method))
    texts = ["".join(child.content for child in token.children) for token in tokens if token.children]
    assert texts.count(ODD) == 3
    assert "Amir, D., & Amir, O. (2018). HIGHLIGHTS: Summarizing agent behavior to people." in " ".join(texts)
    assert "ordered_list_open" not in [token.type for token in tokens]


def test_all_that_we_cite_has_a_reference():
    cited = [cite(method.citation) for name, method in METHODS.items() if is_ours(name)]
    cited += [test.wording.method for test in TESTS.values()]
    assert set(re.findall(r"\(([A-Z][^()]* \d{4}[^()]*)\)", " ".join(cited))) <= {work.label for work in WORKS}
    assert (cite("Puri et al. 2020, arXiv 1912.12191"), cite("Doe 2031")) == (" (Puri et al., 2020)", " (Doe 2031)")
    assert cite("Doe et al. (2027)") == cite("(Doe et al., 2027)") == " (Doe et al., 2027)"


def analysis_of(folder, trials, people=None, **keys):
    return method_section(analyze_export(write_export(folder, trials, people, **keys))).parts[-1].paragraphs[0]


def test_only_a_test_that_adjusted_for_a_covariate_is_said_to(tmp_path):
    trials = answers(items=3)
    people = everyone(trials).assign(age=lambda rows: 20 + np.arange(len(rows)) % 7)
    pair = {"levels": ["saliency", "plain"]}
    plan = {"covariates": ["age"], "compare": [pair, pair | {"test": "mann-whitney", "alternative": "greater"}]}
    plan["labels"] = {"age": "years of age", "saliency": "Heat map", "correct": "hit rate"}
    text = analysis_of(tmp_path, trials, people, design={"measures": ["age"]}, plan=plan)
    compared = "For hit rate, we compared “Heat map” with “plain”, by the"
    assert f"{compared} t test with the participant as the unit, in a model that adjusted for years of age." in text
    assert f"{compared} Mann-Whitney test (one-sided, with the first predicted to be higher)." in text
    assert "The primary outcome was hit rate (whether the answer on a trial is the right one)." in text
    assert "GEE" not in text


def test_a_test_whose_name_has_a_comma_is_named_as_it_is(tmp_path):
    trials = answers(people=24, items=2)
    trials["variant"] = "v" + (trials.participant.str[1:].astype(int) // 2 % 8).astype(str)
    block = {"name": "main", "task": "t", "items": 2, "outcomes": ["correct"], "variants": {"plain": 8, "saliency": 8}}
    text = analysis_of(tmp_path, trials, design={"blocks": [block]})
    assert ", pooled by variant." in text and "the pooled" not in text


@pytest.mark.parametrize("name", ["dda3036/exports/history-real", "e695fc9/exports/history-real", "0.1.0/export"])
def test_an_earlier_export_has_a_bracket_for_each_fact_that_it_lacks(name):
    results = analyze_export(ROOT / "tests/fixtures" / name)
    text = " ".join(paragraph for part in method_section(results).parts for paragraph in part.paragraphs)
    assert "sizes equal" not in text and "does not say whether there was a bonus.]" in text
    assert ("export the study again" in text.lower()) and "[Say how participants were recruited.]" in text
    assert ("Say whether every group was recruited throughout.]" in text) == results.data.manifest.amended
    assert ("may have finished first.]" in text) == any("withdrew" in flow.left for flow in results.flow)


def test_the_figure_keeps_whole_labels_and_both_colours_of_bars(tmp_path):
    long = "The distance from the left leg to the nearest flag of the landing pad"
    bars = StillPanel(bars=[(long, 0.5), ("Tilt", -0.25)], bar_colours=("#0000ff", "#ff0000"), signed=True)
    item = ItemFigure(caption="", conditions={"a": [bars], "b": [StillPanel(text="Words")]})
    with watching(Axes.text) as written:
        [figure] = stimuli.figures([item], tmp_path, {"a": "Rewards"})
    assert f"Rewards {long} Tilt" in " ".join(text.get_text() for text in written)
    edges = written[0].get_figure().bbox
    assert all(edges.x0 <= (box := text.get_window_extent()).x0 and box.x1 <= edges.x1 for text in written)
    pixels = np.asarray(Image.open(io.BytesIO(figure.png)).convert("RGB"))
    blue, red = (np.flatnonzero((pixels == colour).all(axis=2).any(axis=0)) for colour in ([0, 0, 255], [255, 0, 0]))
    assert red.max() < blue.min() and len(blue) == pytest.approx(2 * len(red), abs=3)


def test_each_of_hubers_figures_stands_beside_the_matching_measure_only(tmp_path):
    tasks = {"objects": "name-object", "pairs": "compare-agents"}
    trials = pd.concat(
        answers(people=8, items=3, means=means, levels=("random", "highlights"), seed=seed).assign(block=name)
        for seed, (name, means) in enumerate(zip(tasks, [(0.2, 0.9), (0.5, 0.5)], strict=True))
    )
    trials = trials.assign(moments=trials.overlay, overlay="plain", item=trials.block + trials["item"])
    factors = [{"name": "moments", "assign": "between", "levels": ["random", "highlights"]}, *BETWEEN]
    pair = {"levels": ["random+plain", "highlights+plain"], "test": "mann-whitney", "alternative": "less"}
    plan = {"outcomes": ["correct", "rt_ms"], "compare": [pair | {"block": name} for name in tasks] + [pair]}
    blocks = [
        {"name": name, "task": task, "items": 3, "outcomes": ["correct", "rt_ms"]} for name, task in tasks.items()
    ]
    write_export(tmp_path, trials, factors=factors, plan=plan | {"original": "huber-2021"}, design={"blocks": blocks})
    ours = {row[0]: row[3] for row in tables(analyze_export(tmp_path))["original"].rows if row[1] == "L < H"}
    scores = trials.groupby(["block", "moments", "participant"]).correct.mean()
    for measure, block in (("retroScoreTotal", "objects"), ("numTrustCorrect", "pairs")):
        p = stats.mannwhitneyu(scores[block].random, scores[block].highlights, alternative="less").pvalue
        assert re.findall(r": p ([=<>] [.\d]+)", ours[measure]) == [p_value(p)]


@pytest.mark.parametrize("name", ["gone.png", "text.png"])
def test_the_figure_says_that_a_picture_is_missing_and_skips_an_item_with_nothing_to_show(tmp_path, name):
    (tmp_path / "text.png").write_text("no picture")
    lost = ItemFigure(caption="Lost", conditions={"a": [StillPanel(picture=name, text="Its words")]})
    with watching(Axes.text) as written:
        [figure] = stimuli.figures([ItemFigure(caption="Empty", conditions={"a": []}), lost], tmp_path, {})
    assert figure.caption == "Lost"
    assert "(The picture is missing.) Its words" in " ".join(text.get_text() for text in written)


def test_a_replication_that_renamed_a_level_says_so_beside_the_papers_figure(tmp_path):
    write_export(tmp_path, answers(people=4, items=2), plan={"original": "puri-2020"})
    plain, sarfa = tables(analyze_export(tmp_path))["original"].rows
    assert plain[3].endswith("n = 4") and sarfa[2:] == ("72.41%", "no level named sarfa")
