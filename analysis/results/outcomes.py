"""What each outcome is, in words that suit both a Method and a preregistration."""

from collections.abc import Mapping

from analysis.design import Design, SurveyScale
from analysis.inference.question import ResearchQuestion
from analysis.phrases import counted, listed
from analysis.plan.schema import Plan
from analysis.reliance import OUTCOMES

MEANINGS = {
    "correct": "whether the answer on a trial is the right one",
    "rt_ms": "the time to a right or wrong answer from when one was first possible, analysed as a logarithm",
    "rating": "the point of the scale that is chosen on a trial, counted from 1",
    "duration_s": "the time from the study's start to its end",
}
USUAL_CONFIDENCE = ("guessing", "", "", "", "certain")


def meaning(question: ResearchQuestion, design: Design, plan: Plan, recorded: Mapping[str, str]) -> str:
    """`recorded` says by column what surveys and tasks record."""
    name = question.outcome
    if question.response is not None:
        return "whether the answer on a trial is this one"
    blocks = [block for block in design.scored_blocks if not question.blocks or block.name in question.blocks]
    asked = {column.name: column.meaning for block in blocks or design.blocks for column in block.columns}
    columns = (name, *design.rounds.get(name, ()))
    if name in asked:
        return asked[name]
    if name in design.advice_columns:
        averaged = ", averaged over a game's moves" * (name in design.amounts)
        return f"{OUTCOMES[name].meaning}, where {OUTCOMES[name].defined}{averaged}"
    if totalled := next((design.totals[one] for one in columns if one in design.totals), None):
        excludes = plan.exclude.min_rt_ms or plan.exclude.max_rt_ms or plan.exclude.timeouts == "missing"
        scaled = ", with an excluded trial counted as the mean of the others" * bool(excludes)
        return f"each person's sum, over their trials, of {asked.get(totalled, f'“{totalled}”')}{scaled}"
    if name == "confidence":
        scales = (block.confidence or USUAL_CONFIDENCE for block in blocks if name in block.outcomes)
        ranges = dict.fromkeys(f"from 1 ({points[0]}) to {len(points)} ({points[-1]})" for points in scales)
        return f"how sure the person is on a trial, {listed(ranges or ['counted from 1'], 'or, in other blocks,')}"
    if scale := next((scale for scale in design.scales if scale.name in columns), None):
        return _scale(scale)
    if code := plan.codes.get(name):
        return (
            f"the mean score, from {code.low} to {code.high}, that coders give to the free text “{code.text}” on "
            "sheets that do not name the condition"
        )
    known = {**recorded, **MEANINGS}
    return next((known[one] for one in columns if one in known), "[say what it measures]")


def size_of_interest(question: ResearchQuestion, design: Design, size: float) -> str:
    unit = " percentage points" if question.outcome in design.shares else "%" if question.outcome == "rt_ms" else ""
    return f"{size * (100 if unit else 1):g}{unit}"


def _scale(scale: SurveyScale) -> str:
    answers = "up to " * bool(scale.partial) + counted(len(scale.items), "answer")
    each = "" if scale.mixed else f", each from {scale.low:g} to {scale.high:g}"
    turned = f", with {listed(f'“{item}”' for item in scale.reversed)} reversed" if scale.reversed else ""
    return f"the {'sum' if scale.summed else 'mean'} of {answers} in a survey{each}{turned}"
