"""Packs finds into a set that meets every demand at once, as an integer program. Taking them one by one would use up
the easy moments first, and then wait for one that defeats all blind rules together."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from agents.moments.candidates import CandidateMoment
from agents.moments.cues import is_gap
from agents.moments.estimates import blind_hits
from agents.moments.pool import Indices, MomentPool
from agents.moments.rules import credit
from agents.moments.thresholds import Threshold, every_threshold
from agents.moments.tracking import OPPOSITE
from agents.selection import FAILURE, Selection

ABOVE_CHANCE = 0.1  # a set on which no rule beats guessing by more than this is hard enough
JUNCTIONS = 20  # a set comes from at least this many junctions of the maze, or one a clip
NODES = 200  # bounds the solver's effort. A time limit would make the set depend on the machine
Row = tuple[Sequence[float] | NDArray, float]  # what each find counts for, and the most that a set may sum to


def pack(
    pool: MomentPool,
    shortlist: Indices,
    selection: Selection,
    options: Sequence[str],
    foreign: Sequence[Threshold] = (),
    kept: Collection[int] = (),
    tolerance: float = 0,
) -> Indices:
    """As many of the shortlist as fit, up to `count`. Of such sets it takes the one with the most of `kept`, then the
    hardest for blind rules, then the best ranked. `foreign` are the rules fitted on other games, and `options` is
    empty where the moments have no answers. With a `tolerance`, their actions are estimated to within that."""
    if not len(shortlist):
        return shortlist
    count, size = selection.count, len(shortlist)
    candidates = [pool.candidates[index] for index in shortlist]
    limited = bool(options) and selection.blind_limit < 1 and not tolerance
    # Two unknowns follow the finds: the most hits of any given or `bound` rule, and of any other fitted to the set.
    limit = max(selection.blind_limit * count, 1) + 1e-9  # a single moment is always either hit or missed
    aim = min(count * (1 / max(len(options), 1) + ABOVE_CHANCE) + 1e-9, limit)
    bounds = Bounds(
        [0] * size + [aim, aim],
        [1] * size + [limit, limit if count >= selection.limited_from else count],
    )
    # A hit costs 1. All ranks together cost less, and a find, or keeping one, is worth more than all hits.
    worth = 2 * count + 2
    costs = [*(pool.ranks[shortlist] / count - worth * (2 + np.isin(shortlist, list(kept)))), 1, 1]
    effort = {"node_limit": NODES, "mip_rel_gap": (0.1 if limited else 1e-4) / (worth * count)}

    rows, most = zip(*_demands(candidates, selection, options), strict=True)
    first, second = np.nonzero(np.triu(pool.clash(shortlist, shortlist), 1))
    pairs = sparse.eye_array(size, size + 2, format="csr")
    constraints = [
        LinearConstraint([[*row, 0, 0] for row in rows], ub=most),
        LinearConstraint(pairs[first] + pairs[second], ub=1),
    ]
    if limited and (given := _given(candidates, options, foreign)):
        constraints.append(LinearConstraint([[*row, -1, 0] for row in given], ub=0))

    def bound(rule: Threshold) -> bool:
        """A failure that is all but certain often is one in which the player is too far off. So rules on that gap are
        counted apart, and their score is no licence for the others."""
        return selection.of_failures and count >= selection.limited_from and not is_gap(rule.cue)

    while True:
        found = milp(costs, constraints=constraints, integrality=[1] * size + [0, 0], bounds=bounds, options=effort).x
        taken = np.flatnonzero(found[:size] > 0.5)
        if tolerance and selection.blind_limit < 1 and len(taken):
            right = blind_hits(candidates, taken, tolerance)
            if len(easy := np.unique(right[right[:, taken].sum(axis=1) > limit], axis=0)):
                constraints.append(LinearConstraint([[*row, 0, 0] for row in easy], ub=limit))
                continue
        # There are too many thresholds to state them all, so each is added only once it has beaten a set.
        fitted = every_threshold([candidates[place] for place in taken], options) if limited else ()
        if not (beating := [rule for rule, hits in fitted if hits > found[-1 - bound(rule)] + 1e-4]):
            return shortlist[taken]
        gains = [[credit(rule.guess(one.cues), one.answer, options) for one in candidates] for rule in beating]
        constraints.append(
            LinearConstraint(
                [[*row, *((-1, 0) if bound(rule) else (0, -1))] for row, rule in zip(gains, beating, strict=True)], ub=0
            )
        )


def _demands(candidates: Sequence[CandidateMoment], selection: Selection, options: Sequence[str]) -> Iterator[Row]:
    count, seeds = selection.count, np.array([candidate.seed for candidate in candidates])
    yield np.ones(len(candidates)), count
    for seed in np.unique(seeds):
        yield seeds == seed, selection.most_per_game
    if selection.select == "junction":
        for junction in sorted({candidate.crossing or () for candidate in candidates}):
            yield [candidate.crossing == junction for candidate in candidates], math.ceil(count / JUNCTIONS)
    if selection.of_failures:
        # A safe moment is taken only with the failure that it matches, and only one for each.
        for pair in dict.fromkeys(one.pair for one in candidates if one.pair):
            its = [one.answer == FAILURE and (one.seed, one.stop) == pair for one in candidates]
            yield np.array([one.pair == pair for one in candidates], int) - its, 0
    if options and selection.balance:
        share, spare = divmod(count, len(options))
        answers = np.array([candidate.answer for candidate in candidates])
        for option in options:
            yield answers == option, share + bool(spare)
            yield answers != option, count - share


def _given(
    candidates: Sequence[CandidateMoment], options: Sequence[str], foreign: Sequence[Threshold]
) -> list[list[float]]:
    """What each find gives each rule that is known beforehand. On one axis a named rule's reverse is one too."""
    guesses = [[one.blind[rule] for one in candidates] for rule in candidates[0].blind]
    if len(OPPOSITE.keys() & options) == 2:
        guesses += [[OPPOSITE.get(guess, guess) for guess in row] for row in guesses]
    guesses += [[rule.guess(one.cues) for one in candidates] for rule in foreign]
    return [[credit(guess, one.answer, options) for guess, one in zip(row, candidates, strict=True)] for row in guesses]
