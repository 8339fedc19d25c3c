import json
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from django.core.management import call_command
from pytest import approx

from tests.analysis.exports import answers, write_export
from tests.support import Cli, public_data


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := StringIO()), stderr=StringIO())
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue()


def refusal(*arguments):
    with pytest.raises(SystemExit):
        call_command(*map(str, arguments), stderr=(errors := StringIO()))
    return errors.getvalue()


def test_a_console_that_is_not_utf_8_gets_plain_signs(tmp_path):
    table = tmp_path / "表é.csv"
    table.write_bytes((Path(__file__).parent / "data/cases/plain.csv").read_bytes())
    cli = Cli(tmp_path, PYTHONIOENCODING="cp1252")
    done = cli.run("analyze", table, "--outcome=score", "--condition=group", encoding="cp1252")
    assert "t(7.4) = -0.77" in done.stdout and done.stdout.startswith("\\u8868é.csv"), done.stderr


def test_analyze_prints_the_promised_keys(cli, tmp_path):
    (found,) = cli.json("analyze", write_export(tmp_path, answers()))["comparisons"]
    assert found.keys() >= {"outcome", "term", "a", "b", "test", "statistic", "p", "p_adjusted"}
    assert found["statistic"] > 2
    assert found["p"] < 0.05


def test_analyze_marks_simulated_people_and_requests(tmp_path):
    text = run("analyze", write_export(tmp_path, answers()), "--test", "t-test")
    assert "SIMULATED" in text
    assert text.count("Accuracy was higher in the saliency condition") == 2
    assert text.count("Exploratory:") == 1


def test_analyze_refuses_what_is_no_export(tmp_path):
    assert "no manifest.json" in refusal("analyze", tmp_path)
    assert "no folder or file" in refusal("analyze", tmp_path / "missing")
    assert "describes a table" in refusal("analyze", write_export(tmp_path, answers()), "--condition", "overlay")


def test_hubers_table_gives_the_published_test():
    path = public_data("huber-2021/main_values_retrospection.csv")
    options = "--outcome retroScoreTotal --condition condition --compare L:H --test mann-whitney --alternative less"
    (found,) = run("analyze", path, *options.split(), "--json")["comparisons"]
    assert (found["statistic"], found["p"]) == (346.5, approx(0.0084, abs=5e-5))


def test_hubers_eight_tests_are_reproduced(tmp_path):
    paths = [public_data(f"huber-2021/main_values_{name}.csv") for name in ("trust", "retrospection")]
    found = run("reproduce", "huber-2021", *paths, "--json")["comparisons"]
    assert [test["statistic"] for test in found] == [346.5, 206.5, 661.5, 498, 334.5, 391, 390.5, 403.5]
    assert all(test["agrees"] for test in found)
    effect = found[0]["effects"][0]
    assert effect["low"] < effect["value"] == approx(2 * 346.5 / (33 * 32) - 1)
    assert effect["value"] < effect["high"] < 0


def test_other_data_do_not_agree_with_hubers(tmp_path):
    table = pd.DataFrame({"condition": ["L", "H", "L+S", "H+S"] * 5, "numTrustCorrect": [0, 1, 2, 3, 1] * 4})
    table.to_csv(tmp_path / "trust.csv")
    assert "0 of 4 agree" in run("reproduce", "huber-2021", tmp_path / "trust.csv")


def test_greydanus_counts_give_the_printed_percentages_and_a_range_of_p():
    found = run("reproduce", "greydanus-2018", "--json")
    assert [round(100 * c["people"] / 31, 1) for c in found["counts"]] == [c["printed"] for c in found["counts"]]
    assert found["mcnemar_p"] == approx({"low": 2 / 2**7, "high": 0.265}, abs=5e-4)


def test_reproduce_names_what_it_needs():
    assert "Did you mean 'huber-2021'" in refusal("reproduce", "huber2021")
    assert "HIGHLIGHTS-LRP" in refusal("reproduce", "huber-2021")


def test_coding_goes_from_sheets_to_agreement(tmp_path):
    export = write_export(tmp_path / "export", answers(people=3, items=2).assign(reason="because"))
    sheets = run("coding", "sheets", export, "--out", tmp_path, "--code", "depth", "--range", 0, 3, "--json")["sheets"]
    for path in sheets:
        pd.read_excel(path).sort_values("id").assign(depth=[0, 1, 2, 3] * 3).to_excel(path)
    assert "Krippendorff's α = 1.00" in run("coding", "import", export, *sheets)


@pytest.fixture
def study(tmp_path):
    run("new", "puri-2020-chess", tmp_path / "chess")
    return tmp_path / "chess" / "study.yaml"


def test_power_rises_with_people_and_with_clips(study):
    found = run("power", study, "--participants", 160, "--items", 60, "--runs", 200, "--json")
    power = {(point["participants"], point["items"]): point["power"] for point in found["grid"]}
    assert found["power"] == power[40, 15] < min(power[160, 15], power[40, 60])
    assert max(power[160, 15], power[40, 60]) < power[160, 60]


def test_preregister_writes_a_draft_once(study):
    run("preregister", study, "--out", draft := study.with_name("draft.md"))
    assert "Accuracy in sarfa differs from" in draft.read_text()
    assert "% power" in draft.read_text()
    assert "may hold your own words" in refusal("preregister", study, "--out", draft)
