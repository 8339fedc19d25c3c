"""`language` and `wording`: reads a study's own words for ours, and checks them."""

from collections.abc import Iterator

from agents.messages import BLANK
from studies.errors import InvalidStudy, Mistake, nearest
from studies.studyfile import yamltext
from studies.texts import catalogue
from studies.texts.language import Phrasebook

MOST_STRINGS, MOST_LETTERS, MOST_NAMED = 2000, 1000, 5


def own_words(text: str) -> dict[str, str]:
    """Of a file that has been checked. A string that is left empty stays ours."""
    words = yamltext.parse(text, may_be_empty=True).data or {}
    return {str(ours): str(own) for ours, own in words.items() if str(own or "").strip()}


def wording_mistakes(file: str, text: str) -> Iterator[Mistake]:
    try:
        document = yamltext.parse(text, may_be_empty=True)
    except InvalidStudy as error:
        for one in error.mistakes:
            yield Mistake(f"{one.text}. Words that hold a colon or a {{blank}} stand in quotes", file, one.line)
        return
    if not isinstance(data := document.data or {}, dict) or len(data) > MOST_STRINGS:
        yield Mistake(f'write up to {MOST_STRINGS:,} lines of `"our English": "your words"`', file, 1)
        return
    for ours, own in data.items():
        if own is not None and (problem := _problem(str(ours), own)):
            yield Mistake(problem, file, document.line_of((ours,)))


def _problem(ours: str, own: object) -> str:
    if not isinstance(own, str):
        return f"put your words for {ours[:60]!r} in quotes"
    if max(len(ours), len(own)) > MOST_LETTERS:
        return f"a string has at most {MOST_LETTERS:,} letters"
    ours_has, own_has = set(BLANK.findall(ours)), set(BLANK.findall(own))
    if stray := own_has - ours_has:
        return f"{ours[:60]!r} has no blank {{{min(stray)}}}. A blank keeps its English name"
    if own.strip() and (lost := ours_has - own_has):
        return f"your words for {ours[:60]!r} leave out {{{min(lost)}}}"
    return ""


def language_warnings(wording: Phrasebook) -> Iterator[str]:
    if bundled := catalogue.bundled(wording.language):
        yield f"our {catalogue.BUNDLED[bundled]} was translated by a model and not checked by native speakers"
    elif not catalogue.is_english(wording.language) and (left := set(catalogue.english()) - wording.own.keys()):
        yield (
            f"we have no words in the language {wording.language!r}, so {len(left)} of our strings stay English. "
            "`secondguess wording` lists them, for a file under `wording`"
        )
    known = set(catalogue.english()) if wording.own else set()
    for text in [text for text in wording.own if known.isdisjoint([text, text[:1].lower() + text[1:]])][:MOST_NAMED]:
        hint = f"Did you mean {near!r}?" if (near := nearest(text, sorted(known))) else "It counts if a plugin shows it"
        yield f"`wording` has {text[:80]!r}, which is no string of ours. {hint}"
