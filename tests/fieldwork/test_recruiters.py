import html
import re
from urllib.parse import urlsplit

import pytest
from django.test import Client

from studies.errors import StudyError
from studies.fieldwork import invitations, links
from studies.fieldwork.endings import ENDINGS
from studies.fieldwork.enrol import pass_path
from studies.fieldwork.links import entry_path
from studies.models import Participant, Pool
from studies.protocols import history
from studies.recruiters import RECRUITERS
from studies.services import withdraw
from studies.studyfile import load
from tests import kit

CREDIT = "https://school.invalid/webstudy_credit.aspx?experiment_id=7&credit_token=TOPSECRET&survey_code=XXXX"
NEEDED = {"sona": {"credit_url": CREDIT}, "general": {"exits": {"completed": "https://panel.invalid/TOPSECRET"}}}
QUESTIONS = [
    {"name": "adult", "ask": "An adult?", "options": ["yes", "no"], "screen_out": ["no"]},
    {"name": "check", "ask": "Choose yes.", "options": ["yes", "no"], "attention": "yes"},
]
QUIZ = {"tries": 1, "questions": [{"name": "q", "ask": "Which?", "options": ["a", "b"], "answer": "a"}]}
CHECKS = [{"consent": "consent.md"}, {"survey": {"questions": QUESTIONS}}, {"comprehension": QUIZ}]


def way_out(page):
    return html.unescape(found[1]) if (found := re.search('id="exit"[^>]* href="(.*?)"', page)) else None


@pytest.mark.parametrize("name", RECRUITERS)
def test_every_recruiter_lets_a_person_in_once_and_keeps_their_id_out_of_the_export(small, tmp_path, name):
    recruiter = RECRUITERS[name]
    study = small(items=2, participants={"count": 5, "recruiter": name} | NEEDED.get(name, {}))
    link = links.invite(study, 1)[0] if recruiter.invited else links.link(study)
    query = "?" + urlsplit(link).query
    if recruiter.parameter:
        for unfilled in ("", f"?{recruiter.parameter}={recruiter.placeholder or 'f' * 32 * recruiter.invited}"):
            assert "This link is incomplete" in Client().get(entry_path(study) + unfilled).text
            assert kit.Person(study, unfilled).knock().json()["reason"] == "unidentified"
    if recruiter.placeholder:
        query = query.replace(recruiter.placeholder, "5e9088a8a4b6")
    elif recruiter.parameter and not recruiter.invited:  # the site adds its parameter
        query += f"{recruiter.parameter}=5e9088a8a4b6"

    person = kit.Person(study, query).start().finish()
    assert person.knock().json()["url"] == person.base
    elsewhere = kit.Person(study, query).knock().json()
    assert (elsewhere.get("url") == person.base) == recruiter.invited
    assert (elsewhere.get("reason") == "used") == (bool(recruiter.parameter) and not recruiter.invited)
    assert len(kit.exported(study, tmp_path / "out")["trials"]) == 2
    written = b"".join(file.read_bytes() for file in (tmp_path / "out").rglob("*.*")).decode("latin-1")
    for secret in (query.partition("=")[2] or person.visitor, person.row.token, study.token, study.secret, "TOPSECRET"):
        assert secret not in written


def test_each_way_of_ending_has_its_own_code_and_only_a_finisher_keeps_a_place(small):
    settings = {"count": 1, "recruiter": "prolific", "parameter": "pid", "attention_failures": 1}
    study = small(items=2, flow=[*CHECKS, {"trials": kit.TRIALS}], participants=settings)
    pages = {
        ending: Client().post(f"{entry_path(study)}leave?pid=x", {"ending": ending}).json()["html"]
        for ending in ("no_consent", "incompatible")
    }
    paths = {"screened_out": "100", "failed_attention": "010", "failed_comprehension": "001", "completed": "000"}
    for ending, (adult, check, quiz) in paths.items():
        person = kit.Person(study, f"?pid={ending}").start()
        person.answer(fields={"q0": [adult], "q1": [check]})
        pages[ending] = person.finish(fields={"q0": [quiz]}).stage["html"]
        assert person.row.state == ending

    pages["turned_away"] = kit.Person(study, "?pid=late").knock().json()["html"]
    codes = {ending: re.search('id="code".*?>(.*?)<', page)[1] for ending, page in pages.items()}
    assert len(set(codes.values())) == len(ENDINGS)
    for ending, page in pages.items():
        assert way_out(page) == f"https://app.prolific.com/submissions/complete?cc={codes[ending]}"
    assert kit.Person(study, "?pid=late").knock().json()["reason"] == "full"


def test_a_preview_can_be_skipped_to_its_end_and_gets_no_credit(small):
    study = small(**kit.one_page("xy", count=5, recruiter="sona", credit_url=CREDIT))
    person = kit.Person(study, "?" + urlsplit(pass_path(study, Pool.PREVIEW)).query).start()
    last, again = (person.client.post(person.base + "skip").json()["stage"] for _ in range(2))
    assert last == again and (last["kind"], person.row.state) == ("end", "completed")
    assert "TOPSECRET" not in last["html"]


def test_links_and_lists_of_people_are_made_only_where_they_would_let_someone_in(small):
    first = small(slug="one", **kit.one_page("xy", count=5))
    second = small(slug="two", **kit.one_page("xy", count=5, follows="one"))
    with pytest.raises(StudyError, match="need `recruiter: personal`"):
        links.invite(first, 1)
    with pytest.raises(StudyError, match="only the people of 'one' may come"):
        links.invite(second, 1)
    with pytest.raises(StudyError, match="follows no other study"):
        invitations.expected(first)
    done = kit.Person(first).start().finish().row
    assert invitations.invite_back(second, invitations.expected(second)) == [done.pseudonym]


