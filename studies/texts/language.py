"""The words that a participant gets from us: in the study's language, unless the study has its own for them.

Django's own `gettext` knows no study, and an active language would put commas into the numbers that scripts read. So
these functions and the tag in `tags` stand in for Django's, under the names that `makemessages` looks for.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from django.http import HttpRequest, HttpResponseBase

from studies.texts import catalogue

BLANK = re.compile(r"\{([a-z]+)\}")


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


def filled(text: str, values: Mapping[str, object]) -> str:
    return BLANK.sub(lambda blank: str(values.get(blank[1], blank[0])), text)
