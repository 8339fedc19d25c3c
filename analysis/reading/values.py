"""Turns a sheet's text into numbers and labels. Where a value could be read two ways, it stops and says so."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import NoReturn

import numpy as np
import pandas as pd

from analysis.errors import AnalysisError
from analysis.reading.rows import INVISIBLE
from analysis.reading.sheet import Sheet

# What programs write for no value. Each set holds the one before, since "none" may be an answer and "-" a condition.
NO_LABEL = {"", "na", "n/a", "#n/a", "#na", "#nv", "<na>", "nan", "null", "#null!", "undefined", "\\n", "[]", "."}
NO_LABEL |= {"{question_not_shown}"}
NO_ANSWER = NO_LABEL | {"-", "--", "–", "—"}
MISSING = NO_ANSWER | {"none", "nil", "missing", "n.a.", "k.a.", "?", "no answer", "no response", "#div/0!"}
MISSING |= {"loading delay"}  # Gorilla's, among reaction times
YES = ("true", "yes", "t", "y", "correct", "wahr", "vrai", "verdadero")
NO = ("false", "no", "f", "n", "incorrect", "wrong", "falsch", "faux", "falso")
WORDS = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)
LARGEST = 1e50

GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a thousand and more, or one and a bit?
NUMBER = {
    decimal: re.compile(
        rf"[-+]?(([1-9]\d{{0,2}}([{group} '’]\d{{3}})+|\d+)([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}


def numbers(sheet: Sheet, column: str, decimal: str = "", missing: Collection[str] = ()) -> pd.Series:
    """NaN where missing. Yes-or-no words are 1 and 0. `decimal` is the decimal mark, if known, and `missing` holds
    further words or codes for no value."""
    cells = sheet.cells[column].cat.remove_unused_categories()
    texts = [" ".join(unwrapped(text).lower().replace("−", "-").split()) for text in cells.cat.categories]
    if codes := {label(code).lower() for code in missing}:
        texts = ["" if label(text) in codes else text for text in texts]

    def refuse(index: int, why: str) -> NoReturn:
        line = cells.index[(cells.cat.codes == index).argmax()]
        raise AnalysisError(f"{sheet.line(line)}: {cells[line][:60]!r} in column {column} {why}")

    given = {index: text for index, text in enumerate(texts) if text not in MISSING and text not in WORDS}
    digits = {index: text.removesuffix("%").rstrip() for index, text in given.items()}
    percent = [index for index, text in given.items() if text.endswith("%")]
    if 0 < len(percent) < len(given):
        refuse(percent[0], "is a percentage, but other values there are not. Write them all one way.")
    decimal = decimal or _decimal_mark(digits, sheet.delimiter, refuse)
    marks = str.maketrans(dict.fromkeys(".,'’ ") | {decimal: "."})
    values = np.array([WORDS.get(text, np.nan) for text in texts])
    for index, text in digits.items():
        if not NUMBER[decimal].fullmatch(text):
            if text.startswith("{"):
                refuse(index, f"holds a page of answers. Name one of them, as in {column}[Q0].")
            if text.startswith("["):
                refuse(index, "holds several values. Keep one a row.")
            mixed = any(pattern.fullmatch(text) for pattern in NUMBER.values())
            why = f"does not use {decimal!r} as its decimal mark, as others there do." if mixed else "is not a number."
            if not any(character.isdigit() for other in digits.values() for character in other):
                refuse(index, f"{why} For answers in words, give their --order, or the --response that counts as yes.")
            refuse(index, f"{why} Correct it, leave the cell empty, or name it with --missing.")
        values[index] = float(text.translate(marks)) / (100 if percent else 1)
        if values[index] and not 1 / LARGEST < abs(values[index]) < LARGEST:
            refuse(index, "is too large or too small to be a measurement.")
    return pd.Series(values[cells.cat.codes], index=cells.index)


def _decimal_mark(texts: dict[int, str], delimiter: str, refuse: Callable[[int, str], NoReturn]) -> str:
    marked = {index: text for index, text in texts.items() if "." in text or "," in text}
    for text in marked.values():
        if len(fitting := [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text)]) == 1:
            return fitting[0]
    for index, text in marked.items():
        if GROUPED.fullmatch(text):
            mark = text[-4]
            if mark == "." and delimiter in ("", ","):  # whoever separates by commas writes decimal points
                return mark
            # Semicolons go with decimal commas, and the rest with points. But beside 987, 1.234 may well mean 1234.
            whole = max((abs(int(other)) for other in texts.values() if re.fullmatch(r"[-+]?\d{3}", other)), default=0)
            least = min(abs(int(other[:-4])) for other in marked.values() if GROUPED.fullmatch(other))
            if len(delimiter) == 1 and (mark == ",") == (delimiter == ";") and whole < 10 * least:
                return mark
            refuse(index, "may have a decimal mark or a thousands mark. Say which with --decimal . or --decimal ,")
    return "."


def unwrapped(text: str) -> str:
    """Without invisible marks, or the brackets of a list of one value, as PsychoPy writes [1.5] or ['left']."""
    text = text if text.isascii() else unicodedata.normalize("NFC", text).translate(INVISIBLE)
    match = "[" in text and re.fullmatch(r"""\s*\[(?:([-+\d.e]+|True|False|None)|u?(['"])([^'"]*)\2)]\s*""", text)
    return match[1] or match[3] if match else text


def label(text: str) -> str:
    """One spelling for what a spreadsheet shows alike: no stray spaces, 1 for 1.0, 0.5 for 0,50. 007 stays."""
    text = " ".join(unwrapped(text).split())
    if match := re.fullmatch(r"(-?\d+)[.,](0{1,2}|0{4,})", text):
        return match[1]
    return text.replace(",", ".") if re.fullmatch(r"-?\d+,\d+", text) else text


def identifier(text: str) -> str:
    """Initials such as Na, and names such as Nan, are IDs."""
    text = label(text)
    return "" if text.lower() in NO_LABEL and text not in ("na", "Na", "Nan") else text


def labels(cells: pd.Series, clean: Callable[[str], str] = label) -> pd.Series:
    """Categorical, in order of appearance, and missing where `clean` gives the empty text."""
    cells = cells.cat.remove_unused_categories()
    codes, names = pd.factorize(np.array([clean(text) or None for text in cells.cat.categories], dtype=object))
    return pd.Series(pd.Categorical.from_codes(codes[cells.cat.codes], pd.Index(names, dtype=object)), cells.index)
