"""Slips of the pen in YAML, each with its line as it should be.

A parser stops where it can no longer go on, which is often lines below the slip. So likely repairs of one line are
tried, and the one after which the file reads best is reported.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from studies.errors import InvalidStudy, Mistake
from studies.studyfile import yamltext

MOST_SLIPS = 10
BUDGET = 150_000  # characters read in all, about a second's work
CLOSERS = {"{": "}", "[": "]"}
QUOTED = r"""(?<![^\s\[{,])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')"""
START = r"^\s*(?:- +)*"
KEYED = re.compile(START + r"[\w.-]+: +")
ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")  # as web pages, word processors and Option-Space give
# The places where YAML needs a plain space: up to a line's value, and after it, and the like within brackets.
AROUND_VALUE = re.compile(r"^[\s-]*(?:[\w .-]+:\s*)?|\s+$")
IN_BRACKETS = re.compile(r"[][{},:]\s+|\s+[]}]")


def slip_at(line: int, cause: str, fix: str) -> Mistake:
    """`fix` is the whole line. A cause that ends in a full stop needs no example."""
    return Mistake(cause[:-1] if cause[-1] == "." else f"{cause}. Write `{fix.strip()[:300]}`", line=line, fix=fix)


class Readability(NamedTuple):
    """How badly a text reads. Less is better."""

    unread: int  # lines from the one at which the parser stops
    wrong: int
    lines: tuple[int, ...]


def mend(source: str, problems: Callable[[Any], list[Mistake]]) -> tuple[str, list[Mistake]]:
    """`problems` checks the data of a text that parses. Every line keeps its number."""
    lines, found, tries = source.split("\n"), list[Mistake](), BUDGET // max(len(source), 1000)
    standing = _standing(lines, problems) if tries else Readability(0, 0, ())
    # Pasted text has odd spaces on many lines, and reads no better until all of them are gone.
    respaced = [*map(_respaced, lines)] if standing.lines else lines
    if respaced != lines and (after := _standing(respaced, problems))[:2] < standing[:2]:
        changed = (number for number, line in enumerate(lines, 1) if line != respaced[number - 1])
        cause = "this line has a no-break or other special space where YAML needs a plain one"
        found = [slip_at(number, cause, respaced[number - 1]) for number in changed]
        lines, standing = respaced, after
    while standing.lines and len(found) < MOST_SLIPS:
        best: tuple[Readability, Mistake] | None = None
        for slip, indents in _candidates(lines, standing):
            if (tries := tries - 1) < 0:
                break
            after = _standing([*lines[: slip.line - 1], slip.fix, *lines[slip.line :]], problems)
            if after[:2] < (best[0] if best else standing)[:2] and _settles(slip, indents, standing, after):
                best = after, slip
                if not after.lines:
                    break
        if best is None:
            break
        standing, slip = best
        lines[slip.line - 1] = slip.fix
        found.append(slip)
    return "\n".join(lines), found


def bare(line: str) -> str:
    """With quoted text blanked out and no comment, so that what is left is YAML's own."""
    blanked = re.sub(QUOTED, lambda text: "_" * len(text[0]), line)
    return re.sub(r"(^|\s)#.*", "", blanked).rstrip()


def unclosed(text: str) -> str:
    """The brackets that would close those that are open at the end."""
    waiting: list[str] = []
    for character in "".join(map(bare, text.split("\n"))):
        if character in CLOSERS:
            waiting.append(CLOSERS[character])
        elif waiting[-1:] == [character]:
            waiting.pop()
    return "".join(reversed(waiting))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _respaced(line: str) -> str:
    """With plain spaces where they are YAML's own. Those within a text stay."""
    if len(line) >= 1000 or not ODD_SPACE.search(line):
        return line
    plain = ODD_SPACE.sub(" ", line)
    own = bare(plain).ljust(len(line))
    brackets = re.search(r"(?:^|:|-) *([\[{])", own)
    places = [*AROUND_VALUE.finditer(own), *(IN_BRACKETS.finditer(own, brackets.start(1)) if brackets else ())]
    structural = {at for place in places for at in range(*place.span())}
    return "".join(plain[at] if at in structural else character for at, character in enumerate(line))


def _standing(lines: list[str], problems: Callable[[Any], list[Mistake]]) -> Readability:
    try:
        document = yamltext.parse("\n".join(lines))
    except InvalidStudy as error:
        line = error.mistakes[0].line
        return Readability(len(lines) + 2 - line, 0, (line,))
    found = problems(document.data)
    return Readability(0, len(found), tuple(sorted({document.line_of(one.path) for one in found})))


def _settles(slip: Mistake, indents: bool, before: Readability, after: Readability) -> bool:
    """An indentation that only moves the trouble to the next line is no repair. Nor is one that turns a key with
    several mistakes under it into one unknown key."""
    if indents and not before.unread and slip.line in after.lines:
        return False
    return not after.unread or after.lines[0] > max(slip.line, before.lines[0]) + indents


def _candidates(lines: list[str], standing: Readability) -> Iterator[tuple[Mistake, bool]]:
    """Lines that look wrong in themselves come first, from the nearest. Each says whether it is an indentation."""
    written = [number for number, line in enumerate(lines, 1) if bare(line).strip() and len(line) < 1000]
    last = standing.lines[0] if standing.unread else len(lines)
    nearest = sorted((n for n in written if n <= last), key=lambda n: min(abs(n - at) for at in standing.lines[:20]))
    for number in nearest:
        yield from ((slip_at(number, cause, fix), False) for cause, fix in _repairs(lines[number - 1]))
    for number in sorted(nearest[:4], key=lambda n: (len(lines[n - 1]) - len(lines[n - 1].lstrip())) % 2 == 0):
        around = [lines[n - 1] for n in written if n < number][-30:] + [lines[n - 1] for n in written if n > number][:1]
        yield from ((slip_at(number, cause, fix), True) for cause, fix in _indents(lines[number - 1], around))


def _repairs(line: str) -> Iterator[tuple[str, str]]:
    own = bare(line)
    code, comment = line[: len(own)], line[len(own) :]

    def changed(pattern: str, by: str) -> str:
        places = list(re.finditer(pattern, own))
        text = code
        for place in reversed(places):
            text = text[: place.start()] + place.expand(by) + text[place.end() :]
        return text + comment if places else ""

    for cause, fix in (
        ("a space is missing after the dash", changed(r"^(\s*)-(?=[^\s\d-])", r"\1- ")),
        ("a space is missing after the colon", changed(rf"((?:{START}|[{{,] *)[^\W\d][\w-]*):(?=[^\s/])", r"\1: ")),
        ("YAML needs a plain colon and a space", changed(rf"((?:{START}|[{{,] *)[\w-]+)\uff1a *", r"\1: ")),
        ("a colon is missing", changed(rf"({START}[^\W\d][\w.-]*)(?: *[;=])?(?= [^:]*$| +[{{\[]|$)", r"\1:")),
        ("a colon is missing", changed(r"([{,] *[a-z_]+)(?= [^:,]+[,}])", r"\1:")),
        ("decimals take a point, not a comma", changed(r"(: +-?\d+),(?!\d{3}\b)(?=\d+ *($|[,}]))", r"\1.")),
        ("a number takes no comma", changed(r"(: +[1-9]\d*),(?=\d{3} *($|[,}]))", r"\1")),
        ("decimals take a point, not a comma", changed(r"(: +0),(?=\d{3} *($|[,}]))", r"\1.")),
        ("each pair needs brackets of its own", changed(r"(compare: +)(\[[^][{}]*\])", r"\1[\2]")),
        ("a comma is missing", changed(r"([{,] *[\w-]+: +[^\s,:{\[]+)(?= +[\w-]+: )", r"\1,")),
    ):
        if fix:
            yield cause, fix
    if opened := re.search(r"""(?:^ *|[:,\[{-] +|[\[{])(["'])""", own):
        ends = [len(code), *(at.start() for at in re.finditer(r"[]}]+$|[]}]*, ", code) if at.start() > opened.end())]
        for end in sorted(ends, key=lambda end: end if unclosed(own[: opened.end()]) else -end):
            yield f"the quote {opened[1]} is not closed", code[:end] + opened[1] + code[end:] + comment
    if missing := unclosed(own):
        ends = [at.start() for at in re.finditer(r"[]}]|, +[\w-]+: ", own)]
        yield f"a closing {missing} is missing", code + missing + comment
        for end in reversed(ends):
            for closer in set(missing):
                if not unclosed(fixed := code[:end] + closer + code[end:]):
                    yield f"a closing {closer} is missing", fixed + comment
    elif own[-1] in "]}" and sum(map(own.count, "]}")) > sum(map(own.count, "[{")):
        yield f"there is one {own[-1]} too many", code[:-1] + comment
    if (key := KEYED.match(own)) and re.search(r": |:$|^[*%@`]", value := own[key.end() :]) and value[0] not in "{[":
        cause = "put text with a colon in quotes" if ":" in value else f"put text that starts with {value[0]} in quotes"
        yield cause, code[: key.end()] + quoted(code[key.end() :]) + comment
    if text := re.search(r"[{,] *[\w-]+: +([^][{}:,_]+(?:, [^][{}:,]+)+?)(?=, *[\w-]+: |\})", own):
        start, end = text.span(1)
        yield "put text with a comma in quotes", code[:start] + quoted(code[start:end]) + code[end:] + comment


def _indents(line: str, around: list[str]) -> Iterator[tuple[str, str]]:
    own = len(line) - len(line.lstrip())
    depths = [len(start[0]) for other in around for start in (re.match(" *", other), re.match(START, other)) if start]
    tabbed = "\t" in line[:own]
    for depth in sorted({*depths, *(depth + 2 for depth in depths[-4:])}, key=lambda depth: (abs(depth - own), depth)):
        wanted = f"{depth} space{'s' * (depth != 1)}" if depth else "no space"
        if tabbed:
            yield f"this line has a tab in its indentation. Start it with {wanted}.", " " * depth + line.lstrip()
        elif depth != own:
            yield f"this line is indented wrongly. Start it with {wanted}, not {own}.", " " * depth + line.lstrip()
