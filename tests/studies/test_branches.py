"""`if` and `{{answer: NAME}}`: what `validate` says, what people get, and what the export tells."""

import html
import json
import re

import pytest

from studies.fieldwork.links import entry_path
from studies.fieldwork.pay.bonuses import earned_bonuses
from studies.fieldwork.runs import Run
from studies.models import Pool, Response
from studies.outputs.paper.procedure import Procedure
from studies.outputs.paper.supplement import supplement
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.protocols.summary import summarise
from studies.studyfile import InvalidStudy, load
from studies.studyfile.duration import longest_minutes
from tests import kit
from tests.studies.test_advice import cards

PLAYS = {"name": "plays", "ask": "Do you play chess?", "options": ["Yes", "No"]}
ELO = {"name": "elo", "type": "number", "ask": "Your rating?", "min": 0, "max": 3000, "if": {"plays": "Yes"}}
CLUB = {"name": "club", "type": "text", "ask": "Your club?", "optional": True, "if": {"elo": {"above": 1000}}}
EXPERTS = {"page": "experts.md", "if": {"elo": {"at_least": 1800}}}
FILES = {"experts.md": "# Experts\n\nYou said {{answer: plays}}, {{answer: elo}} and {{answer: club}}. `{{answer: x}}`"}
GRID = {"name": "trust", "type": "likert", "ask": "Agree?", "statements": {"good": "Good", "bad": "Bad"}}
GRID |= {"reversed": ["bad"]}
WHY = {"name": "why", "type": "text", "ask": "Why?"}


def survey(*questions, **keys):
    return {"survey": {"questions": list(questions)}, **keys}


def flow(*steps, **keys):
    return {"flow": [{"consent": "consent.md"}, *steps], "files": FILES, "items": 2} | keys


CHESS = flow(survey(PLAYS, ELO, CLUB), EXPERTS, {"trials": kit.TRIALS})


def says(person, **fields):
    return person.answer(fields={name.replace("_", "-"): [str(value)] for name, value in fields.items()})["stage"]


def words(stage):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", stage["html"])).split())


def test_the_server_decides_what_counts_and_the_export_tells_not_asked_from_left_open(small, tmp_path):
    study = small(**CHESS)
    expert, novice, other = (kit.Person(study).start() for _ in range(3))
    refused = expert.send(fields={"q0": ["0"]})
    assert (refused.status_code, refused.json()["field"]) == (400, "q1")
    assert "You said Yes, 1800 and …. {{answer: x}}" in words(says(expert, q0=0, q1=1800))
    assert says(novice, q0=0, q1=1799.5, q2="Rooks")["kind"] == "trials"
    # Whatever a page sends for hidden questions is dropped, also where it would be refused.
    assert says(other, q0=1, q1=9999, q2="Secret")["kind"] == "trials"
    assert "Secret" not in str(list(Response.objects.values_list("data")))
    assert [one.stage["progress"] for one in (expert, novice)] == [1 / 4, 1 / 3]
    again = other.send(position=0, fields={"q0": ["1"], "q1": ["9999"]})
    assert again.json()["stored"]

    for person in (expert, novice, other):
        person.finish()
    rows = kit.exported(study, tmp_path / "out")["participants"]
    assert [[row[key] for key in ("elo", "club", "not_asked", "stages_done", "state")] for row in rows] == [
        ["1800", "", "", "4", "completed"],
        ["1799.5", "Rooks", "experts.md", "3", "completed"],
        ["", "", "elo;club;experts.md", "3", "completed"],
    ]
    codebook = "".join(file.read_text("utf-8") for file in (tmp_path / "out").glob("*odebook*"))
    assert "Asked only if “plays” was “Yes”." in codebook and "experts.md was shown only if" in codebook
    protocol = frozen(study.protocol_id)
    method = " ".join(Procedure(protocol).paragraphs())
    assert "(up to 3 questions)" in method and "Those for whom “elo” was at least 1800 read the page" in method
    whole = supplement(protocol)
    assert "Asked only if “elo” was above 1000." in whole and "[their answer to elo]" in whole
    assert "data-if" not in whole and "Asked only" not in kit.Person(study).start().stage["html"]


