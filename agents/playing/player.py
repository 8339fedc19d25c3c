"""An agent at the controls of one game."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from agents.agent import Agent
from agents.catalog import find
from agents.environments import start_game
from agents.environments.frames import Frames, Screen
from agents.errors import AgentError
from agents.playing.hints import draw_hints
from agents.playing.seeing import View, look
from agents.spec import Action
from agents.storage import load_card

if TYPE_CHECKING:
    from agents.incremental.deciding import Decider


@dataclass(frozen=True)
class Step:
    """One decision. All but `reward` describes the moment before the action takes effect."""

    index: int
    game: str
    frames: Frames
    view: View
    state: torch.Tensor  # (1, state_size): the recurrent state that this decision started from
    logits: NDArray[np.float32]  # (actions,). For a continuous action, each dimension on a scale from -1 to 1
    value: float | None
    action: Any  # an `Action` of the agent's space
    reward: float
    ram: NDArray[np.uint8]  # (128,) in Atari games
    lives: int
    advised: int | None = None  # the action that a person is advised to take

    @property
    def explained(self) -> int:
        """Of discrete actions, the one that a method explains: the advised one, or else the best rated."""
        return int(self.logits.argmax()) if self.advised is None else self.advised

    @property
    def observation(self) -> NDArray[np.float32]:
        return self.view.observation

    @property
    def picture(self) -> Screen:
        """The screen as a person sees it, with flickering sprites."""
        return self.frames.picture


@dataclass(frozen=True)
class Expert:
    """The agent behind the hint pixels. It watches the same game, without the hints."""

    view: View
    state: torch.Tensor
    hint: int


@dataclass(frozen=True)
class Position:
    """All that is needed to go on from the middle of a game."""

    index: int
    emulator: object  # what the simulator saved
    view: View
    state: torch.Tensor
    expert: Expert | None = None


class Player:
    def __init__(self, agent: Agent, seed: int) -> None:
        self.agent = agent
        self.emulator = start_game(agent.spec.game, agent.spec.emulator, seed)
        self.index = 0
        self.state = agent.initial_state()
        self._rng = np.random.default_rng([seed, 1])
        self._expert: Expert | None = None
        _consult_expert([self])
        self.view = look(agent.spec, self.frames)
        self._decider = _decider(agent, self.view)

    @property
    def over(self) -> bool:
        return self.emulator.over

    @property
    def hint(self) -> int | None:
        return self._expert.hint if self._expert else None

    @property
    def frames(self) -> Frames:
        """The emulator's frames, with the hint pixels if the agent has them."""
        if self._expert is None:
            return self.emulator.frames
        return draw_hints(self.emulator.frames, self._expert.hint, self.agent.spec.network.actions)

    def step(self, action: Action | None = None) -> Step:
        """Makes one decision, or with `action` watches that one being made."""
        return step_together([self], [action])[0]

    def _act(self, logits: NDArray[np.float32], value: float | None, action: Action | None) -> Step:
        emulator = self.emulator
        if action is None:
            action = self.agent.choose(logits, self._rng)
        frames, ram, lives = self.frames, emulator.ram, emulator.lives
        reward = emulator.step(action)
        return Step(self.index, emulator.game, frames, self.view, self.state, logits, value, action, reward, ram, lives)

    def save(self) -> Position:
        return Position(self.index, self.emulator.save(), self.view, self.state, self._expert)

    def restore(self, position: Position, seed: int | None = None) -> None:
        """Goes back to a saved position. With a seed, both the agent's and the emulator's chance are drawn anew."""
        self.emulator.restore(position.emulator, seed)
        self.index, self.view, self.state, self._expert = position.index, position.view, position.state, position.expert
        if seed is not None:
            self._rng = np.random.default_rng([seed, 1])


def step_together(players: Sequence[Player], actions: Sequence[Action | None] | None = None) -> list[Step]:
    """One decision in each of several games of one agent, in one pass through its network if that is quicker."""
    agent = players[0].agent
    steps = []
    for row, (player, (logits, value, state)) in enumerate(zip(players, _think(players), strict=True)):
        steps.append(player._act(logits, value, actions[row] if actions else None))
        player.index += 1
        player.state = state
    _consult_expert(players)
    for player in players:
        player.view = look(agent.spec, player.frames, player.view)
    return steps


def _decider(agent: Agent, view: View) -> "Decider | None":
    """The quick way through the agent's network, if there is one."""
    if not view.screens:  # such an agent can do without Numba's import
        return None
    from agents.incremental.deciding import Decider

    return Decider.of(agent.network, agent.spec.preprocessing.size)


def _think(players: Sequence[Player]) -> list[tuple[NDArray[np.float32], float | None, torch.Tensor]]:
    """Each player's logits, value and next state."""
    if quick := [p._decider(p.view.observation, p.state.numpy()[0]) for p in players if p._decider]:
        return [(logits, value, torch.from_numpy(state[None])) for logits, value, state in quick]
    output = players[0].agent.think(
        np.stack([p.view.observation for p in players]), torch.cat([p.state for p in players])
    )
    values = [None] * len(players) if output.value is None else output.value.tolist()
    return list(zip(output.logits.numpy(), values, output.state.split(1), strict=True))


def _consult_expert(players: Sequence[Player]) -> None:
    """Gives each player the hint for its current frames."""
    spec = players[0].agent.spec
    if spec.hints is None:
        return
    expert = _load_expert(spec.hints.expert)
    if (expert.spec.game, expert.spec.hints) != (spec.game, None):
        raise AgentError(f"{expert.name} cannot give hints for {spec.game}.")
    views = [look(expert.spec, p.emulator.frames, p._expert.view if p._expert else None) for p in players]
    states = torch.cat([p._expert.state if p._expert else expert.initial_state() for p in players])
    if spec.hints.random:
        # Drawn from the position itself, so that a replay or a restored game has the same ones.
        generators = (np.random.default_rng([p.index, zlib.crc32(p.emulator.ram.tobytes())]) for p in players)
        hints = [int(generator.integers(spec.network.actions)) for generator in generators]
    else:
        logits, _, states = expert.think(np.stack([view.observation for view in views]), states)
        hints = logits.argmax(dim=1).tolist()
    for row, player in enumerate(players):
        player._expert = Expert(views[row], states[row : row + 1], hints[row])


@cache
def _load_expert(name: str) -> Agent:
    return load_card(find(name))
