"""The first item of each clip set under every condition, as stills and words."""

import hashlib
import html
from collections.abc import Iterator
from pathlib import Path

from django.utils.html import strip_tags

from analysis.data.description import ItemFigure, StillPanel
from analysis.files import write_bytes
from studies.outputs.paper.materials import decks
from studies.outputs.paper.stills import still
from studies.protocols.content import Content, Panel, Swatch
from studies.protocols.frozen import FrozenProtocol
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import Trials
from studies.texts.language import gettext, translated
from studies.texts.markup import markdown

MOST_FIGURES = 4


def figures(root: Path, protocol: FrozenProtocol) -> Iterator[ItemFigure]:
    """Sets that show the same conditions in the same form share the figure of the first."""
    kinds: dict[object, Trials] = {}
    # A game's stored picture is its plain first frame, which would pass for what every condition saw.
    for trials in (one for one in decks(protocol) if not one.practice and one.asking.arrangement != "game"):
        cells = protocol.study.cells_shown(trials.deck)
        contents = [protocol.find(trials.deck, 0, cell).content for cell in cells]
        forms = tuple(tuple(panel.kind for side in one.sides for panel in side.panels) for one in contents)
        kinds.setdefault((tuple(cells), forms, trials.task), trials)
    for trials in list(kinds.values())[:MOST_FIGURES]:
        yield _figure(root, protocol, trials)


def _figure(root: Path, protocol: FrozenProtocol, trials: Trials) -> ItemFigure:
    shown = {cell_name(cell): protocol.find(trials.deck, 0, cell) for cell in protocol.study.cells_shown(trials.deck)}
    contents = {name: one.content for name, one in shown.items()}
    under = " under each of its conditions" * (len(shown) > 1)
    notes = {
        " Clips are shown by their last frame.": any(one.seconds for one in contents.values()),
        " One of its variants is shown.": any(one.variant for one in shown.values()),
        " The two pictures of a slider stand side by side.": any(
            panel.after for one in contents.values() for side in one.sides for panel in side.panels
        ),
    }
    return ItemFigure(
        caption=f"The first item of the block “{trials.block}”{under}." + "".join(filter(notes.get, notes)),
        conditions={name: tuple(_panels(root, one, trials.asking.titles)) for name, one in contents.items()},
        legends={name: tuple(map(_key, one.legend)) for name, one in contents.items()},
    )


def _key(swatch: Swatch) -> tuple[str, str]:
    """The colour behind a legend's little picture would mislead without it."""
    return "" if swatch.picture else swatch.colour, translated(swatch.text)


def _panels(root: Path, content: Content, titles: tuple[str, ...]) -> Iterator[StillPanel]:
    for place, side in enumerate(content.sides):
        title = gettext(titles[place]) if place < len(titles) else ""
        for panel in side.panels:
            heading = ": ".join(filter(None, [title * (panel is side.panels[0]), translated(panel.heading)]))
            text = "\n".join(
                filter(None, [_plain(translated(panel.text)), translated(side.footnote) * (panel is side.panels[-1])])
            )
            for file in panel.files or [""]:
                yield _still(root, panel, file).model_copy(update={"heading": heading, "text": text})


def _still(root: Path, panel: Panel, file: str) -> StillPanel:
    if chart := panel.chart:
        bars = tuple((translated(bar.label) + f": {bar.value}" * bool(bar.value), bar.share) for bar in chart.bars)
        return StillPanel(bars=bars, bar_colours=chart.colours, signed=chart.signed)
    if not file or not (png := still(file, "PNG")):
        return StillPanel()
    picture = f"materials/stills/{hashlib.sha256(png).hexdigest()[:16]}.png"
    write_bytes(root / picture, png)
    return StillPanel(picture=picture)


def _plain(text: str) -> str:
    """Markdown as it reads on the page."""
    lines = html.unescape(strip_tags(markdown(text).replace("</td>\n", "  ").replace("</th>\n", "  "))).splitlines()
    return "\n".join(filter(str.strip, lines))