def test_a_quoted_answer_stays_text(small):
    typed = '<b>*x*</b> & "{{answer: elo}}" {{legend}} ![a](c0plain.mp4)'
    again = {"name": "again", "type": "text", "ask": "Still {{answer: club}}?"}
    files = {"experts.md": FILES["experts.md"] + "\n\n![A clip](c0plain.mp4)"}
    person = kit.Person(small(**flow(survey(PLAYS, ELO, CLUB), EXPERTS, survey(again), files=files))).start()
    for stage in (says(person, q0=0, q1=2000, q2=typed), says(person)):
        assert html.escape(typed) in stage["html"]
    assert person.send().json()["error"] == "Please answer: Still …?"


def test_a_browser_that_took_over_is_quoted_only_its_own_answers(small):
    people = {"count": 10, "recruiter": "prolific", "codes": {"completed": "DONE"}}
    later = {"name": "later", "type": "text", "ask": "And {{answer: club}}?"}
    files = FILES | {"end.md": "{{answer: club}} then {{answer: later}}"}
    steps = survey(PLAYS, ELO, CLUB), {"page": "experts.md"}, survey(later), {"page": "end.md"}
    study = small(**flow(*steps, participants=people, files=files))
    first, second = (kit.Person(study, "?PROLIFIC_PID=abc") for _ in range(2))
    says(first.start(), q0=0, q1=2345, q2="Rooks")
    first.fall_silent()
    form = {"visitor": second.visitor, "protocol": frozen(study.protocol_id).hash}
    second.base = second.client.post(f"{entry_path(study)}start{second.query}", form).json()["url"]
    second.stage = second.client.post(second.base + "resume").json()["stage"]
    seen = [second.stage, says(second), says(second, q0="Mine")]
    assert "You said …, … and …" in words(seen[0]) and "… then Mine" in words(seen[2])
    assert not re.search("Rooks|2345", " ".join(stage["html"] for stage in seen))
    assert "Rooks then Mine" in words(first.client.post(first.base + "resume").json()["stage"])


def test_a_block_follows_accuracy_and_a_skipped_one_gives_no_clip_no_rows_and_no_bonus(small, tmp_path):
    more = {"trials": kit.TRIALS | {"name": "more"}, "if": {"main_accuracy": {"below": 0.75}}}
    steps = {"trials": kit.TRIALS | {"shuffle": False}}, more
    study = small(**flow(*steps, participants={"count": 10, "bonus_per_correct": 1}))
    good, poor = (kit.Person(study).start() for _ in range(2))
    for person, second in ((good, 1), (poor, 0)):
        assert person.answer(choice=0)["stage"]["preload"] == []
        assert person.client.get(person.base + "media/2/0").status_code == 404
        person.answer(choice=second)
    assert (good.stage["kind"], poor.stage["kind"]) == ("end", "trials")
    assert [one.client.get(one.base + "media/2/0").status_code for one in (good, poor)] == [404, 200]
    poor.finish()
    tables = kit.exported(study, tmp_path / "out")
    assert [row["not_asked"] for row in tables["participants"]] == ["more", ""]
    assert [row["block"] for row in tables["trials"]] == ["main"] * 4 + ["more"] * 2
    assert earned_bonuses(study, Run(0)) == {good.row.pk: 2, poor.row.pk: 2}


