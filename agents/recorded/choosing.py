"""Makes a set from what the recorded games gave. It keeps a bounded number of moments, however many games there are."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from agents.errors import AgentError
from agents.moments.candidates import CandidateMoment
from agents.moments.composing import Composer
from agents.moments.next_action import REPEATS, usual_answers
from agents.moments.outcomes import MATCHES, OutcomePool, nearest_safe
from agents.moments.pool import Indices, MomentPool
from agents.moments.rules import blind_scores
from agents.moments.survey import Game
from agents.moments.thresholds import every_threshold
from agents.recorded.picking import Picking
from agents.recorded.scanning import RecordedFind, Scan
from agents.selection import FAILURE, ON_THE_SET, SAFE, SMALL_SET, Moment, MomentSet

Found = list[tuple[Game, RecordedFind]]
MOST_SAFE = 20_000  # moments among which failures find their matches
MORE = "add recordings, or lower `count` or `seconds`"


@dataclass(frozen=True)
class Picked:
    chosen: MomentSet
    alike: bool  # whether clips that end on nearly the same picture had to be allowed
    against_values: int  # how many answers are not the action of the highest value


def choose(
    scans: Iterable[Scan],
    picking: Picking,
    *,
    predicted: bool,
    foils: bool,
    rejected: Collection[str],
    tolerance: float = 0,
) -> Picked:
    """Raises TooFew if too few moments qualify."""
    options, alike = picking.options if predicted or picking.of_failures else (), False
    if picking.searched:
        found, answers = ([], Counter[str]()) if picking.of_failures else _best(scans, picking)
        usual = usual_answers(options, answers) if picking.balance else options
        candidates = _paired(scans, picking) if picking.of_failures else [find.candidate(game) for game, find in found]
        pool = OutcomePool if picking.of_failures else MomentPool
        try:
            moments = _Gathered(candidates, picking, usual, pool, tolerance).compose(foils, rejected, ())
        except AgentError:  # no more games can be played
            moments = _Gathered(candidates, picking, usual, _AnyScenes, tolerance).compose(foils, rejected, ())
            alike = True
    else:
        found = [(Game(scan.recording, ()), find) for scan in scans for find in scan.finds]
        moments = _in_turn([find.candidate(game).moment() for game, find in found], picking.count, rejected)
    doubtful = {(game.recording, find.stop) for game, find in found if find.against_values}
    scores = blind_scores(moments, options) if predicted else {}
    if picking.of_failures and len(moments) > SMALL_SET:
        rule, hits = max(every_threshold(moments, options), key=lambda scored: scored[1])
        scores[f"{rule} {ON_THE_SET}"] = hits / len(moments)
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


def _paired(scans: Iterable[Scan], picking: Picking) -> list[CandidateMoment]:
    """Failures that are drawn by lot, each with its matches among safe moments that are drawn so too."""
    lots, most = np.random.default_rng(picking.seed), {FAILURE: 2 * picking.count + 10, SAFE: MOST_SAFE}
    kept: dict[str | None, list[tuple[float, CandidateMoment]]] = {answer: [] for answer in most}
    for scan in scans:
        for find in scan.finds:
            kept[find.answer].append((lots.random(), find.candidate(Game(scan.recording, ()))))
        kept = {answer: heapq.nsmallest(most[answer], kept[answer], itemgetter(0)) for answer in most}
    failures, safe = ([one for _, one in kept[answer]] for answer in (FAILURE, SAFE))
    return [*failures, *(match for some in nearest_safe(failures, safe, 2 * MATCHES) for match in some)]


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
        self,
        candidates: Sequence[CandidateMoment],
        picking: Picking,
        options: Sequence[str],
        pool: type[MomentPool],
        tolerance: float,
    ) -> None:
        super().__init__(lambda numbers: (), picking.as_selection, options, (), tolerance)
        self._pool = pool(diverse=picking.select == "highlights")
        self._pool.extend(candidates)
        self._stability = dict.fromkeys(range(len(candidates)))

    def _play_more(self) -> bool:
        return False

    def _too_few(self, found: int) -> AgentError:
        if not (keys := self._selection).of_failures:
            return super()._too_few(found)
        failures = sum(one.answer == FAILURE for one in self._pool.candidates)
        lifted = len(self._pack(keys.model_copy(update={"blind_limit": 1}))) == keys.count
        return AgentError(
            f"Found {found} of {keys.count} moments for `select: failures`. {failures} failures followed "
            f"{keys.seconds:g} s of play, and each needs a like scene that ends well. You can {MORE}."
            + " It works with `blind_limit: 1`, but a simple rule may then tell the two kinds apart."
            * lifted
        )

    def _too_few_foils(self) -> AgentError:
        return AgentError(
            f"Found {self._selection.count} moments, but too few others to be their foils. You can {MORE}."
        )
