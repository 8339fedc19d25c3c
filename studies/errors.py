import difflib
from collections.abc import Iterable


class StudyError(Exception):
    """Something a researcher asked for cannot be done. The message names the cause and is shown as it is."""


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
