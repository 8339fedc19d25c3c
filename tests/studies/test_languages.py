"""`language` and `wording` set the words that a participant gets, and nothing else."""

import json
import re

import pytest
from django.core.management import call_command
from django.test import Client

from studies.fieldwork.links import entry_path
from studies.protocols.history import steps
from studies.studyfile import InvalidStudy, load
from studies.tasks import TASKS, Scene
from studies.texts import catalogue
from studies.texts.language import Phrasebook, speaking
from tests import kit

QUESTIONS = [
    {"name": "n", "ask": "Wie viele?", "type": "number"},
    {"name": "s", "ask": "Wie sehr?", "type": "slider", "min": 0.5, "max": 2},
    {"name": "own", "ask": "Wann?", "options": ["Never", "Left"]},
]
FLOW = [
    {"consent": "consent.md"},
    {"trials": kit.TRIALS | {"confidence": True, "feedback": True, "time_limit": 7.5}},
    {"survey": {"questions": QUESTIONS}},
    {"survey": "demographics"},
]
OWN = '"Next": "<b>Los</b>"\n"Please answer: {question}": "{question} fehlt zu 100%"\n"Sure":\n'


def test_a_german_study_from_door_to_export(database, tmp_path):
    keys = {"language": "de-AT", "wording": "words.yaml", "flow": FLOW, "files": {"words.yaml": OWN}}
    study = kit.publish(kit.write_study(tmp_path, 2, **keys))
    (tmp_path / "words.yaml").write_text('"Next": "Zu spät"', encoding="utf-8")
    door = Client().get(entry_path(study), headers={"Accept-Language": "fr"}).content.decode()
    assert '<html lang="de-AT" dir="ltr"' in door and "Ich willige in die Teilnahme ein" in door

    person = kit.Person(study).start()
    for words in (">Links<", "&lt;b&gt;Los&lt;/b&gt;", ">Sicher<", 'data-time-limit="7.5"', "als Nächstes tun?"):
        assert words in person.stage["html"]
    assert person.send(choice=0).json() == {"error": "Bitte geben Sie an, wie sicher Sie sind.", "field": "confidence"}
    assert re.search("Die richtige Antwort war: (Links|Rechts)", person.past_feedback())
    person.past_feedback()
    assert all(words in person.stage["html"] for words in ("Ein paar Fragen", ">Never<", ">Left<", 'step="0.015"'))
    assert person.send(fields={}).json() == {"error": "Wie viele? fehlt zu 100%", "field": "q0"}
    assert "1.500 ohne Punkt" in person.send(fields={"q0": ["1.500"]}).json()["error"]
    person.answer(fields={"q0": ["1,500"], "q1": ["1.115"], "q2": ["0"]})
    assert "Über Sie" in person.stage["html"] and ">Nie<" in person.stage["html"]
    assert person.send(fields={"q0": ["3"]}).json()["error"].endswith("von 10 bis 120 an: Wie alt sind Sie?")
    person.answer(fields={"q2": ["0"]})
    assert "Ihr Abschlusscode lautet" in person.stage["html"]
    assert "Teilnahme widerrufen?" in Client().get(person.base + "withdraw").content.decode()

    tables = kit.exported(study, tmp_path / "out")
    assert {row["response"] for row in tables["trials"]} == {"left"}
    assert [tables["participants"][0][name] for name in ("n", "s", "gaming")] == ["1.5", "1.115", "never"]

    steps.pause(study, "test")
    assert "zurzeit nicht geöffnet" in Client().get(entry_path(study)).content.decode()
    assert kit.Person(study).knock().json()["error"].startswith("Diese Studie ist zurzeit nicht geöffnet. Bitte")
    assert "does not lead to a study" in Client().get("/s/gone").content.decode()
    assert "ne mène à aucune étude" in Client().get("/s/gone", headers={"Accept-Language": "fr-CA,en"}).content.decode()


def test_chess_moves_are_said_in_the_language():
    task, scene = TASKS["solve-puzzle"](), Scene(fen="1r2k3/P7/8/3pP3/8/8/8/4K2R w K d6 0 1", answer="h1h8")
    with speaking(Phrasebook("es")):
        said = json.loads(task.context(scene, False)["said"])
        assert task.feedback(scene, False, {}) == "La respuesta era: torre de h1 a h8 (Rh8)"
    assert {"enroque corto (O-O)", "peón de e5 a d6, captura el peón al paso (exd6)"} < set(said)
    assert "peón de a7 a b8, captura torre, promociona a dama (axb8=Q)" in said


@pytest.mark.parametrize(
    ("code", "bundled", "direction"),
    [
        ("zh-CN", "zh-hans", "ltr"),
        ("zh-TW", None, "ltr"),
        ("ES-419", "es", "ltr"),
        ("he", None, "rtl"),
        ("ar-EG", None, "rtl"),
        ("pa-Arab", None, "rtl"),
        ("ug-Latn", None, "ltr"),
    ],
)
def test_what_a_code_tells(code, bundled, direction):
    assert (catalogue.bundled(code), catalogue.direction(code)) == (bundled, direction)


def checked(folder, words, language="it"):
    return load(
        kit.write_study(
            folder, **kit.one_page("a", count=2), language=language, wording="w.yaml", files={"w.yaml": words}
        )
    )


@pytest.mark.parametrize(
    ("words", "language", "message"),
    [
        ("", "German", "language: give the language's code, such as de"),
        ('Next: Avanti\n"Choose {count}.": "Scegli {n}."', "it", "w.yaml:2: 'Choose {count}.' has no blank {n}"),
        ('"Choose {count}.": "Scegli."', "it", "w.yaml:1: your words for 'Choose {count}.' leave out {count}"),
        ("Next: [a, b]", "it", "put your words for 'Next' in quotes"),
        pytest.param(f"Next: {'a' * 1001}", "it", "w.yaml:1: a string has at most 1,000 letters", id="long"),
        ("- Avanti", "it", 'lines of `"our English": "your words"`'),
        ("Next: a\nNext: b", "it", "w.yaml:2:"),
    ],
)
def test_a_mistake_is_named(tmp_path, words, language, message):
    with pytest.raises(InvalidStudy, match=re.escape(message)):
        checked(tmp_path, words, language)


def test_warnings_and_the_file_that_the_command_prints(tmp_path, capsys):
    *_, left, slip = checked(tmp_path, "\ufeffNext: Avanti\r\nLeft: Sinistra\r\nContinu: No\r\nClose: 0").warnings
    assert f"so {len(catalogue.english()) - 2} of our strings stay English" in left
    assert "'Continu', which is no string of ours. Did you mean 'Continue'?" in slip
    assert "translated by a model and not checked by native speakers" in checked(tmp_path, "", "fr").warnings[-1]

    call_command("wording", "--language", "fr")
    bundle = checked(tmp_path, capsys.readouterr().out, "oc")
    assert bundle.wording.words == catalogue.translations("fr") and "string" not in "".join(bundle.warnings)
    call_command("wording")
    assert checked(tmp_path, capsys.readouterr().out, "en").wording.words == {}
