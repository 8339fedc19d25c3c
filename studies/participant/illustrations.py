"""The pictures, videos and examples on a participant's pages.

Their addresses are made from the person's token, so they differ between people, and nobody can guess one that they were
not given.
"""

from collections.abc import Callable
from functools import partial

from django.template.loader import render_to_string
from django.utils.crypto import salted_hmac

from studies.models.protocols import ON_PAGES
from studies.protocols.content import Content
from studies.protocols.frozen import FrozenProtocol
from studies.studyfile.conditions import Cell, cell_name
from studies.texts.markup import EXAMPLE_PARAGRAPH, markdown, pictured, pictured_labels

Address = Callable[[str], str]  # from a stored file's name


def addresses(base: str) -> Address:
    """`base` is the path of a person or a study, with its token."""
    return lambda file: f"{base}picture/{code(base, file)}"


def code(base: str, file: str) -> str:
    return salted_hmac("picture", base + file, algorithm="sha256").hexdigest()[:32]


def page(protocol: FrozenProtocol, entry: int, levels: Cell, address: Address) -> str:
    """A step's Markdown file as HTML."""
    text = protocol.bundle.texts[protocol.study.entries[entry].step.text_file or ""]
    if not protocol.on_pages:
        return markdown(text)
    html = pictured(text, partial(_figure, protocol, entry, address, False))
    return EXAMPLE_PARAGRAPH.sub(lambda _: _examples(protocol, entry, levels, address), html)


def labelled(html: str, protocol: FrozenProtocol, entry: int, address: Address) -> str:
    """A stage's HTML, with the pictures that its questions and options name."""
    if not protocol.on_pages or "![" not in html:
        return html
    return pictured_labels(html, partial(_figure, protocol, entry, address, True))


def _figure(protocol: FrozenProtocol, entry: int, address: Address, label: bool, written: str, description: str) -> str:
    files = protocol.bundle.files_by_step[entry]
    name = next((file.name for file in files if file.address == written and file.in_label == label), None)
    if name not in protocol.page_panels:
        return ""
    panel = protocol.page_panels[name]
    # A trial's options are buttons, which can hold no controls of their own.
    looping = label and protocol.study.entries[entry].step.trials is not None
    context = {"panel": panel, "address": address(panel.file), "description": description, "looping": looping}
    return render_to_string("participant/picture.html", context).strip()


def _examples(protocol: FrozenProtocol, entry: int, levels: Cell, address: Address) -> str:
    """One for each condition that the person will see, as the legend has all their colours."""
    contents: list[Content] = []
    for (index, cell), trials in protocol.bundle.examples.blocks.items():
        if index == entry and set(levels) <= set(cell):
            wanted = ON_PAGES + trials.deck, cell_name(cell)
            content = next(one.content for one in protocol.on_pages if (one.deck, one.condition) == wanted)
            contents += [] if any(other.sides == content.sides for other in contents) else [content]
    examples = [
        [(side, [(panel, list(map(address, panel.files))) for panel in side.panels]) for side in content.sides]
        for content in contents
    ]
    return render_to_string("participant/example.html", {"examples": examples})
