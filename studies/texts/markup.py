"""Researchers' Markdown as HTML. Raw HTML stays text, and no picture is fetched from outside the study."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from html import escape, unescape
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

Figure = Callable[[str, str], str]  # from a picture's address as written, and its description, to HTML
IN_LABEL = re.compile(r"!\[([^\[\]]{0,1000})\]\(((?:[^()\n]|\([^()\n]{0,50}\)){1,300})\)")
EXAMPLE = re.compile(r"\{\{ ?example ?\}\}")
EXAMPLE_PARAGRAPH = re.compile(f"<p>{EXAMPLE.pattern}</p>")
LEGEND = re.compile(r"\{\{ ?legend ?\}\}")
ANSWER = re.compile(r"\{\{ ?answer: ?([^{}\n]{1,90}?) ?\}\}")
ANSWER_TO = "[their answer to {}]"  # stands for one on a page that researchers read
MISSING = "…"  # stands for an answer that cannot be quoted
PLACEHOLDER = re.compile(r"`[^`]*`|(\{\{[^{}\n]{1,100}\}\})")  # the first half skips code
NOT_FILLED_IN = "nothing fills in {}, so people would read it as it is. If they should, put it between backticks"

_parser = MarkdownIt("js-default", {"html": False}).disable("image")
_picturing = MarkdownIt("js-default", {"html": False})


@dataclass(frozen=True)
class Mention:
    line: int
    address: str
    understood: bool  # or else Markdown takes it for text


@dataclass(frozen=True)
class Placeholder:
    line: int
    text: str  # with its braces
    alone: bool = False  # as a paragraph of its own


def _link_open(renderer: Any, tokens: Any, index: int, options: Any, environment: Any) -> str:
    tokens[index].attrs |= {"target": "_blank", "rel": "noopener noreferrer"}  # so that nobody loses the study's tab
    return renderer.renderToken(tokens, index, options, environment)


def _image(renderer: Any, tokens: Any, index: int, options: Any, environment: Any) -> str:
    description = renderer.renderInlineAsText(tokens[index].children, options, environment)
    return str(environment["figure"](unquote(tokens[index].attrs["src"]), description))


_parser.add_render_rule("link_open", _link_open)
_picturing.add_render_rule("link_open", _link_open)
_picturing.add_render_rule("image", _image)


@lru_cache(maxsize=256)
def markdown(text: str) -> SafeString:
    """Without pictures."""
    return mark_safe(_parser.render(text))


def pictured(text: str, figure: Figure) -> SafeString:
    return mark_safe(_picturing.render(text, {"figure": figure}))


@lru_cache(maxsize=256)
def with_labels(text: str) -> SafeString:
    """Its pictures are left for `pictured_labels`."""
    return pictured(text, lambda address, description: escape(f"![{description}]({address})"))


def pictured_labels(html: str, figure: Figure) -> str:
    """Shows the pictures that a form's questions and options name, whichever template or widget has written them.
    `figure` returns nothing for what is to stay text."""

    def shown(found: re.Match[str]) -> str:
        return figure(unescape(found[2]), unescape(found[1])) or found[0]

    parts = re.split(r"(<code.*?</code>|<[^>]*>)", html, flags=re.DOTALL)
    parts[::2] = (IN_LABEL.sub(shown, text) for text in parts[::2])
    parts[1::2] = (tag if tag.startswith("<code") else IN_LABEL.sub(r"\1", tag) for tag in parts[1::2])
    return "".join(parts)


@lru_cache(maxsize=256)
def mentions(text: str) -> tuple[Mention, ...]:
    """The pictures of a page, outside its code."""
    return tuple(_mentions(text)) if "![" in text else ()


def _mentions(text: str) -> Iterator[Mention]:
    for block in _picturing.parse(text):
        line = block.map[0] + 1 if block.map else 1
        for part in block.children or ():
            if part.type in ("softbreak", "hardbreak"):
                line += 1
            elif part.type == "image":
                yield Mention(line, unquote(str(part.attrs["src"])), True)
            elif part.type == "text":
                unescaped = (found for found in IN_LABEL.finditer(part.content) if "\\![" not in block.content)
                yield from (Mention(line, found[2], False) for found in unescaped)


@lru_cache(maxsize=256)
def example_lines(text: str) -> dict[int, bool]:
    """Where a page says {{example}}, and whether that is a paragraph of its own."""
    blocks, found = _parser.parse(text) if EXAMPLE.search(text) else [], {}
    for opening, block in pairwise(blocks):
        if block.map and any(part.type == "text" and EXAMPLE.search(part.content) for part in block.children or ()):
            own = opening.type == "paragraph_open" and not opening.hidden and EXAMPLE.fullmatch(block.content)
            found[block.map[0] + 1 + EXAMPLE.split(block.content)[0].count("\n")] = bool(own)
    return found


def placeholders(text: str) -> Iterator[Placeholder]:
    """Whatever stands in double braces in a Markdown text, outside its code."""
    for opening, block in pairwise(_parser.parse(text) if "{{" in text else []):
        for found in PLACEHOLDER.finditer(block.content) if block.type == "inline" else ():
            if found[1] and block.map:
                alone = opening.type == "paragraph_open" and not opening.hidden and found[1] == block.content
                yield Placeholder(block.map[0] + 1 + block.content.count("\n", 0, found.start()), found[1], alone)


def quoted_answers(text: str) -> list[tuple[str, int]]:
    """The name in each `{{answer: NAME}}`, with its line."""
    return [(found[1], one.line) for one in placeholders(text) if (found := ANSWER.fullmatch(one.text))]


def with_answers(text: str, words: Callable[[str], str] = lambda name: MISSING) -> str:
    """Fills in each `{{answer: NAME}}` that does not stand between backticks."""
    return PLACEHOLDER.sub(lambda found: words(named[1]) if (named := ANSWER.fullmatch(found[0])) else found[0], text)
