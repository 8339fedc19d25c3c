"""What an agent can do in one step: take one of several actions, or set a number on each of several dimensions.

Shared code asks this record, and never which kind it is. Readable without torch or an emulator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from agents.environments.actions import action_words, laid_out
from agents.errors import AgentError
from agents.spec import Action, AgentSpec, Dimension

Outputs = NDArray[np.floating]  # a network's logits: (outputs,), or (steps, outputs) where that is said
NEITHER = "neither"
WHOLE = "*"  # in place of a dimension, where the numbers themselves are asked for. It is then the only option too
TOLERANCE = 0.15  # the share of the range within which an estimate of them is usually taken as right
PARTING = 0.4  # of the outputs' scale from -1 to 1. Two agents whose actions lie nearer together do not disagree


@dataclass(frozen=True)
class Discrete:
    """An action is an index, and the network gives a logit or a Q-value for each."""

    words: tuple[str, ...]  # what people read for each action. Two may be alike
    dimensions: ClassVar[tuple[Dimension, ...]] = ()
    directed: ClassVar[tuple[Dimension, ...]] = ()  # the dimension whose direction is predicted, if there is one
    noun: ClassVar[str] = "discrete actions"

    def refusals(self, what: str) -> Iterator[str]:
        """Why `what`, which needs a list of actions with a value for each, cannot be had."""
        return iter(())

    def asking(self, dimension: str | None, *, middle: bool = False) -> "Discrete":
        """The space as a prediction asks about it."""
        if dimension:
            raise AgentError("`dimension` is for continuous actions, and these are discrete. Leave it out.")
        if middle:
            raise AgentError("`stay` belongs to moves. The answers here are the agent's actions, so leave it out.")
        return self

    @property
    def options(self) -> tuple[str, ...]:
        """The answers to "what will it do?", in the order of their buttons."""
        return laid_out(self.words)

    def word(self, action: Any) -> str:
        """The option that an action counts as, or "" if it is none."""
        return self.words[action]

    def random(self, rng: np.random.Generator, steps: int) -> list[Action]:
        return rng.integers(len(self.words), size=steps).tolist()

    def preferred(self, outputs: Outputs) -> Action:
        return int(outputs.argmax())

    def probabilities(self, outputs: Outputs, epsilon: float | None) -> NDArray[np.float64]:
        """The chance of each action. `epsilon` is the agent's."""
        if epsilon is None:
            odds = np.exp(outputs.astype(np.float64) - outputs.max())
            return odds / odds.sum()
        chances = np.full(len(outputs), epsilon / len(outputs))
        chances[outputs.argmax()] += 1 - epsilon
        return chances

    def choose(self, outputs: Outputs, epsilon: float | None, rng: np.random.Generator) -> Action:
        return min(int(self.probabilities(outputs, epsilon).cumsum().searchsorted(rng.random())), len(outputs) - 1)

    def option_chances(self, outputs: Outputs, epsilon: float | None) -> NDArray[np.float64]:
        return self.probabilities(outputs, epsilon) @ self._makes

    @cached_property
    def _makes(self) -> NDArray[np.bool_]:
        """(actions, options)"""
        return np.array(self.words)[:, None] == np.array(self.options)

    def margin(self, outputs: Outputs) -> float:
        """How firmly the preferred option is held."""
        return float(np.ptp(np.sort(outputs)[-2:]))

    def direction(self, outputs: Outputs, explained: int) -> NDArray[np.float32]:
        """(outputs,): the weights of the sum that grows with whatever speaks for a step's `explained` action."""
        return np.eye(len(outputs), dtype=np.float32)[explained]

    def mapped(self, explained: int) -> list[int]:
        """The outputs whose gradients make a map."""
        return [explained]

    def distances(self, outputs: Outputs) -> NDArray[np.float64]:
        """From 0 to 1, how far the policy of each row lies from that of the first: their total variation."""
        policies = np.array([self.probabilities(row, None) for row in outputs])
        return np.abs(policies - policies[0]).sum(axis=1) / 2

    def parting(self, own: Outputs, other: Outputs, taken: Sequence[Action]) -> tuple[NDArray[np.bool_], Outputs]:
        """For two agents' outputs along a game of the first: the steps at which it took its preferred action and the
        other would not, and (2, steps) how much each prefers its own."""
        words, steps = np.array(self.words), np.arange(len(own))
        first, second = own.argmax(axis=1), other.argmax(axis=1)
        gaps = np.array([own[steps, first] - own[steps, second], other[steps, second] - other[steps, first]])
        return (words[first] != words[second]) & (words[first] == words[np.array(taken)]), gaps

    @property
    def stored_as(self) -> tuple[int, str]:
        """How many numbers a recording holds for an action, and what they are."""
        return 1, "one whole number: its place in the set's `actions`, from 0. Continuous ones need `dimensions`"

    def recorded(self, actions: NDArray[Any]) -> list[Action]:
        """From the array in a recording. An error's words follow the file's name."""
        flat, count = actions.ravel(), len(self.words)
        if len(faulty := np.flatnonzero(~np.isin(flat, range(count)))):
            raise AgentError(
                f"has the action {flat[faulty[0]]} at step {faulty[0]}. The set names {count} `actions`, so each is "
                f"a whole number from 0 to {count - 1}. Continuous actions need the set's `dimensions`"
            )
        return [int(action) for action in flat]


