"""Which block of a study model observers can be tried on, and what they are shown. Nothing is played here."""

from dataclasses import dataclass

from agents.selection import Selection
from agents.spec import Frozen
from saliency.explanation import Explanation
from studies.clip_sets import ShownAgent
from studies.errors import StudyError, unknown
from studies.studyfile.bundle import Bundle
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.flow import Trials

# These keys say which moments a set takes, not of what kind they are, and observers have moments of their own.
OWN_CHOICE = {"count", "seed", "at", "episodes", "replays", "balance", "blind_limit"}
IMPORTED = "it shows imported results, and there are none for the other games from which observers learn"


class SharedMoments(Frozen):
    """Conditions that show the same moments, so that they can be compared on each."""

    agent: str
    selection: Selection
    conditions: tuple[tuple[str, Explanation], ...]  # pairs, since a database may reorder the keys of a mapping


@dataclass(frozen=True)
class ForecastPlan:
    block: str | None  # None if no block can be forecast
    parts: tuple[SharedMoments, ...]
    notes: tuple[str, ...]  # a sentence for each other block that counts


def plan_forecast(bundle: Bundle, block: str | None = None) -> ForecastPlan:
    """For the block of that name. By default, for the first that allows it, with the analysed ones first."""
    blocks = {trials.block: trials for trials in bundle.study.blocks if block or not trials.practice}
    if block and block not in blocks:
        raise StudyError(unknown("block", block, blocks))
    names = [block] if block else sorted(blocks, key=lambda name: name not in bundle.analysis.block)
    obstacles = {name: _obstacle(bundle, blocks[name]) for name in names}
    chosen = next((name for name in names if not obstacles[name]), None)
    notes = tuple(
        f"The block {name} {obstacles[name] or f'is left out. `secondguess forecast --block {name}` forecasts it'}."
        for name in names
        if name != chosen
    )
    if chosen is None:
        return ForecastPlan(None, (), notes or ("The study has no trials that count.",))
    left_out = dict.fromkeys(cell for cell, one in _players(bundle, blocks[chosen]) if one.explanation.from_files)
    notes += tuple(f"The condition {cell_name(cell)} is left out: {IMPORTED}." for cell in left_out)
    return ForecastPlan(chosen, _parts(bundle, blocks[chosen]), notes)


def _obstacle(bundle: Bundle, trials: Trials) -> str | None:
    if not (players := _players(bundle, trials)):
        return f"cannot be forecast: {bundle.study.clips[trials.clips].no_forecast}"
    if not trials.asking.predicted or trials.asking.foresees:
        return f"cannot be forecast: observers learn to predict moves, and other games give no key for {trials.task}"
    if all(player.explanation.from_files for _, player in players):
        return f"cannot be forecast: {IMPORTED}"
    if trials.fixed_levels and len({player.explanation for _, player in players}) == 1:
        return (
            f"cannot be forecast: it shows {trials.main.condition} to everyone, so it tests what people learnt before. "
            "An observer takes nothing from an explanation that it no longer sees, though a person may"
        )
    return None


def _players(bundle: Bundle, trials: Trials) -> list[tuple[Cell, ShownAgent]]:
    clips, deck = bundle.study.clips[trials.clips], bundle.deck(trials)
    return [
        (cell, one)
        for cell in bundle.study.cells_answered(trials)
        for one in clips.players(deck, bundle.condition(trials, cell))
    ]


def _parts(bundle: Bundle, trials: Trials) -> tuple[SharedMoments, ...]:
    groups: dict[tuple[str, Selection], list[tuple[str, Explanation]]] = {}
    for cell, player in _players(bundle, trials):
        if player.explanation.from_files:
            continue
        keys = player.selection.model_dump(exclude=OWN_CHOICE)
        selection = Selection.model_validate(keys | ({"select": "random"} if keys["select"] == "explicit" else {}))
        name = f"{cell_name(cell)} ({player.label})" if player.label else cell_name(cell)
        groups.setdefault((player.agent, selection), []).append((name, player.explanation))
    return tuple(
        SharedMoments(agent=agent, selection=selection, conditions=tuple(shown))
        for (agent, selection), shown in groups.items()
    )