def test_those_whose_ids_are_erased_are_counted_as_unable_to_come_back(small):
    first = small(slug="one", **kit.one_page("xy", count=5, recruiter="prolific"))
    second = small(slug="two", **kit.one_page("xy", count=5, recruiter="prolific", follows="one"))
    for name in "ab":
        kit.Person(first, f"?PROLIFIC_PID={name}").start().finish()
    for wave in (first, second):
        history.close(wave, "ada")
    withdraw.erase_identities(first)
    assert "0 may come now. 2 participants cannot come: their ID is erased" in invitations.expected(second).text


def test_sona_grants_credit_only_for_finishing(small):
    settings = {"count": 5, "recruiter": "sona", "credit_url": CREDIT}
    study = small(items=2, flow=[*CHECKS[:2], {"trials": kit.TRIALS}], participants=settings)
    done = kit.Person(study, "?id=0042").start().finish(fields={"q0": ["0"], "q1": ["0"]})
    assert way_out(done.stage["html"]) == CREDIT.replace("XXXX", "0042")
    assert 'id="code"' not in done.stage["html"]
    screened = kit.Person(study, "?id=43").start().finish(fields={"q0": ["1"], "q1": ["0"]})
    declined = Client().post(f"{entry_path(study)}leave?id=44")
    assert "TOPSECRET" not in screened.stage["html"] + declined.text
    assert way_out(screened.stage["html"]) == way_out(declined.json()["html"]) == "https://school.invalid/"
    assert "data-at-once" not in screened.stage["html"]
    assert Participant.objects.count() == 2
    history.pause(study, "ada")
    assert way_out(kit.Person(study, "?id=45").knock().json()["html"]) == "https://school.invalid/"


def test_the_general_recruiter_fills_in_each_endings_address(small):
    exits = {ending: f"https://panel.invalid/{ending}?who={{id}}&c={{code}}" for ending in ("completed", "turned_away")}
    settings = {"count": 1, "recruiter": "general", "parameter": "participantId", "exits": exits}
    study = small(items=2, flow=CHECKS[:2], participants=settings | {"codes": {"completed": "C1"}})
    screened = kit.Person(study, "?participantId=s").start().finish(fields={"q0": ["1"], "q1": ["0"]}).stage["html"]
    assert way_out(screened) is None and 'id="code"' not in screened
    done = kit.Person(study, "?participantId=A@b").start().finish(fields={"q0": ["0"], "q1": ["0"]}).stage["html"]
    assert way_out(done) == "https://panel.invalid/completed?who=A%40b&c=C1"
    assert "data-at-once" in done and ">C1<" in done and "Return to panel.invalid" in done
    late = kit.Person(study, "?participantId=late").knock().json()["html"]
    assert way_out(late).startswith("https://panel.invalid/turned_away?who=late&c=") and "data-at-once" not in late


PANEL = {"completed": "https://panel.invalid/done/{id}", "no_consent": "https://panel.invalid/no?who={id}"}


@pytest.mark.parametrize(
    ("keys", "part_way", "afterwards"),
    [
        (
            {"recruiter": "prolific", "parameter": "id", "codes": {"no_consent": "NO"}},
            "https://app.prolific.com/submissions/complete?cc=NO",
            "https://app.prolific.com/",
        ),
        ({"recruiter": "sona", "credit_url": CREDIT}, "https://school.invalid/", "https://school.invalid/"),
        ({"recruiter": "general", "exits": PANEL}, "https://panel.invalid/no?who=a%40b", "https://panel.invalid/"),
        ({"recruiter": "general"} | NEEDED["general"], "https://panel.invalid/", "https://panel.invalid/"),
        ({}, None, None),
    ],
)
def test_who_withdraws_has_a_way_back_that_gives_no_credit_and_costs_no_pay(small, keys, part_way, afterwards):
    study = small(**kit.one_page("xy", count=2, **keys))
    people = [kit.Person(study, "?id=a@b").start(), kit.Person(study, "?id=done").start().finish()]
    for person, expected in zip(people, (part_way, afterwards), strict=True):
        address = urlsplit(person.client.post(person.base + "withdraw").url)
        page = person.client.post(f"{address.path}resume?{address.query}").json()["stage"]["html"]
        assert "You have withdrawn" in page and "data-at-once" not in page
        assert way_out(page) == expected
        assert ('id="code"' in page) == ("cc=" in (expected or ""))
        assert ("cancel the study" in page) == (bool(expected) and person is people[0])
        assert bool(address.query) == ("who=" in (expected or ""))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "need a way to say so"),
        ({"exits": {"completed": "javascript:alert(1)"}}, "no web address"),
        ({"exits": {"completed": "https://panel.invalid/?who={pid}"}}, "has {pid}"),
        ({"exits": dict.fromkeys(("completed", "screened_out"), "https://panel.invalid/")}, "used for `screened_out`"),
        ({"exits": {"completed": "https://panel.invalid/"}, "recruiter": "prolific"}, "is for `recruiter: general`"),
    ],
)
def test_exits_that_cannot_work_are_refused(tmp_path, keys, words):
    file = kit.write_study(tmp_path, **kit.one_page("xy", **{"count": 2, "recruiter": "general"} | keys))
    with pytest.raises(StudyError, match=re.escape(words)):
        load(file, tmp_path)
