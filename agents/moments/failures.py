"""`select: failures` for agents that we play: moments before a failure, each with a like scene that ends well."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from agents.agent import Agent
from agents.environments import environment
from agents.environments.naming import features_of
from agents.errors import AgentError
from agents.moments.candidates import LEAD_IN, CandidateMoment
from agents.moments.composing import Composer
from agents.moments.cues import BALL, Cues, read_cues
from agents.moments.losses import follow, lost, returns
from agents.moments.outcomes import MATCHES, OutcomePool, endings, nearest_safe, picture_cues
from agents.moments.prospecting import Find, SearchedGame
from agents.moments.replays import Replayer
from agents.moments.survey import LONGEST_GAME, Game, SurveyedStep, survey
from agents.playing import Player, Position, step_together
from agents.playing.replaying import player_at
from agents.recording import Recording
from agents.selection import FAILURE, OUTCOMES, SAFE, Selection, controlled
from agents.spec import AgentSpec, Frozen

FIRST, FURTHER = (
    1.25,
    0.5,
)  # failures that are given matches for each one that a set needs: at first, and then each time
STRICT = 0.8  # a `stability`
MOST_TRIES = 10  # safe moments that are replayed for one failure
MOTION_SECONDS = 0.5


class Shortlist(Frozen):
    """The safe moments that are most like one failure. Workers can share out their replays."""

    games: tuple[Recording, ...]  # each up to its clip's end
    steps: int  # for which a replay goes on from there


Replayed = Callable[[list[Shortlist]], Sequence[Sequence[float | None]]]  # gives `replay_matches` of each


class OutcomeReplayer(Replayer):
    def _position(self, candidate: CandidateMoment) -> Position:
        if candidate.game.saves:
            return super()._position(candidate)
        return player_at(self._players[0].agent, candidate.game.recording, candidate.stop - 1).save()

    def _agreements(self, candidate: CandidateMoment, players: Sequence[Player]) -> list[bool]:
        failed = set[Player]()
        for _ in range(candidate.end - candidate.stop):
            if going := [player for player in players if player not in failed and not player.over]:
                steps = zip(going, step_together(going), strict=True)
                failed |= {player for player, step in steps if lost(player.emulator, step.lives, step.reward)}
        return [(player in failed) == (candidate.answer == FAILURE) for player in players]


def prospect_failures(agent: Agent, selection: Selection, number: int) -> SearchedGame:
    """The stable failures of the selection's game of this number, and as `spares` its safe moments."""
    spec, length = agent.spec, selection.clip_steps(agent.spec)
    steps = round(LONGEST_GAME * spec.emulator.steps_per_second) + length
    [(game, surveyed)] = survey(agent, [selection.game_seed(number)], steps, varied=True)
    losses, standings = follow(agent, game, surveyed)
    failures, safe = list[CandidateMoment](), list[CandidateMoment]()
    horizon, hits = selection.horizon_steps(spec), returns(spec.game, surveyed)
    for stop, end, answer in endings(losses, range(len(surveyed)), length, horizon, spec.emulator.steps_per_second):
        # A safe clip stops as long before its ball is hit, or the ball's nearness would tell the two kinds apart.
        if answer == SAFE and hits is not None and hits.isdisjoint(range(stop + horizon - 2, stop + horizon + 1)):
            continue
        if _watchable(spec, clip := surveyed[stop - length : stop], stop - length):
            last, cues = clip[-1], _cues(spec, clip) | standings[stop - 1]
            one = CandidateMoment(game, stop - length, stop, end, 0, last.player, last.thumbnail, answer, cues=cues)
            (failures if answer == FAILURE else safe).append(one)
    replayer = OutcomeReplayer(agent, selection)
    finds = [Find.of(one, share) for one in failures if (share := replayer.stability(one)) is not None]
    spares = tuple(map(Find.of, safe))
    return SearchedGame(
        recording=game.recording, candidates=len(losses), tried=len(failures), finds=tuple(finds), spares=spares
    )


def replay_matches(agent: Agent, selection: Selection, shortlist: Shortlist) -> list[float | None]:
    """The stability of one after another, or None for one that is not safe enough, until enough are."""
    replayer, shares = OutcomeReplayer(agent, selection), list[float | None]()
    for game in shortlist.games:
        if len(shares) - shares.count(None) < MATCHES:
            steps = 0, len(game), len(game) + shortlist.steps
            shares.append(replayer.stability(CandidateMoment(Game(game, ()), *steps, 0, None, np.zeros(0, "f"), SAFE)))
    return shares


