"""A short try of a newly imported agent. With the wrong preprocessing a good network fails without any error."""

import statistics
from dataclasses import dataclass

import numpy as np

from agents.agent import Agent
from agents.environments import environment, start_game
from agents.environments.actions import actions_of
from agents.environments.spaces import action_space
from agents.playing.evaluation import evaluate
from agents.spec import AgentSpec

GAMES = 4
RANDOM_GAMES = 12  # They need no network. Among only four, one lucky game makes a good agent look like chance.
SECONDS = 50
SCREEN_CAUSES = (
    "its game or its preprocessing (crop, grey, stretch, frame skip, stack) is probably not "
    "the one it was trained with."
)
FEATURE_CAUSES = (
    "it probably needs the statistics of VecNormalize (--normalise), or other wrappers or keyword arguments (--env)."
)


@dataclass(frozen=True)
class Tryout:
    """Scores are means over the openings of a few games, and not comparable with those of whole games."""

    score: float
    random_score: float
    warnings: tuple[str, ...]


def try_out(agent: Agent) -> Tryout:
    spec = agent.spec
    steps = round(SECONDS * spec.emulator.steps_per_second)
    played, chance = evaluate(agent, GAMES, steps=steps), _random_scores(spec, steps)
    baseline, warnings = statistics.fmean(chance), []
    # Two standard errors of the difference, were the agent as good as chance.
    if played.mean <= baseline + 2 * statistics.stdev(chance) * (1 / GAMES + 1 / RANDOM_GAMES) ** 0.5:
        warnings.append(
            f"{agent.name} plays no clearly better than chance: {played.mean:g} points against {baseline:g} for random "
            f"actions, in the first {SECONDS} seconds of {GAMES} games. If it was well trained, "
            + (FEATURE_CAUSES if spec.features else SCREEN_CAUSES)
        )
    names = actions_of(spec)
    needs_fire = "FIRE" in names and not spec.emulator.fire and environment(spec.game).joystick
    if needs_fire and not any(names.index(name) in played.actions for name in names if "FIRE" in name):
        warnings.append(
            f"{agent.name} never pressed FIRE, without which some games do not start. If a wrapper pressed it during "
            "training, switch on `fire` (--fire)."
        )
    return Tryout(played.mean, baseline, tuple(warnings))


def _random_scores(spec: AgentSpec, steps: int) -> list[float]:
    emulator, rng = start_game(spec.game, spec.emulator, 0), np.random.default_rng(0)
    scores = []
    for seed in range(RANDOM_GAMES):
        emulator.reset(seed)
        actions = action_space(spec).random(rng, steps)
        scores.append(sum(emulator.step(action) for action in actions if not emulator.over))
    return scores
