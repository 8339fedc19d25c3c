"""What may be typed at the cursor of the text editor, and which key each line has."""

import re
from contextlib import suppress

from studies.console.builder import choices, labels
from studies.console.builder.nodes import Node
from studies.console.builder.shapes import SINGLE, keys_of
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import InvalidStudy
from studies.studyfile import slips, yamltext
from studies.studyfile.flow import KINDS
from studies.studyfile.surveys import BUILT_IN

MARK = "\N{SNOWMAN}"  # stands for the word that is being typed


def completions(working: WorkingCopy, before: str, after: str) -> list[dict[str, str]]:
    """`before` and `after` are the study file on either side of the cursor."""
    before, rest = re.sub(r"[\w.+-]*$", "", before), after.partition("\n")[2]
    line, closing = before.rpartition("\n")[2], slips.unclosed(before)
    is_key = bool(re.search(r"[{,]\s*$", before)) if closing[:1] == "}" else not closing and not line.strip(" -")
    typed = before + MARK + ": " * is_key + closing
    for text in (f"{typed}\n{rest}", typed):
        with suppress(InvalidStudy):
            for node in Node(yamltext.parse(text).data).walk():
                if is_key and isinstance(node.value, dict) and MARK in node.value:
                    return _keys(node)
                if not is_key and node.written == MARK:
                    return _values(node, working)
    return []


def keys_by_line(source: str) -> dict[int, list[tuple[str, str, str]]]:
    """Each with its entry in the manual and its description."""
    found: dict[int, list[tuple[str, str, str]]] = {}
    with suppress(InvalidStudy):
        document = yamltext.parse(source)
        top = Node(document.data)
        for path, line in document.lines.items():
            if path and (key := (node := top.nearest(path)).key).name == path[-1] and key.applies:
                about = key.about or labels.label_of(node).text
                found.setdefault(line, []).append((key.name, f"{key.owner}.{key.name}", about))
    return found


def _keys(group: Node) -> list[dict[str, str]]:
    if (model := group.shape.model) is None:
        return []
    written = {name: value for name, value in group.value.items() if name != MARK}
    # Until a group says which kind it is, it may become any.
    kinds = [written] if written else [{kind: ""} for kind in (*labels.SOURCES, *KINDS)]
    keys = {key.name: key for values in kinds for key in keys_of(model, values) if key.applies}
    return [
        {"word": name, "text": f"{name}: ", "about": key.about} for name, key in keys.items() if name not in written
    ]


def _values(node: Node, working: WorkingCopy) -> list[dict[str, str]]:
    if node.shape.kind == "list":
        node = node.parts[0]
    if node.shape.kind in SINGLE:
        offered = {"true": "", "false": ""} if node.shape.kind == "switch" else choices.offered(node, working)
    else:
        offered = dict.fromkeys(BUILT_IN if node.name == "survey" else (), "Built in")
    return [{"word": value, "text": value, "about": words * (words != value)} for value, words in offered.items()]
