"""An export to publish."""

import json
import re
from collections import Counter
from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
from studies import tasks
from studies.errors import StudyError
from studies.models import Pool
from studies.outputs.export import export
from studies.outputs.public import coarsening
from studies.outputs.public.writing import export_public, write_public
from studies.participant.simulation import Crowd, simulate
from studies.services import withdraw
from tests import kit
from tests.fieldwork.test_prolific_api import command
from tests.studies.test_advice import cards

AGES = [18, 19, 19, 21, 23, 24, 26, 28, 31, 32, 34, 35, 37, 42, 44, 87]
QUESTIONS = [
    {"name": "age", "type": "number", "ask": "Age?"},
    {"name": "gender", "ask": "Gender?", "options": ["woman", "man", "other"]},
    {"name": "phone", "type": "text", "ask": "Your number?"},
    {"name": "speaks", "type": "multiple", "ask": "Languages?", "options": ["English", "Faroese"]},
    {"name": "guess", "type": "number", "ask": "How many points will it get?"},
    {"name": "trust", "type": "slider", "ask": "I trust it."},
]
FLOW = [{"consent": "consent.md"}, {"survey": {"questions": QUESTIONS}}, {"trials": kit.TRIALS | {"reason": True}}]
PLAN = {"outcomes": ["correct", "guess"]}
DATE = re.compile(rb"20\d\d-\d\d-\d\d|\b\d\d:\d\d\b")


