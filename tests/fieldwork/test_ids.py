"""What a browser gets that has a person's ID and nothing else."""

import pytest
from django.test import Client

from studies.fieldwork import links, starts
from studies.fieldwork.links import entry_path
from studies.models import Event, Identity, Response, Takeover
from studies.protocols import history
from tests import kit

CONSENT = {"consent": "consent.md"}
CREDIT = "https://school.invalid/webstudy_credit.aspx?experiment_id=7&credit_token=EARNED"
RECRUITERS = {
    "prolific": {"parameter": "id", "codes": {"completed": "EARNED"}},
    "sona": {"credit_url": CREDIT},
    "general": {"exits": {"completed": "https://panel.invalid/EARNED"}},
}
QUIZ = {"tries": 3, "questions": [{"name": "q", "ask": "Which?", "options": ["a", "b", "c"], "answer": "a"}]}


@pytest.fixture
def publish(small):
    def publish(recruiter="prolific", *steps, **trials):
        people = {"count": 50, "recruiter": recruiter, "time_limit_minutes": 60} | RECRUITERS[recruiter]
        return small(items=3, participants=people, flow=[CONSENT, *steps, {"trials": kit.TRIALS | trials}])

    return publish


def at_the_door(person):
    """The replies to all that a browser can ask at the study's link, short of starting."""
    door, client = entry_path(person.study), person.client
    left = client.post(f"{door}leave{person.query}", {"ending": "no_consent", "visitor": person.visitor})
    return client.get(door + person.query, follow=True).text + person.find().text + left.text


@pytest.mark.parametrize("recruiter", RECRUITERS)
def test_an_id_shows_no_code_and_no_link_while_the_first_browser_keeps_both(publish, recruiter):
    study = publish(recruiter)
    done, stranger = kit.Person(study, "?id=1001").start().finish().fall_silent(), kit.Person(study, "?id=1001")
    for step in (history.pause, history.resume, history.close):
        step(study, "ada")
        told = at_the_door(stranger) + (reply := stranger.knock()).text
        assert "EARNED" not in told and "/p/" not in told
        assert reply.json()["reason"] == "used" and "write to the researchers" in reply.json()["html"]
        assert 'id="exit"' not in reply.json()["html"]  # which would have them return a study that they finished
        assert Client().get(entry_path(study) + "?id=1001").text == Client().get(entry_path(study) + "?id=1002").text
        assert done.find().json() == {"url": done.base} and "EARNED" in done.start().stage["html"]
    assert (done.row.counts.get("taken_over"), Response.objects.count(), study.events.count()) == (None, 3, 0)


def test_a_browser_without_a_number_is_never_the_first(publish):
    first, stranger = (kit.Person(study := publish(), "?id=a"), kit.Person(study, "?id=a"))
    first.visitor = stranger.visitor = ""
    first.start()
    assert stranger.knock().json()["reason"] == "at_work"
    first.fall_silent()
    Identity.objects.update(browser="")  # as of someone who began under an earlier release
    assert stranger.find().json()["reason"] == "silent" and stranger.start().base != first.base


@pytest.mark.parametrize("sign_of_life", ["answer", "resume", "active"])
def test_only_five_minutes_of_silence_let_another_browser_in(publish, sign_of_life):
    first = kit.Person(study := publish(), "?id=a").start().fall_silent(60)
    first.answer() if sign_of_life == "answer" else first.client.post(first.base + sign_of_life)
    first.fall_silent(4.5)
    second = kit.Person(study, "?id=a")
    assert [reply.json()["reason"] for reply in (second.find(), second.knock())] == ["at_work"] * 2
    first.fall_silent(0.5)
    assert "May we?" in second.find().json()["html"] and not Takeover.objects.exists()
    assert second.start().row == first.row
    assert kit.Person(study, "?id=a").knock().json()["reason"] == "at_work"


def test_a_closed_study_is_not_taken_over_but_its_people_may_finish(publish):
    first = kit.Person(study := publish(), "?id=a").start().fall_silent()
    history.close(study, "ada")
    assert kit.Person(study, "?id=a").knock().json()["reason"] == "used"
    assert "EARNED" in first.start().finish().stage["html"]


def test_who_takes_over_cannot_fetch_an_earlier_trial_or_learn_what_was_entered(publish):
    study = publish(time_limit=600)
    first = kit.Person(study, "?id=a").start()
    first.answer()
    entered = {"position": 1, "page": "0", "serial": 1, "in_time": {"fields": {"choice": ["1"]}, "rt_ms": 5}}
    first.client.post(first.base + "seen", entered, content_type="application/json")
    assert first.start().fall_silent().stage["seen"]["in_time"]
    second = kit.Person(study, "?id=a").start()
    assert second.stage["seen"]["in_time"] is None
    assert [second.client.get(f"{second.base}media/{position}/0").status_code for position in (0, 1)] == [404, 200]


