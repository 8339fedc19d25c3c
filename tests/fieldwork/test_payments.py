import json

import pytest
from django.core.management import call_command
from django.utils import timezone

from studies.errors import StudyError
from studies.fieldwork import links
from studies.fieldwork.enrol import digest
from studies.fieldwork.pay import pay_lists
from studies.fieldwork.pay.payments import reconcile
from studies.fieldwork.runs import Run
from studies.models import Identity, Role
from studies.protocols import history
from studies.recruiters.prolific import ProlificSubmission, read_submissions
from studies.services import withdraw
from tests import kit
from tests.fieldwork.test_privacy import everything_stored
from tests.studies.console import lab

HEADER = "Submission id,Participant id,Status,Started at,Completion code\n"
CHECK = {"name": "check", "ask": "Choose yes.", "options": ["yes", "no"], "attention": "yes"}
FLOW = [
    {"consent": "consent.md"},
    {"trials": kit.TRIALS | {"name": "warmup", "practice": True}},
    {"trials": kit.TRIALS},
    {"survey": {"questions": [CHECK]}},
]


def prolific(small, pilot=None, **keys):
    codes = {"completed": "DONE", "no_consent": "NOPE"}
    settings = {"count": 20, "recruiter": "prolific", "codes": codes, "bonus_per_correct": 0.035} | keys
    return small(items=6, participants=settings, flow=FLOW, pilot=pilot)


def take_part(study, name, attentive=True, **answer):
    """Always says left, which is right for three of the six clips."""
    return kit.Person(study, f"?PROLIFIC_PID={name}").start().finish(fields={"q0": ["01"[not attentive]]}, **answer)


def table(*rows):
    return HEADER + "".join(f"s,{name},{status},2026-01-01T10:00:00Z,{code}\n" for name, status, code in rows)


def test_submissions_are_sorted_into_approve_review_and_bonus(small):
    study = prolific(small, minutes=3)
    for name in ("good", "paid", "nocode", "timedout", "unlisted", "rejected"):
        take_part(study, name)
    take_part(study, "flagged", pasted=True, rt_ms=1)
    take_part(study, "careless", attentive=False)
    withdraw.withdraw(take_part(study, "gone").row)
    for name in ("halfway", "returned"):
        kit.Person(study, f"?PROLIFIC_PID={name}").start().past_feedback()
    waiting = [(name, "AWAITING REVIEW", "done") for name in ("GOOD", "flagged", "careless", "gone", "halfway", "who")]
    rest = [("nocode", "AWAITING REVIEW", "NOCODE"), ("declined", "AWAITING_REVIEW", "NOPE"), ("paid", "APPROVED", "")]
    rest += [("timedout", "TIMED-OUT", ""), ("returned", "RETURNED", ""), ("rejected", "REJECTED", "DONE")]

    lists = reconcile(study, table(*waiting, *rest))

    assert lists.approve_text == "good\nflagged\n"
    assert lists.bonus_text == "good,0.11\nflagged,0.11\npaid,0.11\n"  # 3 * 0.035, rounded up, and none for practice
    assert {one.id: one.reason for one in lists.review} == {
        "careless": "failed 1 attention check, which allows a rejection. Their bonus would be 0.11",
        "gone": "withdrew after 13 of 13 pages and trials, and their answers are erased",
        "halfway": "has not finished: stopped after 1 of 13 pages and trials",
        "who": "never started this study",
        "nocode": "finished, but gave the code 'NOCODE'. Their bonus would be 0.11",
        "declined": "did not consent: ask them to return the study",
        "timedout": "finished, but their status on Prolific is timed out. Their bonus would be 0.11",
        "unlisted": "finished, but is not in this file. Their bonus would be 0.11",
    }
    assert lists.others == 3


