"""Plays games and keeps what the choice of moments needs of each step, in a few hundred bytes."""

import pickle
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from agents.agent import Agent
from agents.environments import environment
from agents.environments.frames import Point
from agents.environments.maze import Crossing
from agents.moments.cues import Places, places
from agents.moments.rules import pulls
from agents.moments.tracking import nearest_crossing, sight
from agents.opening import opening_actions
from agents.playing import Player, Step, step_together
from agents.playing.replaying import BOOKMARK_EVERY, bookmark, replay
from agents.playing.typical import typical
from agents.recording import Recording
from agents.selection import Moment
from agents.spec import Action

LONGEST_GAME = 300  # seconds searched of each game, beyond one clip's length
SAVE_EVERY = 16  # steps
IDLE_SECONDS = 20  # out of play for so long, the agent is not going to serve
REFILL = 12  # so many more objects than a step before are a new wall, wave or maze
THUMBNAIL = (12, 12)
MOST_CUES = 32  # features that blind rules may read. Of a grid's hundreds, they are those that vary most


@dataclass(frozen=True, slots=True)
class SurveyedStep:
    """One step."""

    in_play: bool
    player: Point | None  # None out of play, and in games whose player is not known
    since: int  # the first step after the last lost life or reset, and after the opening
    pulls: dict[str, str]
    crossing: Crossing | None
    value: float | None  # None without a critic
    thumbnail: NDArray[np.float32]  # (144,), or how unusual each feature is
    checksum: int  # of the screen, or of the features
    places: Places
    action: Action = 0
    features: dict[int, float] = field(default_factory=dict)  # by their index
    logits: tuple[float, ...] = ()
    askable: bool = True  # whether people may be asked for its action


@dataclass(frozen=True)
class Game:
    """A recording, with saved positions from which any of its steps is soon reached again."""

    recording: Recording
    saves: tuple[bytes, ...]

    def seek(self, player: Player, step: int) -> None:
        # These bytes never left this process.
        player.restore(pickle.loads(zlib.decompress(self.saves[step // SAVE_EVERY])))
        while player.index < step:
            player.step(self.recording.actions[player.index])

    def until(self, stop: int) -> Recording:
        whole = self.recording
        return (
            whole
            if stop >= len(whole)
            else whole.model_copy(update={"actions": whole.actions[:stop], "finished": False})
        )


def saved(player: Player) -> bytes:
    return zlib.compress(pickle.dumps(player.save()), 1)


def survey(
    agent: Agent, seeds: Sequence[int], steps: int, *, patient: bool = False, varied: bool = False
) -> list[tuple[Game, list[SurveyedStep]]]:
    """Plays one game for each seed, side by side, for at most `steps`. Unless `patient`, an idle game is given up.
    No clip of a `varied` game shows its opening."""
    watchers = [_Watcher(agent, seed, opening_actions(agent.spec, seed) if varied else ()) for seed in seeds]
    most_idle = steps if patient else IDLE_SECONDS * agent.spec.emulator.steps_per_second
    for index in range(steps):
        going = [watcher for watcher in watchers if not watcher.player.over and watcher.idle <= most_idle]
        if not going:
            break
        if index % SAVE_EVERY == 0:
            for watcher in going:
                watcher.saves.append(saved(watcher.player))
        forced = [watcher.opening[index] if index < len(watcher.opening) else None for watcher in going]
        for watcher, step in zip(going, step_together([watcher.player for watcher in going], forced), strict=True):
            watcher.note(step)
        if len(watchers) == 1 and (index + 1) % BOOKMARK_EVERY == 0:
            bookmark(watchers[0].player, watchers[0].game().recording)
    return [(watcher.game(), watcher.surveyed) for watcher in watchers]


def revisit(agent: Agent, moment: Moment) -> list[SurveyedStep]:
    """The steps of a moment's clip. Only what those screens tell is filled in rightly."""
    watcher = _Watcher(agent, moment.recording.seed)
    for step in replay(agent, moment.recording, moment.start, moment.stop):
        watcher.note(step)
    return watcher.surveyed


def replayed(agent: Agent, seed: int, steps: int) -> Iterator[Recording]:
    """The ways in which the game of a seed is played: as it comes, and as a search plays it."""
    for varied in dict.fromkeys([False, bool(opening_actions(agent.spec, seed))]):
        yield survey(agent, [seed], steps, patient=True, varied=varied)[0][0].recording


class _Watcher:
    def __init__(self, agent: Agent, seed: int, opening: Sequence[int] = ()) -> None:
        self.agent, self.seed, self.opening, self.player = agent, seed, opening, Player(agent, seed)
        self.actions: list[Action] = []
        self.surveyed: list[SurveyedStep] = []
        self.saves: list[bytes] = []
        self.idle, self._objects, self._since = 0, 0, len(opening)
        self._lives, self._record = self.player.emulator.lives, environment(agent.spec.game)
        spread = typical(agent).spread if agent.spec.features else np.zeros(0)
        self._read = sorted(index for index in np.argsort(-spread, kind="stable")[:MOST_CUES].tolist() if spread[index])

    def game(self) -> Game:
        played = Recording(
            agent=self.agent.fingerprint, seed=self.seed, actions=tuple(self.actions), finished=self.player.over
        )
        return Game(played, tuple(self.saves))

    def _thumbnail(self, step: Step) -> NDArray[np.float32]:
        """Of the last frame that the agent saw. Features stand for the picture, which then need not be drawn."""
        if self.agent.spec.features:
            return typical(self.agent).unusual(step.observation)
        if step.frames.observation is None:
            newest = step.observation[self.agent.spec.preprocessing.stack - 1]
        else:
            newest = step.frames.last.mean(axis=2, dtype=np.float32) / 255
        return np.asarray(Image.fromarray(newest).resize(THUMBNAIL, Image.Resampling.BOX)).ravel()

    def note(self, step: Step) -> None:
        checksum = zlib.crc32((step.observation if self.agent.spec.features else step.frames.last).data)
        player, crossing, guesses, seen, objects = None, None, {}, {}, 0
        if self._record.moves:
            sighting = sight(step.game, step.frames, step.ram)
            player, objects = sighting.player, len(sighting.boxes)
            if in_play := player is not None:
                crossing = nearest_crossing(step.game, step.frames.last, player)
                guesses = pulls(step.game, sighting, player, crossing)
                seen = places(step.game, sighting, player)
        else:
            in_play = not self.surveyed or checksum != self.surveyed[-1].checksum
        if step.lives < self._lives or objects > self._objects + REFILL:
            self._since = max(step.index, self._since)
        scene = in_play, player, self._since, guesses, crossing, step.value, self._thumbnail(step), checksum, seen
        features = dict(zip(self._read, step.observation.ravel()[self._read].tolist(), strict=True))
        decision = step.action, features, tuple(step.logits.tolist())
        self.surveyed.append(SurveyedStep(*scene, *decision, self.player.emulator.askable))
        self.actions.append(step.action)
        self.idle = 0 if in_play else self.idle + 1
        self._lives, self._objects = step.lives, objects
        if self._record.penalty_is_loss and step.reward < 0:
            self._since = step.index + 1
