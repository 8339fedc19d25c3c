"""Makes a set from what the recorded games gave. It keeps a bounded number of moments, however many games there are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.errors import AgentError
from agents.moments.candidates import CandidateMoment
from agents.moments.composing import Composer
from agents.moments.next_action import REPEATS, usual_answers
from agents.moments.pool import Indices, MomentPool
from agents.moments.rules import blind_scores
from agents.moments.survey import Game
from agents.recorded.picking import Picking
from agents.recorded.scanning import RecordedFind, Scan
from agents.selection import Moment, MomentSet, Selection

Found = list[tuple[Game, RecordedFind]]
MORE = "add recordings, or lower `count` or `seconds`"


@dataclass(frozen=True)
class Picked:
    chosen: MomentSet
    alike: bool  # whether clips that end on nearly the same picture had to be allowed
    against_values: int  # how many answers are not the action of the highest value


def choose(
    scans: Iterable[Scan], picking: Picking, *, predicted: bool, foils: bool, rejected: Collection[str]
) -> Picked:
    """Raises TooFew if too few moments qualify."""
    options, alike = picking.options if predicted else (), False
    if picking.searched:
        found, answers = _best(scans, picking)
        usual = usual_answers(options, answers) if picking.balance else options
        candidates = [find.candidate(game) for game, find in found]
        try:
            moments = _Gathered(candidates, picking, usual, MomentPool).compose(foils, rejected, ())
        except AgentError:  # no more games can be played
            moments, alike = _Gathered(candidates, picking, usual, _AnyScenes).compose(foils, rejected, ()), True
    else:
        found = [(Game(scan.recording, ()), find) for scan in scans for find in scan.finds]
        moments = _in_turn([find.candidate(game).moment() for game, find in found], picking.count, rejected)
    doubtful = {(game.recording, find.stop) for game, find in found if find.against_values}
    scores = blind_scores(moments, options) if predicted else {}
    chosen = MomentSet(moments=tuple(moments), options=options, blind_scores=scores)
    return Picked(chosen, alike, sum((moment.recording, moment.stop) in doubtful for moment in moments))


def _best(scans: Iterable[Scan], picking: Picking) -> tuple[Found, Counter[str]]:
    most, answers = min(4 * picking.count + 40, picking.count + 200), Counter[str]()
    kept: dict[object, Found] = defaultdict(list)
    for scan in scans:
        answers.update(scan.answers)
        for find in scan.finds:
            kept[find.answer, find.answer == find.blind.get(REPEATS)].append((Game(scan.recording, ()), find))
        for some in kept.values():
            some.sort(key=lambda entry: -entry[1].merit)
            del some[most:]
    return [entry for some in kept.values() for entry in some], answers


def _in_turn(moments: list[Moment], count: int, rejected: Collection[str]) -> list[Moment]:
    """A whole game that is rejected gives its place to the next."""
    if len(moments) < count:
        raise AgentError(f"This needs {count} games, and only {len(moments)} differ. Add one, or lower `count`.")
    spare = (moment for moment in moments[count:] if moment.key not in rejected)
    chosen = [next(spare, None) if moment.key in rejected else moment for moment in moments[:count]]
    if None in chosen:
        raise AgentError("No other recording is left to take the place of a rejected one. Add one, or lower `count`.")
    return [moment for moment in chosen if moment]


class _AnyScenes(MomentPool):
    def clash(self, these: Indices, those: Indices) -> NDArray[np.bool_]:
        return self.overlap(these, those)


class _Gathered(Composer):
    """It has all candidates from the start, and one game may give any number of clips."""

    def __init__(
        self, candidates: Sequence[CandidateMoment], picking: Picking, options: Sequence[str], pool: type[MomentPool]
    ) -> None:
        shared = picking.model_dump(include={"select", "count", "seconds", "seed", "balance", "blind_limit"})
        super().__init__(lambda numbers: (), Selection(**shared, episodes=1), options, ())
        self._pool = pool(diverse=picking.select == "highlights")
        self._pool.extend(candidates)
        self._stability = dict.fromkeys(range(len(candidates)))

    def _play_more(self) -> bool:
        return False

    def _too_few_foils(self) -> AgentError:
        return AgentError(
            f"Found {self._selection.count} moments, but too few others to be their foils. You can {MORE}."
        )
