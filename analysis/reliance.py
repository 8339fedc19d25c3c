"""What a person did with advice on one trial, and which outcomes exist on some trials only. Readable without pandas."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass


@dataclass(frozen=True)
class AdviceColumn:
    label: str
    meaning: str
    defined: str  # ends "the trials in which ..."
    needs_first: bool = False
    needs: str = "`advice`"  # in a study file

    @property
    def setting(self) -> str:
        return "`when: after`" if self.needs_first else self.needs


FOLLOWED = "whether the final answer is the advice"
COLUMNS = {
    "first_correct": AdviceColumn(
        "first accuracy", "whether the first answer is right", "there is a first answer and a key", needs_first=True
    ),
    "advice_correct": AdviceColumn("advice accuracy", "whether the advice is right", "there is advice and a key"),
    "correct": AdviceColumn("final accuracy", "whether the final answer is right", "there is a key", needs=""),
    "followed": AdviceColumn("agreement with the advice", FOLLOWED, "there is advice"),
    "switched": AdviceColumn("switching", FOLLOWED, "the first answer differs from the advice", needs_first=True),
    "over_reliance": AdviceColumn("over-reliance", FOLLOWED, "the advice is wrong", needs="wrong advice"),
    "under_reliance": AdviceColumn(
        "under-reliance",
        "whether the final answer differs from the advice",
        "the advice is right",
        needs="right advice",
    ),
    "rair": AdviceColumn(
        "relative AI reliance", FOLLOWED, "the first answer is wrong and the advice right", needs_first=True
    ),
    "rsr": AdviceColumn(
        "relative self-reliance",
        "whether the first answer is kept",
        "the first answer is right and the advice wrong",
        needs_first=True,
    ),
}

AFTER_FIRST = ("switched", "rair", "rsr")  # First answers decide which trials have them.
AFTER_PRESS = ("pressed_at", "lead_ms")  # of the task `interrupt`
# Our own studies have these too.
OUTCOMES = COLUMNS | {
    "asked": AdviceColumn(
        "asking for advice", "whether the advice is opened", "the advice is behind a button", needs="`when: asked`"
    ),
    "pressed_at": AdviceColumn("", "how far the clip has played at the press", "the person pressed", needs=""),
    "lead_ms": AdviceColumn("", "the time from the press to the failure", "a failure was caught in time", needs=""),
}


def recorded_columns(when: str, right: float | None) -> tuple[str, ...]:
    """The advice columns that some trials can have, with advice that is given in this way and right this often."""
    lacking = {"correct", *["over_reliance", "rsr"] * (right == 1), *["under_reliance", "rair"] * (right == 0)}
    names = [name for name, column in COLUMNS.items() if when == "after" or not column.needs_first]
    return (*(name for name in names if name not in lacking), *["asked"] * (when == "asked"))


def advice_columns(
    first: Hashable, advice: Hashable, final: Hashable, key: Hashable, also: Collection[Hashable] = ()
) -> dict[str, bool | None]:
    """Each of `COLUMNS`, or None where it is undefined. What a trial lacks is given as None. `also` are further right
    answers, such as a second mate."""
    first_right, advice_right, right = (one in also or _same(one, key) for one in (first, advice, final))
    followed = _same(final, advice)
    return {
        "first_correct": first_right,
        "advice_correct": advice_right,
        "correct": right,
        "followed": followed,
        "switched": followed if _same(first, advice) is False else None,
        "over_reliance": followed if advice_right is False else None,
        "under_reliance": not followed if advice_right and followed is not None else None,
        "rair": followed if first_right is False and advice_right else None,
        "rsr": _same(final, first) if first_right and advice_right is False else None,
    }


def defined_columns(first: Hashable, advice: Hashable, key: Hashable) -> dict[str, bool]:
    """Whether each column has a value once there is a final answer. Only then is an empty cell a loss of data."""
    return {name: value is not None for name, value in advice_columns(first, advice, "any answer", key).items()}


def defined_column(name: str) -> str:
    """The column of `Dataset.trials` that says on which trials an outcome is defined."""
    return f"defined {name}"


def _same(one: Hashable, other: Hashable) -> bool | None:
    return None if one is None or other is None else one == other