def test_a_trial_asks_by_its_own_answers_and_passes_over_a_part_that_is_left_empty(small, tmp_path):
    keyed = {"name": "side", "ask": "Side?", "options": ["l", "r"], "answer": "l", "if": {"response": "left"}}
    parts = [{"task": True, "questions": [keyed]}, {"questions": [WHY | {"if": {"correct": 0}}]}]
    block = {"trials": kit.TRIALS | {"parts": parts, "shuffle": False, "feedback": True}}
    study = small(**flow(block, items=3))
    person = kit.Person(study).start()
    [rule] = json.loads(html.unescape(re.search('data-if="([^"]*)"', person.stage["html"])[1]))
    assert (rule["fields"], rule["one_of"]) == (["choice"], ["0"])
    stage = person.answer(choice=0, fields={"q0": ["0"]})["stage"]  # right
    assert (stage["attempt"], words(stage).count("Correct.")) == (2, 2)
    person.answer()
    assert "Why?" in words(person.answer(choice=0, fields={"q0": ["0"]})["stage"])  # wrong
    says(person, q0="Because")
    person.answer()
    assert person.answer(choice=1, fields={"q0": ["0"]})["stage"]["attempt"] == 1  # wrong
    assert "Side?" not in words(says(person, q0="So")) and "Not this time." in words(person.stage)
    person.answer()
    tables = kit.exported(study, tmp_path / "out")
    assert [
        [row[key] for key in ("correct", "side", "side_correct", "why", "not_asked")] for row in tables["trials"]
    ] == [
        ["1", "l", "1", "", "why"],
        ["0", "l", "1", "Because", ""],
        ["0", "", "", "So", "side"],
    ]
    assert tables["participants"][0]["side_correct_total"] == "2"


def test_in_rounds_a_name_means_this_round_and_a_survey_without_questions_is_skipped(small, tmp_path):
    within = {"assign": "within", "order": "fixed", "levels": dict.fromkeys(kit.LEVELS)}
    low = WHY | {"ask": "Why only {{answer: trust}}?", "if": {"trust": {"below": 3}}}
    last = {"page": "page.md", "if": {"trust_saliency": {"at_least": 3}}}
    study = small(**flow({"rounds": [survey(GRID), survey(low)]}, last, conditions=within))
    person = kit.Person(study).start()
    assert "Why only 1.5?" in words(says(person, q0_0=0, q0_1=3))  # 1, and 4 reversed
    says(person, q0="Erratic")
    assert says(person, q0_0=2, q0_1=2)["kind"] == "page"
    [row] = kit.exported(study, tmp_path / "out")["participants"]
    assert (row["why_plain"], row["why_saliency"], row["not_asked"]) == ("Erratic", "", "why_saliency")


def test_a_hidden_check_is_not_failed_and_a_score_needs_all_its_parts(small, tmp_path):
    check = {"name": "check", "ask": "Pick b", "options": ["a", "b"], "attention": "b", "if": {"plays": "Yes"}}
    age = {"name": "age", "type": "number", "ask": "Age?"}
    page = {"survey": {"questions": [PLAYS, ELO, check, age], "scores": {"both": {"sum": ["elo", "age"]}}}}
    study = small(**flow(page, participants={"count": 10, "attention_failures": 1}))
    says(kit.Person(study).start(), q0=1, q2=0, q3=30)
    [row] = kit.exported(study, tmp_path / "out")["participants"]
    assert (row["state"], row["attention_failed"], row["both"]) == ("completed", "0", "")


def test_people_keep_the_rules_that_they_started_under(small, tmp_path):
    before = kit.Person(small(**flow(survey(PLAYS, ELO, CLUB), EXPERTS))).start()
    study = small(amend=True, **flow(survey(PLAYS, ELO, CLUB), EXPERTS | {"if": {"elo": {"at_least": 2200}}}))
    after = kit.Person(study).start()
    assert "Finish" not in words(after.stage)
    assert [says(one, q0=0, q1=2000)["kind"] for one in (before, after)] == ["page", "end"]
    assert [row["not_asked"] for row in kit.exported(study, tmp_path / "out")["participants"]] == ["", "experts.md"]


def test_simulated_people_take_both_ways(small, tmp_path):
    study = small(**flow(survey(PLAYS, ELO, CLUB), EXPERTS))
    assert simulate(study, 20, Crowd()) == 20
    rows = kit.exported(study, tmp_path / "out", Pool.SIMULATED)["participants"]
    assert {(row["plays"], bool(row["elo"])) for row in rows} == {("Yes", True), ("No", False)}
    assert {(float(row["elo"] or 0) >= 1800, "experts.md" in row["not_asked"]) for row in rows} == {
        (True, False),
        (False, True),
    }


