"""Checks that a task, a question type, a source of items or a recruiter does what shared code counts on. Each
raises a `StudyError` that names the first breach. They need no database, so they fit a plugin's own tests."""

import itertools
import json
import random
import re
from contextlib import suppress
from dataclasses import replace
from html.parser import HTMLParser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from studies.clip_sets import SOURCES, Deck, Source
from studies.errors import BadAnswer, StudyError
from studies.kinds.keys import NAME_PATTERN
from studies.questions import QUESTION_TYPES
from studies.questions.base import Situation
from studies.recruiters import RECRUITERS
from studies.studyfile import load
from studies.studyfile.flow import Trials
from studies.studyfile.participants import Participants
from studies.tasks import TASKS, Scene, Task
from studies.tasks.widget import CONTROLS, OVERLAY, SCRIPT

TRIES = 50
STRANGE_CHOICES: tuple[Any, ...] = (None, "", "text", -1, 10**12, 0.5, True, [], [1e308, -1], {}, {"a": None})
FOREIGN = ("http:", "https:", "data:", "//")


class _Blocked(HTMLParser):
    """Finds what the content security policy would not run or fetch."""

    found = ""

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        inline = tag in ("script", "style") or any(name == "style" or name.startswith("on") for name, _ in attributes)
        if inline or (dict(attributes).get("src") or "").startswith(FOREIGN):
            self.found = tag


def check_task(name: str, scene: Scene | None = None, **parameters: Any) -> None:
    """`scene` is an item that the task can ask about, and `parameters` are a block's keys."""
    kind, scene, what = TASKS[name], scene or Scene(), f"the task {name}"
    shared = kind.model_fields.keys() & Trials.model_fields.keys()
    _require(not shared, what, f"has a key that every block has already: {', '.join(sorted(shared))}")
    if not kind.chooses:
        return
    _require((kind.widget.folder / CONTROLS).is_file(), what, f"has no {CONTROLS} in {kind.widget.folder}")
    if script := kind.widget.files.get(SCRIPT):
        exported = re.search(r"export\b[^;(]*\bstart\b", script.read_text(encoding="utf-8"))
        _require(exported, what, f"has a {SCRIPT} that exports no `start`")
    task = kind.model_validate(parameters)
    problems = [problem for _, problem in task.problems([scene], False)]
    _require(not problems, what, f"refuses this scene: {'; '.join(problems)}")
    for flipped in (False, True):
        _check_page(task, scene, flipped, what)
        if task.arrangement != "game":  # whose cells come from the stored moves
            _check_marks(task, scene, flipped, what)


def _check_page(task: Task, scene: Scene, flipped: bool, what: str) -> None:
    def page(scene: Scene) -> str:
        context = task.context(scene, flipped)
        return task.question(scene) + task.widget.render(CONTROLS, context) + task.widget.render(OVERLAY, context)

    shown = page(scene)
    _require(task.question(scene).strip(), what, "asks no question")
    (blocked := _Blocked()).feed(shown)
    _require(not blocked.found, what, f"has an inline script or style, or another site's file, in <{blocked.found}>")
    _require(page(scene) == shown, what, "shows the same item differently each time")
    others = (scene.model_copy(update={"answer": answer}) for answer in (None, *scene.options))
    _require(all(page(other) == shown for other in others), what, "shows a page that depends on the right answer")


def _check_marks(task: Task, scene: Scene, flipped: bool, what: str) -> None:
    def simulated(knows: bool) -> list[dict[str, Any]]:
        sent = (json.dumps(task.simulate(scene, flipped, knows, random.Random(seed))) for seed in range(TRIES))
        try:
            return [task.take(scene, flipped, json.loads(choice)) for choice in sent]
        except BadAnswer as error:
            raise StudyError(f"{what} refuses an answer that it simulated itself: {error}") from None

    knowing, guessing, keyed = simulated(True), simulated(False), task.key(scene) is not None
    _require(simulated(False) == guessing, what, "simulates with other random numbers than those of `rng`")
    _require(any(cells != guessing[0] for cells in guessing), what, "simulates the same guess every time")
    if keyed:
        _require(all(cells.get("correct") for cells in knowing), what, "does not mark as correct one who knows")
    else:
        _require(all(cells.get("correct") is None for cells in guessing), what, "fills `correct` and has no `key`")
    filled = {column for cells in knowing + guessing for column in cells}
    idle = task.columns.keys() - filled - {"correct"}
    _require(not idle, what, f"never fills {', '.join(sorted(idle))}")
    for cells in ({}, knowing[0], guessing[0]):  # the first is a timeout's
        _require(task.feedback(scene, flipped, cells) or not keyed, what, "has a right answer and no feedback")
    for choice in STRANGE_CHOICES:
        try:
            with suppress(BadAnswer):
                task.take(scene, flipped, choice)
        except Exception as error:
            raise StudyError(f"{what} must raise BadAnswer for the choice {choice!r}, not {error!r}") from error


