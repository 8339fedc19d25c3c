"""Stimuli from before migration 0017 and pack format 3, which hold our words in English. They are taken apart into
messages, by the phrases of that time. A sentence with an unknown part stays as it is."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from agents.messages import BLANK, Message, capitalised, dump, joined

LONGEST = 400  # letters in a sentence
BETWEEN_SENTENCES = re.compile(r"((?<=\.)(?<!Ms\.) |\n)")
NUMBER = re.compile(r"-?[0-9.½]+(e[+-][0-9]+)?%?")
ANY_WORDS = "name"  # a blank of this name may hold words that are not ours
NUMBERS = ("number", "row", "column", "share")  # blanks that hold nothing else


class Reader:
    def __init__(self, own: Iterable[str]) -> None:
        """`own` are the strings for which the study has words of its own."""
        phrases = json.loads(Path(__file__).with_name("first_phrases.json").read_text(encoding="utf-8"))
        self._own = set(own)
        # By whether the words fill a blank. The pattern with the most words of its own is tried first.
        self._known = {False: {*phrases["whole"]}, True: {*phrases["whole"], *phrases["parts"]}}
        self._patterns = {
            inner: sorted(filter(BLANK.search, known), key=lambda pattern: (-len(BLANK.sub("", pattern)), pattern))
            for inner, known in self._known.items()
        }
        self._phrase: Callable[[str, bool], str | None] = cache(self._read)

    def upgrade(self, content: dict[str, Any]) -> None:
        """Changes a stimulus's content in place. The panels of a researcher's own table hold no words of ours."""
        for swatch in content.get("legend", ()):
            self._change(swatch, "text")
        for side in content["sides"] if "explanation" in content.get("look", {}) else ():
            self._change(side, "caption")
            for panel in side["panels"]:
                self._change(panel, "heading")
                for bar in (panel.get("chart") or {}).get("bars", ()):
                    self._change(bar, "label")
                if panel.get("timeline"):
                    self._change(panel, "text")
                    changes = [(second, self._state(state)) for second, state in json.loads(panel["timeline"])]
                    panel["timeline"] = json.dumps(changes, separators=(",", ":"), ensure_ascii=False)

    def words(self, text: str) -> str:
        parts = [text] if text in self._own else BETWEEN_SENTENCES.split(text)
        read = [(len(part) <= LONGEST and self._phrase(part, False)) or part for part in parts]
        return joined(read) if any(isinstance(part, Message) for part in read) else text

    def _change(self, holder: dict[str, Any], key: str) -> None:
        if isinstance(holder.get(key), str):
            holder[key] = dump(self.words(holder[key]))

    def _state(self, state: Any) -> Any:
        if isinstance(state, str):
            return dump(self.words(state))
        return [(dump(self.words(label)), share) for label, share in state]

    def _read(self, text: str, inner: bool) -> str | None:
        if text in self._own or text in self._known[inner]:
            return Message(text)
        if inner and NUMBER.fullmatch(text):
            return text
        if (small := text[:1].lower() + text[1:]) != text and (found := self._phrase(small, inner)):
            return capitalised(found)
        return next(self._by_patterns(text, inner), None)

    def _by_patterns(self, text: str, inner: bool) -> Iterator[str]:
        for pattern in self._patterns[inner]:
            start, *rest = BLANK.split(pattern)
            if text.startswith(start) and text.endswith(rest[-1]):
                for values in self._blanks(text.removeprefix(start), rest):
                    if (message := Message(pattern, **values)) == text:
                        yield capitalised(message) if text[0].isupper() else message

    def _blanks(self, text: str, parts: Sequence[str]) -> Iterator[dict[str, str]]:
        """Each way to read a text as `parts`: a blank's name, the words that follow it, the next name, and so on."""
        name, following, *rest = parts
        if name == "low" and not NUMBER.match(text):
            return
        ends = [len(text) - len(following)] if not rest else range(len(text))
        for end in (end for end in ends if end > 0 and text.startswith(following, end)):
            if name in NUMBERS and not NUMBER.fullmatch(text[:end]):
                continue
            if value := self._phrase(text[:end], True) or (name == ANY_WORDS and text[:end]):
                later = self._blanks(text[end + len(following) :], rest) if rest else [{}]
                yield from ({name: value} | others for others in later)
