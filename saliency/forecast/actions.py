"""Cases and notes where the answer is the agent's next action.

An observer knows what the agent did lately. Where the agent sees features it reads them and their changes exactly,
which no person can. Elsewhere it gets a coarse grid of the picture. Either way it gets one of what is drawn on it."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.moments.candidates import CandidateMoment
from agents.moments.cues import Cues
from agents.moments.survey import SurveyedStep
from agents.playing import Step
from agents.playing.replaying import record
from saliency.displays.kinds import ON_GAME
from saliency.explanation import Explanation
from saliency.forecast import notes
from saliency.forecast.cases import Case, Sampler
from saliency.forecast.hardness import best_rule
from saliency.forecast.notes import Numbers
from saliency.forecast.showing import as_drawn, picture
from saliency.forecast.viewing import FINE, HINTED, beside
from saliency.scale import colour_scale
from saliency.scores import Scores
from saliency.scoring import score


@dataclass(frozen=True, eq=False)
class ActionCase(Case):
    cues: Cues
    shape: tuple[int, ...]  # of the screen. Empty where features stand for it

    @property
    def screen(self) -> Screen:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(self.shape)


class ActionSampler(Sampler):
    def _case(self, one: CandidateMoment, steps: list[Step], by_lot: bool, fluke: bool) -> tuple[bytes, Case]:
        last = steps[-1]
        shown = last.picture if self.drawn else np.zeros(0, np.uint8)
        packed = zlib.compress(shown.tobytes(), 1)
        scene = one.thumbnail.round(2).tobytes()
        return scene, ActionCase(one.seed, str(one.answer), by_lot, fluke, {}, packed, one.cues, shown.shape)

    def _surprising(
        self, found: Sequence[Sequence[CandidateMoment]], games: Sequence[Sequence[SurveyedStep]]
    ) -> set[CandidateMoment]:
        """Those at which the best rule on one cue is wrong."""
        if not (candidates := [one for some in found for one in some]):
            return set()
        right = best_rule(_table(candidates), np.array([one.answer for one in candidates]), np.ones(len(candidates)))
        return {one for one, foreseen in zip(candidates, right, strict=True) if not foreseen}


def needs_screens(agent: Agent, explanation: Explanation, cache: Path | None) -> bool:
    """The game of an agent on features is dear to draw, and a method may give it bars in place of a map or beside one.
    One step tells which."""
    if not agent.spec.features or (explanation.method and explanation.shown.may_show("picture")):
        return True
    if not (explanation.method and explanation.shown.may_show(*ON_GAME)):
        return False
    return _marks_game(score(agent, record(agent, 0, 1), 0, 1, explanation.scoring, cache=cache), explanation)


def view(
    agent: Agent, cases: Sequence[ActionCase], seen: Sequence[int], explanation: Explanation, scores: Sequence[Scores]
) -> Numbers:
    scale, parts = colour_scale(explanation, scores), [_table(cases)]
    features = bool(agent.spec.features)
    marked = scores and _marks_game(scores[0], explanation)
    if marked or not features:
        rows = as_drawn(agent, (case.screen for case in cases), explanation, scores, scale) or (None,) * len(cases)
        drawn = (picture(agent, case.screen, explanation, row, scale) for case, row in zip(cases, rows, strict=True))
        grids = np.array([[*_grids(*pair)] for pair in zip(cases, drawn, strict=True)])
        # Features stand for the game's own picture, in the plain condition too.
        parts.append(grids[:, 1] if features else grids.reshape(len(cases), -1))
    if any(captions := [row.caption(0, explanation) for row in scores]):
        parts.append(notes.phrases(captions))
    if scores:
        parts += beside(agent, cases, explanation, [row.displayed(explanation) for row in scores], scale)
    return np.hstack(parts)


def view_planted(
    agent: Agent, cases: Sequence[ActionCase], seen: Sequence[int], plain: Explanation, options: Sequence[str]
) -> Numbers:
    """The plain condition with a bar for each action, of which the long one is often the answer's."""
    rng = np.random.default_rng(0)
    hints = np.array([case.answer if rng.random() < HINTED else rng.choice(options) for case in cases])
    return np.hstack([view(agent, cases, seen, plain, ()), hints[:, None] == np.array(options)], dtype=np.float32)


def cues_of(game: str, cases: Sequence[ActionCase], seen: Collection[int]) -> Numbers:
    return _table(cases)


def _marks_game(scores: Scores, explanation: Explanation) -> bool:
    return bool(scores.maps(explanation) or scores.objects(explanation))


def _table(cases: Sequence[ActionCase] | Sequence[CandidateMoment]) -> Numbers:
    names = dict.fromkeys(name for case in cases for name in case.cues)
    return np.array([[case.cues.get(name, np.nan) for name in names] for case in cases], np.float32)


def _grids(case: ActionCase, shown: Screen) -> Iterator[Numbers]:
    """Of the game, and of what was drawn on it."""
    game = case.screen.astype(np.float32)
    for plane in (game, np.abs(shown[:, -game.shape[1] :] - game)):
        yield np.asarray(Image.fromarray(plane.mean(axis=2)).resize(FINE, Image.Resampling.BOX)).ravel()