def test_one_failed_attention_check_in_a_longer_study_is_approved_by_the_command(small, tmp_path, capsys):
    take_part(prolific(small, minutes=5), "careless", attentive=False)
    (tmp_path / "list.csv").write_text(table(("careless", "AWAITING REVIEW", "DONE")), encoding="utf-8-sig")
    call_command("payments", "small", str(tmp_path / "list.csv"), "--json")
    printed = json.loads(capsys.readouterr().out)
    assert (printed["approve"], printed["bonuses"]) == (["careless"], [{"id": "careless", "amount": "0.11"}])


def test_whoever_failed_the_comprehension_check_is_asked_to_return_the_study(small):
    quiz = {"tries": 1, "questions": [{"name": "q", "ask": "Which?", "options": ["a", "b"], "answer": "b"}]}
    keys = kit.one_page("xy", count=2, recruiter="prolific") | {"flow": [FLOW[0], {"comprehension": quiz}]}
    take_part(study := small(**keys), "lost")
    lists = reconcile(study, table(("lost", "AWAITING REVIEW", "NOCODE")))
    assert lists.approve_text == ""
    assert [one.reason for one in lists.review] == ["failed the comprehension check: ask them to return the study"]


def test_an_accent_that_excel_saved_in_an_unused_column_does_no_harm(small, tmp_path, capsys):
    take_part(prolific(small), "good")
    text = "Participant id,Status,Completion code,Country\ngood,AWAITING REVIEW,DONE,Türkiye\n"
    (tmp_path / "list.csv").write_text(text, encoding="cp1252")
    call_command("payments", "small", str(tmp_path / "list.csv"), "--json")
    assert json.loads(capsys.readouterr().out)["approve"] == ["good"]


def test_erased_ids_and_other_recruiters_are_refused(small):
    with pytest.raises(StudyError, match="does not recruit on Prolific"):
        reconcile(small(slug="open"), HEADER)
    study = prolific(small)
    take_part(study, "good")
    history.close(study, "ada")
    withdraw.erase_identities(study)
    with pytest.raises(StudyError, match="have been erased"):
        reconcile(study, HEADER)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "s,a1,RETURNED,,\ns,a1,AWAITING REVIEW,,007\n" + HEADER + "Total,,,,\n",
        "Submissions\r\n\r\nParticipant ID;Status;Completion Code\r\n A1 ;Awaiting review;7\r\n;;\r\n",
        "session_id,participant_id,status,entered_code\ns,a1,AWAITING_REVIEW,007\n",
    ],
)
def test_the_file_is_read_as_people_save_it(text):
    [found] = read_submissions(text)
    assert (found.id, found.status, found.gave("007"), found.gave("070")) == ("a1", "awaiting review", True, False)


def test_of_two_submissions_that_are_not_paid_the_first_stands_unless_the_other_is_under_way():
    first = HEADER + "s,a1,TIMED-OUT,2026-01-01T10:00:00Z,\n"
    for later, stands in (("RETURNED", "timed out"), ("ACTIVE", "active")):
        assert read_submissions(first + f"s,a1,{later},2026-01-02T10:00:00Z,\n")[0].status == stands


def test_a_file_without_codes_is_read_and_a_damaged_one_names_its_line():
    assert read_submissions("Participant id,Status\na1,APPROVED") == [ProlificSubmission("a1", "approved", None)]
    for row in ("5.6E+23,APPROVED", "=cmd(),APPROVED", "a1,"):
        with pytest.raises(StudyError, match="line 2"):
            read_submissions("Participant id,Status\n" + row)


