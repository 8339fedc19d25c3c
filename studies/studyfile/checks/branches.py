"""Mistakes in `if` and `{{answer: NAME}}`, and what an `if` means for the planned analysis."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

from analysis.plan.questions import questions as planned_questions
from studies.errors import Mistake, unknown
from studies.questions import AskedQuestion, Question
from studies.questions.picking import Ranking
from studies.questions.rules import NOT_ASKED, Rule, in_words
from studies.studyfile.acting import first_difference
from studies.studyfile.branch_columns import branches, places
from studies.studyfile.bundle import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.earlier_answers import Answers, above, level_suffix, of_step, on_page
from studies.studyfile.forms import pose, trial_forms
from studies.studyfile.page_files import labels_in
from studies.studyfile.question_columns import cells_at, pages
from studies.studyfile.question_outline import named_items
from studies.studyfile.study import Entry
from studies.texts.markup import quoted_answers

LATER = "{!r} is not known yet at this point. Only an earlier answer can be named"


@dataclass(frozen=True)
class Scope:
    """What can be named at one place of the flow, under all the levels that get there."""

    here: Answers  # on the same page
    before: Answers
    steps: Mapping[str, int]  # the entry that each answer of an earlier step comes from
    later: frozenset[str]

    def problem(self, name: str) -> str:
        if name in self.here and self.here[name].reading is None:
            return f"{name!r} is worked out once the page has been sent. Name it in a later part or step"
        if name in self.here or name in self.before:
            return ""
        return LATER.format(name) if name in self.later else unknown("earlier answer", name, self.before | self.here)


class Scopes:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._study = bundle, bundle.study
        self._of_steps, self._offers, self._pages = cache(self._steps), cache(self._step), cache(self._versions)

    def at(self, entry: Entry, question: Question | None = None, part: int = 0) -> Scope:
        """That of a question, or else of the start of a step or of one of its parts."""
        cells = tuple(one for one in cells_at(self._study, entry) if not question or self._study.applies(question, one))
        outside = self._of_steps(entry.index, cells)
        here, before, later = Answers(), outside.before, set(outside.later)
        for version in (version for cell in cells for version in self._pages(entry.index, cell)):
            fields = (
                (at, one.field) for at, (page, _) in enumerate(version) for one in page if one.question is question
            )
            own, field = next(fields, (part, ""))
            for place, (page, answers) in enumerate(version):
                later |= answers.keys()
                before = _united(before, answers) if place < own else before
                here = _united(here, above(answers, page, field)) if place == own else here
        return Scope(here, before, outside.steps, frozenset(later))

    def _steps(self, index: int, cells: tuple[Cell, ...]) -> Scope:
        """Only the steps that people under these levels get count."""
        study, entry, groups = self._study, self._study.entries[index], defaultdict(list)
        before, steps, later = Answers(), dict[str, int](), set[str]()
        for cell in cells:
            groups[self._group(cell)].append(cell)
        for other in study.entries:
            named = Answers()
            for theirs, group, answers in self._offers(other.index):
                for end in {level_suffix(study, other, theirs, entry, cell) for cell in groups[group]} - {None}:
                    named = _united(named, {f"{name}{end}": one for name, one in answers.items()})
            if other.index < index:
                before, steps = _united(before, named), steps | dict.fromkeys(named, other.index)
            else:
                later |= named.keys()
                # A sum over several blocks is known only after the last of them.
                before = {name: one for name, one in before.items() if not (one.pooled and name in named)}
        return Scope({}, before, steps, frozenset(later))

    def _step(self, index: int) -> list[tuple[Cell, Cell, Answers]]:
        study, entry = self._study, self._study.entries[index]
        questions = entry.step.questionnaire.questions if entry.step.questionnaire else ()
        cells = cells_at(study, entry)
        return [(cell, self._group(cell), of_step(study, entry, pose(study, questions, cell))) for cell in cells]

    def _versions(self, index: int, cell: Cell) -> list[list[tuple[list[AskedQuestion], Answers]]]:
        """A step's pages with their answers. A block has a version for each item with options of its own."""
        study, step = self._study, self._study.entries[index].step
        versions = [[pose(study, step.questionnaire.questions if step.questionnaire else (), cell)]]
        if trials := step.trials:
            items = {item[1].options + item[1].offered: item for item in named_items(study, self._bundle.deck(trials))}
            versions = [[form.questions for form in trial_forms(study, trials, cell, *one)] for one in items.values()]
        return [[(page, on_page(page, step.questionnaire)) for page in version] for version in versions]

    def _group(self, cell: Cell) -> Cell:
        return tuple(level for level in cell if self._study.factor_of[level].assign == "between")


