"""A study file's trials, as `power` deals them. Nothing has to be rendered for it."""

from analysis.power.flow import FlowItem, Showing, TrialFlow, TrialStep
from studies.protocols.design import dealing_rules
from studies.questions.base import CORRECT, SCORE
from studies.studyfile import Bundle
from studies.studyfile.acting import acting_in_part, acting_levels
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.flow import Trials
from studies.studyfile.forms import trial_forms, written_questions
from studies.studyfile.question_columns import cells_at
from studies.studyfile.question_outline import block_columns
from studies.tasks import Scene


def trial_flow(bundle: Bundle) -> TrialFlow:
    study, acting, steps = bundle.study, acting_levels(bundle), []
    decks = {trials.deck: [scene.answer or "" for scene in bundle.scenes(trials)] for trials in study.blocks}
    for entry in study.entries:
        if (trials := entry.step.trials) and not trials.practice:
            showings = {
                cell_name(cell): Showing(
                    items, cell_name(acting[entry.index, cell]), _by_part(bundle, trials, cell, items)
                )
                for cell, items in _items(bundle, trials, cells_at(study, entry)).items()
            }
            rules = dealing_rules(study, entry, decks, bundle.all_strata)
            steps.append(TrialStep(trials.block, trials.deck, rules, showings))
    return TrialFlow(tuple(steps), study.participants.seed)


def _by_part(bundle: Bundle, trials: Trials, cell: Cell, items: tuple[FlowItem, ...]) -> dict[str, str]:
    """The acting condition of each column that is asked for under other levels than the trial's main part has."""
    study = bundle.study
    found: dict[str, str] = {}
    for place, part in enumerate(trials.all_parts):
        if part.asks and (levels := acting_in_part(study, trials, part, cell)):
            scenes = zip(items, bundle.scenes(trials), strict=True)
            forms = (trial_forms(study, trials, cell, item.name, scene)[place] for item, scene in scenes)
            written = (column.name for form in forms for asked in form.written for column in asked.columns)
            found |= dict.fromkeys([*written, *part.follow_ups], cell_name(levels))
    return found


def _items(bundle: Bundle, trials: Trials, cells: list[Cell]) -> dict[Cell, tuple[FlowItem, ...]]:
    study, deck = bundle.study, bundle.deck(trials)
    clips, variants = study.clips[trials.clips], bundle.variants(trials)
    of_block = {
        "correct",
        "confidence",
        "reason",
        *(one.name for one in block_columns(study, trials.block, bundle.deck)),
    }

    def lacks(cell: Cell, name: str, scene: Scene) -> tuple[str, ...]:
        keyed = deck.task.key(scene) or clips.finds_answers(deck)
        own = {"correct": keyed, **trials.follow_ups}
        filled = {column for column, present in own.items() if present}
        for asked in written_questions(study, trials, cell, name, scene):
            keys = {asked.question.name + CORRECT: asked.answer, asked.question.name + SCORE: asked.points}
            filled |= {one.name for one in asked.columns if keys.get(one.name, ()) is not None}
        return tuple(sorted(of_block - filled))

    def items(cell: Cell) -> tuple[FlowItem, ...]:
        shown = study.shown(trials, cell)
        named = zip(clips.item_names(deck, bundle.condition(trials, shown)), clips.scenes(deck), strict=True)
        return tuple(
            FlowItem(name, tuple(variants[position, shown]), lacks(cell, name, scene))
            for position, (name, scene) in enumerate(named)
        )

    return {cell: items(cell) for cell in cells}