def check_question(kind: str, **keys: Any) -> None:
    """`keys` are those of a question of this type, apart from its name and its words."""
    what, given = f"the question type {kind}", {"name": "it", "ask": "Well?", "type": kind} | keys
    question, situation = QUESTION_TYPES[kind].model_validate(given), Situation((), bool, Scene(options=("a", "b")))
    asked = question.pose(situation, "q0")
    assert asked
    (blocked := _Blocked()).feed(asked.controls)
    _require(not blocked.found, what, f"has an inline script or style, or another site's file, in <{blocked.found}>")
    _require('name="q0' in asked.controls, what, "has no control that is named by `field`")
    unkeyed = replace(asked, answer=None, points=None, question=question.model_copy(update={"answer": None}))
    _require(unkeyed.controls == asked.controls, what, "shows a page that depends on the right answer")
    _require(question.describe().strip(), what, "does not describe itself")
    for knows, seed in itertools.product((True, False), range(TRIES)):
        try:
            cells = question.mark(asked, question.simulate(asked, random.Random(seed), knows), late=False)
        except BadAnswer as error:
            raise StudyError(f"{what} refuses an answer that it simulated itself: {error}") from None
        _require(cells.keys() == {one.name for one in asked.columns}, what, "does not fill exactly its `columns`")
        _require(isinstance(cells["it"], str) == (question.holds != "number"), what, "stores what it does not `hold`")
        _require(cells.get("it_correct") is not False or not knows, what, "does not mark as correct one who knows")
    for text in map(str, (*STRANGE_CHOICES, "nan", "1e999")):
        try:
            with suppress(BadAnswer):
                json.dumps(question.mark(asked, {"q0": [text], "q0-0": [text]}, late=False), allow_nan=False)
        except Exception as error:
            raise StudyError(f"{what} must raise BadAnswer for the text {text!r}, not {error!r}") from error


def check_source(key: str, study: Path | str) -> None:
    """`study` is a study file, or its folder, in which a block uses a clip set of this source."""
    kind, bundle, what = SOURCES[key], load(study), f"the source {key}"
    for function in (kind.plan, *(function for kinds in kind.jobs.values() for function in kinds.values())):
        _require(find_spec(function.rpartition(".")[0]), what, f"names {function}, whose module cannot be found")
    blocks = [trials for trials in bundle.study.blocks if type(bundle.study.clips[trials.clips]) is kind]
    _require(blocks, what, f"is used by no block of {study}")
    for trials in blocks:
        _check_items(bundle.study.clips[trials.clips], bundle.deck(trials), what)


def _check_items(clips: Source, deck: Deck, what: str) -> None:
    scenes, frozen = clips.scenes(deck), replace(deck, materials=replace(deck.materials, folder=None))
    try:
        same = clips.scenes(frozen) == scenes and clips.files(frozen.materials) == clips.files(deck.materials)
    except Exception:
        same = False
    _require(same, what, "gives other items once the study is frozen and has no folder. Read only what `tables` names")
    for condition in deck.conditions:
        names = clips.item_names(deck, condition)
        _require(len(set(names)) == len(names) == len(scenes), what, "does not give each item a name of its own")
        _require(all(re.match(NAME_PATTERN, name[:50]) for name in names), what, "gives an item what cannot be a name")
        if clips.plan == Source.plan:
            sides = (side for position in range(len(scenes)) for side in clips.sides(deck, position, condition))
            shown = {file for side in sides for panel in side for file in (panel.file, panel.after) if file}
            _require(shown <= {*clips.files(deck.materials)}, what, "shows a file that `files` does not list")


def check_recruiter(name: str, **participants: Any) -> None:
    """`participants` are the keys that a study needs with this recruiter, such as `credit_url`."""
    recruiter, what = RECRUITERS[name], f"the recruiter {name}"
    settings, person = Participants(count=1, recruiter=name, **participants), "abc123"
    problems, parameter = recruiter.problems(settings), recruiter.parameter or "id"
    _require(not problems, what, f"refuses these settings: {'; '.join(problems)}")
    found = recruiter.identify(settings, {parameter: person})
    _require(found == (person if recruiter.parameter else None), what, "does not read the ID in its `parameter`")
    _require(not recruiter.identify(settings, {}), what, "finds an ID in a link that has none")
    unfilled = recruiter.identify(settings, {parameter: recruiter.placeholder})
    _require(not unfilled, what, "takes its own placeholder for an ID, so all whose link lacks theirs would be one")
    link = recruiter.link(settings, "https://study.example/s/")
    asked = not recruiter.placeholder or f"{recruiter.parameter}={recruiter.placeholder}" in link
    _require(link.startswith("https://study.example/s/") and asked, what, "gives a link that does not ask for the ID")
    way_out = recruiter.exit_url(settings, "completed", "CODE", person)
    site = recruiter.site(settings)
    _require(bool(way_out) == bool(site), what, "needs both a `title` and an `exit_url`, or neither")
    _require(
        not way_out or way_out.startswith(("https://", "http://")), what, "has an `exit_url` that is no web address"
    )


def _require(holds: object, what: str, breach: str) -> None:
    if not holds:
        raise StudyError(f"{what} {breach}")