def rule_mistakes(bundle: Bundle) -> Iterator[Mistake]:
    study, scopes = bundle.study, Scopes(bundle)
    for place, step in enumerate(study.flow):
        if step.rounds and step.if_:
            yield Mistake("put `if` on the steps inside `rounds`", path=("flow", place, "if"))
    for entry in study.entries:
        for path, question in places(entry):
            for name, rule in (question or entry.step).if_.items():
                known = scopes.at(entry, question)
                if problem := known.problem(name) or _misfit(name, rule, known.before | known.here):
                    yield Mistake(problem, path=(*path, "if", name))
    if any(entry.step.branches for entry in study.entries):
        columns = {column.name + page.suffix for page in pages(study) for q in page.questions for column in q.columns}
        columns |= {name for entry in study.entries if (one := entry.step.survey) for name in one.scores}
        columns |= {name for trials in study.blocks for q in trials.all_questions for name in (q.name, *q.rows)}
        if NOT_ASKED in columns | {factor.name for factor in study.conditions}:
            yield Mistake(f"a study with `if` has a column {NOT_ASKED!r}. Give yours another name", path=("flow",))


def quoting_mistakes(bundle: Bundle) -> Iterator[tuple[str, Mistake]]:
    """Each with the name that cannot be filled in."""
    scopes = Scopes(bundle)
    for entry in bundle.study.entries:
        page = entry.step.text_file or ""
        for name, line in quoted_answers(bundle.texts.get(page, "")):
            if problem := scopes.at(entry).problem(name):
                yield name, Mistake(problem, page, line)
        for where, label in labels_in(entry.step, entry.path):
            for name, _ in quoted_answers(label):
                question = next((one for path, one in places(entry) if one and where[: len(path)] == path), None)
                inner = where[len(entry.path) + 1 :]
                part = entry.step.trials.main_place if entry.step.trials else 0
                part = int(inner[1]) if inner[:1] == ("parts",) else part
                if problem := scopes.at(entry, question, part).problem(name):
                    yield name, Mistake(problem, path=where)


def branch_warnings(bundle: Bundle) -> Iterator[str]:
    study, plan, scopes = bundle.study, bundle.study.analysis, Scopes(bundle)
    if not any(entry.step.branches for entry in study.entries):
        return
    design = bundle.outline()
    planned, first = planned_questions(plan, design), first_difference(bundle)
    for entry, question, filled in branches(study, bundle.deck, design):
        rules, known = (question or entry.step).if_, scopes.at(entry, question)
        block = entry.step.trials and entry.step.trials.block
        outcomes = dict.fromkeys(
            one.outcome
            for one in planned
            if (plan.codes[one.outcome].text if one.outcome in plan.codes else one.outcome) in filled
            and not (block and one.blocks and block not in one.blocks)
        )
        late = {
            name: rule
            for name, rule in rules.items()
            if first and (entry.index if name in known.here else known.steps.get(name, entry.index)) >= first.index
        }
        for outcome in outcomes if late else ():
            yield (
                f"the planned outcome {outcome!r} is measured only if {in_words(late)}. The condition can affect "
                "that answer, so the groups that are compared are no longer alike by chance. Ask everyone, or let "
                "an answer decide that is given before the conditions differ"
            )
    if plan.exclude.min_duration_s and any(entry.step.if_ for entry in study.entries):
        yield "`min_duration_s` also holds for those whom an `if` spares some steps. Set it for the shortest way"


def _united(known: Answers, more: Answers) -> Answers:
    """An answer has the options of all its versions."""
    again = {
        name: replace(one, labels={**known[name].labels, **one.labels})
        for name, one in more.items()
        if name in known and known[name].labels != one.labels
    }
    return known | more | again


def _misfit(name: str, rule: Rule, answers: Answers) -> str:
    answer = answers[name]
    if answer.holds == "text" or isinstance(answer.question, Ranking):
        return f"of {name!r}, a rule can only say `answered`" if rule.named or rule.limits else ""
    if answer.holds == "options":
        if rule.limits:
            return f"{name!r} has options and is no number, so name those that count"
        strange = [value for value in rule.named if answer.labels and value not in answer.labels]
        stored = {label: value for value, label in answer.labels.items()}
        if strange and strange[0] in stored:
            return f"write the stored value of {strange[0]!r}, which is {stored[strange[0]]!r}"
        return unknown("option", strange[0], answer.labels) if strange else ""
    for value in (value for value in rule.named if not _is_number(value)):
        points = ", ".join(f"{point} for {label!r}" for point, label in answer.labels.items())
        return f"{name!r} is a number, and {value[:60]!r} is none" + f". Write {points}" * bool(points)
    low, high = answer.question.bounds if answer.question else (-math.inf, math.inf)
    edges = [edge + step for edge in (*rule.limits.values(), *map(float, rule.named)) for step in (-1e-6, 0, 1e-6)]
    possible = [*map(float, answer.labels)] or [edge for edge in (low, high, *edges) if low <= edge <= high]
    if rule.answered is not False and not any(rule.holds([value]) for value in possible):
        return f"no answer to {name!r} can be {rule.words}"
    return ""


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
