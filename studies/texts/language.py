"""The words that a participant gets from us: in the study's language, unless the study has its own for them.

Django's own `gettext` knows no study, and an active language would put commas into the numbers that scripts read. So
these functions and the tag in `tags` stand in for Django's, under the names that `makemessages` looks for.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from django.http import HttpRequest, HttpResponseBase

from agents.messages import CAPITAL, JOINED, Message, filled, put_together
from studies.texts import catalogue


@dataclass(frozen=True, eq=False)
class Phrasebook:
    language: str = "en"
    own: Mapping[str, str] = field(default_factory=dict)  # by our English

    @cached_property
    def words(self) -> Mapping[str, str]:
        """Empty where there is nothing to change."""
        bundled = catalogue.bundled(self.language)
        return {**catalogue.translations(bundled), **self.own} if bundled or self.own else {}

    @property
    def direction(self) -> str:
        return catalogue.direction(self.language)

    @cached_property
    def decimal_comma(self) -> bool:
        return not catalogue.is_english(self.language) and catalogue.has_decimal_comma(self.language)


ENGLISH = Phrasebook()
_active = ContextVar("wording", default=ENGLISH)
active = _active.get


def activate(wording: Phrasebook) -> None:
    """For the rest of this request."""
    _active.set(wording)


@contextmanager
def speaking(wording: Phrasebook) -> Iterator[None]:
    before = _active.set(wording)
    try:
        yield
    finally:
        _active.reset(before)


def middleware(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Each request starts in English, and leaves its language to no other."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        with speaking(ENGLISH):
            return get_response(request)

    return respond


def gettext(text: str, /, **values: object) -> str:
    """`values` fill blanks such as {count}. Any other blank is left for a script."""
    return filled(active().words.get(text, text), values)


def number(value: float) -> str:
    """In plain digits, with the decimal mark of the study's language."""
    digits = format(Decimal(f"{value:.15g}"), "f")
    return digits.replace(".", ",") if active().decimal_comma else digits


def gettext_noop(text: str) -> str:
    """Marks a string that is looked up later."""
    return text


def translated(text: str) -> str:
    """Words that are stored with a stimulus. A message with a part that we do not know stays English as a whole, and
    a plain string stays as it is. The study's own wording goes before both."""
    return (_translation(active(), text) or text) if active().words else text


def _translation(wording: Phrasebook, text: str) -> str | None:
    if text in wording.own or not isinstance(text, Message):
        return wording.own.get(text, text)
    values = {name: _translation(wording, value) for name, value in text.blanks.items()}
    if text.id in (JOINED, CAPITAL):
        return put_together(text.id, text.id, {name: values[name] or value for name, value in text.blanks.items()})
    if text in wording.words:  # as "left of the paddle" is, since an article can change after a preposition
        return wording.words[text]
    return filled(wording.words[text.id], values) if text.id in wording.words and None not in values.values() else None
