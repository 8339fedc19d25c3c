"""The manual as the console serves it: its pages, and an entry with an example for each key of the study file."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from pydantic import BaseModel

from studies.console.builder import labels
from studies.console.builder.nodes import Node
from studies.console.builder.shapes import SINGLE, Key, Shape, keys_of, methods, own_keys, parameter_key
from studies.errors import InvalidStudy
from studies.protocols.templates import templates
from studies.questions import QUESTION_TYPES, Question
from studies.sources import SOURCES, Source
from studies.studyfile import StudyFile, spelling, yamltext
from studies.studyfile.loading import FILE_NAME
from studies.studyfile.reference import reference_page
from studies.tasks import TASKS

INDEX, REFERENCE = "README.md", "docs/reference/keys.md"
_parser = MarkdownIt("js-default", {"html": False})


@dataclass(frozen=True)
class ManualPage:
    title: str
    html: SafeString
    headings: list[tuple[str, str]]  # anchor and words


@dataclass(frozen=True)
class KeyEntry:
    key: Key
    label: str
    example: str
    page: str = ""  # of the manual, with its anchor, if the example is from one


@cache
def files() -> dict[str, Path]:
    """By their names in a checkout, so that the pages' links to each other hold."""
    root: Path = settings.MANUAL_FOLDER
    found = (*root.glob("*.md"), *(root / "docs").rglob("*.*"))
    return {
        path.relative_to(root).as_posix(): path for path in sorted(found) if path.is_file() and path.suffix != ".pyc"
    }


def page(name: str) -> ManualPage:
    tokens = _parser.parse(_markdown(name))
    headings = []
    for token, inner in pairwise(tokens):
        if token.type == "heading_open":
            token.attrs["id"] = _anchor(inner.content)
            headings.append((token.tag, _anchor(inner.content), inner.content.replace("`", "")))
        if align := token.attrs.pop("style", None):  # which the content policy would refuse
            token.attrs["class"] = str(align).rpartition(":")[2]
    html = _parser.renderer.render(tokens, _parser.options, {})
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace("</table>", "</table></div>")
    html = re.sub(r"<th([^>]*)></th>", r"<td\1></td>", html.replace("<pre>", '<pre tabindex="0">'))
    return ManualPage(headings[0][2], mark_safe(html), [(id, words) for tag, id, words in headings if tag == "h2"])


def entry(name: str) -> KeyEntry | None:
    """`name` is Model.key, or for a method's parameter method.key."""
    for key, nested in _keys():
        if f"{key.owner}.{key.name}" == name:
            node, source = _examples().get(name, (None, ""))
            example = _only(node, node.written) if node else nested({key.name: _sample(key.shapes[0], key.default)})
            return KeyEntry(key, labels.label_of(Node(None, key)).text, "\n".join(spelling.block(example)), source)
    return None


def is_folder(name: str) -> bool:
    return any(other.startswith(f"{name}/") for other in files())


def _markdown(name: str) -> str:
    """The reference is made anew, so it has the keys of this site's plugins."""
    if is_folder(name):
        inside = (
            posixpath.relpath(file, posixpath.dirname(name) or ".") for file in files() if file.startswith(f"{name}/")
        )
        return "\n".join([f"# {name}", *(f"- [`{file}`]({file})" for file in inside)])
    return reference_page() if name == REFERENCE else files()[name].read_text(encoding="utf-8")


def _anchor(heading: str) -> str:
    """As on a code host, where the manual is also read."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _keys() -> Iterator[tuple[Key, Any]]:
    """Every key, with the function that puts its group where it stands in a study file."""
    seen: set[type[BaseModel]] = set()

    def inside(shape: Shape, nested: Any) -> Iterator[tuple[Key, Any]]:
        for part in shape.entries:
            yield from inside(part, lambda value: nested([value] if shape.kind == "list" else {"mine": value}))
        for model in SOURCES.values() if shape.model is Source else filter(None, [shape.model]):
            if model not in seen:
                seen.add(model)
                for key in keys_of(model, {}) if model is Question else own_keys(model):
                    yield key, (lambda keys, key=key: nested(_type_with(key) | keys)) if model is Question else nested
                    for each in key.shapes:
                        yield from inside(each, lambda value, name=key.name: nested({name: value}))

    yield from inside(Shape("group", model=StudyFile), dict)
    for name, task in TASKS.items():
        block = lambda keys, name=name: {"flow": [{"trials": {"task": name} | keys}]}  # noqa: E731
        yield from inside(Shape("group", model=task), block)
    for name, method in methods().items():
        level = lambda keys, name=name: {"conditions": {"levels": {"mine": {"explain": name} | keys}}}  # noqa: E731
        yield from ((parameter_key(method, parameter), level) for parameter in method.parameters)


def _type_with(key: Key) -> dict[str, str]:
    """The first type of question that has this key."""
    return {"type": next(name for name, kind in QUESTION_TYPES.items() if key.name in kind.key_names())}


@cache
def _examples() -> dict[str, tuple[Node, str]]:
    """For each key the first place in the manual or a template that uses it."""
    found: dict[str, tuple[Node, str]] = {}
    for text, source in _snippets():
        with suppress(InvalidStudy):
            for node in Node(yamltext.parse(text).data).walk():
                if node.around and node.position is None and isinstance(node.around.written, dict):
                    found.setdefault(f"{node.key.owner}.{node.key.name}", (node, source))
    return found


def _snippets() -> Iterator[tuple[str, str]]:
    for name in sorted(
        (name for name in files() if name.endswith(".md")), key=lambda n: n != "docs/guides/designing/study-file.md"
    ):
        anchor = ""
        for found in re.finditer(r"(?ms)^```(\w*)\n(.*?)^```|^#+ ([^\n]*)", files()[name].read_text(encoding="utf-8")):
            anchor = _anchor(found[3]) if found[3] else anchor
            if found[1] == "yaml":
                yield found[2], f"{name}#{anchor}"
    yield from (((one.folder / FILE_NAME).read_text(encoding="utf-8"), "") for one in templates().values())


def _only(node: Node, value: Any, depth: int = 0) -> Any:
    """A value under the keys that lead to it, with the single values of its own group."""
    if (around := node.around) is None:
        return value
    if around.shape.kind == "list":
        return _only(around, [value] if isinstance(around.written, list) else value, depth + 1)
    beside = around.value.items() if not depth and around.around else ()
    group = {name: each for name, each in beside if name == node.name or len(spelling.inline(each)) < 80}
    return _only(around, group | {node.name: value}, depth + 1)


def _sample(shape: Shape, default: str = "") -> Any:
    """For a key that no example has: another value than its default."""
    if shape.kind in SINGLE:
        others = (
            choice for choice in shape.choices or ("true", "false") * (shape.kind == "switch") if choice != default
        )
        return next(others, default or ("2" if shape.kind == "number" else "your words"))
    if shape.model:
        keys = own_keys(shape.model)
        shown = [key for key in keys if key.required] or keys[:1]
        return {key.name: _sample(key.shapes[0], key.default) for key in shown}
    one = _sample(shape.entries[0])
    return [one] if shape.kind == "list" else {next(iter(shape.choices), "mine"): one}
