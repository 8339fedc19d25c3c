"""Mistakes in how questions fit their place, the conditions, the items and each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from studies.errors import unknown
from studies.kinds.keys import Path, Problem
from studies.questions import Question
from studies.questions.base import wordings
from studies.questions.keys import labels_of
from studies.questions.likert import Statement
from studies.questions.picking import Listed, WhichAgent
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import Trials
from studies.studyfile.forms import pose
from studies.studyfile.question_columns import cells_at, pages, scales
from studies.studyfile.study import Entry, StudyFile
from studies.tasks import TASKS, Scene
from studies.tasks.compare_agents import sides


def question_problems(study: StudyFile, entry: Entry) -> Iterator[Problem]:
    """Of a step whose own `only` is in order."""
    step, path = entry.step, (*entry.path, entry.step.kind)
    if not (step.trials or step.questionnaire):
        return
    found: list[Problem] = []
    for where, question in step.placed_questions:
        here: Path = (*path, *where)
        found += [(here, problem) for problem in _misplaced(entry, question)]
        found += _conditions(study, entry, here, [question])
        for name, statement in question.rows.items():
            found += _conditions(study, entry, (*here, "statements", name), [question, statement])
    yield from found
    if found or (step.trials and step.trials.task_chooses):
        return
    if not (questions := [question for _, question in step.placed_questions]):
        yield path, "a block needs a `task`, `questions` or both"
    elif empty := [cell for cell in cells_at(study, entry) if not pose(study, questions, cell)]:
        yield path, f"no question is left under {cell_name(empty[0])!r}. Put `only` on the step"


def _misplaced(entry: Entry, question: Question) -> Iterator[str]:
    trials = entry.step.trials
    if question.paired and not (trials and TASKS[trials.task].arrangement == "pair"):
        yield (
            f"a question of type {question.kind} needs a trial that shows two agents: one with "
            "`task: compare-agents`, or none"
        )
    if trials:
        return
    if (question.keys.answer is None) == (entry.step.comprehension is not None):
        yield "each question of a `comprehension` has an `answer`; no other survey's question"
    for key in question.keys.labels:
        yield f"only on a trial can `{key}` be given for each item"


def _conditions(study: StudyFile, entry: Entry, path: Path, parts: list[Question | Statement]) -> Iterator[Problem]:
    """Of the last of `parts`, which stands inside the others."""
    ask = parts[-1].ask
    worded = [level.strip() for named in ask for level in named.split("+")] if isinstance(ask, dict) else []
    for key, levels in (("only", parts[-1].only), ("ask", worded)):
        for level in levels:
            if level not in study.factor_of:
                yield (*path, key), unknown("level", level, study.factor_of)
                return
            if study.factor_of[level].assign == "within" and entry.rounds is None and not entry.step.trials:
                yield (*path, key), f"everyone gets {level!r}, so a survey can name it only inside `rounds`"
                return
    if any(level not in study.factor_of for part in parts for level in part.only):
        return
    cells = [cell for cell in cells_at(study, entry) if all(study.applies(part, cell) for part in parts)]
    if parts[-1].only and not cells:
        yield (*path, "only"), "nobody would be asked this, since `only` names other levels than the one around it"
    for cell in cells:
        if (count := len(wordings(ask, cell))) != 1:
            yield (*path, "ask"), f"`ask` has {'two wordings' if count else 'no wording'} for {cell_name(cell)!r}"
            return


def scale_problems(study: StudyFile) -> Iterator[Problem]:
    made: dict[str, set[tuple[bool, int]]] = defaultdict(set)
    for page in pages(study):
        for scale in scales(page):
            made[scale.name].add((scale.summed, len(scale.bounds) * scale.summed))
            if len(made[scale.name]) > 1:
                yield (
                    page.path,
                    f"{scale.name!r} is a sum that does not have the same number of parts in every condition, so it "
                    "could not be compared. Make it a mean",
                )


def key_problems(trials: Trials, items: Sequence[tuple[str, Scene]]) -> Iterator[Problem]:
    """`items` have their names. Paths start at the block."""
    known = dict.fromkeys(label for item in items for label in labels_of(*item))
    for path, question in trials.placed_questions:
        for key, labels in question.keys.labels.items():
            for label in (label for label in labels if label not in known):
                yield (*path, key, label), unknown("item or agent label", label, known)
        if isinstance(question, WhichAgent):
            try:
                for name, scene in items:
                    question.check_keys(sides(scene, False, question.cant_tell), labels_of(name, scene))
            except ValueError as error:
                yield path, f"{name}: {error}"
    listed = any(isinstance(question, Listed) for question in trials.all_questions)
    if trials.shuffle_options and not listed and not any(trials.asking.shufflable(s, False) for _, s in items):
        yield (
            ("shuffle_options",),
            "this block has no options that could be shuffled. Scales and sides keep their order",
        )


def key_warnings(trials: Trials, items: Sequence[tuple[str, Scene]]) -> Iterator[str]:
    for question in trials.all_questions:
        for key, labels in question.keys.labels.items():
            if left := [name for name, scene in items if not {*labels} & {*labels_of(name, scene)}]:
                more = f" and {len(left) - 1} more" if len(left) > 1 else ""
                yield f"{question.name!r} has no `{key}` for the item {left[0]!r}{more}, which will go unmarked"
    if not trials.asking.chooses and any(scene.answer for _, scene in items):
        yield f"the block {trials.block!r} has no `task`, so the answers in its table mark nothing"
