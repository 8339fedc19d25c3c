"""The moments of one game that a clip set could use, judged from the recording alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from agents.environments import environment
from agents.environments.frames import Point
from agents.moments.cues import Cues, read_cues
from agents.moments.importance import measure_for
from agents.moments.rules import KEEPS_GOING, VECTORS
from agents.moments.survey import Game, SurveyedStep
from agents.moments.tracking import OPPOSITE, STILL, heading, net_move
from agents.selection import Moment, Selection
from agents.spec import AgentSpec

LEAD_IN = 1.0  # seconds at the end of a clip that must be in play, so that the viewer can follow
RECENT = 0.15  # seconds over which "keeps going" reads the direction
PEAK = 0.2  # seconds on either side within which a highlight is the most important step
APPROACH = (1, 6)  # how many pixels before a junction its clip may end


@dataclass(frozen=True, eq=False, slots=True)
class CandidateMoment:
    game: Game = field(repr=False)
    start: int
    stop: int
    end: int  # after the last step that matters: where the answer is read, or `stop`
    merit: float  # higher is tried sooner
    player: Point | None  # in the clip's last frame
    thumbnail: NDArray[np.float32] = field(repr=False)
    answer: str | None = None
    blind: dict[str, str] = field(default_factory=dict)
    cues: Cues = field(default_factory=dict)
    crossing: Point | None = None  # in a maze, the place nearest to the player where corridors can cross
    pair: tuple[int, int] | None = None  # of a safe moment, the seed and stop of the failure that it matches

    @property
    def seed(self) -> int:
        return self.game.recording.seed

    def moment(self, stability: float | None = None) -> Moment:
        recording = self.game.until(self.end)
        return Moment(
            recording=recording,
            start=self.start,
            stop=self.stop,
            answer=self.answer,
            stability=stability,
            blind=self.blind,
            cues=self.cues,
            paused=self.answer is not None,
        )


class Scout:
    """Lists candidates, game after game."""

    def __init__(self, spec: AgentSpec, selection: Selection, predicted: bool) -> None:
        self.game, self.selection, self.predicted = spec.game, selection, predicted
        self.options = selection.answers(spec)
        self.length = selection.clip_steps(spec)
        follows = predicted or selection.select in ("decisive", "junction")
        self.horizon = selection.horizon_steps(spec) if follows else 0  # steps after the clip that matter
        self._lead_in, self._recent, self._peak = (
            max(1, round(seconds * spec.emulator.steps_per_second)) for seconds in (LEAD_IN, RECENT, PEAK)
        )
        self._rate = spec.emulator.steps_per_second
        self._importance = measure_for(spec, selection)
        self._seen: set[int] = set()

    def candidates(self, game: Game, surveyed: Sequence[SurveyedStep]) -> Iterator[CandidateMoment]:
        lots = np.random.default_rng([game.recording.seed, 2]).random(len(surveyed) + 1)
        checksums = tuple(seen.checksum for seen in surveyed)
        for stop in range(self.length, len(surveyed) - self.horizon + 1):
            # An agent that leaves little to chance plays the same stretch in several games.
            if (content := hash(checksums[stop - self.length : stop])) in self._seen:
                continue
            self._seen.add(content)
            if not self._watchable(surveyed, stop) or (self.predicted and not self._clear(surveyed, stop)):
                continue
            if (merit := self._merit(surveyed, stop, lots[stop])) is not None:
                yield self.at(game, surveyed, stop, merit)

    def at(self, game: Game, surveyed: Sequence[SurveyedStep], stop: int, merit: float = 0) -> CandidateMoment:
        last, start = surveyed[stop - 1], stop - self.length
        crossing = last.crossing.place if last.crossing else None
        if not self.predicted:
            return CandidateMoment(game, start, stop, stop, merit, last.player, last.thumbnail, crossing=crossing)
        guesses = last.pulls | {KEEPS_GOING: self._going(surveyed, stop)}
        blind = {rule: guess or ("stay" if "stay" in self.options else "") for rule, guess in guesses.items()}
        answer, end = self._move(surveyed, stop), stop + self.horizon
        cues = self.cues(surveyed[start:stop])
        return CandidateMoment(
            game, start, stop, end, merit, last.player, last.thumbnail, answer, blind, cues, crossing
        )

    def cues(self, clip: Sequence[SurveyedStep]) -> Cues:
        return read_cues(self.game, [seen.places for seen in clip], self._rate)

    def _asked(self, stop: int) -> int:
        """The step that a clip asks about."""
        return stop

    def _watchable(self, surveyed: Sequence[SurveyedStep], stop: int) -> bool:
        ending = surveyed[stop - min(self._lead_in, self.length) : stop + self.horizon]
        if ending[-1].since > stop - self.length:
            return False
        # Where all we know is whether the screen changed, a still frame or two is no pause.
        return (all if environment(self.game).moves else any)(seen.in_play for seen in ending)

    def _move(self, surveyed: Sequence[SurveyedStep], stop: int) -> str | None:
        return net_move(self.game, surveyed[stop - 1].player, surveyed[stop - 1 + self.horizon].player)

    def _going(self, surveyed: Sequence[SurveyedStep], stop: int) -> str:
        before, now = surveyed[max(stop - 1 - self._recent, 0)].player, surveyed[stop - 1].player
        return heading(self.game, before, now, STILL) if before and now else ""

    def _clear(self, surveyed: Sequence[SurveyedStep], stop: int) -> bool:
        """Whether the answer is an option, is not all made by the last action shown, and follows no feint."""
        answer = self._move(surveyed, stop)
        if answer is None or answer not in self.options:
            return False
        origin, *path = (seen.player for seen in surveyed[stop - 1 : stop + self.horizon])
        if net_move(self.game, path[0], path[-1]) != answer:
            return False
        return all(net_move(self.game, origin, point) in (answer, "stay", None) for point in path)

    def _merit(self, surveyed: Sequence[SurveyedStep], stop: int, lot: float) -> float | None:
        """None where this way of selecting has no use for the moment."""
        match self.selection.select:
            case "decisive":
                origin, end = surveyed[stop - 1].player, surveyed[stop - 1 + self.horizon].player
                if origin is None or end is None or self._move(surveyed, stop) not in self.options:
                    return None
                return max(abs(end[0] - origin[0]), abs(end[1] - origin[1])) + lot
            case "highlights":
                # A summary shows what came of the important step, and a prediction stops short of it.
                peak = self._asked(stop) if self.predicted else stop - self.length // 2
                around = range(max(peak - self._peak, 0), min(peak + self._peak + 1, len(surveyed)))
                importance = self._importance(surveyed, peak)
                return importance if all(importance >= self._importance(surveyed, step) for step in around) else None
            case "junction":
                return lot if self._before_junction(surveyed, stop) else None
        return lot

    def _before_junction(self, surveyed: Sequence[SurveyedStep], stop: int) -> bool:
        last, going = surveyed[stop - 1], self._going(surveyed, stop)
        if not (going and last.player and last.crossing and last.crossing.is_junction):
            return False
        ahead = np.dot(np.subtract(last.crossing.place, last.player), VECTORS[going])
        if not APPROACH[0] <= ahead <= APPROACH[1] or OPPOSITE[going] not in last.crossing.exits:
            return False
        # A move that no exit allows was made at the crossing after this one.
        return not self.predicted or self._move(surveyed, stop) in (*last.crossing.exits, "stay")
