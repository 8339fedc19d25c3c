"""The moments that observers learn from and are tested on, taken from games that no study uses.

Some are drawn by lot. In ordinary play the player's own place or motion gives most answers away, so more are added at
which it does not. A study asks only about moves that come back under replay, and those additions must too.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.moments.candidates import CandidateMoment
from agents.moments.next_action import replayer_for, scout_for
from agents.moments.survey import Game, SurveyedStep, survey
from agents.moments.tracking import Sighting, sight
from agents.playing import Player, Step
from agents.selection import MAX_EPISODES, Selection
from agents.spec import SCREEN_SHAPE
from saliency.forecast.hardness import best_rule
from saliency.forecast.notes import landmarks

FIRST_SEED = 2**63  # a study file can neither search nor name a game from here on
WAVE = 4  # games played side by side
BY_LOT, ADDED = 40, 40  # the most moments of each sort from one game
APART = 0.2  # seconds; closer moments cost as much as any other and teach little more
REPLAYS = 2  # the study's twenty would take ten minutes; two remove most moves that were chance
ALIKE = 4  # pixels within which the objects of two scenes count as in one place
NEAR = 4  # steps that are played sooner than a saved position is restored


@dataclass(frozen=True, eq=False)
class Case:
    """A moment with its answer. It holds nothing else from after the clip's end."""

    seed: int
    answer: str
    by_lot: bool
    fluke: bool  # a surprising move that did not come back under replay
    sightings: dict[int, Sighting]  # by their distance in steps from the clip's last, which is 0
    packed: bytes  # the last screen

    @property
    def screen(self) -> Screen:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(*SCREEN_SHAPE, 3)


@dataclass(frozen=True)
class Batch:
    """One game's cases."""

    game: Game
    cases: dict[Case, Step]  # with the last step of each one's clip
    length: int  # of a clip, in steps
    player: Player

    def steps(self, indices: Sequence[int]) -> Iterator[Step]:
        """Those steps of the game, in rising order."""
        kept = {step.index: step for step in self.cases.values()}
        return map(kept.__getitem__, indices) if kept.keys() >= set(indices) else _play(self.game, self.player, indices)


class Sampler:
    """Finds moments of the kind that a selection asks for, and sights each at some distances from its last step."""

    def __init__(self, agent: Agent, selection: Selection, distances: Collection[int], drawn: bool = True) -> None:
        self.drawn = drawn  # whether any condition needs the screen
        self._agent, self._distances = agent, sorted(distances, reverse=True)
        self._scout, self._player = scout_for(agent.spec, selection, True), Player(agent, 0)
        replayed = selection.model_copy(update={"replays": REPLAYS, "stability": 1.0})
        self._replayer = replayer_for(agent, replayed) if selection.stability else None
        self._rate = agent.spec.emulator.steps_per_second
        self._scenes: set[bytes] = set()

    def games(self, count: int, seconds: float, seed: int) -> Iterator[Batch]:
        seeds = [FIRST_SEED + seed * MAX_EPISODES + number for number in range(count)]
        steps = self._scout.length + round(seconds * self._rate)
        for first in range(0, count, WAVE):
            played = survey(self._agent, seeds[first : first + WAVE], steps, varied=True)
            found = [list(self._scout.candidates(*game)) for game in played]
            surprising = self._surprising(found, [surveyed for _, surveyed in played])
            for (game, _), candidates in zip(played, found, strict=True):
                yield Batch(game, dict(self._cases(candidates, surprising)), self._scout.length, self._player)

    def _cases(
        self, candidates: Sequence[CandidateMoment], surprising: set[CandidateMoment]
    ) -> Iterator[tuple[Case, Step]]:
        lots = sorted(candidates, key=lambda one: zlib.crc32(f"{one.seed}:{one.stop}".encode()))
        by_lot = self._spread(lots, [], BY_LOT)
        for one in self._spread([one for one in lots if one in surprising], by_lot, ADDED):
            fluke = bool(one in surprising and self._replayer and not self._replayer.stability(one))
            if fluke and one not in by_lot:
                continue
            steps = list(_play(one.game, self._player, [one.stop - 1 - back for back in self._distances]))
            scene, case = self._case(one, steps, one in by_lot, fluke)
            # An agent with a set route meets a scene in many games, and an observer would only have to recall it.
            if scene not in self._scenes:
                self._scenes.add(scene)
                yield case, steps[-1]

    def _case(self, one: CandidateMoment, steps: list[Step], by_lot: bool, fluke: bool) -> tuple[bytes, Case]:
        """With what tells its scene from others."""
        last = steps[-1]
        sightings = {last.index - step.index: sight(step.game, step.frames, step.ram) for step in steps}
        case = Case(one.seed, str(one.answer), by_lot, fluke, sightings, zlib.compress(last.picture.tobytes(), 1))
        return (landmarks(last.game, sightings[0]) // ALIKE).tobytes(), case

    def _surprising(
        self, found: Sequence[Sequence[CandidateMoment]], games: Sequence[Sequence[SurveyedStep]]
    ) -> set[CandidateMoment]:
        """Those at which the best rule on the player's own place or motion is wrong."""
        cues = {
            one: np.append(one.player or (), np.subtract(one.player or (), surveyed[one.stop - 2].player or ()))
            for candidates, surveyed in zip(found, games, strict=True)
            for one in candidates
        }
        if not cues:
            return set()
        answers = np.array([one.answer for one in cues])
        right = best_rule(np.array(list(cues.values()), np.float32), answers, np.ones(len(cues)))
        return {one for one, foreseen in zip(cues, right, strict=True) if not foreseen}

    def _spread(
        self, candidates: Sequence[CandidateMoment], kept: list[CandidateMoment], more: int
    ) -> list[CandidateMoment]:
        most = len(kept) + more
        for one in candidates:
            if len(kept) < most and all(abs(one.stop - other.stop) >= APART * self._rate for other in kept):
                kept = [*kept, one]
        return kept


def _play(game: Game, player: Player, indices: Sequence[int]) -> Iterator[Step]:
    for index in indices:
        if index == indices[0] or index - player.index > NEAR:
            game.seek(player, index)
        while player.index < index:
            player.step(game.recording.actions[player.index])
        yield player.step(game.recording.actions[index])
