"""When an agent lost a life or a point in a game, or crashed."""

from collections.abc import Sequence

import numpy as np

from agents.agent import Agent
from agents.environments import environment, start_game
from agents.environments.simulator import Simulator
from agents.moments.cues import BALL, Cues
from agents.moments.outcomes import Loss
from agents.moments.survey import Game, SurveyedStep
from agents.playing import Player

LONGEST_DYING = 6  # seconds for which an animation may play before a game counts the loss
NEAR = 16  # pixels from the paddle's line within which a ball that turns has been hit
STIRS = 0.25  # seconds within which a player who is alive answers the joystick


def lost(emulator: Simulator, lives: int, reward: float) -> bool:
    """Whether the last step, which began with these lives, was a failure. On the Atari, a point that is taken off the
    score is one that the other side has won."""
    record = environment(emulator.game)
    return emulator.lives < lives or emulator.failed or (reward < 0 and bool(record.penalty_is_loss or record.joystick))


def follow(agent: Agent, game: Game, surveyed: Sequence[SurveyedStep]) -> tuple[list[Loss], list[Cues]]:
    """The game's losses, and for each step what a scoreboard or a clock would show."""
    spec, losses, standings, score = agent.spec, list[Loss](), list[Cues](), 0.0
    emulator = start_game(spec.game, spec.emulator, game.recording.seed)
    for step, action in enumerate(game.recording.actions):
        standing: Cues = {"the score": round(score, 2), "the number of lives": (lives := emulator.lives)}
        # Without a scoreboard in the picture, a viewer knows neither.
        standings.append(standing if environment(spec.game).joystick else {})
        score += (reward := emulator.step(action))
        if lost(emulator, lives, reward):
            earliest = losses[-1].counted if losses else 0
            losses.append(Loss(_shown(agent, game, surveyed, earliest, step + 1), step + 1))
    return losses, standings


def returns(game: str, surveyed: Sequence[SurveyedStep]) -> set[int] | None:
    """The first frames after the paddle has hit the ball. None in a game without a court."""
    if not ((moves := environment(game).moves) and (court := moves.court)):
        return None
    path = [(step, seen.places[BALL][1 - court.axis]) for step, seen in enumerate(surveyed) if BALL in seen.places]
    turns = zip(path, path[1:], path[2:], strict=False)
    return {
        step + 1 for (_, before), (step, depth), (_, after) in turns if max(before, court.line - NEAR) <= depth > after
    }


def _shown(agent: Agent, game: Game, surveyed: Sequence[SurveyedStep], earliest: int, counted: int) -> int:
    """The first frame on which a viewer can see a loss. Many games count it only after an animation."""
    record, settings = environment(agent.spec.game), agent.spec.emulator
    earliest = max(earliest + 1, counted - round(LONGEST_DYING * settings.steps_per_second))
    shown = max(earliest, counted - round(record.dying_frames / np.mean(settings.frame_skip)))
    if record.moves:
        court = record.moves.court

        def over(seen: SurveyedStep) -> bool:
            ball = seen.places.get(BALL)
            return not seen.in_play or bool(court and (not ball or ball[1 - court.axis] > court.line))

        while shown > earliest and over(surveyed[shown - 1]):
            shown -= 1
    elif record.joystick and counted - earliest > 1:
        player, steps = Player(agent, game.recording.seed), max(2, round(STIRS * settings.steps_per_second))
        while shown - steps >= earliest and not _steerable(player, game, shown - steps, steps):
            shown -= steps
    return shown


def _steerable(player: Player, game: Game, step: int, steps: int) -> bool:
    """Whether the picture depends on the actions of so many steps from there."""
    game.seek(player, step)
    emulator, state, pictures = player.emulator, player.emulator.save(), set()
    for action in range(len(emulator.action_names)):
        emulator.restore(state, 0)
        for _ in range(steps):
            emulator.step(action)
        pictures.add(emulator.frames.last.tobytes())
    return len(pictures) > 1
