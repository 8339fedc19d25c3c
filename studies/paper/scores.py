"""What questions ask, and how their answers are scored."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from analysis.data.description import named
from analysis.phrases import counted, listed
from studies.studyfile import StudyFile
from studies.studyfile.question_columns import CORRECT, SCORE, columns, pages
from studies.studyfile.question_keys import by_item
from studies.studyfile.questions import Question
from studies.studyfile.surveys import Survey

MOST_KEYS = 4  # items whose points are spelt out
RIGHT = {
    "multiple": "just the options of the key were chosen",
    "ranking": "the order was that of the key",
    "number": "it lay in the key's range",
    "slider": "it lay in the key's range",
}


def meanings(study: StudyFile) -> dict[str, str]:
    """By column, what tasks record, and what surveys do apart from their scales."""
    found = {name: trials.asking.columns[name] for trials in study.blocks for name in trials.asking.outcomes}
    versions: dict[str, dict[str, None]] = {}
    for page in pages(study):
        for posed in page.questions:
            for column in columns(posed, trial=False):
                answer = f"the answer to “{posed.statements.get(column.name, posed.ask)}”"
                words = {
                    "number": answer + _range(posed.question),
                    "score": f"the points for {answer}",
                    "place": f"the place, from 1, of “{posed.options.get(column.part)}” in {answer}",
                }
                if column.kind in words:
                    versions.setdefault(column.name + page.suffix, {})[words[column.kind]] = None
    return found | {name: listed(each, "or, by condition,") for name, each in versions.items()}


def under(study: StudyFile, only: Sequence[str]) -> str:
    """Levels of one factor are alternatives, and those of different factors must come together."""
    by_factor = ([named(level) for level in factor.levels if level in only] for factor in study.conditions)
    return " together with ".join(listed(levels, "or") for levels in by_factor if levels)


def asked(study: StudyFile, question: Question) -> str:
    """A question in its own words, with the form of its answer."""
    first, *others = dict.fromkeys([question.ask] if isinstance(question.ask, str) else question.ask.values())
    notes = [_form(question), *["worded by condition"] * bool(others), *["optional"] * question.optional]
    notes += [f"under {under(study, question.only)} only"] if question.only else []
    return f"“{first}” ({'; '.join(notes)})"


def question_scores(question: Question, *, trial: bool) -> Iterator[str]:
    if question.statements:
        rows = "up to " * any(row.only for row in question.statements.values())
        turned = f", {len(question.reversed)} of them reversed" * bool(question.reversed)
        yield (
            f"The scale {named(question.name)} was the {question.score} of {rows}"
            f"{counted(len(question.statements), 'statement')}{turned}, each rated{_range(question).lstrip(',')}."
        )
    if trial and question.answer is not None:
        where = ", on the items that had a key" * isinstance(question.answer, dict)
        rule = RIGHT.get(question.type, "the answer matched the key")
        yield f"The mark {named(question.name + CORRECT)} was 1 if {rule} and else 0{where}."
    if question.points is not None:
        whose = "sum of the chosen options'" if question.type == "multiple" else "chosen option's"
        yield f"The score {named(question.name + SCORE)} was the {whose} points{_points(question)}."


def survey_scores(survey: Survey) -> Iterator[str]:
    for question in survey.questions:
        yield from question_scores(question, trial=False)
    for name, score in survey.scores.items():
        parts = score.parts(survey.questions)
        turned = parts & {*score.reversed, *(row for question in survey.questions for row in question.reversed)}
        which = listed(map(named, score.mean or score.sum))
        yield (
            f"The score {named(name)} was the {'sum' if score.sum else 'mean'} of the answers to {which}"
            f"{f', with {len(turned)} of them reversed' * bool(turned)}."
        )


def _form(question: Question) -> str:
    options, (low, high) = len(question.options), question.bounds
    many = f"{question.most}" if question.fewest == question.most else f"{question.fewest} to {question.most}"
    return {
        "choice": f"one of {options} options",
        "multiple": f"{many} of {options} options",
        "ranking": f"a ranking of {f'{question.most} of ' * (question.most < options)}{options} options",
        "likert": f"a scale of {len(question.steps)} points",
        "slider": f"a slider from {low:g} to {high:g}",
        "number": "a number",
        "text": "free text",
        "agent": "one of the two agents" + ", or that they could not tell" * question.cant_tell,
    }[question.type]


def _range(question: Question) -> str:
    if question.type == "likert":
        return f", from 1 (“{question.steps[0]}”) to {len(question.steps)} (“{question.steps[-1]}”)"
    return ", from {:g} to {:g}".format(*question.bounds) * (question.type == "slider")


def _points(question: Question) -> str:
    def worth(points: Mapping[str, float]) -> str:
        each = [f"{n:g} for “{question.options.get(option, option)}”" for option, n in points.items() if n]
        return listed(each) if each else "0 for every option"

    points: Any = question.points
    if not by_item(points):
        return f", which were {worth(points)}; any other option had 0"
    if len(points) > MOST_KEYS:
        return ", which differed by item [give them]"
    each = "; ".join(f"on “{item}”, {worth(its)}" for item, its in points.items())
    return f", which differed by item ({each}); any other option had 0"
