"""Edits in the forms that must lose nothing: renaming, changing a kind, and the grid."""

import pytest

from studies.console.builder.controls import Controls
from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import WorkingCopy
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


def asking(**keys):
    question = {"name": "q", "ask": "Which?", "options": ["a", "b"]} | keys
    return {"flow": [{"trials": kit.TRIALS | {"questions": [question]}}]}


def rated(**keys):
    return {"flow": [{"trials": kit.TRIALS | keys}]}


def planned(**plan):
    return rated(confidence=True) | {"analysis": {"compare": [["saliency", "plain"]], **plan}}


Q = "flow/0/trials/questions/0/"
POINTS = {"a": "2", "b": "1"}


@pytest.mark.parametrize(
    ("keys", "address", "button", "written"),
    [
        (asking(), Q + "ask", "Word it for each level", {"plain": "Which?", "saliency": "Which?"}),
        (asking(ask={"plain": "One", "saliency": "Two"}), Q + "ask", "Use one wording", "One"),
        (asking(), Q + "options", "Store other values than people read", {"a": "a", "b": "b"}),
        (asking(options={"a": "Ant", "b": "Bee"}), Q + "options", "Make it a plain list", ["Ant", "Bee"]),
        (asking(answer="a"), Q + "answer", "Give several", ["a"]),
        (asking(answer=["b", "a"]), Q + "answer", "Give just one", "b"),
        (asking(answer=["a", "b"]), Q + "answer", "Give it for each item", {"item_1": ["a", "b"]}),
        (asking(answer={"c0": "a", "c1": "b", "c2": "a"}), Q + "answer", "Give several", ["a", "b"]),
        (asking(points=POINTS), Q + "points", "Give it for each item", {"item_1": POINTS}),
        (asking(points={"c0": POINTS}), Q + "points", "Give the same for all items", POINTS),
        (rated(confidence=True), "flow/0/trials/confidence", "Use my own words", {}),
        (rated(reason={"ask": "Why so?"}), "flow/0/trials/reason", "Use the usual words", "true"),
        (planned(smallest_effect=0.1), "analysis/smallest_effect", "Give one for each outcome", {"correct": "0.1"}),
        (
            planned(outcomes=["confidence"], smallest_effect=0.5),
            "analysis/smallest_effect",
            "Give one for each outcome",
            {"confidence": "0.5"},
        ),
        (
            planned(smallest_effect={"confidence": 0.5, "correct": 0.1}),
            "analysis/smallest_effect",
            "Give just one",
            "0.1",
        ),
        (planned(smallest_effect={"confidence": 0.5}), "analysis/smallest_effect", "Give just one", None),
    ],
)
def test_a_value_that_gets_another_shape_keeps_what_that_can_hold(forms, owner, keys, address, button, written):
    working = WorkingCopy(owner.draft(**keys), {})
    offered = {words: number for number, words in Controls(working, [], address).of(working.top.at(address)).reshapes}
    forms.do("reshape", address, str(offered[button]))
    assert Node(forms.data()).at(address).written == written


AGENT = {"agent": "breakout"}


@pytest.mark.parametrize(
    ("address", "kind", "place", "written"),
    [
        ("flow", "demographics", "flow/2", {"survey": "demographics"}),
        ("flow", "trials", "flow/2", {"trials": {"clips": "spare"}}),
        ("conditions", "", "conditions/1", {"name": "factor_1", "levels": {"level_1": None, "level_2": None}}),
        ("clips", "agent", "clips/2", AGENT),
        ("clips", "starts", "clips/2", AGENT | {"select": "starts"}),
    ],
)
def test_a_new_part_starts_with_what_the_study_and_the_site_have(forms, owner, address, kind, place, written):
    owner.draft(clips=kit.STUDY["clips"] | {"spare": {"table": "clips.csv"}})
    forms.do("add", address, kind)
    assert Node(forms.data()).at(place).written == written


@pytest.mark.parametrize(
    ("action", "address", "value", "cause"),
    [
        ("tick", "title", "a", "cannot be done to this part"),
        ("grid-add", "title", "", "cannot be done to this part"),
        ("set", "flow/9/page", "a.md", "no longer there"),
        ("add", "flow", "consent", "cannot be added here"),
        ("reshape", "title", "1", "cannot be written in such a way"),
        ("grid-rename", "clips/0/table", "C1", "already a clip named 'C1'"),
        ("grid-rename", "clips/0/table", "", "needs a name"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused_and_changes_nothing(forms, owner, action, address, value, cause):
    owner.draft(items=2)
    forms.do(action, address, value)
    assert cause in forms.reply["error"] and not any(file["changed"] for file in forms.files.values())


@pytest.mark.parametrize(
    ("sent", "start"),
    [
        ({"files": {"page.md": {"text": "x" * 1_000_001, "version": ""}}}, "Page.md: String should have at most"),
        ({"moment": {"second": 601}}, "Second: Input should be less than or equal to 600"),
        (
            {"files": {"study.yaml": {"text": "a: [", "version": ""}}, "edits": [{"action": "set", "address": "slug"}]},
            "The study file cannot be read",
        ),
    ],
)
def test_what_a_page_sends_is_refused_by_the_name_of_its_file_or_field(owner, sent, start):
    owner.draft(items=0)
    assert owner.send("edit", **sent)["error"].lower().startswith(start.lower())


def test_the_grid_writes_a_first_answer_into_a_new_column_and_tells_a_file_that_is_not_there(forms, owner):
    owner.draft(items=1, conditions=None, files={"clips.csv": "clip,file\na,c0.mp4\nb,gone.mp4\n"})
    assert "Not uploaded" in forms.do("grid-answer", "clips/0/table", "left", row=1)
    assert forms.text("clips.csv") == "clip,file,answer\na,c0.mp4,\nb,gone.mp4,left\n"
