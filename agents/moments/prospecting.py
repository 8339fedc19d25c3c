"""Searches one game for moments that a set could use. No game depends on another, so workers can share them out."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from agents.agent import Agent
from agents.environments import environment
from agents.moments.candidates import CandidateMoment
from agents.moments.cues import BALL, Cues
from agents.moments.next_action import replayer_for, scout_for, usual_answers
from agents.moments.replays import Replayer
from agents.moments.survey import LONGEST_GAME, Game, survey
from agents.moments.tracking import Point
from agents.recording import Recording
from agents.selection import Selection
from agents.spec import Frozen

SECONDS_PER_FIND = 8  # of a game that `decisive` searches. The others search it all
FOIL_SECONDS = 0.2  # between the candidates that are kept as possible foils
CHOICE = 3  # finds for each clip that a short game has room for
PATIENCE = 4  # replayed candidates for each find wanted
LEAN = 0.27  # ordinary moments that each find offsets, since a set always runs short of those that defy the rules
QUANTILES = np.linspace(0, 1, 17)[1:-1]


class Find(Frozen):
    """A candidate as plain data."""

    start: int
    stop: int
    end: int
    merit: float
    player: Point | None
    thumbnail: tuple[float, ...]
    answer: str | None
    blind: dict[str, str]
    cues: Cues
    crossing: Point | None = None
    stability: float | None = None

    @classmethod
    def of(cls, candidate: CandidateMoment, stability: float | None = None) -> "Find":
        plain = {name: getattr(candidate, name) for name in cls.model_fields.keys() - {"thumbnail", "stability"}}
        return cls(**plain, thumbnail=candidate.thumbnail.astype(float).round(3).tolist(), stability=stability)

    def candidate(self, game: Game) -> CandidateMoment:
        plain = {name: getattr(self, name) for name in Find.model_fields.keys() - {"thumbnail", "stability"}}
        return CandidateMoment(game, thumbnail=np.array(self.thumbnail, np.float32), **plain)


class SearchedGame(Frozen):
    """What one game gave."""

    recording: Recording
    candidates: int
    tried: int
    finds: tuple[Find, ...]
    spares: tuple[Find, ...] = ()  # possible foils
    answers: dict[str, int] = {}  # how many candidates had each action as their answer


def prospect(
    agent: Agent,
    selection: Selection,
    number: int,
    *,
    predicted: bool,
    foils: bool,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> SearchedGame:
    """Plays the selection's game of this number."""
    scout, rate = scout_for(agent.spec, selection, predicted), agent.spec.emulator.steps_per_second
    wanted = selection.finds_per_game
    seconds = max(30, SECONDS_PER_FIND * wanted) if selection.select == "decisive" else LONGEST_GAME
    steps = round(min(seconds, LONGEST_GAME) * rate) + scout.length
    # A random opening takes an agent off the route that it knows, so a summary would show worse play than its own.
    summary = selection.select in ("random", "highlights") and not (predicted or foils)
    [(game, surveyed)] = survey(agent, [selection.game_seed(number)], steps, varied=not summary)
    moves = environment(agent.spec.game).moves
    # A viewer cannot judge a move without the ball, which a wall or the paddle can hide.
    needed = {BALL} & set(moves.watched.values()) if predicted and moves else set()
    candidates = [one for one in scout.candidates(game, surveyed) if needed <= surveyed[one.stop - 1].places.keys()]
    answers = Counter(one.answer or "" for one in candidates if predicted and selection.asks_action(agent.spec.game))
    if predicted and candidates:
        options = usual_answers(scout.options, answers) if selection.balance else scout.options
        usual = [one for one in candidates if one.answer in options]
        finds, tried = _stable_finds(replayer_for(agent, selection), usual, selection, options, progress)
    else:
        finds, tried = _best_finds(candidates, 3 * wanted), 0  # nothing is replayed, so more cost nothing
    gap = max(1, round(FOIL_SECONDS * rate))
    spares = {candidate.stop // gap: candidate for candidate in candidates} if foils else {}
    return SearchedGame(
        recording=game.recording,
        candidates=len(candidates),
        tried=tried,
        finds=tuple(finds),
        spares=tuple(map(Find.of, spares.values())),
        answers=answers,
    )


def _best_finds(candidates: Sequence[CandidateMoment], wanted: int) -> list[Find]:
    chosen: list[CandidateMoment] = []
    for candidate in sorted(candidates, key=lambda one: -one.merit):
        if len(chosen) < wanted and not any(candidate.start < one.end and one.start < candidate.end for one in chosen):
            chosen.append(candidate)
    return list(map(Find.of, chosen))


def _stable_finds(
    replayer: Replayer,
    candidates: Sequence[CandidateMoment],
    selection: Selection,
    options: Sequence[str],
    progress: Callable[[int, int], None],
) -> tuple[list[Find], int]:
    """Replays one candidate after another, each time the one that best undoes what blind rules gain from the finds so
    far. Also returns how many it replayed."""
    starts, stops, ends = (np.array([getattr(one, name) for one in candidates]) for name in ("start", "stop", "end"))
    room = int(ends.max() - starts.min()) // int(ends[0] - starts[0])
    wanted, finds = min(selection.finds_per_game, CHOICE * room), list[Find]()
    tells = _tells(candidates, selection, options)
    told, costs, tried = LEAN * wanted * tells.mean(axis=0), _ranks(candidates, selection), 0
    while len(finds) < wanted and tried < PATIENCE * (wanted + 2) and np.isfinite(costs).any():
        index = int((costs + tells @ told).argmin())
        candidate, tried, costs[index] = candidates[index], tried + 1, np.inf
        if (stability := replayer.stability(candidate)) is None:
            costs[abs(stops - candidate.stop) <= 3] += 1  # its neighbours in time are likely to fail too
            continue
        finds.append(Find.of(candidate, stability))
        told += tells[index]
        costs[(starts < candidate.end) & (candidate.start < ends)] += 10  # a set can hold only one of them
        if selection.select == "junction":
            costs[[one.crossing == candidate.crossing for one in candidates]] += 10
        progress(len(finds), wanted)
    return finds, tried


def _ranks(candidates: Sequence[CandidateMoment], selection: Selection) -> NDArray[np.float64]:
    """0 for the best and 1 for the worst. A balanced set needs the best of each answer."""
    merits = np.array([candidate.merit for candidate in candidates])
    groups = np.array([candidate.answer if selection.balance else "" for candidate in candidates])
    ranks = np.zeros(len(candidates))
    for group in np.unique(groups):
        members = groups == group
        ranks[members] = (-merits[members]).argsort(kind="stable").argsort() / members.sum()
    return ranks


def _tells(candidates: Sequence[CandidateMoment], selection: Selection, options: Sequence[str]) -> NDArray[np.float64]:
    """(candidates, ways to guess): how each candidate bears out each way. On a set whose rows sum to nothing, the
    answers are balanced and no blind rule beats chance."""
    answers = np.array([[one.answer == option for option in options] for one in candidates]) - 1 / len(options)
    balance = answers * selection.balance
    if selection.blind_limit == 1:
        return balance
    parts = []
    for cue in dict.fromkeys(cue for one in candidates for cue in one.cues):
        values = np.array([one.cues.get(cue, np.nan) for one in candidates])
        sides = np.nan_to_num(np.sign(values[:, None] - np.nanquantile(values, QUANTILES)))
        parts.append((sides[:, :, None] * answers[:, None]).reshape(len(values), -1) / np.sqrt(len(QUANTILES)))
    for rule in candidates[0].blind:
        guesses = np.array([[one.blind[rule] == option for option in options] for one in candidates])
        parts.append((guesses * answers).sum(axis=1, keepdims=True))
    # What tells much about ordinary moments will not even out by luck, so it counts for more.
    tells = np.hstack(parts)
    usual = np.abs(tells.mean(axis=0))
    return np.hstack([balance, tells * np.sqrt(0.075 + 0.5 * usual / (usual.max() or 1))])