@dataclass(frozen=True)
class Continuous:
    """An action is a number for each dimension, in the game's units. The network gives each on a scale from -1, its
    lowest, to 1, so that all dimensions weigh the same in an explanation. The methods mean what `Discrete`'s do."""

    dimensions: tuple[Dimension, ...]
    asked: int | None = 0  # the dimension whose direction is predicted, or None for the whole action
    middle: bool = False  # whether an action with no clear direction is an answer too
    noun: ClassVar[str] = "continuous actions"

    def refusals(self, what: str) -> Iterator[str]:
        yield f"{what} needs a list of actions with a value for each, and this agent's actions are continuous"

    def asking(self, dimension: str | None, *, middle: bool = False) -> "Continuous":
        if dimension == WHOLE:
            return replace(self, asked=None)
        names = [one.name.casefold() for one in self.dimensions]
        if dimension and dimension.casefold() not in names:
            known = ", ".join(one.name for one in self.dimensions)
            raise AgentError(f"The actions have no dimension {dimension!r}, only {known}.")
        return replace(self, asked=names.index(dimension.casefold()) if dimension else 0, middle=middle)

    @property
    def directed(self) -> tuple[Dimension, ...]:
        return () if self.asked is None else (self.dimensions[self.asked],)

    @property
    def options(self) -> tuple[str, ...]:
        if self.asked is None:
            return (WHOLE,)
        less, more = self.dimensions[self.asked].ends
        return laid_out((less, *[NEITHER] * self.middle, more))

    def word(self, action: Any) -> str:
        if self.asked is None:
            return WHOLE
        dimension = self.dimensions[self.asked]
        offset = (action[self.asked] - dimension.low) / (dimension.high - dimension.low) - 0.5
        return dimension.ends[offset > 0] if abs(offset) > dimension.idle else NEITHER * self.middle

    def random(self, rng: np.random.Generator, steps: int) -> list[Action]:
        return [self.preferred(row) for row in rng.uniform(-1, 1, (steps, len(self.dimensions)))]

    def preferred(self, outputs: Outputs) -> Action:
        low, high = self._ranges
        amounts = ((low + high) / 2 + outputs * (high - low) / 2).clip(low, high)
        return _plain(amounts.astype(np.float32))

    def probabilities(self, outputs: Outputs, epsilon: float | None) -> NDArray[np.float64]:
        raise AgentError(f"{next(self.refusals('the chance of an action'))}.")

    def choose(self, outputs: Outputs, epsilon: float | None, rng: np.random.Generator) -> Action:
        if not np.isfinite(outputs).all():
            raise AgentError("the network gave an action that is not a number.")
        return self.random(rng, 1)[0] if epsilon and rng.random() < epsilon else self.preferred(outputs)

    def option_chances(self, outputs: Outputs, epsilon: float | None) -> NDArray[np.float64]:
        return (np.array(self.options) == self.word(self.preferred(outputs))) * (1.0 - (epsilon or 0))

    def shares(self, action: Any) -> NDArray[np.float64]:
        """Each dimension's amount as a share of its range."""
        low, high = self._ranges
        return (np.array(action, np.float64) - low) / (high - low)

    def margin(self, outputs: Outputs) -> float:
        return 0 if self.asked is None else abs(abs(float(outputs[self.asked])) - 2 * self.dimensions[self.asked].idle)

    def direction(self, outputs: Outputs, explained: int) -> NDArray[np.float32]:
        """Away from the middle of the ranges, toward the action."""
        return (outputs / (np.linalg.norm(outputs) or 1)).astype(np.float32)

    def mapped(self, explained: int) -> list[int]:
        return list(range(len(self.dimensions)))

    def distances(self, outputs: Outputs) -> NDArray[np.float64]:
        """The mean difference, as a share of each range."""
        return np.abs(outputs.astype(np.float64) - outputs[0]).mean(axis=1) / 2

    def parting(self, own: Outputs, other: Outputs, taken: Sequence[Action]) -> tuple[NDArray[np.bool_], Outputs]:
        gaps = np.abs(own - other).max(axis=1)
        meant = [self.preferred(row) == action for row, action in zip(own, taken, strict=True)]
        return (gaps >= PARTING) & meant, np.array([gaps, gaps])

    @property
    def stored_as(self) -> tuple[int, str]:
        return len(self.dimensions), f"one number for each of the set's {len(self.dimensions)} `dimensions`"

    def recorded(self, actions: NDArray[Any]) -> list[Action]:
        """Trainers store an action before the game clips it, so one beyond its range counts as the range's end."""
        rows = actions.reshape(len(actions), -1).astype(np.float64)
        if len(faulty := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
            raise AgentError(f"has NaN or an infinite number in `actions`, first at step {faulty[0]}")
        return [_plain(row) for row in rows.clip(*self._ranges)]

    @property
    def _ranges(self) -> NDArray[np.float64]:
        return np.array([(one.low, one.high) for one in self.dimensions]).T


ActionSpace = Discrete | Continuous


def space_of(words: Sequence[str], dimensions: Sequence[Dimension]) -> ActionSpace:
    return Continuous(tuple(dimensions)) if dimensions else Discrete(tuple(words))


def action_space(spec: AgentSpec) -> ActionSpace:
    return space_of(action_words(spec), spec.emulator.dimensions)


def _plain(amounts: NDArray[Any]) -> tuple[float, ...]:
    """Adding 0 turns -0.0 into 0.0, as Postgres would. A recording's key then survives being stored."""
    return tuple(float(amount) + 0.0 for amount in amounts)