@pytest.mark.parametrize("dated", [True, False])
def test_who_finished_the_pilot_is_paid_for_it_and_not_again(small, dated):
    def row(name, status="AWAITING REVIEW"):
        started = timezone.now().isoformat()
        return lambda new=status: f"s,{name},{new},{started if dated else '26/12/2026 10:00'},DONE\n"

    study, first = prolific(small, pilot=2), row("early")
    take_part(study, "early"), take_part(study, "forgotten")
    study, again, newcomer = prolific(small), row("early"), row("new")
    take_part(study, "new")

    pilot = reconcile(study, HEADER + first(), Run(1))
    assert (pilot.approve, pilot.bonus_text) == (("early",), "early,0.11\n")
    assert [one.id for one in pilot.review] == ["forgotten"]
    main = reconcile(study, HEADER + again() + newcomer())
    assert (main.approve, main.bonus_text) == (("new",), "new,0.11\n")
    assert [(one.id, one.reason[:22]) for one in main.review] == [("early", "took part in pilot 1, ")]
    for status in ("APPROVED", "RETURNED"):
        main = reconcile(study, HEADER + again(status) + newcomer())
        assert (main.bonus_text, main.review, main.others) == ("new,0.11\n", (), 1)
    with pytest.raises(StudyError, match="that of pilot 1: of its people, 1 took part there and 0 in the main study"):
        reconcile(study, HEADER + first())
    if dated:
        assert reconcile(study, HEADER + again()).approve == ()
        with pytest.raises(StudyError, match="Name the run main, or give the file of pilot 1"):
            reconcile(study, HEADER + again() + newcomer(), Run(1))


def test_one_file_for_both_runs_pays_each_person_in_their_own(small):
    take_part(prolific(small, pilot=1), "early")
    study = prolific(small)
    take_part(study, "b"), take_part(study, "c")
    file = table(*((name, "AWAITING REVIEW", "DONE") for name in ("early", "b", "c")))
    assert (reconcile(study, file, Run(1)).approve, reconcile(study, file).approve) == (("early",), ("b", "c"))


def test_the_command_names_the_run_and_marks_just_the_list_that_it_showed(small, tmp_path, capsys):
    def payments(*arguments):
        call_command("payments", "small", *map(str, arguments))
        return "".join(capsys.readouterr())

    def refusal(*arguments):
        with pytest.raises(SystemExit):
            payments(*arguments)
        return capsys.readouterr().err

    take_part(prolific(small, pilot=1), "first")
    take_part(study := prolific(small, pilot=2), "second")
    (file := tmp_path / "list.csv").write_text(table(("second", "APPROVED", "DONE")))
    assert "not been launched. Name the run that you mean: pilot-1, pilot-2" in refusal(file)
    assert "Choose from: pilot-1, pilot-2" in refusal(file, "--run", "pilot-3")
    assert "that of pilot 2" in refusal(file, "--run", "pilot-1")
    shown = payments(file, "--pilot")
    assert shown == payments("--run", "Pilot-2", file)
    assert "list 1:\nsecond,0.11\n" in shown and shown.endswith("payments small --mark-paid 1\n")

    take_part(study, "third")
    file.write_text(table(("second", "APPROVED", "DONE"), ("third", "APPROVED", "DONE")))
    assert "list 2: Some of these were in list 1 too" in payments(file, "--pilot")
    assert "no list 9, so nothing was changed" in refusal("--mark-paid", 1, 9)
    assert payments("--mark-paid", 1) == "Marked list 1 (bonuses, pilot 2, 1 person) as paid.\n"
    assert "marked as paid already" in payments("--mark-paid", 1)
    printed = json.loads(payments(file, "--pilot", "--json").partition("Warning")[0])
    assert (printed["bonuses"], printed["paid"]) == ([{"id": "third", "amount": "0.11"}], 1)
    assert "has 1 of them too, so check that nobody was paid twice" in payments("--mark-paid", 2)
    assert "Bonuses (0," in payments(file, "--pilot")
    payments("--mark-unpaid", 1, 2)
    assert "second,0.11\nthird,0.11\n" in payments(file, "--pilot")


def test_a_list_is_marked_only_in_its_own_study(small):
    take_part(study := prolific(small), "good")
    reconcile(study, table(("good", "APPROVED", "DONE")))
    other = lab.Researcher("other", small(slug="theirs"), Role.OWNER)
    other.slug = "theirs"
    assert "There is no list 1" in other.do("mark_paid", list="1")
    assert "No list was ticked" in other.do("mark_paid", list="x")
    assert not pay_lists.paid(study, "bonuses")


