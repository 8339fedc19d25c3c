"""Our tasks, sources and recruiters keep their contracts, and the checks find those that do not."""

import json
import random

import pytest

from studies import questions, recruiters, sources, tasks
from studies.contracts import check_recruiter, check_source, check_task
from studies.errors import BadAnswer, StudyError
from studies.fieldwork.links import entry_path
from studies.protocols.frozen import frozen
from studies.protocols.templates import create
from studies.questions.base import Situation
from studies.questions.of_trials import TaskQuestion
from studies.studyfile import InvalidStudy, load
from studies.studyfile.flow import Trials
from studies.tasks import TASKS, Scene
from studies.tasks.partial_credit import MEANINGS
from studies.tasks.solve_puzzle import squares
from tests import kit, recorded
from tests.support import ROOT

PROMOTION = "8/P7/8/8/8/8/8/k1K5 w - - 0 1"
SCENES = {
    "predict-action": Scene(options=("left", "right"), answer="right", subject="the paddle"),
    "compare-agents": Scene(options=("overfit", "control"), answer="control"),
    "match-map": Scene(answer="mismatch"),
    "name-object": Scene(options=("ball", "paddle"), answer="paddle"),
    "solve-puzzle": Scene(fen=PROMOTION, answer="a7a8q"),
    "rate-clip": Scene(),
    "predict-outcome": Scene(options=("failure", "safe"), answer="safe"),
}
EXAMPLES = {"agent": "greydanus-2018", "puzzles": "puri-2020-chess", "starts": "frozen-lake"}
pytestmark = pytest.mark.usefixtures("registering")


def run_example(page):
    """The first Python block of a page on extending."""
    code = (ROOT / f"docs/extending/{page}.md").read_text().split("```python\n")[1].split("```")[0]
    exec(compile(code, page, "exec", dont_inherit=True), {"__name__": __name__})


def marked(task, scene, flipped, choice):
    question = TaskQuestion.model_construct(name="choice", ask="", task=task)
    asked = question.pose(Situation((), bool, scene, flipped=flipped), "choice")
    return question.mark(asked, {"choice": [json.dumps(choice)]}, late=False)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    "name", [name for name, task in TASKS.items() if issubclass(task, tasks.OptionTask) and not task.live]
)
def test_a_task_keeps_its_contract_and_scores_each_of_its_options(name, flipped):
    scene, trials = SCENES[name], Trials(task=name, clips="main")
    task, options = trials.asking, trials.asking.choices(scene, flipped)
    marks = [marked(task, scene, flipped, n) for n in range(len(options))]

    check_task(name, scene)
    assert len({option.value for option in options}) == len({option.label for option in options}) == len(options) > 1
    right = ["a7a8q", "a7a8r"] if scene.fen else [scene.answer] if scene.answer else []  # a rook mates too
    assert [mark["response"] for mark in marks if mark["correct"]] == right
    guesses = {task.simulate(scene, flipped, False, random.Random(seed)) for seed in range(200)}
    assert guesses == set(range(len(options)))
    for choice in (None, -1, len(options), "left", [0]):
        with pytest.raises(BadAnswer, match="choose an answer"):
            marked(task, scene, flipped, choice)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"question": lambda self, scene: f"Is it {scene.answer}?"}, "depends on the right answer"),
        ({"question": lambda self, scene: '<b style="color: red">Well?</b>'}, "inline script or style"),
        ({"simulate": lambda self, scene, flipped, knows, rng: rng.randrange(2)}, "one who knows"),
        ({"simulate": lambda self, scene, flipped, knows, rng: 7}, "simulated itself"),
        ({"mark": lambda self, scene, flipped, choice: {"mood": 1}}, "does not declare"),
        ({"mark": lambda self, scene, flipped, choice: {"response": [choice]}}, "put a list"),
        ({"columns": {"response": "", "correct": "", "mood": ""}}, "never fills mood"),
        ({"columns": {"rt_ms": ""}}, "already a column"),
        ({"outcomes": ("mood",)}, "none of its `columns`"),
        ({"sends": object}, "must raise BadAnswer"),
        ({"name": "rate-clip"}, "already a task"),
        ({"__annotations__": {"shuffle": bool}}, "every block has already"),
        ({"name": "Faulty task"}, "'Faulty task' cannot name a task"),
    ],
)
def test_a_faulty_task_is_told_its_fault(fault, message):
    with pytest.raises(StudyError, match=message):
        tasks.register(type("Faulty", (TASKS["name-object"],), {"__module__": __name__, "name": "faulty"} | fault))
        check_task("faulty", SCENES["name-object"])


