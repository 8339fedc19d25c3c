"""One game in progress: the environment, the agent that watches it, and the explanation of its present state."""

import hashlib
import math
from collections import OrderedDict, deque
from collections.abc import Container, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from agents import plugins
from agents.agent import Agent
from agents.environments.actions import action_labels
from agents.environments.frames import Screen
from agents.errors import AgentError
from agents.playing.player import Player, Step
from agents.recording import Recording
from saliency.clip import Clip
from saliency.displays.kinds import LABELS, kind_of, messages_in
from saliency.drawing import beside
from saliency.drawing.player import follow
from saliency.explanation import Explanation
from saliency.live.states import Chart, Figure
from saliency.scale import Scale
from saliency.scores import Scores
from saliency.scoring import run, score_clip
from saliency.shot import GameView, Shot, layers

FORBIDDEN = 1e9  # stands for the loss of an action that the agent rules out altogether
MOST_PICTURES = 512
_pictures: OrderedDict[bytes, bytes] = OrderedDict()  # PNGs by a hash of their pixels, since a small game repeats them


@dataclass(frozen=True)
class Still(Shot):
    """The present state, whose picture is at hand and needs no replay."""

    screen: Screen | None = None

    def views(self, explanation: Explanation, only: Container[int] | None) -> Iterator[GameView]:
        assert self.screen is not None
        name = self.agent.spec.game
        ring = next(follow([(self.start, self.screen)], name))[2] if explanation.marks_player(name) else None
        yield GameView(self.start, self.without_score(self.screen) if explanation.hide_score else self.screen, ring)

    def problems(self, explanation: Explanation) -> str:
        return ""  # They were looked for when the study was checked.


class LiveGame:
    def __init__(self, agent: Agent, seed: int, explanation: Explanation, steps_per_move: int = 1) -> None:
        self.agent, self.seed, self.explanation, self._held = agent, seed, explanation, steps_per_move
        self.actions: list[int] = []
        self.rewards: list[float] = []
        self.earlier_losses: list[float] = []
        self._player, self._taken = Player(agent, seed), list[int]()
        run_up = max((method.run_up for method in explanation.methods), default=0)
        self._recent = deque[Step](maxlen=math.ceil(run_up * agent.spec.emulator.steps_per_second))
        self._think()

    @property
    def over(self) -> bool:
        return self._player.over

    def move(self, action: int) -> None:
        reward = 0.0
        for _ in range(self._held):
            if not self.over:
                self._recent.append(step := self._player.step(action))
                self._taken.append(action)
                reward += step.reward
        if not math.isfinite(reward):
            raise AgentError(f"the environment gave a reward of {reward}.")
        self.actions.append(action)
        self.rewards.append(float(reward))
        self.earlier_losses = self.losses
        self._think()

    def _think(self) -> None:
        self._output = self.agent.think(self._player.view.observation[None], self._player.state)
        values = self._output.logits[0].numpy().astype(np.float64)
        if not np.isfinite(values.max()):
            raise AgentError("the agent's values are no numbers in this state.")
        self.losses: list[float] = np.minimum(values.max() - values, FORBIDDEN).tolist()

    def scores(self, action: int, cache: Path | None = None, *, guarded: bool = False) -> Scores | None:
        """Those of the present state, with `action` as the advice. No method learns what follows. In a process
        that is `guarded` against hangs and crashes, a plugin's method needs no process of its own."""
        if (scoring := self.explanation.scoring) is None:
            return None
        player, emulator, output = self._player, self._player.emulator, self._output
        now = Step(
            index=player.index,
            game=emulator.game,
            frames=player.frames,
            view=player.view,
            state=player.state,
            logits=output.logits[0].numpy(),
            value=None if output.value is None else float(output.value[0]),
            action=action,
            reward=0.0,
            ram=emulator.ram,
            lives=emulator.lives,
            advised=action,
        )
        steps = [now] if self.explanation.whole_clip else [*self._recent, now]
        clip = Clip(self.agent, self.seed, steps[0].index, iter(steps), cache, recording=self._recording(action))
        if guarded and (origin := scoring.origin) and plugins.is_imported(origin.module, origin.source):
            scores = Scores(scoring, clip.start, run(clip, scoring))
        else:
            scores = score_clip(clip, scoring)
        return scores.span(now.index, now.index + 1)

    def still(self, scores: Scores | None = None) -> Still:
        player, numbered = self._player, scores and self.explanation.names_features(self.agent.spec)
        screen = player.emulator.draw_numbered() if numbered else player.frames.picture
        return Still(self.agent, self._recording(0), player.index, player.index + 1, scores, screen=screen)

    def drawn(self, scores: Scores | None, scale: Scale | None) -> tuple[Screen, list[Figure | Chart | str]]:
        """The game's picture, which has one size under every explanation, and what stands beside it."""
        explanation, still = self.explanation if scores else self.explanation.plain, self.still(scores)
        paint, game, row, ring = next(layers(still, explanation, scale))
        if not (scores and row and scale):
            return ring.on(game) if ring else game, []
        messages = (*messages_in(scores.arrays), *self.agent.feature_names, *action_labels(self.agent.spec))
        known = {str(message): message for message in messages}

        def words(text: object) -> str:
            """Scores hold only the English of our messages."""
            return known.get(str(text), str(text))

        panels: list[Figure | Chart | str] = []
        ground = paint.ground(game)
        picture = paint.overlay(ground, row)
        if ground is not game:  # Under `layout: beside` the map lies on a dimmed copy.
            panels.append(Figure("", png(picture)))
            picture = game
        for name in beside.among(list(row)):
            if kind_of(name) == "bars":
                top = 1 if explanation.shown.percent else scale.top(name) or 1
                bars = zip(row[LABELS + name], row[name].tolist(), strict=True)
                shown = [(words(label), value, min(1, max(-1, value / top))) for label, value in bars if label]
                panels.append(Chart(shown, name in scale.signed))
            elif kind_of(name) == "text":
                panels.append(words(row[name]))
            else:
                unlabelled = row | {LABELS + name: np.array("")}
                column = beside.column(game, unlabelled, name, explanation, scale, still.preprocessing, 1)
                panels.append(Figure(words(row.get(LABELS + name, "")), png(column)))
        if (caption := explanation.shown.caption) in scores.arrays:
            panels.append(words(scores[caption][0]))
        return ring.on(picture) if ring else picture, panels

    def _recording(self, action: int) -> Recording:
        return Recording(agent=self.agent.fingerprint, seed=self.seed, actions=(*self._taken, action))


def png(picture: Screen) -> bytes:
    picture = np.ascontiguousarray(picture)
    key = hashlib.sha1(picture.data, usedforsecurity=False).digest() + repr(picture.shape).encode()
    if key not in _pictures:
        Image.fromarray(picture).save(file := BytesIO(), "PNG")
        _pictures[key] = file.getvalue()
        if len(_pictures) > MOST_PICTURES:
            _pictures.popitem(last=False)
    return _pictures[key]
