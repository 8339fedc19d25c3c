"""Nobody starts a running study under other code of its task than those before them had."""

import json

import pytest

from studies.errors import StudyError
from studies.protocols.frozen import frozen
from studies.tasks import TASKS
from tests import kit

PLUGIN = """
from studies import tasks

@tasks.register
class Guess(tasks.TASKS["predict-action"]):
    "People guess."
    name = "guess"

    def question(self, scene):
        return "{}"
"""


@pytest.fixture
def restart_with(switch_on, tmp_path):
    def restart_with(question):
        TASKS.known.pop("guess", None)
        frozen.cache_clear()
        (file := tmp_path / "guessing.py").write_text(PLUGIN.format(question))
        switch_on(file)

    yield restart_with
    TASKS.known.pop("guess", None)


def test_an_edited_task_takes_an_amendment_once_people_have_taken_part(small, restart_with, tmp_path):
    flow = [{"trials": {"task": "guess", "clips": "main"}}]
    restart_with("A draft?")
    small(flow=flow)
    restart_with("Which way?")
    first = kit.Person(study := small(flow=flow)).start()
    assert "Which way?" in first.stage["html"]
    restart_with("Left or right?")
    assert kit.Person(study).knock().status_code == 503
    with pytest.raises(StudyError, match="the task guess is not the one with which people have taken part"):
        small(flow=flow)
    study = small(flow=flow, title="Amended", amend=True)
    assert "Left or right?" in kit.Person(study).start().stage["html"]
    kit.exported(study, tmp_path / "out")
    protocols = [json.loads(one.read_text("utf-8")) for one in (tmp_path / "out/materials").glob("protocol-*.json")]
    assert len({one["rendered_with"]["task guess"] for one in protocols}) == 2
