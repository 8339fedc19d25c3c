"""Small pieces of English that messages and reports share."""

import math
import re
from collections.abc import Iterable
from difflib import get_close_matches


def unknown(kind: str, name: str, known: Iterable[str], most: int = 20) -> str:
    known = list(dict.fromkeys(known))
    if near := get_close_matches(name.lower(), [k.lower() for k in known], n=1):
        return f"there is no {kind} {name!r}. Did you mean {next(k for k in known if k.lower() == near[0])!r}?"
    listed = ", ".join(known[:most]) + (", ..." if len(known) > most else "")
    return f"there is no {kind} {name!r}. " + (f"Choose from: {listed}." if known else "There are none.")


def listed(names: Iterable[str], word: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {word} {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else 'people' if noun == 'person' else noun + 's'}"


def rounded(value: float, spec: str) -> str:
    """As `format`, but a half goes away from zero. Python would write 12.5 as 12 and 37.5 as 38, and a half that comes
    out of a sum would go by the error in its last digit."""
    return format(value + math.copysign(min(1e-11 * abs(value), 1e-6), value), spec)


def percent(share: float) -> str:
    return rounded(share, ".0%")


def left_out_note(count: int, which: str) -> str:
    """A note on the participants whom a test could not use, if there are any."""
    return f"{counted(count, 'participant')} {which} {'is' if count == 1 else 'are'} left out." if count else ""


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key that puts clip2 before clip10."""
    parts = re.split(r"(\d+)", str(name).casefold())
    return [(len(part), part) if index % 2 else (0, part) for index, part in enumerate(parts)]
