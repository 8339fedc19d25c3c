"""The jobs for a researcher's own files: those that a source's `file` or `sides` names."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from studies.clip_sets import Condition, OwnPanel
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.work import each
from studies.protocols.content import SEQUEL, DraftItem, Panel
from studies.protocols.views import BARE
from studies.sources.own_files.panels import OwnPanels
from studies.sources.own_files.telltales import telltale_advice
from studies.studyfile import Bundle
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import Trials


def file_items(rendering: Rendering, blocks: list[Trials]) -> list[DraftItem]:
    return [item for some in each(lambda trials: _converted(rendering, trials), blocks) for item in some]


def _converted(rendering: Rendering, trials: Trials) -> list[DraftItem]:
    bundle = rendering.bundle
    clips, deck = bundle.study.clips[trials.clips], bundle.deck(trials)
    items, wanted = with_variants(bundle, trials, rendering.drafts(trials))
    viewed = [
        (item, replace(condition, view=view), advice)
        for item, condition in wanted
        for view, advice in clips.views(deck, item.position, condition).items()
    ]
    shown = any(block.shows_sequel for block in bundle.study.blocks if block.deck == trials.deck)
    followed = items if shown and clips.has_sequels(deck) else []

    def seen(condition: Condition) -> Condition:
        """People without advice are dealt every version, and see none."""
        return (
            replace(condition, view=BARE)
            if condition.covered and bundle.study.unadvised(condition.levels)
            else condition
        )

    stimuli = [
        *(clips.sides(deck, item.position, seen(condition)) for item, condition, _ in viewed),
        *([[OwnPanel(clips.sequel(deck, one.position))]] for one in followed),
    ]
    panels = OwnPanels(rendering, (panel for sides in stimuli for side in sides for panel in side))
    made = each(panels.content, stimuli)
    for (item, condition, advice), (content, thumbnail) in zip(viewed, made, strict=False):
        cell = (*condition.levels, *filter(None, [condition.view]))
        item.stimuli[cell], item.thumbnail = content.model_copy(update={"advice": advice}), item.thumbnail or thumbnail
    for telltale in telltale_advice(trials, items):
        rendering.refuse_telltale(trials.clips, *telltale)
    rendering.findings.warnings += (warning for item in items for warning in _unequal(item))
    for item, (content, _) in zip(followed, made[len(viewed) :], strict=True):
        item.stimuli[SEQUEL] = content
    return items


def _unequal(item: DraftItem) -> Iterator[str]:
    """Of videos and pictures that take each other's place."""
    places: dict[tuple[int, str], dict[str, Panel]] = defaultdict(dict)
    for cell, content in item.stimuli.items():
        for number, side in enumerate(content.sides):
            for panel in (panel for panel in side.panels if panel.file):
                places[number, panel.heading][cell_name(cell)] = panel
    for panels in places.values():
        lengths = [panel.seconds for panel in panels.values()]
        if max(lengths) - min(lengths) > 0.1:
            listed = ", ".join(f"{name} {panel.seconds:.1f} s" for name, panel in panels.items())
            yield f"the conditions of {item.name!r} differ in length: {listed}"
        if len({(panel.width, panel.height) for panel in panels.values()}) > 1:
            listed = ", ".join(f"{name} {panel.width} by {panel.height}" for name, panel in panels.items())
            yield f"the conditions of {item.name!r} differ in size: {listed}"


def with_variants(
    bundle: Bundle, trials: Trials, items: list[DraftItem]
) -> tuple[list[DraftItem], list[tuple[DraftItem, Condition]]]:
    """A draft for each variant of each item, and every stimulus that they need."""
    conditions = {condition.levels: condition for condition in bundle.deck(trials).conditions}
    drafts: dict[tuple[int, str], DraftItem] = {}
    wanted = []
    for (position, cell), names in bundle.variants(trials).items():
        for name in names:
            draft = drafts.setdefault((position, name), replace(items[position], variant=name, stimuli={}))
            wanted.append((draft, replace(conditions[cell], variant=name)))
    return list(drafts.values()), wanted
