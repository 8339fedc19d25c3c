"""The study's mistakes, each at the field that it is about, in words that need no YAML."""

from dataclasses import dataclass

from studies.console.builder import labels
from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import MOST_SHOWN, sentence
from studies.studyfile import Mistake
from studies.studyfile.flow import KINDS, FlowStep
from studies.studyfile.loading import FILE_NAME


@dataclass(frozen=True)
class FieldError:
    """A mistake as a form shows it."""

    address: str
    where: str
    text: str

    def lies_in(self, node: Node) -> bool:
        return f"{self.address}/".startswith(f"{node.address}/")


def faults_of(working: WorkingCopy, top: Node) -> list[FieldError]:
    return list(dict.fromkeys(_fault(mistake, top) for mistake in working.mistakes[:MOST_SHOWN]))


def node_of(mistake: Mistake, top: Node) -> Node:
    if mistake.path or mistake.file == FILE_NAME:
        return top.nearest(mistake.path)
    return next((node for node in top.walk() if node.value == mistake.file), top)


def title(entry: Node) -> str:
    """Of an entry in a list or a mapping."""
    assert entry.position is not None
    if entry.shape.model is not FlowStep:
        return f"{labels.plain(labels.label_of(entry).entry)} {entry.position + 1}"
    kind = next((part for part in entry.parts if part.name in KINDS), None)
    if kind is None:
        return "Step"
    named = (kind.written, *(kind[key].written for key in ("name", "clips", "title")))
    name = next((name for name in named if name and isinstance(name, str)), "")
    whole = ": ".join(filter(None, [labels.STEPS.get(kind.key.name, labels.plain(kind.key.name)), name]))
    return whole + " (after certain answers)" * bool(entry["if"].written)


def _fault(mistake: Mistake, top: Node) -> FieldError:
    node = node_of(mistake, top)
    text = mistake.text if mistake.key in (node.key.name, node.name) else mistake.message
    if node.around and (node.written == "" or (node.written is None and node.key.required and node.position is None)):
        text = "please fill this in"
    elif node.written == []:
        text = f"please add a {labels.label_of(node).entry}"
    elif isinstance(node.written, list) and "" in node.written:
        text = "please fill in each, or remove those that are empty"
    elif mistake.file != FILE_NAME and not mistake.path:
        text = f"in line {mistake.line} of {mistake.file}, {text}"
    return FieldError(node.address, " › ".join(dict.fromkeys(_trail(node))) or "The study", sentence(text))


def _trail(node: Node) -> list[str]:
    if node.around is None:
        return []
    if node.position is not None:
        return [*_trail(node.around), node.name if isinstance(node.name, str) else title(node)]
    wordy = node.around.around and any(part.shape.model for part in node.parts) and node.shape.kind != "group"
    return _trail(node.around) + ([] if wordy or node.key.name in KINDS else [labels.label_of(node).text])
