"""What runs a game. An environment of your own begins with a subclass of `Simulator`."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.environments.frames import Frames, Screen
from agents.spec import Dimension, EmulatorSettings


class Simulator(ABC):
    """One game in progress. One seed and one list of actions must always give the same game."""

    action_names: tuple[str, ...]  # an action is an index into these
    dimensions: tuple[Dimension, ...] = ()  # with these, one for each name, an action is a tuple of numbers instead
    feature_names: tuple[str, ...] = ()  # one for each number that `observe` gives
    steps_per_second: float  # needed only where the record leaves the speed open
    frames_per_step = 1  # with those that `between` gives
    rng: np.random.Generator  # the source of all chance, which `reset` seeds

    def __init__(self, game: str, settings: EmulatorSettings, seed: int) -> None:
        self.game, self.settings = game, settings
        self.reset(seed)

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Starts the game of that seed, and leaves nothing of the last one."""

    @abstractmethod
    def step(self, action: Any) -> float:
        """Takes the action, and returns the reward."""

    @property
    @abstractmethod
    def over(self) -> bool: ...

    @abstractmethod
    def draw(self) -> Screen:
        """What a person sees now: bytes (rows, columns, 3), always of one size."""

    def observe(self) -> ArrayLike | None:
        """What the agent gets as it is, such as a vector. With None it gets the picture, preprocessed."""
        return None

    def between(self) -> Sequence[Screen]:
        """The pictures within the last step, where a step is too long to be shown as one."""
        return ()

    def draw_numbered(self) -> Screen:
        """The picture beside the names of features. If these say "Car 2", that car bears a 2."""
        return self.frames.picture

    def between_numbered(self) -> Sequence[Screen]:
        """As `between`, with the numbers that the objects had before the last step."""
        return self.between()

    def save(self) -> Any:
        """All that decides the rest of the game. It can be pickled, and later steps leave it as it is."""
        return copy.deepcopy(vars(self))

    def restore(self, state: Any, seed: int | None = None) -> None:
        """Goes to a state that any simulator of this game saved. With a seed, chance takes another course there."""
        self.__dict__ = copy.deepcopy(state)
        if seed is not None:
            self.rng = np.random.default_rng([seed, 0])

    @property
    def lives(self) -> int:
        return 0

    @property
    def failed(self) -> bool:
        """Whether the last step was a crash, or another failure that costs no life."""
        return False

    @property
    def stalled(self) -> bool:
        """Whether the game is over only because nothing happened any more."""
        return False

    @property
    def cut_off(self) -> bool:
        """Whether the game is over only because its time ran out."""
        return False

    @property
    def askable(self) -> bool:
        """False where it would be pointless to ask for the action that led here, as for a craft at the ground."""
        return True

    @property
    def info(self) -> Mapping[str, Any]:
        """What else the last step told, by name. A changed reward can count the numbers in it."""
        return {}

    @property
    def ram(self) -> NDArray[np.uint8]:
        """Bytes of the game's state, for `Moves.in_play`."""
        return np.zeros(0, np.uint8)

    @property
    def frames(self) -> Frames:
        screen, seen = np.array(self.draw()), self.observe()  # copies, since a game may draw on one canvas
        return Frames(screen, screen, observation=None if seen is None else np.array(seen, np.float32))