def test_erasing_a_pilot_s_ids_keeps_its_people_out_and_later_runs_payable(small):
    study, early = prolific(small, pilot=5), [f"early{number}" for number in range(5)]
    for name in early:
        take_part(study, name)
    history.close(study, "ada")
    assert withdraw.erase_identities(study) == 5
    hashes = [digest(study, name) for name in early]
    assert "early" not in everything_stored() and not Identity.objects.exists()
    assert [one.digest for one in study.erased_identities.order_by("pk")] == sorted(hashes)

    study = prolific(small)
    assert kit.Person(study, "?PROLIFIC_PID=early0").knock().json()["reason"] == "piloted"
    take_part(study, "new")
    lists = reconcile(study, table(("early0", "AWAITING REVIEW", "DONE"), ("new", "AWAITING REVIEW", "DONE")))
    assert (lists.approve, lists.bonus_text) == (("new",), "new,0.11\n")
    assert lists.review[0].reason.startswith("took part in pilot 1, and their ID has since been erased")
    with pytest.raises(StudyError, match="IDs of pilot 1 have been erased"):
        reconcile(study, HEADER, Run(1))

    history.close(study, "ada")
    withdraw.erase_identities(study)
    assert not any(one in everything_stored() for one in [*hashes, digest(study, "new")])


def test_a_change_of_recruiter_loses_nobody_who_is_unpaid(small):
    study = prolific(small)
    take_part(study, "listed"), take_part(study, "unlisted")
    study = small(items=6, flow=FLOW, amend=True, participants={"count": 20, "recruiter": "personal"})
    query = "?" + links.invite(study, 1)[0].partition("?")[2]
    kit.Person(study, query).start().finish(fields={"q0": ["0"]})
    owner = lab.Researcher("owner", study, Role.OWNER)
    assert "Make the lists" in owner.read("people")
    rows = table(("listed", "AWAITING REVIEW", "DONE"), ("declined", "AWAITING REVIEW", "NOPE"))
    page = owner.do("payments", file=lab.file("prolific.csv", rows))
    assert "listed,0.11" in page and "1 finished while the study had another recruiter" in page
    assert "(2) declined Did not consent: ask them to return the study. unlisted Finished, but" in page


def test_the_screened_out_are_owed_a_reward_and_a_partial_approval_is_a_decision(small):
    age = {
        "survey": {"questions": [{"name": "adult", "ask": "Adult?", "options": ["yes", "no"], "screen_out": ["no"]}]}
    }
    settings = {"count": 9, "recruiter": "prolific", "codes": {"turned_away": "AWAY"}, "bonus_per_correct": 0.5}
    study = small(items=2, participants=settings, flow=[FLOW[0], age, FLOW[2]])
    statuses = {
        "waiting": "AWAITING REVIEW",
        "returned": "RETURNED",
        "paid": "SCREENED OUT",
        "part": "PARTIALLY APPROVED",
        "submitting": "ACTIVE",
    }
    for name in (*statuses, "absent"):
        take_part(study, name, attentive=False)
    take_part(study, "done")
    rows = [(name, status, "") for name, status in (statuses | {"done": "PARTIALLY_APPROVED"}).items()]
    lists = reconcile(study, table(*rows, ("late", "AWAITING REVIEW", "AWAY")))
    assert (lists.screened_out, lists.bonus_text) == (("waiting", "returned"), "done,0.50\n")
    assert {one.id: one.reason for one in lists.review} == {
        "waiting": "was screened out, and is owed a reward for their time",
        "late": "was turned away: ask them to return the study",
        "absent": "was screened out, but is not in this file",
    }
    pay_lists.mark(study, [lists.offers["screened_out"].number])
    lists = reconcile(study, table(*rows))
    assert (lists.screened_out, lists.bonus_text, lists.paid) == ((), "done,0.50\n", 2)
    assert lists.review[0].reason == "was screened out, and has had their reward: ask them to return the study"