def test_the_duration_is_that_of_the_longest_way(tmp_path):
    def minutes(first, second, kind="choice"):
        pages = {"long.md": "word " * 2200, "short.md": "word " * 1100}  # 10 and 5 minutes
        steps = ({"page": page, "if": {"plays": rule}} for page, rule in zip(pages, (first, second), strict=True))
        keys = flow(survey(PLAYS | {"type": kind}), *steps, files=pages)
        bundle = load(kit.write_study(tmp_path, **keys))
        return round(longest_minutes(bundle)), round(summarise(bundle).minutes) - 1

    assert minutes("Yes", "No") == minutes("No", {"none_of": ["No"]}) == (10, 10)
    assert minutes("Yes", ["Yes", "No"]) == minutes("Yes", "No", "multiple") == (15, 15)


@pytest.mark.parametrize(
    ("steps", "mistake"),
    [
        ([survey(ELO, PLAYS)], "'plays' is not known yet"),
        ([EXPERTS | {"page": "page.md"}, survey(PLAYS, ELO)], "'elo' is not known yet"),
        ([survey(PLAYS | {"if": {"plays": "Yes"}})], "'plays' is not known yet"),
        ([{"trials": kit.TRIALS, "if": {"main_accuracy": {"below": 1}}}], "'main_accuracy' is not known yet"),
        ([survey(PLAYS, WHY | {"if": {"play": "Yes"}})], "no earlier answer 'play'. Did you mean 'plays'?"),
        ([survey(PLAYS, WHY | {"if": {"plays": "yes"}})], "no option 'yes'. Did you mean 'Yes'?"),
        ([survey(PLAYS, WHY | {"if": {"plays": True}})], "no option 'true'. Choose from: Yes, No"),
        ([survey(PLAYS, WHY | {"if": {"plays": {"above": 1}}})], "has options and is no number"),
        ([survey(PLAYS, WHY | {"if": {"plays": None}})], "say what the answer must be"),
        ([survey(PLAYS, WHY | {"if": "plays == Yes"})], "if: must be a set of `key: value` lines"),
        ([survey(PLAYS, ELO, WHY | {"if": {"elo": {"at_lest": 1}}})], "Did you mean 'at_least'?"),
        ([survey(PLAYS, ELO, WHY | {"if": {"elo": {"above": 3000}}})], "no answer to 'elo' can be above 3000"),
        ([survey(GRID, WHY | {"if": {"good": "Agree"}})], "4 for 'Agree'"),
        ([survey(WHY, PLAYS | {"if": {"why": "No"}})], "can only say `answered`"),
        ([{"trials": kit.TRIALS | {"questions": [WHY | {"if": {"correct": 0}}]}}], "Name it in a later part"),
        ([survey(PLAYS | {"only": ["plain"]}, WHY), survey(ELO, only=["saliency"])], "no earlier answer 'plays'"),
        ([survey(PLAYS | {"name": "not_asked"}, PLAYS, ELO)], "has a column 'not_asked'"),
        ([{"page": "experts.md"}, survey(PLAYS, ELO, CLUB)], "experts.md:3: 'elo' is not known yet"),
        ([survey(WHY | {"ask": "Why {{answer: plays}}?"}, PLAYS)], "'plays' is not known yet"),
        ([survey(PLAYS | {"options": {"y": "Yes", "n": "No"}}, ELO)], "the stored value of 'Yes', which is 'y'"),
        ([survey(PLAYS, WHY | {"if": {"plays": {"one_of": "No", "answered": False}}})], "cannot also have a value"),
    ],
)
def test_what_validate_refuses(tmp_path, steps, mistake):
    with pytest.raises(InvalidStudy, match=re.escape(mistake)):
        load(kit.write_study(tmp_path, **flow(*steps)))