def test_who_takes_over_and_finishes_gets_the_code_and_a_flag_but_nothing_that_came_before(publish, tmp_path):
    study = publish(feedback=True, reveal=True, condition="plain")
    first = kit.Person(study, "?id=a").start()
    assert "Not this time" in first.answer(choice=1)["stage"]["html"]
    first.fall_silent()
    second = kit.Person(study, "?id=a").start()
    client, told = second.client, [str(second.stage), at_the_door(second)]
    assert second.base != first.base and (second.stage["position"], second.stage["attempt"]) == (0, 1)
    assert "Not this time" not in second.stage["html"]
    second.answer()

    guesses = [second.send(position=0, choice=choice, confidence=3, rt_ms=900).json() for choice in (0, 1)]
    assert guesses[0] == guesses[1] and not guesses[0]["stored"]
    assert first.send(attempt=0, choice=1, confidence=3, rt_ms=900).json()["stored"]

    told += [str(answered := second.answer()), second.send(attempt=0, choice=0, confidence=3, rt_ms=900).text]
    assert (
        "The answer was" in answered["stage"]["html"] and '"stored": true' in told[-1]
    )  # a reply that was lost is given again
    told += [str(second.finish().stage), client.get(second.base).text, at_the_door(second)]
    for reply in (client.get(second.base + "withdraw"), client.post(second.base + "withdraw")):
        assert reply.status_code == 403 and "write to the researchers" in reply.text
        told.append(reply.text)
    assert first.row.token not in "".join(told) and first.row.pseudonym not in "".join(told)
    assert "EARNED" in second.start().stage["html"] and "withdraw later" not in second.stage["html"]
    assert kit.Person(study, "?id=a").knock().json()["reason"] == "used"

    [row] = kit.exported(study, tmp_path / "out")["participants"]
    assert row["state"] == "completed" and "taken_over" in row["flags"].split(";")
    assert Event.objects.get().text.endswith(f"{row['participant']} by their ID, after 0 of 3 pages and trials.")
    assert "EARNED" in first.start().stage["html"] and Response.objects.count() == 3
    first.client.post(first.base + "withdraw")
    assert not Response.objects.exists() and "EARNED" not in second.start().stage["html"]


def test_an_earlier_try_at_the_same_check_stays_hidden(publish):
    first = kit.Person(study := publish("prolific", {"comprehension": QUIZ}), "?id=a").start()
    first.answer(fields={"q0": ["1"]})
    first.fall_silent()
    second = kit.Person(study, "?id=a").start()
    assert [one.send(attempt=0, fields={"q0": ["1"]}).json()["stored"] for one in (first, second)] == [True, False]
    assert second.answer(fields={"q0": ["0"]})["stored"]


def test_a_takeover_ends_when_the_study_goes_on_elsewhere_so_only_the_finisher_gets_the_code(publish):
    first = kit.Person(study := publish(), "?id=a").start().fall_silent()
    second = kit.Person(study, "?id=a").start().fall_silent()
    third = kit.Person(study, "?id=a").start()
    assert second.send(choice=0).json()["reason"] == "moved"
    first.start()  # as a phone reloads a tab that was left open
    third.answer()
    first.start().finish()
    for other in (second, third):
        replies = [other.client.get(other.base), other.client.post(other.base + "resume"), other.send(choice=0)]
        assert all("gone on in another browser" in reply.text and "EARNED" not in reply.text for reply in replies)
        assert other.client.get(other.base + "media/1/0").status_code == 404
        assert other.knock().json()["reason"] == "used"
    assert first.row.counts["taken_over"] == 2


def test_only_tries_at_an_id_in_use_are_limited_so_a_class_behind_one_address_goes_on(publish):
    study, limit = publish(), starts.HITS_PER_ADDRESS
    first, guesser = kit.Person(study, "?id=a").start(), kit.Person(study, "?id=a")
    for number in range(limit + 1):
        assert first.find().json()["url"] and kit.Person(study, f"?id=free{number}").find().json() == {"url": None}
    assert {guesser.find().json()["reason"] for _ in range(limit)} == {"at_work"}
    first.fall_silent()
    reply = guesser.knock()
    assert reply.status_code == 429 and "wait ten minutes" in reply.json()["html"]
    assert first.knock().json()["url"] == first.base and kit.Person(study, "?id=b").start().finish()
    guesser.client = Client(REMOTE_ADDR="192.0.2.7")
    assert guesser.start().row == first.row


def test_a_personal_link_is_a_secret_and_has_every_right_in_any_browser(small):
    study = small(items=2, participants={"count": 2, "recruiter": "personal"})
    first = kit.Person(study, "?" + links.invite(study, 1)[0].partition("?")[2]).start()
    assert kit.Person(study, first.query).find().json() == {"url": first.base}


@pytest.mark.parametrize("choice", "01")
def test_nobody_takes_over_once_the_way_through_the_study_would_tell_an_answer(publish, choice):
    ill = {"name": "ill", "ask": "Are you ill?", "options": ["yes", "no"]}
    told = {"page": "page.md", "if": {"ill": "yes"}}
    study = publish("prolific", {"survey": {"questions": [ill]}}, {"page": "page.md"}, told)
    kit.Person(study, "?id=a").start().fall_silent()
    second = kit.Person(study, "?id=a").start()
    second.answer(fields={"q0": [choice]})
    for _ in range(3):
        second.fall_silent()
        assert kit.Person(study, "?id=a").knock().json()["reason"] == "used"
        second.start().answer()


def test_a_follow_up_on_the_same_page_does_not_stop_a_takeover(publish):
    ill = {"name": "ill", "ask": "Are you ill?", "options": ["yes", "no"]}
    study = publish("prolific", {"survey": {"questions": [ill, ill | {"name": "badly", "if": {"ill": "yes"}}]}})
    first = kit.Person(study, "?id=a").start()
    first.answer(fields={"q0": ["1"]})
    assert kit.Person(first.fall_silent().study, "?id=a").start().row == first.row
