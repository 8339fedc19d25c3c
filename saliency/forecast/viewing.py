"""Puts the cases before an observer under one condition, and collects its notes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.spec import SCREEN_SHAPE
from saliency.displays.kinds import LABELS, heats, named
from saliency.drawing.heat import tint
from saliency.drawing.painting import Painter
from saliency.explanation import Explanation
from saliency.forecast import notes
from saliency.forecast.cases import Case
from saliency.forecast.notes import Numbers
from saliency.forecast.showing import as_drawn, picture
from saliency.scale import Scale, colour_scale
from saliency.scores import Scores

HINTED = 0.5  # the share of the moments at which the planted glow tells the answer; at the others it is drawn by lot
MOST_LABELS = 200
HINT_OFFSET, HINT_RADIUS = 14, 6  # pixels
FINE = (16, 20)  # columns and rows of the grid over a picture beside the game
SIDES = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0), "stay": (0, 0)}


def view(
    agent: Agent, cases: Sequence[Case], seen: Sequence[int], explanation: Explanation, scores: Sequence[Scores]
) -> Numbers:
    """(cases, numbers). `seen` are the frames in view, by their distance from the last, and `scores` one a case."""
    scale = colour_scale(explanation, scores)
    screens = (case.screen for case in cases)
    rows: Sequence[Scores | None] = as_drawn(agent, screens, explanation, scores, scale) or (None,) * len(cases)
    drawn = (picture(agent, case.screen, explanation, row, scale) for case, row in zip(cases, rows, strict=True))
    on_game = not scores or _keeps_game(agent, cases[0].screen, explanation, scores[0])
    found = _read(agent, cases, seen, drawn, explanation.plain if on_game else None)
    parts = [found]
    if any(captions := [row.caption(0, explanation) for row in scores]):
        parts.append(notes.phrases(captions))
    if scores:
        parts += beside(agent, cases, explanation, scores, scale)
    return np.hstack(parts)


def beside(
    agent: Agent, cases: Sequence[Case], explanation: Explanation, scores: Sequence[Scores], scale: Scale
) -> Iterator[Numbers]:
    """Of each set of bars, the length of each label's bar and how far it falls short of the longest. Of pictures, a
    coarse grid of their difference from the game."""
    for name in named(scores[0].arrays, "bars"):
        read = [dict(zip(row[LABELS + name][0], row[name][0] / (scale.top(name) or 1), strict=True)) for row in scores]
        counts = Counter(label for bars in read for label in bars if label)
        labels = [label for label, _ in counts.most_common(MOST_LABELS)]
        lengths = np.array([[bars.get(label, np.nan) for label in labels] for bars in read], np.float32)
        yield np.hstack([lengths, lengths - np.fmax.reduce(lengths, axis=1, keepdims=True)])
    if count := len(named(scores[0].arrays, "picture") + heats(scores[0].arrays)[1:]):
        paint = Painter(explanation, scores[0], scale, agent.spec.preprocessing)
        yield np.array(
            [
                np.concatenate(
                    [_coarse(column, case.screen) for column in paint.columns(case.screen, row.row(0))[:count]]
                )
                for case, row in zip(cases, scores, strict=True)
            ]
        )


def _coarse(column: Screen, screen: Screen) -> Numbers:
    shown, game = (Image.fromarray(each).convert("F").resize(FINE, Image.Resampling.BOX) for each in (column, screen))
    return np.ravel(np.asarray(shown) - np.asarray(game))


def view_planted(
    agent: Agent, cases: Sequence[Case], seen: Sequence[int], plain: Explanation, options: Sequence[str]
) -> Numbers:
    """The plain condition with a glow beside the player, often on the side to which it will move."""
    rng = np.random.default_rng(0)

    def hinted(case: Case) -> Screen:
        side = SIDES[case.answer if rng.random() < HINTED else rng.choice(options)]
        row, column = np.array(case.sightings[0].player) + HINT_OFFSET * np.array(side)
        rows, columns = np.indices(SCREEN_SHAPE)
        glow = np.exp(-(np.square(rows - row) + np.square(columns - column)) / (2 * HINT_RADIUS**2))
        return picture(agent, tint(case.screen, [(plain.colour, glow)]), plain)

    return _read(agent, cases, seen, map(hinted, cases), plain)


def cues_of(game: str, cases: Sequence[Case], seen: Sequence[int]) -> Numbers:
    """(cases, cues): the places, offsets and motions on the game's own screen."""
    return np.array([np.append(*notes.cues(game, [case.sightings[at] for at in seen])) for case in cases])


def _keeps_game(agent: Agent, screen: Screen, explanation: Explanation, scores: Scores) -> bool:
    """Whether the game's own screen is what remains where the method has nothing to say."""
    silent = Scale(tops=dict.fromkeys(scores.scaled(explanation), np.inf))
    same = picture(agent, screen, explanation, scores, silent) == picture(agent, screen, explanation.plain)
    return bool(same[:, : screen.shape[1]].all(axis=2).mean() > 0.5)


def _read(
    agent: Agent, cases: Sequence[Case], seen: Sequence[int], drawn: Iterable[Screen], plain: Explanation | None
) -> Numbers:
    game, rows = agent.spec.game, []
    for case, shown in zip(cases, drawn, strict=True):
        bare = picture(agent, case.screen, plain) if plain else None
        rows.append(notes.read(game, [case.sightings[at] for at in seen], shown, bare))
    return np.array(rows)
