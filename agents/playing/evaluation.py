"""Game scores: whole games with all their lives, and rewards as the game counts them."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from agents.agent import Agent
from agents.catalog import find
from agents.errors import AgentError
from agents.playing.player import Player, Step, step_together
from agents.playing.seeing import View, look
from agents.spec import Action

SIDE_BY_SIDE = 32


@dataclass(frozen=True)
class Evaluation:
    scores: tuple[float, ...]
    steps: tuple[int, ...]
    stalled: int  # games that were stopped because nothing happened any more
    actions: frozenset[Action]  # all that the agent took
    agreement: float | None  # the share of steps on which its most probable action was the teacher's

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)


@dataclass
class _Game:
    player: Player
    score: float = 0.0
    teacher_view: View | None = None
    teacher_state: torch.Tensor | None = None


def evaluate(
    agent: Agent,
    episodes: int = 20,
    seed: int = 0,
    *,
    steps: int | None = None,
    teacher: Agent | None = None,
    random_hints: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Plays the games of seeds `seed`, `seed + 1` and so on, each to its end or for at most `steps` decisions.
    A `teacher` watches them."""
    if episodes < 1 or seed < 0:
        raise AgentError("an evaluation needs at least one game, and a seed of 0 or more.")
    if teacher and (teacher.spec.game != agent.spec.game or teacher.spec.hints):
        raise AgentError(f"the teacher must play {agent.spec.game} without hints, and {teacher.name} does not.")
    for refusal in agent.action_space.refusals("agreement with a teacher") if teacher else ():
        raise AgentError(f"{refusal}.")
    if random_hints:
        agent = _with_random_hints(agent)
    hints = agent.spec.hints  # a teacher who gives them is watching already
    hinting = teacher and hints and not hints.random and find(hints.expert).fingerprint == teacher.fingerprint
    scores, lengths, stalled, agreed, actions = [0.0] * episodes, [0] * episodes, 0, 0, set[Action]()
    waiting = list(reversed(range(episodes)))
    playing: dict[int, _Game] = {}
    while waiting or playing:
        while waiting and len(playing) < SIDE_BY_SIDE:
            number = waiting.pop()
            playing[number] = _Game(Player(agent, seed + number))
        advice: Sequence[int | None] = []
        if teacher:
            games = list(playing.values())
            advice = [game.player.hint for game in games] if hinting else _advise(teacher, games)
        taken = step_together([game.player for game in playing.values()])
        agreed += _agreeing(taken, advice) if advice else 0
        actions.update(step.action for step in taken)
        for (number, game), step in zip(list(playing.items()), taken, strict=True):
            game.score += step.reward
            if game.player.over or game.player.index == steps:
                del playing[number]
                scores[number], lengths[number] = game.score, game.player.index
                stalled += game.player.emulator.stalled
                if progress:
                    progress(episodes - len(waiting) - len(playing), episodes)
    agreement = agreed / sum(lengths) if teacher else None
    return Evaluation(tuple(scores), tuple(lengths), stalled, frozenset(actions), agreement)


def _with_random_hints(agent: Agent) -> Agent:
    if agent.spec.hints is None:
        raise AgentError(f"{agent.name} has no hint pixels that could be made random.")
    hints = agent.spec.hints.model_copy(update={"random": True})
    return replace(agent, spec=agent.spec.model_copy(update={"hints": hints}))


def _advise(teacher: Agent, games: list[_Game]) -> list[int]:
    """The teacher's most probable action in each game."""
    views = [look(teacher.spec, game.player.emulator.frames, game.teacher_view) for game in games]
    states = [teacher.initial_state() if game.teacher_state is None else game.teacher_state for game in games]
    output = teacher.think(np.stack([view.observation for view in views]), torch.cat(states))
    for game, view, state in zip(games, views, output.state, strict=True):
        game.teacher_view, game.teacher_state = view, state[None]
    return output.logits.argmax(dim=1).tolist()


def _agreeing(steps: list[Step], advice: Sequence[int | None]) -> int:
    return sum(int(step.logits.argmax()) == action for step, action in zip(steps, advice, strict=True))
