"""Scores and draws the last frame of each case, as a condition shows it to people."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.recording import Recording
from saliency.clip import Clip, up_to
from saliency.displays.kinds import REAL
from saliency.displays.scoreboard import without_score
from saliency.drawing.brightness import gained, matching_gain
from saliency.drawing.painting import Painter
from saliency.drawing.player import follow
from saliency.explanation import STILLS, Explanation, Scoring
from saliency.forecast.cases import Batch
from saliency.rendering import still_steps
from saliency.scale import Scale
from saliency.scores import Scores
from saliency.scoring import method_of, score_clip, whole_clip
from saliency.shot import Shot

RECENT = 0.15  # seconds at a clip's end, over which an observer reads motion
MATCHED = 80  # pictures, as many as a clip has


def recent_steps(agent: Agent, length: int) -> int:
    return min(max(1, round(RECENT * agent.spec.emulator.steps_per_second)), length - 1)


def glances(agent: Agent, explanation: Explanation, length: int) -> list[int]:
    """The frames that an observer sees of a clip of that many steps, by their distance from the last."""
    if explanation.layout != "stills":
        return [0, recent_steps(agent, length)]
    shot = Shot(agent, Recording(agent=agent.fingerprint, seed=0, actions=(0,) * length), 0, length)
    return [length - 1 - step for step in reversed(still_steps(shot, STILLS, explanation))]


def score_lasts(agent: Agent, batch: Batch, scoring: Scoring, cache: Path | None, device: str) -> list[Scores]:
    """The scores of each case's last step. One game's cases pass as one clip, since some methods take long to start."""
    lasts = [step.index for step in batch.cases.values()]
    if whole_clip(scoring):
        rows = []
        for last in lasts:
            start, game = last + 1 - batch.length, up_to(batch.game.recording, last + 1)
            clip = Clip(agent, game.seed, start, batch.steps(list(range(start, last + 1))), cache, device, game)
            rows.append(_row(score_clip(clip, scoring), -1))
        return rows
    seconds = max(method_of(each).run_up for each in (scoring, scoring.wrapped))
    run_up = math.ceil(seconds * agent.spec.emulator.steps_per_second)
    wanted = sorted({index for last in lasts for index in range(last - min(run_up, batch.length - 1), last + 1)})
    scores = score_clip(Clip(agent, batch.game.recording.seed, 0, batch.steps(wanted), cache, device), scoring)
    return [_row(scores, wanted.index(last)) for last in lasts]


def _row(scores: Scores, row: int) -> Scores:
    return Scores(scores.scoring, 0, {name: array[[row]] for name, array in scores.arrays.items()})


def picture(
    agent: Agent, screen: Screen, explanation: Explanation, scores: Scores | None = None, scale: Scale | None = None
) -> Screen:
    """What `shot.frames` draws of the game at one step. That would replay the whole game, which takes too long."""
    spec, scores = agent.spec, scores if explanation.method else None
    game = without_score(screen, spec.game) if explanation.hide_score else screen
    ring = next(follow([(0, screen)], spec.game))[2] if explanation.marks_player(spec.game) else None
    return Painter(explanation, scores, scale, spec.preprocessing).game(game, scores.row(0) if scores else None, ring)


def as_drawn(
    agent: Agent, screens: Iterable[Screen], explanation: Explanation, scores: Sequence[Scores], scale: Scale
) -> Sequence[Scores]:
    """Scores that stand in for a real map's are made as bright as that, judging by the first few."""
    if not scores or REAL + (name := next(iter(scores[0].scaled(explanation)), "")) not in scores[0].arrays:
        return scores
    paint = Painter(explanation, scores[0], scale, agent.spec.preprocessing)
    rows = zip(map(paint.ground, screens), (one.row(0) for one in scores[:MATCHED]), strict=False)
    gain = matching_gain(rows, name, scale, paint.overlay)
    return [replace(one, arrays={**one.arrays, name: gained(one[name], gain, scale, name)}) for one in scores]