def test_only_a_task_that_takes_an_answer_of_its_own_needs_controls():
    check_task("questions")
    with pytest.raises(StudyError, match="has no controls"):
        tasks.register(
            type("Faulty", (TASKS["questions"],), {"__module__": __name__, "name": "faulty", "chooses": True})
        )
        check_task("faulty")


def test_flipping_a_comparison_swaps_the_agents_behind_the_same_labels():
    first = [TASKS["compare-agents"]().choices(SCENES["compare-agents"], flipped)[0] for flipped in (False, True)]
    assert [(option.label, option.value) for option in first] == [("Agent A", "overfit"), ("Agent A", "control")]


def test_the_board_is_seen_from_the_side_to_move_and_no_move_is_marked_as_mate():
    assert squares(PROMOTION)[8] == ("a7", "white pawn")
    assert squares(PROMOTION.replace(" w ", " b "))[7] == ("a1", "black king")
    options = TASKS["solve-puzzle"]().choices(SCENES["solve-puzzle"], False)
    assert {option.value: option.label for option in options}["a7a8q"] == "a8=Q"


@pytest.mark.parametrize("key", sources.SOURCES)
def test_a_source_keeps_its_contract(key, tmp_path):
    write = recorded.write_study if key == "recordings" else kit.write_study
    check_source(key, create(EXAMPLES[key], tmp_path / "study") if key in EXAMPLES else write(tmp_path))


def test_the_manuals_source_runs_a_study_that_waits_while_the_source_is_gone(small, tmp_path):
    run_example("sources")
    keys = {"conditions": [], "flow": [{"trials": {"task": "rate-clip", "clips": "main"}}]}
    study = small(**keys, clips={"main": {"videos": ["c0.mp4", "c2.mp4"]}})
    check_source("videos", tmp_path / "study")
    kit.Person(study).start().finish(choice=3)
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert sorted((row["item"], row["rating"]) for row in rows) == [("main-01", "4"), ("main-02", "4")]
    with pytest.raises(InvalidStudy, match=r"there is no file c9\.mp4"):
        load(kit.write_study(tmp_path / "other", **keys, clips={"main": {"videos": ["c9.mp4"]}}))

    gone = sources.SOURCES.known.pop("videos")
    frozen.cache_clear()
    assert kit.Person(study).knock().status_code == 503
    with pytest.raises(StudyError, match="'videos' comes from a plugin that is not here"):
        kit.exported(study, tmp_path / "out")
    assert study.participants.count() == 1

    @sources.register
    class Peeking(gone):
        def files(self, materials):
            return sorted(file.name for file in materials.folder.glob("*.mp4"))

    with pytest.raises(StudyError, match="once the study is frozen"):
        check_source("videos", tmp_path / "study")


@pytest.mark.parametrize("name", recruiters.RECRUITERS)
def test_a_recruiter_keeps_its_contract(name):
    credit = {"credit_url": "https://school.example/c?experiment_id=1&credit_token=t"} if name == "sona" else {}
    check_recruiter(name, **credit, **({"exits": {"completed": "https://panel.example/"}} if name == "general" else {}))


def test_the_manuals_recruiter_sends_people_back_with_their_id(small):
    run_example("recruiters")
    check_recruiter("panel")
    study = small(participants={"count": 2, "recruiter": "panel", "codes": {"completed": "DONE"}})
    assert kit.Person(study).knock().status_code == 400
    assert kit.Person(study).client.post(f"{entry_path(study)}leave").status_code == 400
    ending = kit.Person(study, "?member=m-7").start().finish().stage["html"]
    assert "https://panel.example/return?member=m-7&amp;code=DONE" in ending

    recruiters.RECRUITERS["panel"].placeholder = "MEMBER"
    with pytest.raises(StudyError, match="takes its own placeholder for an ID"):
        check_recruiter("panel")


VIDEOS = {"key": "videos", "words": "videos", "__annotations__": {"videos": str}}


