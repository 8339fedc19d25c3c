"""Makes a set from what several games gave, and asks for more games only when those cannot fill it."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from agents.errors import AgentError
from agents.moments.candidates import CandidateMoment
from agents.moments.foils import find_foils, too_few_foils, with_foils
from agents.moments.next_action import usual_answers
from agents.moments.packing import pack
from agents.moments.pool import Indices, MomentPool
from agents.moments.prospecting import SearchedGame
from agents.moments.shortfall import Shortfall, TooFew
from agents.moments.survey import Game, SurveyedStep
from agents.moments.thresholds import Threshold
from agents.selection import SEVERAL, Moment, Selection

FRUITLESS = 2  # waves of games in a row that brought a set no nearer, after which the search gives up


class Composer:
    """`searched` gives what the games of these numbers hold. `foreign` are the blind rules fitted on other games, and
    `options` is empty where the moments have no answers. `tolerance` is as for `pack`."""

    def __init__(
        self,
        searched: Callable[[range], Sequence[SearchedGame]],
        selection: Selection,
        options: Sequence[str],
        foreign: Sequence[Threshold],
        tolerance: float = 0,
    ) -> None:
        self._searched, self._selection, self._options, self._foreign = searched, selection, options, foreign
        self._tolerance = tolerance
        self._pool = MomentPool(diverse=selection.select == "highlights")
        self._games: list[SearchedGame] = []
        self._stability: dict[int, float | None] = {}  # of each find, by its index in the pool
        self._banned: list[int] = []
        self._avoided: Sequence[SurveyedStep] = ()

    def compose(self, foils: bool, rejected: Collection[str], avoided: Sequence[SurveyedStep]) -> list[Moment]:
        """Rejections, and moments like the `avoided` scenes, are mended one at a time, so each leaves the rest as
        they were."""
        self._play_more()
        chosen = self._fill([])
        if self._selection.select == "highlights":
            chosen.sort(key=lambda index: self._pool.ranks[index])
        else:
            chosen = np.random.default_rng([self._selection.seed, 3]).permutation(chosen).tolist()
        self._avoided = avoided
        while (out := next((index for index in chosen if self._unwanted(index, rejected)), None)) is not None:
            self._banned.append(out)
            mended = self._fill([index for index in chosen if index != out])
            newcomers = (index for index in mended if index not in chosen)
            chosen = [index if index in mended else next(newcomers) for index in chosen]
        moments = list(map(self._moment, chosen))
        if not foils:
            return moments
        while (found := find_foils(self._pool, chosen, rejected, self._banned)) is None:
            if not self._play_more():
                raise self._too_few_foils()
        return with_foils(moments, found)

    def _moment(self, index: int) -> Moment:
        return self._pool.candidates[index].moment(self._stability[index])

    def _unwanted(self, index: int, rejected: Collection[str]) -> bool:
        return self._moment(index).key in rejected or self._given_away(np.array([index]))[0]

    def _given_away(self, indices: Indices) -> NDArray[np.bool_]:
        """Whether each ends on nearly the same scene as an avoided one, or before the same junction."""
        alike = self._pool.twins_of(self._avoided, indices)
        if self._selection.select != "junction":
            return alike
        junctions = {scene.crossing.place for scene in self._avoided if scene.crossing}
        return alike | np.array([self._pool.candidates[index].crossing in junctions for index in indices], bool)

    def _play_more(self) -> bool:
        played = len(self._games)
        numbers = range(played, min(played + self._selection.first_games, self._selection.episodes))
        if not numbers or (played >= SEVERAL and not self._stability):
            return False
        candidates: list[CandidateMoment] = []
        for game in self._searched(numbers):
            self._games.append(game)
            self._stability |= {len(self._pool) + len(candidates) + i: f.stability for i, f in enumerate(game.finds)}
            candidates += [find.candidate(Game(game.recording, ())) for find in (*game.finds, *game.spares)]
        self._pool.extend(candidates)
        if not played and self._selection.balance:
            self._options = usual_answers(self._options, sum((Counter(g.answers) for g in self._games), Counter()))
        return True

    def _fill(self, kept: list[int]) -> list[int]:
        count, nearest, fruitless = self._selection.count, (0, 0), 0
        while True:
            plan = self._pack(self._selection, kept).tolist()
            reached = len(plan), len(set(kept) & set(plan))
            nearest, fruitless = max(nearest, reached), 0 if reached > nearest else fruitless + 1
            # More games would not bring back the partner of a rejected failure, or of its last match.
            enough = len(plan) == count if self._selection.of_failures else reached == (count, len(kept))
            if enough or fruitless > FRUITLESS or not self._play_more():
                break
        if len(plan) < count:
            raise self._too_few(len(plan))
        return plan

    def _pack(self, selection: Selection, kept: Sequence[int] = ()) -> Indices:
        usual = (index for index in self._stability if self._pool.candidates[index].answer in (None, *self._options))
        finds = np.array(list(usual), np.intp)
        # A rejected clip must not come back one step later.
        barred = self._pool.overlap(np.array(self._banned, np.intp), finds).any(axis=0) | self._given_away(finds)
        shortlist = finds[~barred | np.isin(finds, kept)]
        return pack(self._pool, shortlist, selection, self._options, self._foreign, kept, self._tolerance)

    def _too_few(self, found: int) -> AgentError:
        return TooFew(self._shortfall(found))

    def _too_few_foils(self) -> AgentError:
        return too_few_foils(self._selection)

    def _shortfall(self, found: int) -> Shortfall:
        def fitting(**keys: object) -> int:
            return len(self._pack(self._selection.model_copy(update=keys)))

        answers = [self._pool.candidates[index].answer for index in self._stability]
        limits = (limit for limit in (0.8, 0.9, 1) if limit > self._selection.blind_limit)
        return Shortfall(
            found=found,
            games=len(self._games),
            candidates=sum(game.candidates for game in self._games) or len(self._pool),
            tried=sum(game.tried for game in self._games),
            stable={option: answers.count(option) for option in self._options},
            limit_needed=next((one for one in limits if fitting(blind_limit=one) == self._selection.count), None),
            without_balance=fitting(balance=False),
        )