def _watchable(spec: AgentSpec, clip: Sequence[SurveyedStep], start: int) -> bool:
    ending, moves = clip[-max(1, round(LEAD_IN * spec.emulator.steps_per_second)) :], environment(spec.game).moves
    if clip[-1].since > start or (moves and BALL in moves.watched.values() and BALL not in clip[-1].places):
        return False
    return (all if moves else any)(seen.in_play for seen in ending)


def _cues(spec: AgentSpec, clip: Sequence[SurveyedStep]) -> Cues:
    """To see where a ball will land is to understand the game, so that is no blind rule here."""
    rate, now = spec.emulator.steps_per_second, clip[-1]
    if now.places:
        cues = read_cues(spec.game, [seen.places for seen in clip], rate)
        return {cue: value for cue, value in cues.items() if not cue.startswith("where")}
    if not now.features:
        return picture_cues(clip[-2].thumbnail, now.thumbnail)
    names, back, cues = features_of(spec), min(max(1, round(MOTION_SECONDS * rate)), len(clip) - 1), {}
    for index, value in now.features.items():
        cues[f"“{names[index]}”"] = value
        cues[f"the change in “{names[index]}” over {back / rate:.2g} s"] = value - clip[-1 - back].features[index]
    return {cue: float(f"{value:.4g}") for cue, value in cues.items()}


class FailureComposer(Composer):
    """A failure's match may come from any game, since a game that ends in a crash has no like scene before it."""

    def __init__(
        self, searched: Callable[[range], Sequence[SearchedGame]], selection: Selection, replayed: Replayed, game: str
    ) -> None:
        super().__init__(searched, selection, OUTCOMES, ())
        self._replayed, self._pool, self._safe = replayed, OutcomePool(), list[CandidateMoment]()
        # Few near misses are all but certain to end well, so a strict search also takes scenes that are easier.
        self._free = controlled(game) if selection.stability > STRICT and environment(game).moves else ""
        self._unmatched: list[tuple[int, CandidateMoment, float | None]] = []  # each after its place in its game

    def _play_more(self) -> bool:
        """Matching takes many replays, so it waits until there are enough failures, and takes no more than that."""
        keys = self._selection
        wanted = math.ceil(math.ceil(keys.count / 2) * (FURTHER if self._games else FIRST))
        while len(self._unmatched) < wanted or len(self._games) < keys.first_games:
            if not (numbers := range(keys.episodes)[len(self._games) :][: keys.first_games]):
                break
            for game in self._searched(numbers):
                played = Game(game.recording, ())
                self._games.append(game)
                self._safe += [find.candidate(played) for find in game.spares]
                self._unmatched += [(n, find.candidate(played), find.stability) for n, find in enumerate(game.finds)]
        self._unmatched.sort(key=lambda entry: entry[0])
        found = {failure: share for _, failure, share in self._unmatched[:wanted]}
        del self._unmatched[:wanted]
        nearest = list(nearest_safe(list(found), self._safe, MOST_TRIES, self._free))
        shortlists = [
            Shortlist(games=tuple(one.game.until(one.stop) for one in some), steps=failure.end - failure.stop)
            for failure, some in zip(found, nearest, strict=True)
        ]
        for some, shares in zip(nearest, self._replayed(shortlists), strict=True):
            found |= {one: share for one, share in zip(some, shares, strict=False) if share is not None}
        self._stability |= dict(enumerate(found.values(), len(self._pool)))
        self._pool.extend(list(found))
        return bool(found)

    def _too_few(self, found: int) -> AgentError:
        keys, games = self._selection, self._games
        losses, tried, stable = np.sum([(game.candidates, game.tried, len(game.finds)) for game in games], axis=0)
        opening = f"Found {found} of {keys.count} moments for `select: failures` in {len(games)} games."
        if not losses:
            return AgentError(
                f"{opening} The agent lost no life or point, and never crashed. Take a weaker agent. A Gymnasium "
                "environment of your own must report a crash as `crashed` in its info."
            )
        remedies = {
            "lower `seconds`": tried < losses / 2,
            "lower `horizon`": stable < tried / 2,
            "raise `horizon` and lower `stability`, since a certain failure is often obvious": stable >= keys.count / 2,
            "raise `blind_limit`, though a simple rule may then tell the two kinds apart": stable >= keys.count / 2,
            "raise `episodes`": len(games) == keys.episodes,
            "lower `count`": found > 1,
        }
        ways = ", or ".join(words for words, helps in remedies.items() if helps) or "try another `seed`"
        return AgentError(
            f"{opening} They had {losses} failures. Of those, {tried} followed {keys.seconds:g} s of play and were "
            f"replayed, and {stable} came back in {keys.stability:.0%} of the replays. Each needs a like scene that "
            f"ends well. You can {ways}."
        )
