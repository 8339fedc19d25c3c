"""Takes an environment to any point of a game. Box2D's worlds cannot be copied, so the way back is to replay."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from agents.environments.frames import Screen
from agents.environments.gymnasium.declaration import Declaration
from agents.environments.gymnasium.dimensions import for_step
from agents.environments.gymnasium.making import family_of, make
from agents.environments.gymnasium.numbering import with_numbers
from agents.errors import AgentError
from agents.spec import Action

MOST_PICTURES = 128  # of up to 1 MB
_pictures: dict[object, Screen] = {}  # by `Family.appearance`, the least recently drawn first


def reseeding(seed: int) -> int:
    """An event is an action, or below zero a new seed for the game's chance."""
    return -1 - seed


def _new_seed(event: Action) -> int | None:
    return -1 - event if isinstance(event, int) and event < 0 else None


class Course:
    """One environment, and all that has happened in it."""

    def __init__(self, declaration: Declaration, *, drawn: bool = False) -> None:
        self.name, self.family = declaration.id, family_of(declaration)
        self.env: Any = make(declaration, drawn=drawn)
        self.seed: int | None = None
        self.events: list[Action] = []  # only ever added to, so that frames can refer to a part of it
        self.observation: Any = None
        self.info: dict[str, Any] = {}
        self.ended = self.cut_off = False

    def begin(self, seed: int) -> None:
        self.observation, self.info = self._call(self.env.reset, seed=seed)
        self.seed, self.events, self.ended, self.cut_off = seed, [], False, False

    def apply(self, event: Action) -> float:
        """Returns the reward."""
        self.events.append(event)
        if (seed := _new_seed(event)) is not None:
            # In place, since parts of a game may hold the generator too.
            generator = self.env.unwrapped.np_random.bit_generator
            generator.state = type(generator)([seed, 0]).state
            return 0.0
        action = for_step(self.env.action_space, event)
        self.observation, reward, self.ended, self.cut_off, self.info = self._call(self.env.step, action)
        return float(reward)

    def remaining(self, seed: int, events: Sequence[Action]) -> list[Action]:
        """The events that lead there. If it has left the way, it begins again first."""
        if seed != self.seed or self.events != list(events[: len(self.events)]):
            self.begin(seed)
        return list(events[len(self.events) :])

    def copy(self) -> "Course":
        return copy.deepcopy(self)

    def _call(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            with self.family.apart(self.env.unwrapped):
                return function(*arguments, **keywords)
        except Exception as error:  # an environment's code may raise anything
            raise AgentError(f"{self.name} failed in {function.__name__}: {error!r:.300}") from error


class Camera(Course):
    """Follows a game only as far as pictures are asked for. Drawing costs forty steps of LunarLander, and most steps
    of a search or of training are never seen."""

    def __init__(self, declaration: Declaration) -> None:
        super().__init__(declaration, drawn=True)
        self._picture: Screen | None = None
        self._between: list[Screen] | None = None  # None while they are not wanted
        self.family.on_frame_between(self.env.unwrapped, self._frame_between)
        self._observed: Sequence[Any] = ()  # the objects that the features of the last observation call by number
        self._followed: Sequence[Any] = ()  # those that bear their numbers in the frames between
        if self.family.names_hold(declaration, "feature") and not declaration.feature_names:
            self.family.watch_numbered(self.env.unwrapped, partial(setattr, self, "_observed"))
        self._held = False  # whether the environment has taken the present action at least once
        if declaration.repeats > 1:
            self.env.unwrapped.step = partial(self._inner_step, self.env.unwrapped.step)

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self._picture = None

    def picture(self, seed: int, events: Sequence[Action]) -> Screen:
        for event in self.remaining(seed, events):
            self._pass(event)
        if self._picture is None:
            self._picture = self._drawn()
        return self._picture

    def numbered_picture(self, seed: int, events: Sequence[Action]) -> Screen:
        picture = self.picture(seed, events)
        return self._with_numbers(picture, self._observed)

    def between(self, seed: int, events: Sequence[Action], *, numbered: bool = False) -> list[Screen]:
        """The frames within the last of these steps. Objects keep the numbers that they had when it was decided."""
        for event in self.remaining(seed, events[:-1]):
            self._pass(event)
        self._followed = self._observed if numbered else ()
        self._between = shots = list[Screen]()
        self._pass(events[-1])
        self._between = None
        return shots

    def _pass(self, event: Action) -> None:
        if _new_seed(event) is None:
            if self._picture is None:
                self.family.skip_frame(self.env.unwrapped)
            self._picture, self._held = None, False
        self.apply(event)

    def _inner_step(self, step: Callable[[Any], Any], action: Any) -> Any:
        """Where a wrapper holds an action, a frame lies between each two steps of the environment itself."""
        if self._held and self._between is None:
            self.family.skip_frame(self.env.unwrapped)
        elif self._held:
            self._frame_between()
        self._held = True
        return step(action)

    def _frame_between(self) -> None:
        if self._between is not None:
            self._between.append(self._with_numbers(self._drawn(), self._followed))

    def _with_numbers(self, picture: Screen, objects: Sequence[Any]) -> Screen:
        return with_numbers(picture, [self.family.place(self.env.unwrapped, each) for each in objects])

    def _drawn(self) -> Screen:
        if (appearance := self.family.appearance(self.env.unwrapped)) is None:
            return self._rendered()
        key = self.name, appearance
        picture = _pictures[key] = _pictures.pop(key) if key in _pictures else self._rendered()
        if len(_pictures) > MOST_PICTURES:
            del _pictures[next(iter(_pictures))]
        return picture.copy()

    def _rendered(self) -> Screen:
        frame = np.array(self._call(self.env.render), order="C")
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] not in (3, 4):
            raise AgentError(f"{self.name} must draw bytes of (rows, columns, 3), not {frame.dtype} of {frame.shape}.")
        return np.ascontiguousarray(frame[..., :3])
