"""The moments of one recorded game that a clip set could use."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from agents.environments.spaces import WHOLE
from agents.errors import AgentError
from agents.moments.estimates import is_surprise, last_actions
from agents.moments.next_action import REPEATS, commonest, shares
from agents.moments.prospecting import Find
from agents.recorded.failures import outcome_finds, thumbnail
from agents.recorded.game import RecordedGame
from agents.recorded.picking import Picking
from agents.recording import Recording
from agents.spec import Frozen

Taken = Sequence[tuple[int, int]]  # stretches, each from a step to before another


class RecordedFind(Find):
    against_values: bool = False  # whether another action than the answer had the highest value


class Scan(Frozen):
    """What one game gave."""

    recording: Recording
    finds: tuple[RecordedFind, ...]
    answers: dict[str, int]  # how often the agent did each


def scan(
    game: RecordedGame,
    digest: str,
    picking: Picking,
    *,
    predicted: bool,
    stops: Sequence[int] = (),
    whole: int = 0,
    taken: Taken = (),
) -> Scan:
    """The moments that end before `stops`, the openings of so many `whole` games, or else the best moments that
    overlap nothing `taken`. `digest` hashes its files."""
    game.verify()
    recording = Recording.of_files(digest)
    if picking.of_failures:
        outcomes = [RecordedFind(**dict(find)) for find in outcome_finds(game, picking, taken)]
        return Scan(recording=recording, finds=outcomes, answers={})
    scanner = _Scanner(game, picking, recording.seed, predicted)
    if whole:
        stops = [min(one.stop, one.start + picking.clip_steps) for one in game.games[:whole]]
    stops = sorted(scanner.best(taken) if picking.searched and not stops else stops)
    finds = []
    for stop, frame in zip(stops, game.frames([stop - 1 for stop in stops]), strict=True):
        finds.append(scanner.find(stop, thumbnail(frame).tolist()))
    return Scan(recording=recording, finds=finds, answers=Counter(scanner.did))


class _Scanner:
    def __init__(self, game: RecordedGame, picking: Picking, lot: int, predicted: bool) -> None:
        self._picking, self._predicted, self._values = picking, predicted, game.values
        self.did = list(map(picking.action_space.word, game.actions)) if picking.reads_actions(predicted) else []
        self._games, self._estimated = game.games, game.actions if picking.dimension == WHOLE else ()
        self._usual = tuple(np.median(self._estimated, axis=0)) if self._estimated else ()
        self._length, self._horizon = picking.clip_steps, picking.horizon_steps
        self._beyond = picking.steps_beyond if predicted else 0
        self._lots = np.random.default_rng([picking.seed, lot]).random(len(game) + 1)
        # For each step, the merit of the clip that ends before it. It is NaN where there is none.
        self._merits = np.full(len(game) + 1, np.nan if picking.searched else 0)
        for steps in self._games if picking.searched else ():
            self._rate(steps)

    def best(self, taken: Taken) -> set[int]:
        """Of each answer, and of clips that end on it and that do not, since a set has to mix those evenly."""
        free = np.isfinite(self._merits)
        for start, end in taken:
            free[max(start - self._beyond + 1, 0) : end + self._length] = False
        kinds = defaultdict(list)
        for stop in np.flatnonzero(free).tolist():
            if not self._predicted:
                kinds["", False].append(stop)
            elif (answer := self._answer(stop)) and self._lasts(stop, answer):
                kinds[answer, answer == commonest(self._ending(stop))].append(stop)
        # The best ones leave gaps between them, so the last set lies side by side, for games that are barely enough.
        orders = [sorted(stops, key=lambda stop: -self._merits[stop]) for stops in kinds.values()]
        orders.append(sorted(stop for stops in kinds.values() for stop in stops))
        return {stop for order in orders for stop in self._apart(order)}

    def find(self, stop: int, thumbnail: list[float]) -> RecordedFind:
        start, end = max(stop - self._length, 0), stop + self._beyond
        if self._picking.select == "episode":
            start = max((steps.start for steps in self._games if steps.start < stop), default=0)
        if not any(start in steps and end - 1 in steps for steps in self._games):
            raise AgentError(f"has a game's end between the steps {start} and {end - 1}, which one clip needs")
        keys: dict[str, object] = {"start": start, "stop": stop, "end": end}
        keys |= {"merit": self._merits[stop], "thumbnail": thumbnail}
        keys |= {"player": None, "answer": None, "blind": {}, "cues": {}}
        if self._predicted:
            if (answer := self._answer(stop)) is None:
                raise AgentError(
                    f"has no answer at step {stop - 1}: two actions are equally common in the `horizon`, or a "
                    "continuous one has no clear direction"
                )
            ending = self._ending(stop)
            keys |= {"answer": answer, "blind": {REPEATS: commonest(ending) or ""}}
            last, space = self._estimated[stop - 2 : stop], self._picking.action_space
            keys |= {"cues": last_actions(space, last) if last else shares(ending, self._picking.options)}
            keys |= {"against_values": self._values is not None and self._lead(stop) < 0}
        return RecordedFind.model_validate(keys)

    def _apart(self, order: Sequence[int]) -> Iterator[int]:
        room, free, left = self._length + self._beyond, np.ones(len(self._merits), bool), 2 * self._picking.count + 4
        for stop in order:
            if left and free[stop]:
                free[max(stop - room + 1, 0) : stop + room], left = False, left - 1
                yield stop

    def _answer(self, stop: int) -> str | None:
        """The decision is that of the clip's last step."""
        return commonest(self.did[stop - 1 : stop - 1 + self._horizon])

    def _lasts(self, stop: int, answer: str) -> bool:
        return {*self.did[stop - 1 : stop - 1 + self._picking.lasting_steps]} == {answer}

    def _ending(self, stop: int) -> list[str]:
        """The last actions that a viewer has seen take effect."""
        if last := self._estimated[stop - 2 : stop]:
            return ["" if is_surprise(self._picking.action_space, last, self._usual) else WHOLE]
        return self.did[max(stop - 1 - self._horizon, stop - self._length, 0) : stop - 1]

    def _lead(self, stop: int) -> float:
        """By how much the answer's value exceeds that of the best other answer, over the horizon."""
        assert self._values is not None
        if (answer := self._answer(stop)) is None:
            return -1
        values, own = self._values[stop - 1 : stop - 1 + self._horizon], np.array(self._picking.actions) == answer
        allowed = np.where(np.isnan(values), np.nanmin(values), values)
        return float((allowed[:, own].max(axis=1) - allowed[:, ~own].max(axis=1, initial=allowed.min())).mean())

    def _rate(self, steps: range) -> None:
        """Gives a merit to each clip that lies within these steps of one game, together with its answer."""
        select = self._picking.select
        beyond = max(self._beyond, self._horizon - 1 if select == "decisive" else 0)
        stops = np.arange(steps.start + self._length, steps.stop + 1 - beyond)
        if select == "random" or not len(stops):
            merits = self._lots[stops]
        elif select == "decisive":
            merits = np.array([lead if (lead := self._lead(stop)) > 0 else np.nan for stop in stops.tolist()])
        else:
            merits = self._importance(steps, stops - steps.start)
        self._merits[stops] = merits * (1 + 1e-9 * self._lots[stops])

    def _importance(self, steps: range, stops: NDArray[np.int64]) -> NDArray[np.float64]:
        """A prediction ends on the important step. A summary has it in the middle, as far as the game allows.
        `stops` count from the game's start."""
        assert self._values is not None
        values = self._values[steps.start : steps.stop]
        importance = np.nanmax(values, axis=1) - np.nanmin(values, axis=1)
        if self._predicted:
            return importance[stops - 1]
        middles = stops - self._length // 2
        found = importance[middles]
        found[-1] = importance[middles[-1] :].max()
        found[0] = max(found[0], importance[: middles[0]].max())
        return found
