"""The contract of an environment, as a check that its author can run."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from agents.environments.frames import Frames, Screen
from agents.environments.record import Environment, Objects, resolve
from agents.environments.registry import runnable
from agents.environments.running import dimensions, start_game
from agents.environments.simulator import Simulator
from agents.environments.spaces import space_of
from agents.errors import AgentError
from agents.spec import MOST_ACTIONS, Action, Dimension

SEEDS = (0, 1, 2**40 + 2)  # training and surrogates use seeds of that size


class _Breach(Exception):
    pass


@dataclass(frozen=True)
class _Outcome:
    frames: Frames
    reward: float
    over: bool
    lives: int


def check_environment(environment: Environment | str, steps: int = 60) -> None:
    """Plays a few games of a registered environment, of at most `steps` random actions each. Raises an AgentError that
    names the first promise that it breaks."""
    record = runnable(environment if isinstance(environment, str) else environment.name)
    with _checking(record, "starting a game"):
        used = start_game(record.name)
        _require(isinstance(used, Simulator), "its simulator is no subclass of agents.Simulator")
    with _checking(record, "the actions' names"):
        _check_names(used.action_names, dimensions(record.name))
    for seed in SEEDS:
        actions = _random_actions(used, seed, steps)
        with _checking(record, f"playing the game of seed {seed}"):
            game = _play(start_game(record.name, seed=seed), actions)
            _require(not game[0].over, "it is over before its first step")
            _check_pictures(record, [outcome.frames for outcome in game])
        with _checking(record, f"playing the game of seed {seed} again"):
            _require_same(game, _play(start_game(record.name, seed=seed), actions), "the same seed and actions")
        if record.restorable:  # in the others, the last game is known to show through
            with _checking(record, f"reset({seed})"):
                used.reset(seed)
                _require_same(game, _play(used, actions), "a simulator that has been used and a new one")
        with _checking(record, f"save and restore in the game of seed {seed}"):
            _check_saving(record, seed, actions, game)
        if record.objects:
            with _checking(record, f"the objects in the game of seed {seed}"):
                _check_objects(record.objects, [outcome.frames.picture for outcome in game])


def check_replay(game: str) -> None:
    """The quick part of that, for a game that no author has checked: it replays the same way, and can be seen."""
    record, first = runnable(game), start_game(game)
    steps = max(4, round(record.steps_per_second or first.steps_per_second))
    actions = _random_actions(first, 0, steps)
    with _checking(record, "playing a game"):
        played = _play(first, actions)
        first.reset(0)
        for again in (start_game(game), first):
            what = "it does not replay the same way, since the same seed and actions"
            _require_same(played, _play(again, actions), what)
        _check_pictures(record, [outcome.frames for outcome in played])


@contextmanager
def _checking(record: Environment, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a plugin's code may raise anything
        cause = error if isinstance(error, _Breach | AgentError) else f"{type(error).__name__}: {error}"
        raise AgentError(f"the environment {record.name} fails at {what}: {str(cause).rstrip('.')}.") from error


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise _Breach(otherwise)


def _random_actions(simulator: Simulator, seed: int, steps: int) -> list[Action]:
    return space_of(simulator.action_names, dimensions(simulator.game)).random(np.random.default_rng(seed), steps)


def _play(simulator: Simulator, actions: Sequence[Action]) -> list[_Outcome]:
    """The start, and what each action led to."""
    outcomes = [_Outcome(simulator.frames, 0, simulator.over, simulator.lives)]
    for action in actions:
        if simulator.over:
            break
        reward = simulator.step(action)
        _require(
            isinstance(reward, int | float | np.number) and np.isfinite(reward),
            f"step must return the reward as one finite number, not {reward!r:.60}",
        )
        outcomes.append(_Outcome(simulator.frames, reward, simulator.over, simulator.lives))
    return outcomes


def _check_names(names: Sequence[str], ranged: Sequence[Dimension]) -> None:
    enough = (1 if ranged else 2) <= len(names) <= MOST_ACTIONS
    _require(not isinstance(names, str) and enough, f"it needs 2 to {MOST_ACTIONS} of them")
    _require([one.name for one in ranged] in ([], list(names)), "they must be those of its `dimensions`")
    _require(all(isinstance(name, str) and name.strip() for name in names), "each must be a word or a few")
    _require(len(set(names)) == len(names), "two actions have the same name")


def _check_pictures(record: Environment, frames: Sequence[Frames]) -> None:
    first = frames[0]
    for step, each in enumerate(frames):
        screen, seen = each.last, each.observation
        _require(
            screen.dtype == np.uint8 and screen.ndim == 3 and screen.shape[2] == 3 and screen.size,
            f"draw must give uint8 of (rows, columns, 3), and step {step} has {screen.dtype} of {screen.shape}",
        )
        _require(screen.shape == first.last.shape, f"the picture changes its size at step {step}")
        _require(_shape(each) == _shape(first), f"the observation changes its shape at step {step}")
        _require(seen is None or (seen.ndim and np.isfinite(seen).all()), f"step {step} observes no finite array")
    _require(
        any((each.last != each.last[0, 0]).any() for each in frames),
        "its frames are blank: every picture is of one colour",
    )
    for strip in record.scoreboard:
        _require(0 <= strip.top < strip.bottom <= len(first.last), "its scoreboard lies outside the picture")


def _shape(frames: Frames) -> tuple[int, ...] | None:
    return None if frames.observation is None else frames.observation.shape


def _require_same(first: Sequence[_Outcome], second: Sequence[_Outcome], what: str, start: int = 0) -> None:
    parts: dict[str, Callable[[_Outcome], object]] = {
        "pictures": lambda outcome: outcome.frames.last.tobytes(),
        "observations": lambda outcome: pickle.dumps(outcome.frames.observation),
        "endings": lambda outcome: outcome.over,
        "lives": lambda outcome: outcome.lives,
        "rewards": lambda outcome: outcome.reward * (outcome is not first[0]),  # none leads to where play is taken up
    }
    for step, (one, other) in enumerate(zip(first, second, strict=False), start):
        for name, part in parts.items():
            _require(part(one) == part(other), f"{what} give different {name} at step {step}")


def _check_saving(record: Environment, seed: int, actions: Sequence[Action], game: Sequence[_Outcome]) -> None:
    middle, simulator = (len(game) - 1) // 2, start_game(record.name, seed=seed)
    _play(simulator, actions[:middle])
    state, rest = simulator.save(), actions[middle:]
    _require_same(game[middle:], _play(simulator, rest), "a game that was saved and one that was not", middle)
    if not record.restorable:
        return
    other = start_game(record.name, seed=seed + 1)
    for target, saved in ((simulator, state), (simulator, state), (other, pickle.loads(pickle.dumps(state)))):
        target.restore(saved)
        _require_same(game[middle:], _play(target, rest), "the restored game and the first", middle)
    simulator.restore(state, seed=5)
    other.restore(state, seed=5)
    _require_same(_play(simulator, rest), _play(other, rest), "two games restored with one seed", middle)


def _check_objects(objects: Objects, screens: Sequence[Screen]) -> None:
    for step, screen in enumerate(screens):
        _require(objects.screen in (None, screen.shape[:2]), f"they are found on a screen of {objects.screen}")
        boxes = resolve(objects.find)(screen.copy())
        _require(
            isinstance(boxes, np.ndarray) and boxes.dtype == np.int64 and boxes.shape[1:] == (5,),
            "find must give int64 of (boxes, 5), also where there is none",
        )
        for kind, top, left, bottom, right in boxes.tolist():
            _require(0 <= kind < len(objects.kinds), f"step {step} has a box of kind {kind}, which has no name")
            inside = 0 <= top < bottom <= screen.shape[0] and 0 <= left < right <= screen.shape[1]
            _require(inside, f"step {step} has a box of {objects.kinds[kind]} that is empty or leaves the picture")
        for kind, top, left, bottom, right in boxes[:1].tolist():
            resolve(objects.paint_over)(painted := screen.copy(), kind, slice(top, bottom), slice(left, right))
            _require((painted != screen).any(), f"paint_over leaves the {objects.kinds[kind]} of step {step} as it is")
