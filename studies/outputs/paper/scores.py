"""What questions ask, and how their answers are scored."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from analysis.data.description import named
from analysis.phrases import counted, listed
from studies.questions import Question
from studies.questions.base import CORRECT, SCORE
from studies.questions.keys import by_item
from studies.questions.likert import Likert
from studies.questions.picking import Several
from studies.questions.rules import in_words
from studies.studyfile import StudyFile
from studies.studyfile.question_columns import pages
from studies.studyfile.surveys import Survey
from studies.texts.markup import with_answers

MOST_KEYS = 4  # items whose points are spelt out


def meanings(study: StudyFile) -> dict[str, str]:
    """By column, what tasks record, and what surveys do apart from their scales."""
    found = {name: trials.asking.columns[name] for trials in study.blocks for name in trials.asking.outcomes}
    versions: dict[str, dict[str, None]] = {}
    for page in pages(study):
        for one in page.questions:
            for column in one.columns:
                answer = f"the answer to “{one.statements.get(column.name, one.ask)}”"
                words = {
                    "number": ", ".join(filter(None, [answer, one.question.extent])),
                    "score": f"the points for {answer}",
                    "place": f"the place, from 1, of “{one.options.get(column.part)}” in {answer}",
                }
                if column.kind in words:
                    versions.setdefault(column.name + page.suffix, {})[words[column.kind]] = None
    return found | {name: listed(each, "or, by condition,") for name, each in versions.items()}


def under(study: StudyFile, only: Sequence[str]) -> str:
    """Levels of one factor are alternatives, and those of different factors must come together."""
    by_factor = ([named(level) for level in factor.levels if level in only] for factor in study.conditions)
    return " together with ".join(listed(levels, "or") for levels in by_factor if levels)


def quoting(text: str) -> str:
    return with_answers(text, lambda name: f"(their answer to {name})")


def asked(study: StudyFile, question: Question) -> str:
    """A question in its own words, with the form of its answer."""
    first, *others = dict.fromkeys([question.ask] if isinstance(question.ask, str) else question.ask.values())
    notes = [question.describe(), *["worded by condition"] * bool(others), *["optional"] * question.optional]
    notes += [f"under {under(study, question.only)} only"] if question.only else []
    notes += [f"only if {in_words(question.if_)}"] if question.if_ else []
    return f"“{quoting(first)}” ({'; '.join(notes)})"


def question_scores(question: Question, *, trial: bool) -> Iterator[str]:
    if isinstance(question, Likert) and question.statements:
        rows = "up to " * any(row.only for row in question.statements.values())
        turned = f", {len(question.reversed)} of them reversed" * bool(question.reversed)
        yield (
            f"The scale {named(question.name)} was the {question.score} of {rows}"
            f"{counted(len(question.statements), 'statement')}{turned}, each rated {question.extent}."
        )
    if trial and question.keys.answer is not None:
        where = ", on the items that had a key" * isinstance(question.keys.answer, dict)
        yield f"The mark {named(question.name + CORRECT)} was 1 if {question.rule} and else 0{where}."
    if question.keys.points is not None:
        whose = "sum of the chosen options'" if isinstance(question, Several) else "chosen option's"
        yield f"The score {named(question.name + SCORE)} was the {whose} points{_points(question)}."


def survey_scores(survey: Survey) -> Iterator[str]:
    for question in survey.questions:
        if question.if_:
            yield f"The question {named(question.name)} was asked only if {in_words(question.if_)}."
        yield from question_scores(question, trial=False)
    for name, score in survey.scores.items():
        parts = score.parts(survey.questions)
        grids = (question for question in survey.questions if isinstance(question, Likert))
        turned = parts & {*score.reversed, *(row for grid in grids for row in grid.reversed)}
        which = listed(map(named, score.mean or score.sum))
        yield (
            f"The score {named(name)} was the {'sum' if score.sum else 'mean'} of the answers to {which}"
            f"{f', with {len(turned)} of them reversed' * bool(turned)}."
        )


def _points(question: Question) -> str:
    def worth(points: Mapping[str, float]) -> str:
        each = [f"{n:g} for “{labels.get(option, option)}”" for option, n in points.items() if n]
        return listed(each) if each else "0 for every option"

    points: Any = question.keys.points
    labels = getattr(question, "options", {})  # an agent goes by its label
    if not by_item(points):
        return f", which were {worth(points)}; any other option had 0"
    if len(points) > MOST_KEYS:
        return ", which differed by item [give them]"
    each = "; ".join(f"on “{item}”, {worth(its)}" for item, its in points.items())
    return f", which differed by item ({each}); any other option had 0"
