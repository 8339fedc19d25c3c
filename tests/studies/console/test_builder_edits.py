"""Edits in the forms that must lose nothing: renaming, changing a kind, and the grid."""

import pytest

from studies.models import Study
from studies.services import drafts
from studies.studyfile import InvalidStudy
from tests import kit
from tests.sizes import NAMED_MOMENTS, resize
from tests.studies.console import lab

EPISODES = {"agent": "breakout", "select": "episode", "count": 2, "seconds": 0.5}


def rendered(forms):
    assert "error" not in forms.researcher.send("save_all", files=forms.files)
    forms.files = {}
    return forms.researcher.render()


def test_a_refused_edit_costs_no_other(forms, owner):
    owner.draft()
    changes = [("set", "title", "First"), ("rename", "conditions/0/levels/1", "plain"), ("set", "title", "x" * 20_001)]
    edits = [dict(zip(("action", "address", "value"), one, strict=True)) for one in changes]
    forms.open(edits=[*edits, {"action": "set", "address": "participants/count", "value": "8"}])
    assert forms.reply["error"].startswith("There is already one named 'plain'. A field takes")
    assert (forms.data()["title"], forms.data()["participants"]) == ("First", "8")
    assert "Nothing was saved" in owner.send("save_all", files=forms.files, edits=edits)["error"]


def test_a_set_that_was_never_rendered_just_gets_its_name_and_the_plan_follows(forms, owner):
    owner.draft(analysis={"block": "main", "labels": {"saliency": "With a map"}})
    forms.do("rename", "clips/0", "test")
    assert "No mistakes" in forms.do("rename", "conditions/0/levels/1", "heat")
    assert forms.data()["clips"] == {"test": {"table": "clips.csv"}}
    assert forms.data()["analysis"] == {"block": "test", "labels": {"heat": "With a map"}}


def test_answers_from_before_and_after_a_rename_are_to_the_same_items(forms, owner, tmp_path):
    flow = [{"page": "page.md"}, {"trials": {"task": "rate-clip", "clips": "main"}}]
    owner.draft(items=0, conditions=None, clips={"main": EPISODES}, flow=flow, files={"page.md": "Look\n\n{{example}}"})
    source, before = owner.source(), owner.render()
    kit.Person(kit.publishing.launch(before)).start().finish()
    forms.do("rename", "clips/0", "test")
    forms.do("rename", "clips/0", "main")
    assert forms.text() == source
    forms.do("rename", "clips/0", "test")
    after = rendered(forms)
    shown = [[(item.name, item.recipe["spans"]) for item in one.items.order_by("pk")] for one in (before, after)]
    assert shown[0] == shown[1] and [name for name, _ in shown[1]] == ["main-01", "main-02", "main-example"]
    kit.Person(kit.publishing.launch(after, amend=True)).start().finish()
    trials = kit.exported(Study.objects.get(), tmp_path / "out")["trials"]
    assert sorted((row["block"], row["item"]) for row in trials) == [("main", f"main-0{n}") for n in (1, 1, 2, 2)]


def test_a_set_that_takes_another_s_first_name_gets_other_games(forms, owner):
    clips = {"test": EPISODES | {"first_named": "main"}, "extra": EPISODES}
    study = owner.draft(
        items=0, conditions=None, clips=clips, flow=[{"trials": {"task": "rate-clip", "clips": "test"}}]
    )
    forms.do("rename", "clips/1", "main")
    sets = drafts.checked(study, forms.text()).study.clips
    assert len({each.selection(name, {}).seed for name, each in sets.items()}) == 2
    with pytest.raises(InvalidStudy, match="would get the same moments"):
        drafts.checked(study, owner.source().replace("extra:", "main:"))


def test_a_task_s_keys_come_back_and_never_into_another_question(forms, owner):
    questions = [{"name": "a", "ask": "A", "options": ["x", "y"]}, {"name": "b", "ask": "B", "type": "text"}]
    trials = {"task": "name-object", "options": ["ball", "wall"], "clips": "main", "questions": questions}
    owner.draft(flow=[{"trials": trials}])
    forms.do("set", "flow/0/trials/task", "rate-clip")
    assert "options" not in forms.data()["flow"][0]["trials"]
    forms.do("set", "flow/0/trials/task", "name-object")
    assert repr(forms.data()["flow"][0]["trials"]) == repr(trials)
    forms.do("set", "flow/0/trials/questions/0/type", "text")
    forms.do("remove", "flow/0/trials/questions/0")
    forms.do("set", "flow/0/trials/questions/0/type", "choice")
    assert forms.data()["flow"][0]["trials"]["questions"][0]["options"] == ["", ""]


def test_a_new_set_shares_no_table_and_matches_no_picture_of_a_page(forms, owner):
    files = {"page.md": "![A key](key-plain.png)", "key-plain.png": "", "new-plain.png": "", "set_1.csv": "clip,file"}
    owner.draft(flow=[{"page": "page.md"}, {"trials": kit.TRIALS}], files=files)
    forms.do("add", "clips", "table")
    forms.do("grid-match", "clips/1/table")
    table = forms.data()["clips"]["set_1"]["table"]
    assert table != "set_1.csv" and forms.text(table) == "clip,condition,file,answer\nnew,plain,new-plain.png,\n"


def test_emptying_a_square_moves_no_row_of_the_grid(forms, owner):
    rows = "a,plain,c0plain.mp4\nb,plain,c1plain.mp4\na,saliency,c0saliency.mp4\nb,saliency,c1saliency.mp4\n"
    owner.draft(items=2, files={"clips.csv": "clip,condition,file\n" + rows})
    forms.do("grid-file", "clips/0/table", "", row=0, column=0)
    assert [row[:3] for row in forms.text("clips.csv").split()[1:]] == ["a,s", "b,p", "b,s"]


def test_a_new_question_takes_the_table_s_answers_and_loses_that_of_a_removed_clip(forms, owner):
    owner.draft(items=3)
    forms.do("set", "flow/1/trials/task", "questions")
    assert "Mark “question_1” by the table's answers" in forms.do("add", "flow/1/trials/questions")
    forms.do("grid-hand-over", "clips/0/table")
    forms.do("grid-remove", "clips/0/table", row=2)
    [question] = forms.data()["flow"][1]["trials"]["questions"]
    assert (question["options"], question["answer"]) == (["left", "right"], {"c0": "left", "c1": "right"})


def test_own_method_renders_up_to_the_maps_that_it_asks_for(owner, settings):
    drafts.create("own-method", "small", owner.user)
    resize(settings.STUDIES_FOLDER / "small/study.yaml", NAMED_MOMENTS)
    assert owner.render().findings["awaited"]["missing"]
    assert lab.body(owner.client.post(owner.url("moments"), {"protocol": owner.render().hash})).startswith(b"PK")
