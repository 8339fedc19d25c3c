"""The builder's forms, and what they do to the files."""

import base64
import io
import re
from urllib.parse import urljoin

import av
import pytest
from django.template.loader import render_to_string
from pydantic import Field

from saliency.registry import table
from saliency.registry.parameters import Parameter
from saliency.registry.record import Method
from studies import tasks
from studies.console import manual
from studies.console.builder import choices, completion, labels, preview
from studies.console.builder.controls import Controls
from studies.console.builder.faults import title
from studies.console.builder.nodes import Node
from studies.console.builder.shapes import keys_of
from studies.console.builder.working_copy import WorkingCopy
from studies.models import Protocol, Study
from studies.protocols.templates import templates
from studies.questions import QUESTION_TYPES
from studies.services import drafts, folders
from studies.sources import SOURCES, Source
from studies.studyfile.flow import KINDS, FlowStep
from studies.studyfile.reference import json_schema
from studies.tasks import TASKS
from studies.tasks.rate_clip import RateClip
from tests import kit
from tests.studies.console import lab
from tests.support import ROOT


def schema_keys():
    """By pydantic's own account, as (model, key)."""
    schema = json_schema()
    models = {name: (one.get("anyOf") or [one])[0] for name, one in schema["$defs"].items()} | {"StudyFile": schema}
    shared = {kind.__name__: "Question" for kind in QUESTION_TYPES.values()}
    return {(shared.get(name, name), key) for name, model in models.items() for key in model.get("properties", ())}


KINDS_OF = {
    "FlowStep": [{kind: None} for kind in KINDS],
    "Trials": [{"task": task} for task in TASKS],
    "Question": [{"type": kind} for kind in QUESTION_TYPES],
    "Source": [{"select": key} if key == "starts" else {key: ""} for key in SOURCES],
    "Level": [{"explain": name} for name in table.METHODS],
}


def fillings(shape, inside=()):
    """Values of a shape, which between them have a group of every kind at every place."""
    if shape.model and inside.count(shape.model) == 0:
        for values in KINDS_OF.get(shape.model.__name__, [{}]):
            yield values
            for key in (key for key in keys_of(shape.model, values) if key.applies):
                inner = (value for each in key.shapes for value in fillings(each, (*inside, shape.model)))
                yield from (values | {key.name: value} for value in inner)
    for value in (value for entry in shape.entries for value in fillings(entry, inside)):
        yield [value] if shape.kind == "list" else {"a": value}


def test_every_key_of_the_schema_gets_a_field_and_an_entry_in_the_manual(owner):
    working, found = WorkingCopy(owner.draft(items=0), {}), {}
    for data in fillings(working.top.shape):
        for group in (node for node in Node(data).walk() if node.shape.model):
            for node in group.parts:
                name = node.key.owner if group.shape.model is Source else group.shape.model.__name__, node.name
                if name not in found:
                    found[name] = Controls(working, [], node.address).of(node)
    assert schema_keys() - found.keys() == set()
    for (_, key), control in found.items():
        assert control.kind != "stray" and "_" not in control.label, key
        drawn = render_to_string("console/builder/control.html", {"c": control})
        assert f'data-address="{control.address}' in drawn or control.kind == "ticks", key
        assert f"{key}:" in manual.entry(control.entry_of).example


def test_no_label_or_menu_is_for_a_key_that_is_gone():
    known = {name for model, key in schema_keys() for name in (key, f"{model}.{key}")}
    known |= {f"{task.__name__}.{key}" for task in TASKS.values() for key in task.model_fields}
    known |= {f"{name}.{parameter.name}" for name, method in table.METHODS.items() for parameter in method.parameters}
    assert {*labels.COMMON, *labels.RARE, *choices.VALUES, *choices.NAMES} - known == set()


@pytest.mark.parametrize("template", list(templates()))
def test_the_forms_show_all_of_a_template(owner, template):
    working = WorkingCopy(drafts.create(template, "small", owner.user), {})
    assert working.mistakes == [] and not any(name.endswith(".py") or "/" in name for name in working.names)
    for node in working.top.walk():
        assert node.value is not None and node.key.applies, node.path
        if node.around and node.written and "survey" not in node.path:  # a built-in survey would be written out
            assert node.replaced(node.written) == working.top.written, node.path
    for step in (node for node in working.top["flow"].walk() if node.shape.model is FlowStep):
        assert "The preview appears" not in preview.document(working, step, working.bundle.study.cells()[-1]), step.path