def take_part(study, number):
    gender = 2 if number == 15 else number // 2 % 2
    answers = [[AGES[number]], [gender], [f"0171555{number:02}"], [0, *[1] * (number == 3)], [100 + number**2], [2]]
    person = kit.Person(study).start()
    person.answer(fields={f"q{place}": list(map(str, texts)) for place, texts in enumerate(answers)})
    for trial in range(4):
        person.answer(choice=(number * trial // 3) % 2, reason=f"I am Zoë {number}")
    return person


def everything(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.suffix in (".csv", ".json", ".md", ".html"))


def table(folder, name):
    [file] = folder.glob(f"data/*table-{name}_data.csv")
    return kit.read_csv(file)


def test_it_has_nothing_that_leads_to_a_person_and_gives_the_same_tests(small, tmp_path):
    study = small(flow=FLOW, analysis=PLAN)
    people = [take_part(study, number).row for number in range(8)]
    export(study, full := tmp_path / "full")  # a look, after which the others finish
    people += [take_part(study, number).row for number in range(8, 16)]
    withdraw.withdraw(gone := take_part(study, 0).row)
    export(study, full)
    notes = export_public(study, out := tmp_path / "public").notes

    assert DATE.search(everything(full)) and not DATE.search(text := everything(out))
    assert not any(word.encode() in text for word in ("Zoë", "0171555", gone.pseudonym, *(p.pseudonym for p in people)))
    rows = [row for row in table(out, "participants") if row["state"] == "completed"]
    arrival = [int((int(row["guess"]) - 100) ** 0.5) for row in rows]
    assert sorted(arrival) == list(range(16)) != arrival
    assert [row["participant"] for row in table(out, "trials")[::4]] == [row["participant"] for row in rows]
    # The means are 178 / 8 under 30, and 342 / 8 from there on. Neither band has five people of one gender.
    told = Counter((row["age"], row["gender"], row["speaks"]) for row in rows)
    assert told == {("22", "(withheld)", "(withheld)"): 8, ("43", "(withheld)", "English"): 8}
    removed = {"slot", "duration_s", "started_at", "finished_at", "answered_at", "phone", "reason"}
    assert set(notes.removed) == removed | {"display_width", "display_height"}
    assert all(name in (out / "README.md").read_text(encoding="utf-8") for name in removed)
    described = {row["column"] for row in kit.read_csv(out / "codebook.csv")}
    measured = {one["name"] for one in json.loads((out / "dataset_description.json").read_bytes())["variableMeasured"]}
    assert described == measured == {c for name in ("participants", "trials", "items") for c in table(out, name)[0]}

    assert not notes.warnings
    assert notes.tests == "The planned tests give the same results."
    was, now = analysis.analyze_export(full), analysis.analyze_export(out, tmp_path / "report")
    assert [one.p for one in now.comparisons] == pytest.approx([one.p for one in was.comparisons])
    assert "years old" not in (tmp_path / "report/method/method.md").read_text(encoding="utf-8")  # of bands' means
    assert now.flow == was.flow and len(now.warnings) == len(was.warnings)
    assert any("[date withheld], and 9 participants finished after that" in one for one in now.warnings)
    assert not {row["participant"] for row in rows} & set(export_public(study, out).people.participant)


def test_it_says_why_a_test_differs(small, tmp_path):
    study = small(flow=FLOW, analysis={"covariates": ["age"]})
    for number in range(16):
        take_part(study, number)
    printed = command("export", "small", "--public", "--out", tmp_path / "out")
    assert not printed["same_results"] and "age" in printed["coarser"]
    assert "other results, since age is coarser. correct, saliency against plain: " in printed["warnings"][-1]


def test_a_duration_tells_only_whether_the_plan_excludes_the_person(small, tmp_path):
    study = small(flow=FLOW, analysis={"exclude": {"min_duration_s": 100}})
    for number in range(8):
        row = take_part(study, number).row
        study.participants.filter(pk=row.pk).update(started_at=row.finished_at - timedelta(seconds=98 + number))
    notes = export_public(study, tmp_path / "out").notes
    assert Counter(row["duration_s"] for row in table(tmp_path / "out", "participants")) == {"0": 2, "": 6}
    assert notes.tests == "The planned tests give the same results."


def test_a_column_or_a_file_that_nothing_declares_is_left_out(small, tmp_path):
    take_part(study := small(flow=FLOW), 0)
    manifest = export(study, full := tmp_path / "full")
    trials = pd.read_csv(path := full / manifest.files["trials"].path, dtype=str)
    trials.assign(clock_ms=1767225600000, stalls="Zoë").to_csv(path, index=False)
    (full / "coding.json").write_text("{}")
    notes = write_public(full, out := tmp_path / "out").notes
    assert {"clock_ms", "stalls", "age"} <= notes.removed.keys() - table(out, "trials")[0].keys()
    assert not (out / "coding.json").exists()


def test_a_question_that_was_free_text_under_any_protocol_is_removed(small, tmp_path):
    for amend, kind in enumerate(("text", "slider")):
        flow = [{"consent": "consent.md"}, {"survey": {"questions": [{"name": "q", "type": kind, "ask": "Well?"}]}}]
        study = small(amend=bool(amend), flow=flow, clips={}, items=0)
        kit.Person(study).start().finish(fields={"q0": ["1"]})
    assert export_public(study, tmp_path / "out").notes.removed["q"].value == "free text"


def test_a_trials_own_questions_are_kept_unless_they_are_typed_and_coded_tests_are_lost(small, tmp_path):
    asked = [QUESTIONS[2], QUESTIONS[4], {"name": "side", "ask": "Which side?", "options": ["near", "far"]}]
    plan = {"outcomes": ["guess", "depth"], "codes": {"depth": {"text": "phone"}}}
    study = small(items=2, flow=[FLOW[0], {"trials": kit.TRIALS | {"questions": asked}}], analysis=plan)
    kit.Person(study).start().finish(fields={"q0": ["Zoë"], "q1": ["17"], "q2": ["1"]})
    notes = export_public(study, out := tmp_path / "out").notes
    assert [(float(row["guess"]), row["side"]) for row in table(out, "trials")] == [(17, "far")] * 2
    assert notes.removed["phone"].value == "free text" and "Zoë".encode() not in everything(out)
    assert notes.doubt == "The tests of depth cannot be repeated, since the texts that coders score are removed."


@pytest.mark.parametrize("listed", [("left", "right"), ()])
def test_a_plugins_response_is_published_only_if_its_task_lists_what_it_can_be(small, tmp_path, registering, listed):
    @tasks.register
    class Own(tasks.TASKS["predict-action"]):
        name = "own"

        def responses(self, scene):
            return listed

    study = small(items=2, flow=[FLOW[0], {"trials": kit.TRIALS | {"task": "own"}}])
    kit.Person(study).start().finish()
    export_public(study, tmp_path / "out")
    assert ("response" in table(tmp_path / "out", "trials")[0]) == bool(listed)


def test_the_advice_columns_are_published_as_they_are(database, tmp_path):
    study = kit.publish(cards(tmp_path, levels={"advised": None}))
    kit.Person(study).start().finish()
    export_public(study, tmp_path / "out")
    full, public = kit.exported(study, tmp_path / "full")["trials"], table(tmp_path / "out", "trials")
    for name in ("first_response", "advice", "first_correct", "followed", "over_reliance"):
        assert [row[name] for row in public] == [row[name] for row in full] != [""] * 4


def test_an_export_replaces_neither_another_studys_nor_another_pools(small, tmp_path):
    export(study := small(items=2), out := tmp_path / "out")
    for other, pool in ((study, Pool.SIMULATED), (small(items=2, slug="other"), Pool.REAL)):
        with pytest.raises(StudyError, match="holds the real data of 'small'"):
            export(other, out, pool)


def test_full_and_public_exports_never_share_a_folder(small, tmp_path):
    export(study := small(), tmp_path / "full")
    export_public(study, tmp_path / "public")
    with pytest.raises(StudyError, match="holds a full export"):
        export_public(study, tmp_path / "full")
    with pytest.raises(StudyError, match="holds a public export"):
        export(study, tmp_path / "public")


def test_waves_share_the_new_pseudonyms_and_the_bands(small, tmp_path):
    first = small(flow=FLOW, slug="one")
    second = small(slug="two", participants={"count": 9, "follows": "one"})
    simulate(first, 24, Crowd())
    simulate(second, 6, Crowd())
    notes = export_public(second, out := tmp_path / "out", Pool.SIMULATED).notes
    before = {row["participant"]: row for row in table(out / "earlier/one", "participants")}
    for row in table(out, "participants"):
        joined = {name.removesuffix("@one"): cell for name, cell in row.items() if name.endswith("@one")}
        assert joined.pop("hours_since") in ("0", "") and joined.items() <= before[row["participant"]].items()
    assert {"phone@one", "started_at@one", "slot@one", "duration_s@one"} <= notes.removed.keys() and {
        "age@one",
        "hours_since@one",
    } <= notes.coarser.keys()
    assert not DATE.search(text := everything(out)) and b"(simulated answer)" not in text
    assert not any(name.encode() in text for name in first.participants.values_list("pseudonym", flat=True))


@given(st.lists(st.one_of(st.integers(-50, 3000), st.floats(0, 1), st.just("")), max_size=60))
def test_every_band_has_five_people_and_keeps_the_order(values):
    made = coarsening.banded(pd.Series(list(map(str, values)), dtype=object))
    numbers = [value for value in values if value != ""]
    assert (made is None) == (len(numbers) < 5)
    if made:
        assert [cell == "" for cell in made.cells] == [value == "" for value in values]
        means = [float(cell) for cell in made.cells if cell]
        assert min(Counter(means).values()) >= 5
        assert [mean for _, mean in sorted(zip(numbers, means, strict=True))] == sorted(means)


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([*"aaabbc", ""])), min_size=1, max_size=60))
def test_whoever_shows_an_answer_or_none_shares_that_with_five_people_or_their_whole_group(rows):
    groups, cells = (pd.Series(column) for column in zip(*rows, strict=True))
    made = coarsening.shared(cells, groups, "-")
    assert ((made == cells) | (made == "-")).all()
    counts = Counter(zip(groups, made, strict=True))
    assert all(count >= min(5, (groups == group).sum()) for (group, _), count in counts.items())


def test_one_rare_answer_costs_only_four_others():
    cells = pd.Series(["woman"] * 30 + ["man"] * 29 + ["other"])
    made = coarsening.shared(cells, pd.Series(0, cells.index), "-")
    assert Counter(made) == {"woman": 26, "man": 29, "-": 5}
