"""The Atari emulator, seeded: one seed and one list of actions always give the same game."""

import copy
import weakref
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode, roms
from numpy.typing import NDArray

from agents.environments.atari import joystick
from agents.environments.frames import Frames, Screen
from agents.environments.record import Environment
from agents.environments.registry import environment
from agents.environments.simulator import Simulator
from agents.spec import EmulatorSettings

MAX_FRAMES = 108_000  # half an hour of play, the customary end of a game
MAX_IDLE_FRAMES = 18_000  # five minutes with no reward and no life lost, as when an agent never serves

ALEInterface.setLoggerMode(LoggerMode.Error)


@dataclass(frozen=True)
class EmulatorState:
    ale: ALEState
    frames: Frames
    held: int
    rng: np.random.Generator
    idle: int = 0


# Loading a cartridge takes as long as playing ten seconds of it, so a console that is no longer used serves the next.
_unused: defaultdict[str, list[tuple[ALEInterface, EmulatorState]]] = defaultdict(list)


def _switch_on(game: Environment) -> tuple[ALEInterface, EmulatorState]:
    ale = ALEInterface()
    ale.setInt("random_seed", 0)
    # All chance comes from our own generator, which can be saved and reseeded.
    ale.setFloat("repeat_action_probability", 0.0)
    ale.setInt("max_num_frames_per_episode", MAX_FRAMES)
    ale.loadROM(str(roms.get_rom_path(game.name)))
    ale.reset_game()
    screen = ale.getScreenRGB()
    return ale, EmulatorState(ale.cloneState(), Frames(screen, screen, game.flicker), 0, np.random.default_rng(0))


class Emulator(Simulator):
    _frames: Frames

    def __init__(self, game: str, settings: EmulatorSettings, seed: int) -> None:
        record = environment(game)
        self._flicker = record.flicker
        try:
            self._ale, self._start = _unused[game].pop()
        except IndexError:
            self._ale, self._start = _switch_on(record)
        if record.restorable:
            weakref.finalize(self, _unused[game].append, (self._ale, self._start))
        self._actions = self._ale.getMinimalActionSet()
        has_fire = self._actions[1] == Action.FIRE
        self.action_names = settings.actions or record.joystick
        self._actions += [getattr(Action, name) for name in settings.actions if name not in record.joystick]
        self._chosen = [self._actions.index(getattr(Action, name)) for name in self.action_names]
        self._serving = [1, 2] if has_fire else []
        if settings.episodic_life is not None and self.action_names == joystick.ACTIONS:
            self._serving = self._chosen[1:3]  # the wrappers press the second and third of the actions that they see
        super().__init__(game, settings, seed)

    def reset(self, seed: int) -> None:
        # `reset_game` alone would let the previous game leak into this one through RAM.
        self.restore(self._start, seed)
        for _ in range(self.rng.integers(1, self.settings.noops + 1) if self.settings.noops else 0):
            if self.settings.inner_skip:
                self._run(0, self.settings.inner_skip)
            else:
                self._ale.act(Action.NOOP)
                self._frames = Frames(self._ale.getScreenRGB(), self._frames.last, self._flicker)
        if self.settings.episodic_life is not None:  # the wrappers pool only the frames of an action
            self._frames = replace(self._frames, paired=self._frames.last)
        self._serve()

    def step(self, action: int) -> float:
        """Holds the action for a few frames and returns the unclipped reward."""
        lives = self.lives
        reward = self._hold(self._chosen[action])
        if self.settings.episodic_life and 0 < self.lives < lives:
            reward += self._hold(0) + self._serve()
            self._frames = replace(self._frames, fresh=True)
        elif self.settings.episodic_life is None and self.lives < lives:
            reward += self._serve()
        if reward or self.lives != lives:
            self._idle = 0
        return reward

    def _serve(self) -> float:
        """Stable-Baselines3 and CleanRL do this during training, so their agents need never learn to."""
        return sum(self._hold(action) for action in self._serving) if self.settings.fire else 0.0

    def _hold(self, action: int) -> float:
        if not self.settings.inner_skip:
            return self._run(action, self.settings.frame_skip)
        reward = 0.0
        for _ in range(self.settings.repeats):
            before = self._frames.last
            reward += self._run(action, self.settings.inner_skip)
        self._frames = replace(self._frames, paired=before)
        return reward

    def _run(self, action: int, skip: tuple[int, int]) -> float:
        count = int(self.rng.integers(skip[0], skip[1] + 1))
        reward, previous = 0.0, self._frames.last
        for frame in range(count):
            if not (self.settings.sticky and self.rng.random() < self.settings.sticky):
                self._held = action
            reward += self._ale.act(self._actions[self._held])
            if frame == count - 2:
                previous = self._ale.getScreenRGB()
        self._frames = Frames(self._ale.getScreenRGB(), previous, self._flicker)
        self._idle += count
        return reward

    def draw(self) -> Screen:
        return self._frames.picture

    @property
    def frames(self) -> Frames:
        return self._frames

    @property
    def over(self) -> bool:
        return self._ale.game_over() or self.stalled

    @property
    def stalled(self) -> bool:
        return self._idle >= MAX_IDLE_FRAMES

    @property
    def lives(self) -> int:
        return self._ale.lives()

    @property
    def ram(self) -> NDArray[np.uint8]:
        return self._ale.getRAM()

    def save(self) -> EmulatorState:
        return EmulatorState(self._ale.cloneState(), self._frames, self._held, copy.deepcopy(self.rng), self._idle)

    def restore(self, state: EmulatorState, seed: int | None = None) -> None:
        """Goes back to a saved state. With a seed, chance takes another course from there."""
        self._ale.restoreState(state.ale)
        self._frames, self._held, self._idle = state.frames, state.held, state.idle
        self.rng = copy.deepcopy(state.rng) if seed is None else np.random.default_rng([seed, 0])
