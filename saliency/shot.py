"""A stretch of one recorded game, and its frames under an explanation."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from agents.agent import Agent
from agents.environments import environment, frames_per_step, screen_shape
from agents.environments.frames import Screen
from agents.playing.replaying import film
from agents.recording import Recording
from agents.spec import Preprocessing
from saliency.clip import check_span
from saliency.displays.kinds import REAL, Arrays, named
from saliency.displays.scoreboard import without_score
from saliency.drawing.brightness import gained, matching_gain
from saliency.drawing.painting import Painter, detail, is_large
from saliency.drawing.player import LOOK_BACK, Ring, follow
from saliency.drawing.video import ZOOM
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.scale import Scale, colour_scale
from saliency.scores import Scores


class GameView(NamedTuple):
    step: int
    game: Screen
    ring: Ring | None


class Drawable(ABC):
    """What drawing needs of the steps from `start` to before `stop`. The scores may cover more steps; a plain clip
    needs none."""

    start: int
    stop: int
    scores: Scores | None

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    @abstractmethod
    def steps_per_second(self) -> float: ...

    @property
    @abstractmethod
    def large(self) -> bool:
        """Whether its screen is shown at its own size."""

    @abstractmethod
    def views(self, explanation: Explanation, only: Container[int] | None) -> Iterator[GameView]:
        """The game's pictures of all steps, or the first of each step in `only`."""

    @property
    def frames_per_step(self) -> int:
        return 1

    @property
    def preprocessing(self) -> Preprocessing:
        """Where on the screen the network's input lies."""
        return Preprocessing()

    def without_score(self, screen: Screen) -> Screen:
        return screen

    @property
    def fps(self) -> float:
        return self.steps_per_second * self.frames_per_step

    def fineness(self, explanation: Explanation) -> int:
        """How many pixels of its frames stand for one of the screen, along each side."""
        return 1 if self.large else detail(explanation, self.scores)

    def zoom(self, explanation: Explanation) -> int:
        """By how much its frames are enlarged."""
        return 1 if self.large else ZOOM // self.fineness(explanation)

    def problems(self, explanation: Explanation) -> str:
        """Why it cannot be drawn in that way, if it cannot."""
        return ""


@dataclass(frozen=True)
class Shot(Drawable):
    """The steps from `start` to before `stop`. The scores may cover more steps; a plain clip needs none."""

    agent: Agent
    recording: Recording
    start: int
    stop: int
    scores: Scores | None = None
    paused: bool = False  # whether it ends on its last step's first frame, before that step's action shows

    def __post_init__(self) -> None:
        check_span(self.recording, self.start, self.stop)

    @property
    def steps_per_second(self) -> float:
        return self.agent.spec.emulator.steps_per_second

    @property
    def frames_per_step(self) -> int:
        return frames_per_step(self.agent.spec.game)

    @property
    def preprocessing(self) -> Preprocessing:
        return self.agent.spec.preprocessing

    @property
    def large(self) -> bool:
        game = self.agent.spec.game
        return not environment(game).joystick and is_large(screen_shape(game))

    def without_score(self, screen: Screen) -> Screen:
        return without_score(screen, self.agent.spec.game)

    def problems(self, explanation: Explanation) -> str:
        return _problems(self.agent, explanation)

    def views(self, explanation: Explanation, only: Container[int] | None) -> Iterator[GameView]:
        name = self.agent.spec.game
        if explanation.marks_player(name):
            seen = follow(film(self.agent, self.recording, max(self.start - LOOK_BACK, 0), self.stop), name)
        else:
            explained = range(self.stop - 1 if explanation.at_decision else self.start, self.stop)
            numbered = explained if explanation.names_features(self.agent.spec) else ()
            screens = film(self.agent, self.recording, self.start, self.stop, between=only is None, numbered=numbered)
            seen = ((index, screen, None) for index, screen in screens)
        for index, screen, ring in seen:
            if index >= self.start and (only is None or index in only):
                yield GameView(index, self.without_score(screen) if explanation.hide_score else screen, ring)
            if self.paused and index == self.stop - 1:
                return


def check(agent: Agent, explanation: Explanation) -> None:
    if problems := _problems(agent, explanation):
        raise SaliencyError(problems)


def _problems(agent: Agent, explanation: Explanation) -> str:
    problems = explanation.problems(agent.spec)
    return f"{agent.name}: {'; '.join(problems)}." if problems else ""


def frames(
    shot: Drawable, explanation: Explanation, scale: Scale | None, only: Container[int] | None = None
) -> Iterator[Screen]:
    """The pictures of all steps (or the first of each step in `only`), at the screen's size times `fineness`.
    With no scale the shot gets its own."""
    return (paint(game, row, ring) for paint, game, row, ring in layers(shot, explanation, scale, only))


def layers(
    shot: Drawable, explanation: Explanation, scale: Scale | None, only: Container[int] | None = None
) -> Iterator[tuple[Painter, Screen, Arrays | None, Ring | None]]:
    """What each of `frames` is painted from."""
    if problems := shot.problems(explanation):
        raise SaliencyError(problems)
    scores = None
    if explanation.method:
        if shot.scores is None:
            raise SaliencyError(f"a clip with the {explanation.explain} method needs scores.")
        scores = shot.scores.span(shot.start, shot.stop)
        scores.check(explanation)
        scale = scale or colour_scale(explanation, [scores])
        scores = as_drawn(scores, shot, explanation, scale, only).displayed(explanation)
    paint = Painter(explanation, scores, scale, shot.preprocessing)
    for index, game, ring in shot.views(explanation, only):
        row = scores.row(index) if scores else None
        if row and explanation.hide_score:  # a picture of the screen's size, as what-if's, shows the score too
            screens = [name for name in named(row, "picture") if row[name].shape == game.shape]
            row |= {name: shot.without_score(row[name]) for name in screens}
        plain = explanation.at_decision and index < shot.stop - 1 and not explanation.mark_player
        yield paint, game, row, None if plain else ring


def as_drawn(
    scores: Scores, shot: Drawable, explanation: Explanation, scale: Scale, only: Container[int] | None = None
) -> Scores:
    """The motion sham's scores, made as bright as the real map in these pictures. Any others stay as they are."""
    name = next(iter(scores.scaled(explanation)), "")
    if REAL + name not in scores.arrays:
        return scores
    paint = Painter(explanation, scores, scale, shot.preprocessing)
    steps = ((paint.ground(view.game), scores.row(view.step)) for view in shot.views(explanation, only))
    gain = matching_gain(steps, name, scale, paint.overlay)
    return replace(scores, arrays={**scores.arrays, name: gained(scores[name], gain, scale, name)})
