"""Every type of question keeps one contract, and a plugin's is taken as ours are."""

import pytest
from pydantic import Field

from studies import questions
from studies.contracts import check_question
from studies.errors import BadAnswer, MissingPlugin, StudyError
from studies.models import Pool
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.questions import QUESTION_TYPES
from tests import kit
from tests.studies.test_questions import codebook
from tests.support import ROOT

OPTIONS = {"options": ["a", "b", "c"]}
KEYS = {
    "choice": OPTIONS | {"answer": ["a", "c"]},
    "multiple": OPTIONS | {"answer": "a;b", "max": 2},
    "ranking": OPTIONS | {"answer": ["c", "a", "b"]},
    "likert": {"statements": {"one": "One", "two": "Two"}},
    "slider": {"answer": [10, 20]},
    "number": {"answer": 1.234, "min": 0},
    "text": {"answer": "inky"},
    "agent": {"answer": "b"},
}
WOKE = {"name": "woke", "type": "time", "ask": "When?", "latest": 14}


def written(keys):
    """As the study file's reader gives them."""
    answer = keys.get("answer")
    return keys | ({"answer": list(map(str, answer)) if isinstance(answer, list) else str(answer)} if answer else {})


@pytest.fixture
def documented():
    code = (ROOT / "docs/extending/questions.md").read_text().split("```python\n")[1].split("```")[0]
    exec(compile(code, "questions.md", "exec", dont_inherit=True), {"__name__": __name__})
    yield QUESTION_TYPES["time"]
    QUESTION_TYPES.known.pop("time", None)


@pytest.mark.parametrize("kind", QUESTION_TYPES)
def test_ours_keep_the_contract(kind):
    check_question(kind, **written(KEYS[kind]))


def test_the_manuals_type_goes_from_the_page_to_the_export_and_its_study_waits_for_it(documented, small, tmp_path):
    check_question("time", latest=14)
    study = small(items=2, flow=[{"trials": {"clips": "main", "questions": [WOKE]}}])
    person = kit.Person(study).start()
    assert '<input type="time" name="q0"' in person.stage["html"]
    assert person.send(fields={"q0": ["14:00"]}).json() == {"error": "Please give a time before 14:00.", "field": "q0"}
    person.finish(fields={"q0": ["07:30"]})
    assert [row["woke"] for row in kit.exported(study, tmp_path / "out")["trials"]] == ["450"] * 2
    assert codebook(tmp_path / "out")["woke"] == '"When?" A time of day, in minutes since midnight.'
    assert "woke" in frozen(study.protocol_id).bundle.outline().blocks[0].outcomes
    simulate(study, 2, Crowd())
    assert all(int(row["woke"]) < 840 for row in kit.exported(study, tmp_path / "sim", Pool.SIMULATED)["trials"])

    del QUESTION_TYPES.known["time"]
    frozen.cache_clear()
    with pytest.raises(MissingPlugin, match="question type 'time' comes from a plugin"):
        frozen(study.protocol_id).study.require_plugins()


def test_the_contract_finds_a_type_that_fails_on_strange_text(documented):
    del QUESTION_TYPES.known["time"]

    @questions.register
    class Careless(documented):
        def value(self, asked, text):
            return int(text[:2])

    with pytest.raises(StudyError, match="must raise BadAnswer"):
        check_question("time")


def test_numbers_are_written_as_the_language_writes_them(small):
    question = {"name": "n", "type": "number", "ask": "Wie viel?", "min": 0.5, "answer": 2.5}
    person = kit.Person(
        small(language="de", flow=[{"trials": {"clips": "main", "feedback": True, "questions": [question]}}])
    ).start()
    assert "mindestens 0,5" in person.send(fields={"q0": ["0"]}).json()["error"]
    assert "Die richtige Antwort war: 2,5" in person.past_feedback(fields={"q0": ["2,5"]})


def test_the_contract_finds_a_type_that_refuses_its_own_answers(documented):
    del QUESTION_TYPES.known["time"]

    @questions.register
    class Fussy(documented):
        def value(self, asked, text):
            raise BadAnswer("No.")

    with pytest.raises(StudyError, match="refuses an answer that it simulated itself: No"):
        check_question("time")


def test_a_study_waits_while_a_later_version_of_the_type_refuses_its_keys(documented, small, tmp_path):
    study = small(items=1, flow=[{"trials": {"clips": "main", "questions": [WOKE]}}])
    kit.Person(study).start().finish(fields={"q0": ["07:30"]})
    del QUESTION_TYPES.known["time"]

    @questions.register
    class Stricter(documented):
        latest: int = Field(12, le=12)

    frozen.cache_clear()
    assert kit.Person(study).knock().status_code == 503
    with pytest.raises(MissingPlugin, match=r"question type 'time' no longer takes this study's keys \(latest: .*12"):
        kit.exported(study, tmp_path / "out")
    with pytest.raises(MissingPlugin, match="no longer takes"):
        frozen(study.protocol_id).bundle.outline()
