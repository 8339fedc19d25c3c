"""What pages show is stored as items of decks of their own, so packs, backups and mending treat it as any stimulus."""

from dataclasses import replace

from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.work import each
from studies.models.protocols import ON_PAGES
from studies.protocols.content import Content, DraftItem, Drawn
from studies.tasks import Scene


def page_items(rendering: Rendering) -> list[DraftItem]:
    def item(numbered: tuple[int, str]) -> DraftItem:
        position, file = numbered
        result = rendering.converted(file)
        if result.get("had_sound"):
            rendering.findings.warnings.append(f"{file} has sound, and people get it without")
        content = Content(sides=(Drawn.of(result).side,), look={"file": file})
        return DraftItem(ON_PAGES, position, f"picture-{position + 1}", Scene(), stimuli={(): content})

    return each(item, enumerate(file for file in rendering.bundle.page_files if file in rendering.protocol.uploads))


def set_apart(decks: frozenset[str], items: list[DraftItem]) -> list[DraftItem]:
    """Takes the examples out of the decks that they were planned in. A set's first item is the example."""
    examples = [replace(item, deck=ON_PAGES + item.deck) for item in items if item.deck in decks and not item.position]
    return [*(item for item in items if item.deck not in decks), *examples]
