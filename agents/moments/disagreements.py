"""The moments at which two agents differ most, after Amitai and Amir 2022.

One agent plays and the other watches. Where they would act differently, each goes on from that state in its own way."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from agents.agent import Agent
from agents.environments import environment
from agents.errors import AgentError
from agents.moments.survey import SAVE_EVERY, Game, SurveyedStep, saved, survey
from agents.moments.tracking import sight
from agents.playing import Player, Step
from agents.playing.typical import typical
from agents.recording import Recording
from agents.selection import Moment, MomentSet, Selection, unshared
from agents.spec import Frozen

SHARED = 0.25  # of a clip, in which both sides show the same
SEARCHED_SECONDS = (25, 60)  # of each game: the least, and the most beyond one clip's length
TRIED = 4  # forks that are played out for each clip that a game may give, and for two more


class Fork(Frozen):
    """One moment of each agent, in the agents' order. They are as long, and the same until the action of `step`."""

    moments: tuple[Moment, Moment]
    step: int
    distance: float  # between their last steps

    def overlaps(self, other: "Fork") -> bool:
        one, two = self.moments[0], other.moments[0]
        return one.recording.seed == two.recording.seed and one.start < two.stop and two.start < one.stop


def choose_disagreements(one: Agent, other: Agent, selection: Selection) -> list[MomentSet]:
    """Each agent's moments, in one process. A study shares the games out among its workers."""
    if problem := unshared(one.spec, other.spec):
        raise AgentError(f"{one.name} and {other.name} {problem}.")
    return choose_forks(lambda numbers: [find_forks((one, other), selection, each) for each in numbers], selection, ())


def find_forks(
    agents: Sequence[Agent],
    selection: Selection,
    number: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Fork]:
    """Plays the selection's game of this number. The two agents take turns at leading a game."""
    leader, other = agents[number % 2], agents[1 - number % 2]
    length, rate = selection.clip_steps(leader.spec), leader.spec.emulator.steps_per_second
    shared, seed = max(1, round(SHARED * length)), selection.game_seed(number)
    tried = TRIED * (selection.most_per_game + 2)
    seconds = np.clip(tried * selection.seconds, *SEARCHED_SECONDS)
    [(game, surveyed)] = survey(leader, [seed], round(seconds * rate) + length, varied=True)
    player, leading, forks = Player(other, seed), Player(leader, seed), []
    followed, watched = _watch(player, game.recording)
    steps = _surest(leader, game.recording, surveyed, watched, shared, length, tried)
    for done, step in enumerate(sorted(steps), start=1):
        followed.seek(player, step)
        stop = min(step - shared + length, len(surveyed))
        actions, last = list(game.recording.actions[:step]), player.step(other.action_space.preferred(watched[step]))
        actions.append(last.action)
        while player.index < stop and not player.over:
            actions.append((last := player.step()).action)
        # Where either game ends, both clips end, and begin so much earlier.
        start, stop = player.index - length, player.index
        if start >= surveyed[step].since and stop > step + 1:
            game.seek(leading, stop - 1)
            led = leading.step(game.recording.actions[stop - 1])
            own = Recording(agent=other.fingerprint, seed=seed, actions=tuple(actions), finished=player.over)
            pair = [Moment(recording=each, start=start, stop=stop) for each in (game.until(stop), own)]
            if distance := _distance(agents, led, last):
                forks.append(Fork(moments=pair[::-1] if number % 2 else pair, step=step, distance=distance))
        progress(done, len(steps))
    return forks


def choose_forks(
    games: Callable[[range], Sequence[Sequence[Fork]]], selection: Selection, rejected: Collection[str]
) -> list[MomentSet]:
    """Each agent's moments, those that end furthest apart first. `games` gives the forks of the games of these
    numbers. A rejected pair is replaced, and the others keep their places."""
    forks, played = list[Fork](), 0

    def best(chosen: list[Fork], barred: list[Fork]) -> Fork:
        nonlocal played
        used = Counter(fork.moments[0].recording.seed for fork in chosen)
        while True:
            free = (fork for fork in forks if not any(map(fork.overlaps, chain(chosen, barred))))
            fitting = [fork for fork in free if used[fork.moments[0].recording.seed] < selection.most_per_game]
            if fitting:
                return max(fitting, key=lambda fork: fork.distance)
            if played >= selection.episodes or (played >= 4 and not forks):
                raise _too_few(selection, len(chosen), played, bool(forks))
            numbers = range(played, min(played + max(selection.first_games, 2), selection.episodes))
            forks.extend(chain.from_iterable(games(numbers)))
            played = numbers.stop

    chosen, barred = list[Fork](), list[Fork]()
    while len(chosen) < selection.count:
        chosen.append(best(chosen, barred))
    for place in range(len(chosen)):
        while any(moment.key in rejected for moment in chosen[place].moments):
            barred.append(chosen.pop(place))
            chosen.insert(place, best(chosen, barred))
    return [MomentSet(moments=tuple(fork.moments[side] for fork in chosen)) for side in (0, 1)]


def _watch(player: Player, recording: Recording) -> tuple[Game, NDArray[np.float32]]:
    """The game as this player saw it, and what it made of each step."""
    saves, logits = [], []
    for action in recording.actions:
        if player.index % SAVE_EVERY == 0:
            saves.append(saved(player))
        logits.append(player.step(action).logits)
    return Game(recording, tuple(saves)), np.array(logits)


def _surest(
    leader: Agent,
    recording: Recording,
    surveyed: Sequence[SurveyedStep],
    watched: NDArray[np.float32],
    shared: int,
    length: int,
    wanted: int,
) -> list[int]:
    """The steps at which each agent most prefers its own action to the other's. Their values have different units,
    so each preference counts by its rank in the game, and the weaker of the two decides."""
    led = np.array([seen.logits for seen in surveyed])
    usable, gaps = leader.action_space.parting(led, watched, recording.actions)
    usable &= [seen.in_play and seen.since <= step - shared for step, seen in enumerate(surveyed)]
    steps = np.flatnonzero(usable)
    sureness = np.min([gap.argsort(kind="stable").argsort() for gap in gaps[:, steps]], axis=0)
    chosen: list[int] = []
    for step in steps[np.argsort(-sureness, kind="stable")].tolist():
        if len(chosen) < wanted and all(abs(step - other) >= length / 2 for other in chosen):
            chosen.append(step)
    return chosen


def _distance(agents: Sequence[Agent], one: Step, other: Step) -> float:
    """Between features, in the spreads of the two agents' usual play. On a screen it is between the players' places
    if the game knows them, and otherwise the share of pixels that differ."""
    if agents[0].spec.features:
        spread = np.maximum(*(typical(agent).spread for agent in agents))
        return float(np.linalg.norm((one.observation - other.observation).ravel() / np.where(spread > 0, spread, 1)))
    differing = float((one.picture != other.picture).any(axis=2).mean())
    if not environment(one.game).moves:
        return differing
    here, there = (sight(step.game, step.frames, step.ram).player for step in (one, other))
    return float(np.linalg.norm(np.subtract(here, there))) if here and there else differing


def _too_few(selection: Selection, found: int, games: int, differ: bool) -> AgentError:
    opening = f"Found {found} of {selection.count} moments for `select: disagreements` in {games} games."
    if not differ:
        return AgentError(
            f"{opening} The two agents never parted for a clip of {selection.seconds:g} seconds. Lower `seconds`, or "
            "choose agents that differ."
        )
    return AgentError(f"{opening} You can lower `count` or `seconds`; or raise `episodes` from {selection.episodes}.")
