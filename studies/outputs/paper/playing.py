"""What a block of games was like, in the past tense."""

from collections.abc import Iterator

from analysis.data.description import named
from analysis.phrases import counted, listed, percent
from saliency.live.states import CLEARLY
from studies.protocols.frozen import FrozenProtocol
from studies.sources.games.describing import scoped
from studies.studyfile.advice import advice_in
from studies.studyfile.advice_keys import Advice
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import Trials
from studies.tasks.play import Play

SHOWN = {
    "with": "Each state came with the agent's advice.",
    "asked": "People could ask for the agent's advice before each move. Any explanation came with it.",
    "after": "People chose an action, saw the agent's advice with any explanation, and then made their move.",
    "none": "Neither advice nor an explanation was shown.",
}


def game_sentences(protocol: FrozenProtocol, trials: Trials) -> Iterator[str]:
    if not isinstance(task := trials.asking, Play):
        return
    held = f", each of which held an action for {task.steps_per_move} steps" * (task.steps_per_move > 1)
    yield f"A game lasted for at most {counted(task.moves, 'move')}{held}. People saw their score and the moves left."
    study = protocol.study
    ties = sorted({one.content.look["tie"] for one in protocol.stimuli.values() if one.deck == trials.deck})
    yield (
        "A move agreed with the agent if the agent valued it within "
        f"{listed([f'{tie:g}' for tie in ties], 'or')} of its own choice."
    )
    steps = [entry.step for entry in study.entries if entry.step.trials is trials]
    cells = [cell for cell in study.cells() if any(study.applies(step, cell) for step in steps)] or study.cells()
    yield from scoped("Under", {named(cell_name(cell)): _advice(advice_in(study, trials, cell)) for cell in cells})


def _advice(advice: Advice | None) -> list[str]:
    if advice is None:
        return ["There was no advice."]
    if not (advice.given and advice.right is not None and advice.planted):
        return [SHOWN[advice.when]]
    return [
        SHOWN[advice.when],
        f"With a chance of {percent(1 - advice.right)} at each move, the advice was replaced by the best of the "
        f"actions that lost more than {CLEARLY} times that margin, if there was one.",
    ]