def test_a_plugin_s_parameters_and_a_task_s_keys_appear(forms, owner, registering):
    @tasks.register
    class Guess(RateClip):
        name = "guess"
        hint_words: str = Field("", description="Shown under the clip.")

    parameter = Parameter(name="sharp_edges", kind="boolean", default=False, description="Makes it crisp.")
    table.register(Method(name="mine", parameters=(parameter,)), __name__)
    owner.draft()
    assert "Hint words" in forms.do("set", "flow/1/trials/task", "guess")
    assert "Makes it crisp" in forms.do("set", "conditions/0/levels/1/explain", "mine")
    forms.do("set", "conditions/0/levels/1/sharp_edges", "true")
    assert forms.data()["conditions"]["levels"]["saliency"] == {"explain": "mine", "sharp_edges": "true"}
    forms.do("set", "conditions/0/levels/1/explain", "sarfa")
    assert forms.data()["conditions"]["levels"]["saliency"] == {"explain": "sarfa"}


def test_changes_keep_comments_and_short_forms_and_are_not_saved_unasked(forms, owner):
    drafts.create("predict-action", "small", owner.user)
    source = owner.source()
    forms.do("set", "participants/count", "90")
    forms.do("set", "analysis/smallest_effect", "0,15")
    forms.do("rename", "conditions/0/levels/1", "heat")
    forms.do("rename", "clips/0", "first")
    assert "No mistakes" in forms.do("move", "flow/5", "up")
    last, survey = (
        "  - trials: {task: predict-action, clips: main, confidence: true, replays: 1}\n",
        "  - survey: demographics\n",
    )
    expected = source.replace(last + survey, survey + last).replace("s: 120", "s: 90").replace("0.10", "0.15")
    expected = expected.replace("saliency:", "heat:").replace("[saliency", "[heat").replace("warmup", "first")
    assert (forms.text(), owner.source()) == (expected, source)
    forms.do("rename", "clips/0", "main")
    assert (forms.reply["error"], forms.text()) == ("There is already one named 'main'.", expected)
    assert not owner.send("save_all", files=forms.files)["files"]["study.yaml"]["changed"]
    assert owner.source() == expected


def test_a_survey_is_edited_in_its_own_file_and_a_built_in_one_becomes_a_copy(forms, owner):
    scale = "# From Hoffman\nquestions:\n  - {name: a, ask: A, options: [x, y]}\n"
    owner.draft(flow=[{"survey": "scale.yaml"}, {"survey": "demographics"}], files={"scale.yaml": scale})
    forms.do("set", "flow/0/survey/questions/0/type", "text")
    assert forms.text("scale.yaml") == scale.replace("options: [x, y]", "type: text")
    assert not forms.files["study.yaml"]["changed"]
    assert "Please fill this in" in forms.do("add", "flow/1/survey/questions")
    assert [one["name"] for one in forms.data()["flow"][1]["survey"]["questions"]][::4] == ["age", "question_1"]


@pytest.mark.parametrize(
    ("assign", "fits", "unfit"), [("between", "mann-whitney", "wilcoxon"), ("within", "wilcoxon", "mann-whitney")]
)
def test_the_plan_offers_what_the_design_can_answer(forms, owner, assign, fits, unfit):
    owner.draft(conditions=kit.STUDY["conditions"] | {"assign": assign}, analysis={"compare": [["saliency", "typo"]]})
    words = forms.do("set", "analysis/compare/0/levels/1", "plain")
    assert (
        "Accuracy" in words
        and "confidence" not in words
        and forms.data()["analysis"]["compare"] == [["saliency", "plain"]]
    )
    assert {fits, unfit, "tost"} & set(forms.offered("analysis/compare/0/test")) == {fits}
    forms.do("set", "analysis/smallest_effect", "0.1")
    assert "tost" in forms.offered("analysis/compare/0/test")


def test_the_grid_shows_gaps_and_leaves_the_rest_of_a_table_alone(forms, owner):
    notes = "My clips\nClip;Condition;File;Right answer;Mine\n"
    rows = "a;plain;c0plain.mp4;left;keep\nb;;c1plain.mp4;right;\n"
    owner.draft(items=2, files={"clips.csv": notes + rows})
    assert "2 rows, with 1 gap." in (words := forms.open("clips")) and "Shared with other conditions" in words
    assert "with no gaps" in forms.do("grid-file", "clips/0/table", "c0saliency.mp4", row=0, column=1)
    assert "No mistakes" in forms.do("rename", "conditions/0/levels/1", "heat")
    assert forms.text("clips.csv") == notes + rows.replace("keep\n", "keep\na;heat;c0saliency.mp4;left;\n")
    forms.do("grid-file", "clips/0/table", row=7)
    assert "no longer there" in forms.reply["error"]


def test_a_moment_is_drawn_with_a_level_s_method_before_rendering(forms, owner):
    drafts.create("predict-action", "small", owner.user)
    forms.do("set", "conditions/0/levels/1/explain", "gradient")
    asked = {"files": forms.files, "at": "conditions/0/levels/1/explain", "moment": {"second": 1}}
    assert owner.send("try_moment", **asked)["waiting"]
    lab.work()
    with av.open(io.BytesIO(base64.b64decode(owner.send("try_moment", **asked)["content"]))) as video:
        assert video.duration / av.time_base == pytest.approx(2, abs=0.1)
    assert not Protocol.objects.exists()


