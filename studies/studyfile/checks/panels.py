"""A plan's rules on the use of panels, against the panels that the study has."""

from collections.abc import Iterator
from dataclasses import replace

from studies.clip_sets import OwnPanel, Source
from studies.errors import unknown
from studies.kinds.keys import Problem
from studies.studyfile.bundle import Bundle
from studies.studyfile.flow import Trials


def panel_rule_problems(bundle: Bundle) -> Iterator[Problem]:
    """A rule that fits no panel would leave out nobody, in silence. Only rendering tells a method's headings."""
    blocks = [trials for trials in bundle.study.blocks if not trials.practice]
    for place, rule in enumerate(bundle.analysis.exclude.panel_use):
        path, own = ("analysis", "exclude", "panel_use", place), [_panels(bundle, trials) for trials in blocks]
        panels = [panel for some in own for panel in some]
        if rule.panel and all(own) and rule.panel not in (headings := [p.heading for p in panels if p.heading]):
            yield (*path, "panel"), unknown("panel", rule.panel, headings)
        elif rule.measure == "slider_moves" and not any(p.after and rule.panel in (None, p.heading) for p in panels):
            yield (*path, "measure"), "`slider_moves` needs a slider: a row with a picture under `after`"
        elif rule.measure in ("pauses", "scrubs") and all(p.player != "free" for b in blocks for p in b.all_parts):
            yield (*path, "measure"), f"`{rule.measure}` needs a block with `player: free`"


def _panels(bundle: Bundle, trials: Trials) -> list[OwnPanel]:
    clips, deck = bundle.study.clips[trials.clips], bundle.deck(trials)
    if clips.plan != Source.plan:
        return []
    stimuli = (
        clips.sides(deck, position, replace(bundle.condition(trials, cell), variant=variant))
        for (position, cell), variants in bundle.variants(trials).items()
        for variant in variants
    )
    return [panel for sides in stimuli for side in sides for panel in side]
