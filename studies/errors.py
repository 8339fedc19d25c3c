import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

MOST_SHOWN = 50  # mistakes


@dataclass(frozen=True)
class Mistake:
    """Something wrong in a study's files, and where it stands. A check gives what it knows of the place, and
    `studyfile.check` adds the rest."""

    text: str
    file: str = ""
    line: int = 0
    path: tuple[str | int, ...] = field(default=(), compare=False)  # in the study file, with its surveys put in
    key: str = ""  # that the text speaks of without naming it, so that a form can show the text at the key's field
    fix: str = field(default="", compare=False)  # the line as it should be

    @property
    def message(self) -> str:
        return f"{self.key}: {self.text}" if self.key else self.text

    def in_file(self, file: str) -> "Mistake":
        return replace(self, file=self.file or file, line=self.line or 1)

    def __str__(self) -> str:
        if self.file:
            return f"{self.file}:{self.line or 1}: {self.message}"
        return f"line {self.line}: {self.message}" if self.line else self.message


class StudyError(Exception):
    """Something a researcher asked for cannot be done. The message names the cause and is shown as it is."""

    @property
    def mistakes(self) -> list[Mistake]:
        return [Mistake(str(self))]


class InvalidStudy(StudyError):
    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self._mistakes = sorted(set(mistakes), key=lambda one: (one.file, one.line, one.message))
        count = len(self._mistakes)
        more = [f"and {count - MOST_SHOWN:,} more"] if count > MOST_SHOWN else []
        heading = f"the study has {count:,} mistake{'s' if count > 1 else ''}:"
        super().__init__("\n".join([heading, *map(str, self._mistakes[:MOST_SHOWN]), *more]))

    @property
    def mistakes(self) -> list[Mistake]:
        return self._mistakes


class TurnedAway(StudyError):
    """A person cannot start or go on. The reason is a key of `studies.participant.notices.NOTICES`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class MissingPlugin(StudyError, KeyError):
    """A stored study names a task, source or recruiter that cannot be used here. It goes on once that is back."""

    __str__ = StudyError.__str__  # a KeyError would put the message in quotes


class BadAnswer(StudyError):
    """An answer does not fit its question. The message is for the participant."""

    field = ""  # of the question, in the page's form


def sentence(message: object) -> str:
    """For a page. Our messages are worded to follow "Error: " in a terminal, and some start with a file's name."""
    text = str(message)
    return (text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text).removesuffix(".") + "."


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Says that there is no such thing, with the nearest right name or else all of them."""
    names = list(dict.fromkeys(known))
    near = nearest(name, names)
    hint = f"Did you mean {near!r}?" if near else f"Choose from: {', '.join(names) or '(none)'}."
    return f"there is no {what} {str(name)[:100]!r}. {hint}"


def nearest(name: object, known: Iterable[str]) -> str | None:
    names = {option.casefold(): option for option in known}
    return next((names[near] for near in difflib.get_close_matches(str(name)[:100].casefold(), names, n=1)), None)