def test_validate_warns_only_where_an_outcome_depends_on_an_answer_after_the_treatment(tmp_path):
    def warned(*steps, outcome="correct"):
        bundle = load(kit.write_study(tmp_path, **flow(*steps, analysis={"outcomes": [outcome]})))
        return any("is measured only if “plays” was “Yes”" in warning for warning in bundle.warnings)

    block, chosen = {"trials": kit.TRIALS}, {"if": {"plays": "Yes"}}
    assert not warned(survey(PLAYS), block | chosen)
    assert warned({"page": "page.md", "only": ["saliency"]}, survey(PLAYS), block | chosen)
    assert warned(block, survey(PLAYS, GRID | chosen), outcome="trust")
    assert not warned(block, survey(PLAYS, GRID | chosen))
    assert not warned(survey(PLAYS), block, survey(GRID | chosen), outcome="trust")


def test_a_question_can_go_by_the_answer_before_the_advice(database, tmp_path):
    why = WHY | {"ask": "Why {{answer: first_response}} at first?", "if": {"first_response": "red"}}
    study = kit.publish(cards(tmp_path, levels={"advised": None, "also": None}, questions=[why]))
    person = kit.Person(study).start()
    assert "Why red at first?" in words(person.answer(choice=1)["stage"])
    says(person, q0="A hunch")
    assert "Why" not in words(person.answer(choice=0)["stage"])
    person.answer(choice=0)
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["why"], row["not_asked"]) for row in rows] == [("A hunch", ""), ("", "why")]


def test_the_page_is_told_how_to_read_a_number_and_a_ranking_that_stand_on_it(small):
    order = {"name": "order", "type": "ranking", "ask": "Rank!", "options": ["x", "y", "z"], "max": 2}
    why = WHY | {"ask": "Why {{answer: order}}?", "if": {"good": [4, 5], "order": {"answered": True}}}
    study = small(**flow(survey(GRID, order, why)))
    keen, cool = (kit.Person(study).start() for _ in range(2))
    good, ranked, quoted = (
        *json.loads(html.unescape(re.search('data-if="([^"]*)"', keen.stage["html"])[1])),
        json.loads(html.unescape(re.search('data-answer="([^"]*)"', keen.stage["html"])[1])),
    )
    assert (good["fields"], good["terms"], good["one_of"]) == (["q0-0"], [[1, 1]], [4, 5])  # positions count from 0
    assert (ranked["fields"], quoted["fields"], quoted["labels"]) == (["q1-0", "q1-1"], ["q1-0", "q1-1"], [*"xyz"])
    for person, position in ((keen, 3), (cool, 2)):
        says(person, q0_0=position, q0_1=0, q1_0=2, q1_1=0, q2="So")
    assert [one.data.get("why") for one in Response.objects.order_by("pk")] == ["So", None]


def test_with_too_many_ways_to_try_every_step_counts_for_the_duration(tmp_path):
    def minutes(count):
        questions = [PLAYS | {"name": f"plays{number}"} for number in range(count)]
        steps = ({"page": "long.md", "if": {one["name"]: said}} for one in questions for said in ("Yes", "No"))
        keys = {"files": {"long.md": "word " * 2200}}  # 10 minutes
        return longest_minutes(load(kit.write_study(tmp_path, **flow(survey(*questions), *steps, **keys))))

    # Each question goes three ways, with the missing answer. 3 ** 7 is below 4,096, and 3 ** 8 above.
    assert (minutes(7), minutes(8)) == (pytest.approx(70, abs=3), pytest.approx(160, abs=3))


def test_a_shortest_duration_is_warned_of_where_some_people_are_spared_steps(tmp_path):
    def warned(*steps):
        bundle = load(kit.write_study(tmp_path, **flow(*steps, analysis={"exclude": {"min_duration_s": 60}})))
        return any("Set it for the shortest way" in warning for warning in bundle.warnings)

    assert warned(*CHESS["flow"][1:]) and not warned(survey(PLAYS, ELO), {"trials": kit.TRIALS})


def test_a_mark_is_not_quoted_on_the_page_that_earns_it(small):
    keyed = {"name": "side", "ask": "Side?", "options": ["l", "r"], "answer": "l"}
    with pytest.raises(InvalidStudy, match="Name it in a later part"):
        small(**flow({"trials": {"clips": "main", "questions": [keyed, WHY | {"ask": "{{answer: side_correct}}?"}]}}))