@pytest.mark.parametrize(
    ("register", "base", "parts", "message"),
    [
        (tasks.register, tasks.Task, {}, "the task Half has no `name`"),
        (questions.register, questions.Question, {}, "the question type Half has no `kind`"),
        (sources.register, sources.Source, {"key": "videos"}, "the source Half has no `words`"),
        (sources.register, sources.Source, VIDEOS | {"key": "films"}, "has no field 'films'"),
        (sources.register, sources.Source, VIDEOS | {"jobs": {"Drawing": {"board": "a.b"}}}, "a kind of job 'board'"),
    ],
)
def test_a_record_that_is_half_written_is_told_what_it_lacks(register, base, parts, message):
    with pytest.raises(StudyError, match=message):
        register(type("Half", (base,), {"__module__": __name__} | parts))


def test_the_method_keeps_all_that_a_source_says_even_if_its_size_does_not_come_first(small, tmp_path):
    run_example("sources")

    @sources.register
    class Filmed(sources.SOURCES.known.pop("videos")):
        def describe(self, deck):
            yield from ("We filmed a robot.", "It had two arms.")

    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    kit.exported(small(items=1, conditions=[], flow=flow, clips={"main": {"videos": ["c0.mp4"]}}), tmp_path / "out")
    text = (tmp_path / "out/materials/method.json").read_text()
    assert text.index("We filmed a robot.") < text.index("It had two arms.")


def test_a_source_has_no_sequels_and_no_words_for_its_values_unless_it_says_so(tmp_path):
    @sources.register
    class Valued(sources.Source):
        key, words = "valued", "`valued` videos"

        valued: str

        def scenes(self, deck):
            return [Scene(options=("left", "right"), answer="left")]

        def has_values(self, deck):
            return True

    def loaded(**keys):
        flow = [{"trials": kit.TRIALS | keys}]
        return load(kit.write_study(tmp_path, 0, conditions=[], clips={"main": {"valued": "a"}}, flow=flow, format=2))

    assert loaded().credit_meanings == {column: MEANINGS[column] for column in loaded().credit_columns} != {}
    with pytest.raises(InvalidStudy, match="`sequel` needs"):
        loaded(parts=[{"task": True}, {"sequel": True}])


def test_a_study_waits_while_a_later_version_of_its_task_refuses_its_keys(small, tmp_path):
    def install(kind):
        TASKS.known.pop("paced", None)
        parts = {"__module__": __name__, "name": "paced", "__annotations__": {"pace": kind}}
        tasks.register(type("Paced", (TASKS["rate-clip"],), parts))
        frozen.cache_clear()

    install(str)
    study = small(items=1, flow=[{"trials": {"task": "paced", "clips": "main", "pace": "slow"}}])
    install(int)
    assert kit.Person(study).knock().status_code == 503
    with pytest.raises(StudyError, match=r"the task 'paced' no longer takes this study's keys \(pace: "):
        kit.exported(study, tmp_path / "out")
    install(str)
    assert kit.Person(study).start().finish().row.state == "completed"


def test_a_task_whose_plugin_imports_a_heavy_library_is_told_to_import_it_later(switch_on, tmp_path):
    code = "import statsmodels\nfrom studies import tasks\n"
    code += "@tasks.register\nclass Weighty(tasks.TASKS['rate-clip']):\n    name = 'weighty'\n"
    (tmp_path / "weighty_task.py").write_text(code)
    switch_on(tmp_path / "weighty_task.py")
    with pytest.raises(InvalidStudy, match=r"loads no statsmodels\. Let the plugin weighty_task import that inside"):
        load(kit.write_study(tmp_path, 1, flow=[{"trials": {"task": "weighty", "clips": "main"}}]))


def test_only_a_widgets_own_files_are_served(client, db):
    names = ("solve-puzzle/widget.js", "solve-puzzle/controls.html", "unheard/widget.js")
    assert [client.get(f"/widgets/{name}").status_code for name in names] == [200, 404, 404]


def test_a_template_fills_an_empty_folder_in_place(tmp_path):
    (folder := tmp_path / "study").mkdir()
    before = folder.stat().st_ino  # A shell may stand in it.
    assert load(create("frozen-lake", folder)).study.slug == "study" and folder.stat().st_ino == before
