"""A game of seed S is `reset(seed=S)`, and a saved state is that seed with all that has happened since."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.environments.frames import Frames, LateFrames, Screen
from agents.environments.gymnasium.course import Camera, Course, reseeding
from agents.environments.gymnasium.declaration import SLOWEST
from agents.environments.gymnasium.dimensions import as_event
from agents.environments.gymnasium.making import registered
from agents.environments.gymnasium.names import action_numbers, name_actions, name_dimensions, name_features
from agents.environments.gymnasium.observations import as_features, as_picture, is_picture
from agents.environments.simulator import Simulator
from agents.errors import AgentError
from agents.spec import Action, EmulatorSettings

MOST_FPS = 60
State = tuple[int, tuple[Action, ...]]  # a seed and the events
# A moment is played again dozens of times from one state, and a copy is quicker than the way there.
MOST_COPIES = 8
_copies: OrderedDict[tuple[str, State], Course] = OrderedDict()


class GymnasiumSimulator(Simulator):
    _reward = 0.0  # of the last step

    def __init__(self, game: str, settings: EmulatorSettings, seed: int) -> None:
        self._declared = declared = registered(game)
        self._course = Course(declared)
        env, family = self._course.env, self._course.family
        self._space, self._sees_picture = env.observation_space, is_picture(env.observation_space)
        usual = max(family.steps_per_second(env.unwrapped) / declared.repeats, SLOWEST)
        self.steps_per_second = declared.steps_per_second or usual
        frames = declared.repeats * family.frames_per_step(env.unwrapped)
        # An agent that gets a picture as its observation is shown with just those pictures.
        self.frames_per_step = 1 if self._sees_picture or frames * self.steps_per_second > MOST_FPS else frames
        self.action_names = settings.actions or name_actions(declared, self._course)
        self.action_numbers = action_numbers(declared, self._course, self.action_names)
        self.dimensions = name_dimensions(declared, self._course)
        self.feature_names = name_features(declared, self._course)
        super().__init__(game, settings, seed)

    def reset(self, seed: int) -> None:
        self._course.begin(seed)
        self._note()

    def step(self, action: Action) -> float:
        if self.over:
            return 0.0
        self._reward = self._course.apply(as_event(self._course.env.action_space, action, self.action_numbers))
        self._note()
        return self._reward

    def _note(self) -> None:
        course = self._course
        if self._sees_picture:
            self._frames = Frames(screen := as_picture(course.observation), screen)
            return
        features = as_features(self._space, course.observation)
        self._frames = LateFrames(
            features, partial(self._drawn, course.seed, course.events, len(course.events), features)
        )

    @cached_property
    def _camera(self) -> Camera:
        return Camera(self._declared)

    def _drawn(self, seed: Any, events: list[Action], count: int, features: NDArray[np.float32]) -> Screen:
        picture = self._camera.picture(seed, events[:count])
        if not np.array_equal(as_features(self._space, self._camera.observation), features, equal_nan=True):
            raise AgentError(
                f"{self._declared.id} does not replay the same way: one seed and one list of actions gave two games."
            )
        return picture

    @property
    def frames(self) -> Frames:
        return self._frames

    def draw(self) -> Screen:
        return self._frames.last

    def observe(self) -> NDArray[np.float32] | None:
        return self._frames.observation

    def draw_numbered(self) -> Screen:
        picture = self.draw()  # which also checks that the game replays
        return picture if self._sees_picture else self._camera.numbered_picture(*self.save())

    def between(self) -> Sequence[Screen]:
        return self._between(numbered=False)

    def between_numbered(self) -> Sequence[Screen]:
        return self._between(numbered=True)

    def _between(self, *, numbered: bool) -> Sequence[Screen]:
        if self.frames_per_step == 1:
            return ()
        shots = self._camera.between(*self.save(), numbered=numbered)
        return shots + [self.draw()] * (self.frames_per_step - 1 - len(shots))  # a game can end within a step

    @property
    def over(self) -> bool:
        return bool(self._course.ended or self._course.cut_off)

    @property
    def cut_off(self) -> bool:
        return bool(self._course.cut_off and not self._course.ended)

    @property
    def failed(self) -> bool:
        course = self._course
        if "crashed" in course.info:
            return bool(course.info["crashed"])
        return course.family.failed(course.env.unwrapped, bool(course.ended), self._reward)

    @property
    def askable(self) -> bool:
        return self._course.family.askable(self._course.env.unwrapped)

    @property
    def info(self) -> Mapping[str, Any]:
        return self._course.info

    def save(self) -> State:
        assert self._course.seed is not None
        return self._course.seed, tuple(self._course.events)

    def restore(self, state: State, seed: int | None = None) -> None:
        if kept := _copies.get((self.game, state)):
            self._course = kept.copy()
        else:
            self._take_shortcut(*state)
            for event in self._course.remaining(*state):
                self._course.apply(event)
            if self._course.family.copyable:
                _copies[self.game, state] = self._course.copy()
                if len(_copies) > MOST_COPIES:
                    _copies.popitem(last=False)
        if seed is not None:
            self._course.apply(reseeding(seed))
        self._note()

    def _take_shortcut(self, seed: int, events: tuple[Action, ...]) -> None:
        """To the copy that is furthest along the way there, unless this game is further."""

        def along(course: Course) -> int:
            on_the_way = course.seed == seed and tuple(course.events) == events[: len(course.events)]
            return len(course.events) if on_the_way else 0

        best = max([self._course, *(kept for (game, _), kept in _copies.items() if game == self.game)], key=along)
        self._course = best if best is self._course else best.copy()
