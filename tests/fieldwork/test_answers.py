import json
import re

import pytest
from django.test import Client

from studies.fieldwork.links import entry_path
from studies.fieldwork.statements import record
from studies.models import Participant, Response
from studies.protocols.frozen import frozen
from tests import kit

CONSENT = {"consent": "consent.md"}
QUIZ = {"comprehension": {"questions": [{"name": "q", "ask": "Which?", "options": ["a", "b"], "answer": "b"}]}}
NOTE = {"survey": {"questions": [{"name": "note", "ask": "Anything?", "type": "text"}]}}


def flow(*steps, **trials):
    return [CONSENT, *steps, {"trials": kit.TRIALS | trials}]


def test_the_code_is_nowhere_until_the_last_answer_is_committed(small, monkeypatch):
    study = small(items=2, participants={"count": 2, "recruiter": "prolific", "codes": {"completed": "SECRET"}})
    person = kit.Person(study, "?PROLIFIC_PID=a")
    client, door = person.client, entry_path(study)
    seen = [client.get(door + person.query), client.post(f"{door}leave{person.query}", {"ending": "completed"})]
    seen += [person.knock(), person.start().send(position=1, choice=0), person.send(position=2, choice=0)]
    person.answer()
    seen += [client.get(person.base), client.post(person.base + "resume"), client.post(person.base + "skip")]
    with monkeypatch.context() as patch:
        patch.setattr("studies.fieldwork.respond.record", lambda *rows: record(*rows) or 1 / 0)
        client.raise_request_exception = False
        seen.append(failed := person.send(choice=0))

    assert (failed.status_code, Response.objects.count()) == (500, 1)
    assert not any("SECRET" in reply.text for reply in seen)
    assert "cc=SECRET" in person.answer()["stage"]["html"]


def test_the_first_answer_stands(small):
    person = kit.Person(small(items=2, flow=flow(shuffle=False, feedback=True))).start()
    first, again = person.answer(choice=1), person.send(attempt=0, choice=1, rt_ms=900).json()
    assert again == first and first["stored"] and "Not this time" in first["stage"]["html"]

    stale = person.send(attempt=0, choice=0, rt_ms=900).json()
    assert (stale["stored"], stale["stage"]["position"], stale["stage"]["attempt"]) == (False, 0, 1)
    assert "was not stored" in stale["stage"]["html"] and "was not stored" not in first["stage"]["html"]
    assert "all your answers are saved" in person.finish(choice=0).stage["html"]
    ending = person.send(position=1, choice=1).json()["stage"]["html"]
    assert "was not stored" in ending and "are saved" not in ending and 'id="code"' in ending
    assert [response.data["response"] for response in Response.objects.order_by("pk")] == ["right", "left"]


def test_tries_survive_a_reload_and_a_repeated_try_counts_once(small):
    person = kit.Person(small(items=2, flow=flow(QUIZ))).start()
    for _ in range(3):
        person.send(fields={"q0": ["0"]})
    assert "1 more try" in person.start().stage["html"]
    person.answer(fields={"q0": ["0"]})
    assert (person.row.state, Response.objects.count()) == ("failed_comprehension", 2)


def test_only_openings_after_the_first_count_as_reloads_and_none_uses_up_a_replay(small, tmp_path):
    study = small(items=2, flow=flow(replays=2))
    person = kit.Person(study).start()
    assert 'data-replays="2"' in person.start().stage["html"] and person.stage["seen"]["played"] == 0
    person.finish()
    assert [row["reloads"] for row in kit.exported(study, tmp_path / "out")["trials"]] == ["1", "0"]


@pytest.mark.parametrize(
    "answer",
    [{}, {"choice": 2}, {"choice": -1}, {"choice": 0, "reason": "x" * 5001}, {"status": "timeout"}, {"position": "a"}],
)
def test_an_answer_that_does_not_fit_is_refused_with_a_message(small, answer):
    person = kit.Person(small(items=2, flow=flow(reason=True))).start()
    reply = person.send(**answer)
    assert (reply.status_code, bool(reply.json()["error"]), Response.objects.count()) == (400, True, 0)
    assert person.answer()["stage"]["position"] == 1


def test_the_script_gets_a_reason_where_trying_again_cannot_help(small):
    person = kit.Person(small(items=2)).start()
    assert "too long" in person.send(reason="x" * 3_000_000).json()["error"]
    Participant.objects.all().delete()
    assert person.send(choice=0).json()["reason"] == "unknown"
    assert person.client.post(person.base + "resume").json()["reason"] == "unknown"


def test_a_strange_measurement_does_not_cost_the_answer(small):
    kit.Person(small(items=2)).start().answer(rt_ms=-5, viewing={"watched": 1.2, "hidden_ms": 10**15})
    data = Response.objects.get().data
    assert (data["rt_ms"], data["watched"], data["hidden_ms"]) == (0, 1, 10**9)


def test_flags_give_reasons_and_reject_nobody(small, tmp_path):
    study = small(items=3, flow=flow(NOTE), seconds=5)
    hasty = kit.Person(study).start()
    hasty.answer(fields={"q0": ["x"]}, pasted=True)
    hasty.finish(viewing={"hidden_ms": 2500})
    careful = kit.Person(study).start()
    while careful.stage["kind"] != "end":
        Participant.objects.update(seen_at="2020-01-01T00:00Z")  # as if they had taken their time
        careful.answer(fields={"q0": ["x"]})

    flagged, clean = kit.exported(study, tmp_path / "out")["participants"]
    assert (flagged["state"], flagged["flags"], clean["flags"]) == ("completed", "paste;hidden_tab;too_fast", "")
    assert re.fullmatch(
        "pasted text on 1 page.*; hid the tab .* 3 trials; answered 3 trials .*", flagged["flag_reasons"]
    )
    assert hasty.stage["html"] == careful.stage["html"]


def test_nothing_before_an_answer_tells_the_key_or_the_condition(small):
    study = small(items=2, flow=flow(feedback=True))
    views = set()
    for person in (kit.Person(study).start() for _ in range(2)):
        page = person.client.get(person.base).text
        while person.stage["kind"] != "end":
            stage, clip = person.stage, person.client.get(f"{person.base}media/{person.stage['position']}/0")
            headers = {name: value for name, value in clip.items() if name != "Content-Length"}
            views.add(re.sub(r"/p/\w+/(media/\d)?", "", json.dumps([page, stage["html"], headers, sorted(stage)])))
            assert not re.search(rb"plain|saliency|c[01]\.mp4|left|right", clip.getvalue().partition(b"mdat")[0])
            person.past_feedback()

    assert len({shown.scene.answer for shown in frozen(study.protocol_id).stimuli.values()}) == 2
    assert len(set(Participant.objects.values_list("condition"))) == 2
    assert len(views) == 1


def test_a_link_reaches_only_its_own_trials_up_to_the_next(small):
    study = small(items=3)
    one, other = kit.Person(study).start(), kit.Person(study).start()
    one.answer(participant=other.row.pk, token=other.row.token)
    assert (one.row.position, other.row.position) == (1, 0)
    assert [Client().get(f"{other.base}media/{n}/0").status_code for n in range(3)] == [200, 200, 404]
    assert Client().get(f"/p/{study.token}/").status_code == 404


def test_the_revealed_explanation_cannot_be_fetched_before_the_answer(small):
    person = kit.Person(small(items=2, flow=flow(condition="plain", reveal=True))).start()
    assert person.client.get(person.base + "media/0/1").status_code == 404
    assert "media/0/1" in person.answer()["stage"]["html"]
    assert person.client.get(person.base + "media/0/1").status_code == 200
