"""Words for participants that are put into a study's language when they are shown. Readable without torch."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, Any, Self

from pydantic import PlainSerializer, PlainValidator

BLANK = re.compile(r"\{([a-z]+)\}")
SENTENCE_END = re.compile(r"(?<=\.)( )")
# Two ids have no words of their own: that of values which follow each other, and that of one with a capital letter.
JOINED, CAPITAL = "", "{capital}"


class Message(str):
    """Its English, which remembers its id and the values of the id's blanks. The id is the string that the catalogues
    translate, such as "{thing} is {facts}.". A value is another message, or a plain string that stays as it is."""

    id: str
    blanks: dict[str, str]

    def __new__(cls, id: str, /, **values: object) -> Self:
        texts = {name: value if isinstance(value, str) else str(value) for name, value in values.items()}
        message = super().__new__(cls, put_together(id, id, texts))
        message.id, message.blanks = id, texts
        return message

    def of(self, **values: object) -> "Message":
        """The message of the same id with these values."""
        return Message(self.id, **values)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, self.id, **self.blanks), ()


_ = Message  # under this name, `makemessages` finds the ids


def filled(text: str, values: Mapping[str, object]) -> str:
    return BLANK.sub(lambda blank: str(values.get(blank[1], blank[0])), text)


def put_together(id: str, wording: str, values: Mapping[str, str]) -> str:
    text = "".join(values.values()) if id == JOINED else filled(wording, values)
    return text[:1].upper() + text[1:] if id == CAPITAL else text


def capitalised(text: str) -> Message:
    return Message(CAPITAL, capital=text)


def joined(parts: Iterable[str], between: str = "") -> str:
    pieces = [piece for part in parts for piece in (between, part) if piece][bool(between) :]
    return pieces[0] if len(pieces) == 1 else Message(JOINED, **{str(at): piece for at, piece in enumerate(pieces)})


def by_sentence(text: str) -> str:
    """For fixed words, such as a method's legend: each sentence is the id of a message."""
    return joined(part if part == " " else Message(part) for part in SENTENCE_END.split(text) if part)


def dump(text: str) -> Any:
    """As JSON holds it: a plain string, a list of parts, or an id with its values."""
    if not isinstance(text, Message):
        return text
    values = {name: dump(value) for name, value in text.blanks.items()}
    return [*values.values()] if text.id == JOINED else {"id": text.id} | ({"values": values} if values else {})


def load(stored: object) -> str:
    match stored:
        case str():
            return stored
        case list():
            return joined(map(load, stored))
        case {"id": str(id), **rest} if isinstance(values := rest.get("values", {}), dict):
            # A value that filled several blanks could make a small pack unfold without end.
            if all(BLANK.findall(id).count(name) == 1 for name in values):
                return Message(id, **{name: load(value) for name, value in values.items()})
    raise ValueError("words are a string, a list of parts, or an id with one value for each blank")


# For fields of a model. Both keep a message, but the first writes only its English.
Words = Annotated[str, PlainValidator(load), PlainSerializer(str)]
StoredWords = Annotated[str, PlainValidator(load), PlainSerializer(dump)]