def test_the_live_check_reads_every_unsaved_file(owner):
    study = owner.draft()
    table = folders.read(study, "clips.csv")
    files = {"clips.csv": {"text": table.replace("c1plain", "gone"), "version": folders.version(table)}}
    assert "there is no file gone.mp4" in owner.send("check_all", files=files, at="study.yaml")["html"]
    assert "there is no file gone.mp4" in owner.do("check", name="clips.csv", text=files["clips.csv"]["text"])


def test_nothing_is_saved_while_one_file_is_in_conflict(owner):
    study = owner.draft()
    files = {
        name: {"text": "Mine", "version": folders.version(folders.read(study, name))}
        for name in ("consent.md", "page.md")
    }
    owner.save("page.md", "<b>Theirs</b>")
    reply = owner.send("save_all", files=files)
    assert "<mark>Mine</mark>" in reply["conflicts"] and "<mark>&lt;b&gt;Theirs" in reply["conflicts"]
    assert reply["files"]["consent.md"]["changed"] and folders.read(study, "consent.md") != "Mine"


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        ("tit", "title", "flow"),
        ("flow:\n  - ", "survey", "title"),
        ("flow:\n  - trials: {task: ", "rate-clip", "clips"),
        ("flow:\n  - trials: {task: rate-clip, la", "labels", "task"),
        ("flow:\n  - trials:\n      clips: ", "main", "plain"),
        ("flow:\n  - {page: a.md, only: [plain, ", "heat", "main"),
        ("flow:\n  - survey:\n      questions:\n        - type: slider\n          ", "min", "options"),
        ("flow:\n  - {page: a.md, only: ", "heat", "main"),
        ("flow:\n  - survey: ", "demographics", "main"),
    ],
)
def test_completion_offers_what_may_stand_at_the_cursor(typed, offered, withheld):
    rest = "\nclips: {main: {}}\nconditions: {levels: {plain: {}, heat: {}}}\n" + "flow: []" * ("flow" not in typed)
    words = [one["word"] for one in completion.completions(WorkingCopy(None, {}), typed, rest)]
    assert offered in words and withheld not in words


def test_every_link_of_the_served_manual_leads_somewhere(owner):
    pages = {name: manual.page(name).html for name in manual.files() if name.endswith(".md")}
    for name, text in pages.items():
        for link in re.findall(r'(?:href|src)="(?!https?:)([^"]+)"', text):
            target, _, anchor = urljoin(name, link).partition("#")
            assert target in manual.files() or manual.is_folder(target), (name, link)
            assert not anchor or f'id="{anchor}"' in pages[target], (name, link)
    assert owner.client.get("/console/manual/pyproject.toml").status_code == 404
    assert owner.client.get("/console/manual/docs/../pyproject.toml").status_code == 404


def test_the_manual_lists_a_folder_and_serves_its_pictures(owner):
    address = "/console/manual/docs/images"
    links = re.findall(r'href="(images/[^"]+)"', owner.client.get(address).content.decode())
    assert {ROOT / "docs" / link for link in links} == set((ROOT / "docs/images").rglob("*.*"))
    picture = owner.client.get(urljoin(address, name := next(link for link in links if link.endswith(".png"))))
    assert (picture["Content-Type"], lab.body(picture)) == ("image/png", (ROOT / "docs" / name).read_bytes())
    assert owner.client.get("/console/manual/key/Trials.nothing").status_code == 404


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "No trials show an agent's clips under this level"),
        ({"flow": [{"trials": {"task": "nothing"}}]}, "Mend the mistakes"),
    ],
)
def test_a_moment_cannot_be_tried_without_an_agent_or_with_mistakes(owner, keys, cause):
    owner.draft(items=2, **keys)
    assert cause in owner.send("try_moment", at="conditions/0/levels/1/explain")["error"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"flow": []}, "Please add a step"),
        (
            {"files": {"clips.csv": "clip,condition,file\na,plain,c0plain.mp4\na,nope,c0plain.mp4"}},
            "In line 3 of clips.csv",
        ),
    ],
)
def test_a_mistake_says_what_to_add_or_where_in_another_file_it_is(forms, owner, keys, words):
    owner.draft(items=1, **keys)
    assert words in forms.open()
    assert "once the study has no mistakes" in owner.send("power")["text"]


@pytest.mark.parametrize("typed", ["title: a\n  b: [c: ", "nonsense: {"])
def test_completion_offers_nothing_where_it_cannot_tell_the_place(typed):
    assert completion.completions(WorkingCopy(None, {}), typed, "") == []


def test_a_step_of_no_kind_is_shown_as_a_step_with_its_mistake(forms, owner):
    owner.draft(items=0, clips={}, flow=[{"only": "plain"}])
    assert title(WorkingCopy(Study.objects.get(), {}).top.at("flow/0")) == "Step" and "No mistakes" not in forms.open()
