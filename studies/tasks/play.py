import random
import string
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from agents.environments.actions import action_message
from agents.messages import capitalised
from analysis.reliance import COLUMNS
from studies.kinds.keys import Problem
from studies.tasks.base import Cells, Scene, Task, register
from studies.tasks.choosing import KEY_SIGNS
from studies.tasks.widget import Widget
from studies.texts.language import gettext, number, translated

MOST_STEPS = 10_000  # of one game, all of which a process may have to replay before it can answer
ARROWS = {"left": "ArrowLeft", "up": "ArrowUp", "down": "ArrowDown", "right": "ArrowRight"}
ADVICE_COLUMNS = [name for name in COLUMNS if name != "correct"]


@register
class Play(Task):
    """The participant plays a game, one move at a time."""

    name = "play"
    activity = "played each game themselves, one move at a time"
    arrangement = "game"
    advises: ClassVar[bool] = True  # It takes the block's `advice` move by move, and not in parts.
    widget = Widget(Path(__file__).parent / "widgets" / "play")
    sends = Literal["over"]  # The server has the moves, and fills the columns from them.
    columns = {
        "seed": "the game's seed",
        "score": "the sum of the game's rewards",
        "moves": "how many moves the person made",
        "agreement": "the share of moves that the agent prefers too, or values nearly as highly as its own",
        "value_loss": "the mean over the moves of how much less the agent values the person's action than its own",
        "regret": "the sum of those losses. With Q-values it estimates the score that the person's choices cost, "
        "with little of the game's luck",
        "asked": "the share of moves at which the person opened the advice, under `when: asked`",
        **{
            name: f"the mean of {COLUMNS[name].meaning}, over the moves at which {COLUMNS[name].defined}"
            for name in ADVICE_COLUMNS
        },
        "game_error": "why the game could not go on. Its status is then playback_failure, and it has no score",
    }
    outcomes = ("score", "agreement", "value_loss", "regret", "moves")

    moves: int = Field(50, ge=1, le=1000, description="The game ends after this many moves, if not before.")
    steps_per_move: int = Field(1, ge=1, le=120, description="For how many of the agent's steps an action is held.")

    @property
    def rules(self) -> object:
        return self.moves, self.steps_per_move

    def question(self, scene: Scene) -> str:
        return gettext("Play the game.")

    def context(self, scene: Scene, flipped: bool) -> dict[str, Any]:
        """The first action that names a direction gets its arrow, and these stand first. The others get letters."""
        keys: dict[int, str] = {}
        for word, key in ARROWS.items():
            fitting = (action for action, name in enumerate(scene.options) if name.lower().split()[-1] == word)
            if (action := next(fitting, None)) is not None:
                keys[action] = key
        pad, letters = len(keys) == len(ARROWS), iter(string.ascii_lowercase)
        keys |= {action: next(letters, "") for action in range(len(scene.options)) if action not in keys}
        buttons = [(at, label(scene.options[at]), key, KEY_SIGNS.get(key, key.upper())) for at, key in keys.items()]
        return {"buttons": buttons, "pad": pad, "moves": self.moves}

    def option_labels(self, scene: Scene) -> Sequence[str]:
        return [label(name) for name in scene.options]

    def mark(self, scene: Scene, flipped: bool, choice: str) -> Cells:
        return {}

    def simulate(self, scene: Scene, flipped: bool, knows: bool, rng: random.Random) -> str:
        return "over"

    def feedback(self, scene: Scene, flipped: bool, cells: Mapping[str, Any]) -> str:
        return gettext("Your score in this game: {score}", score=number(round(cells.get("score") or 0, 2)))

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        if (steps := self.moves * self.steps_per_move) > MOST_STEPS:
            yield ("moves",), f"this makes games of up to {steps:,} steps, and the limit is {MOST_STEPS:,}"


def label(action: str) -> str:
    """In the study's language. Of two actions that look alike, the second has a word in brackets."""
    name, bracket, rest = action.partition(" (")
    return translated(capitalised(action_message(name))) + (bracket and f" ({gettext(rest.removesuffix(')'))})")
