"""What the codebook says of the columns that questions fill."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from studies.protocols.frozen import FrozenProtocol
from studies.questions import AskedQuestion, Column
from studies.questions.base import TOTAL
from studies.questions.likert import Composite
from studies.questions.of_trials import OPTION_ORDER
from studies.questions.rules import NOT_ASKED, Rules, in_words
from studies.studyfile import StudyFile
from studies.studyfile import question_columns as named
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.forms import trial_forms

Said = dict[str, dict[str, dict[str, None]]]  # column -> meaning -> where it holds


def of_surveys(study: StudyFile) -> dict[str, str]:
    said: Said = defaultdict(lambda: defaultdict(dict))
    steps = {entry.path: entry.step for entry in study.entries}
    for page in named.pages(study):
        meanings = {column.name: _meaning(column, asked) for asked in page.questions for column in asked.columns}
        meanings |= {scale.name: _made_of(scale) for scale in named.declared_scales(page.survey, page.questions)}
        source = f" Source: {page.survey.citation}" if page.survey.citation else ""
        source += _only_if("The page was shown", steps[page.path[:-1]].if_)
        for column, meaning in meanings.items():
            said[column + page.suffix][meaning + source][_group(study, page.cell)] = None
    everyone = {cell_name(cell) for cell in study.cells("between")}
    meanings = {column: _joined(its, everyone, "Under") for column, its in said.items()}
    for total, column in named.totals(study).items():
        where = f" under {within[1:]}" if (within := total.removeprefix(column + TOTAL)) else ""
        meanings[total] = (
            f"The sum of {column} over this person's trials{where}, outside practice. Empty if they did not complete "
            "the study, or if one of those clips failed to play."
        )
    if any(step.branches for step in steps.values()):
        blocks = (
            _only_if(f"The block {step.trials.block} was given", step.if_) for step in steps.values() if step.trials
        )
        texts = (_only_if(f"The page {step.page} was shown", step.if_) for step in steps.values() if step.page)
        meanings[NOT_ASKED] = (
            "The survey questions, blocks and pages that an `if` left out for this person, joined by ;. An empty "
            "answer that is not listed was left open, lies after the point at which they left, or belongs to other "
            f"levels than theirs.{''.join(dict.fromkeys([*blocks, *texts]))}"
        )
    return meanings


def of_trials(protocol: FrozenProtocol) -> dict[str, str]:
    study = protocol.study
    said: Said = defaultdict(lambda: defaultdict(dict))
    for entry in study.entries:
        if not (trials := entry.step.trials):
            continue
        items = list({s.scene.options: s for s in protocol.stimuli.values() if s.deck == trials.deck}.values())
        seed, cells = "any" if trials.shuffle_options else "", named.cells_at(study, entry)
        here: Said = defaultdict(lambda: defaultdict(dict))
        for cell in cells:
            for shown in items:
                for form in trial_forms(study, trials, cell, shown.item, shown.scene, seed=seed):
                    if form.task and form.task.shuffled:
                        here[OPTION_ORDER]["The task's options as they were shown, joined by ;."][""] = None
                    for column, asked in ((column, one) for one in form.written for column in one.columns):
                        here[column.name][_meaning(column, asked)][cell_name(cell)] = None
        for name, its in here.items():
            said[name][_joined(its, {cell_name(cell) for cell in cells}, "Under")][trials.block] = None
    blocks = {trials.block for trials in study.blocks}
    meanings = {column: _joined(its, blocks, "In the block") for column, its in said.items()}
    if any(question.if_ for trials in study.blocks for question in trials.all_questions):
        meanings[NOT_ASKED] = "The questions that an `if` left out of this trial, joined by ;. Their cells are empty."
    return meanings


def free_text(study: StudyFile) -> Iterator[str]:
    for page in named.pages(study):
        yield from (one.question.name + page.suffix for one in page.questions if one.question.holds == "text")
    yield from (one.name for trials in study.blocks for one in trials.all_questions if one.holds == "text")


def _meaning(column: Column, asked: AskedQuestion) -> str:
    return column.meaning + _only_if("Asked", asked.question.if_)


def _only_if(start: str, rules: Rules) -> str:
    return f" {start} only if {in_words(rules)}." if rules else ""


def _group(study: StudyFile, cell: Cell) -> str:
    return cell_name(tuple(level for level in cell if study.factor_of[level].assign == "between"))


def _joined(meanings: Mapping[str, Mapping[str, None]], everywhere: set[str], word: str) -> str:
    return " ".join(
        meaning if "" in places or everywhere <= places.keys() else f"{word} {', '.join(places)}: {meaning}"
        for meaning, places in meanings.items()
    )


def _made_of(scale: Composite) -> str:
    turned = f" Reversed, as min + max - answer: {', '.join(scale.reversed)}." if scale.reversed else ""
    return f"The {'sum' if scale.summed else 'mean'} of {', '.join(scale.bounds)}.{turned}"
