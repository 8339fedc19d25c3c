import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage

from studies.errors import StudyError
from studies.models import Job, Role, Study
from studies.protocols.frozen import frozen
from studies.services.publish import discard
from tests import kit

pytestmark = pytest.mark.usefixtures("database")


def test_comments_and_layout_make_no_new_protocol_and_a_changed_page_does(tmp_path):
    file = kit.write_study(tmp_path)
    first = kit.publish(file).protocol
    file.write_text("# a comment\n\n" + file.read_text())
    assert kit.publish(file).protocol == first
    jobs = Job.objects.count()
    (tmp_path / "consent.md").write_text("Other words.")
    assert kit.publish(file).protocol.hash != first.hash
    assert Job.objects.count() == jobs


def test_once_people_have_taken_part_a_change_needs_amend_and_they_keep_their_protocol(small, tmp_path):
    study = small()
    early = kit.Person(study).start()
    with pytest.raises(StudyError, match=r"1 person has taken part.*--amend"):
        small(items=2)
    amended = small(items=2, amend=True)
    kit.Person(amended).start().finish()
    early.finish()

    trials = kit.exported(amended, tmp_path / "out")["trials"]
    assert [trial["protocol"] for trial in trials] == [study.protocol.hash] * 4 + [amended.protocol.hash] * 2
    assert amended.token == study.token


def test_a_stimulus_that_has_gone_from_the_storage_is_made_again(small):
    [file] = {panel.file for panel in next(iter(frozen(small().protocol_id).stimuli.values())).content.sides[0].panels}
    default_storage.delete(file)
    small(title="Another title")
    assert default_storage.exists(file)


def test_a_block_can_hide_the_explanation_and_reveal_it_after_the_answer(small, tmp_path):
    trials = kit.TRIALS | {"condition": "plain", "reveal": True, "shuffle": False}
    study = small(flow=[{"trials": trials}])
    people = {person.row.condition: person for person in (kit.Person(study).start() for _ in range(2))}

    def fetch(level, index):
        response = people[level].client.get(f"{people[level].base}media/0/{index}")
        return response.getvalue() if response.status_code == 200 else None

    assert fetch("saliency", 0) == fetch("plain", 0)
    assert fetch("saliency", 1) is None
    assert all("media/0/1" in person.past_feedback() for person in people.values())
    assert fetch("plain", 1) == fetch("plain", 0) != fetch("saliency", 1)
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert sorted((row["condition"], row["shown"]) for row in rows) == [("plain", "plain"), ("saliency", "plain")]


def test_a_factorial_export_has_a_column_for_each_factor(small, tmp_path):
    story = {"name": "story", "assign": "between", "levels": {"told": None, "untold": None}}
    overlay = {"name": "overlay", "assign": "within", "levels": dict.fromkeys(kit.LEVELS)}
    study = small(conditions=[story, overlay], flow=[{"page": "page.md", "only": ["told"]}, {"trials": kit.TRIALS}])
    people = [kit.Person(study).start() for _ in range(2)]
    assert {person.row.condition: person.stage["kind"] for person in people} == {"told": "page", "untold": "trials"}
    for person in people:
        person.finish()
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert sorted(row["condition"] for row in rows) == sorted(
        [f"{a}+{b}" for a in story["levels"] for b in kit.LEVELS] * 2
    )
    assert all(row["condition"] == f"{row['story']}+{row['overlay']}" for row in rows)


def test_a_failed_publish_leaves_a_console_draft_of_that_name_its_team(tmp_path):
    study = Study.objects.create(slug="small")
    study.memberships.create(user=User.objects.create_user("owner"), role=Role.OWNER)
    discard(kit.render(kit.write_study(tmp_path, items=2)))
    assert (study.protocols.count(), study.memberships.count()) == (0, 1)
