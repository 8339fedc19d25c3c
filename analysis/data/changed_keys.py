"""Which keys an amendment changed, for how many people, and which keys score the answers."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from analysis.data.history import when
from analysis.data.manifest import ChangedKey, ExportedStep
from analysis.phrases import counted
from analysis.plan.schema import Plan

MOST_NAMED = 10  # for each amendment


def key_sentences(changes: Sequence[ChangedKey], plan: Plan, steps: Sequence[ExportedStep] = ()) -> Iterator[str]:
    """Nothing of practice, which no result has."""
    counting = [change for change in changes if not change.practice]
    for (at, after_look), group in groupby(counting, lambda change: (change.at, change.after_look)):
        some = list(group)
        looked = after_look or any(step.kind == "look" and step.at and at and step.at < at for step in steps)
        named = "; ".join(map(_change, some[:MOST_NAMED]))
        rest = f"; and {len(some) - MOST_NAMED:,} more, which the export's manifest lists" * (len(some) > MOST_NAMED)
        yield f"On {when(at)}{', after the results had been looked at' * looked}, an amendment changed {named}{rest}."
    if counting and plan.changed_keys == "rescore":
        yield f"All answers are scored by the corrected key{'s' * (len(counting) > 1)}."
    elif counting:
        yield "Each answer is scored by the key that held when its participant started."


def _change(change: ChangedKey) -> str:
    question, _, kind = change.column.rpartition("_")
    what = "points" if kind == "score" else "key"
    where = f"“{question}” on “{change.item}”" if question else f"“{change.item}”"
    was, now = ("none" if key is None else f"“{key}”" for key in (change.was, change.now))
    return (
        f"the {what} of {where} from {was} to {now} ({counted(change.people, 'participant')} had answered it, and the "
        f"new {what} give{'s' * (what == 'key')} {change.marked_differently:,} of them another mark)"
    )
