"""What to tell a researcher when too few moments qualify. Advice is tried before it is given."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from agents.errors import AgentError
from agents.spec import Frozen

MOST_TRIES = 6
USUAL_EPISODES = 60
Keys = TypeVar("Keys", bound=Frozen)  # a Selection, or its like for recordings
Found = TypeVar("Found")


class Shortfall(Frozen):
    found: int
    games: int  # none where they are recordings
    candidates: int
    tried: int
    stable: dict[str, int]  # by answer; empty where moments need none
    limit_needed: float | None  # the lowest `blind_limit` under which the same moments would fill the set
    without_balance: int  # how many of them would fit in one set with `balance: false`

    def finding(self, keys: Mapping[str, Any], lasting: bool) -> str:
        games = f" in {self.games} game{'s' * (self.games > 1)}" if self.games else ""
        opening = f"Found {self.found} of {keys['count']} moments for `select: {keys['select']}`{games}."
        opening += f" Only an action that lasts {keys['lasts']:g} s counts as an answer." * lasting
        if not self.candidates:
            answer = ", ending on a clear answer" * bool(self.stable)
            return f"{opening} No {keys['seconds']:g} s of play passed with no life lost{answer}."
        if self.stable and self.tried and not any(self.stable.values()):
            return f"{opening} None of {self.tried} candidates was stable under replay: its moves are mostly chance."
        if len(self.stable) < 2:
            return opening
        answers = ", ".join(f"{option} {count}" for option, count in self.stable.items())
        return f"{opening} The answers of those that qualified were: {answers}."

    def remedy(self, keys: Mapping[str, Any], lasting: bool) -> dict[str, Any]:
        """The change that is most likely to help, if there is one left."""
        count, stable = keys["count"], sum(self.stable.values())
        scarce = bool(self.stable) and min(self.stable.values()) < count / len(self.stable)
        if self.found and self.games == keys.get("episodes") and self.games < USUAL_EPISODES and not scarce:
            return {"episodes": USUAL_EPISODES}
        if lasting and keys["lasts"] and scarce:
            return {"lasts": 0}
        if not self.candidates:
            return {"seconds": 1} if keys["seconds"] > 1 else {}
        if scarce and keys.get("stability") and stable < self.tried / 2:
            return {"stability": 0}
        if self.limit_needed:
            return {"blind_limit": self.limit_needed}
        if self.without_balance == count:
            return {"balance": False}
        if self.stable and keys["blind_limit"] < 1 and self.found < count / 2:
            return {"blind_limit": 1}
        if self.without_balance > 2 * self.found:
            return {"balance": False}
        return {"count": self.found} if self.found else {}


class TooFew(AgentError):
    def __init__(self, shortfall: Shortfall) -> None:
        super().__init__(f"Found only {shortfall.found} moments.")
        self.shortfall = shortfall


def advised(selection: Keys, search: Callable[[Keys], Found], *, lasting: bool) -> Found:
    """What the search finds. If that is too few, it searches again with looser keys, and raises an AgentError that
    names the first that worked. `lasting` says that `lasts` rules moments out."""
    try:
        return search(selection)
    except TooFew as error:
        first = last = error.shortfall
    keys, changes = dict(selection), dict[str, Any]()
    for _ in range(MOST_TRIES):
        if not (remedy := last.remedy(keys | changes, lasting)):
            break
        changes |= remedy
        try:
            search(type(selection).model_validate(keys | changes))
        except TooFew as error:
            last = error.shortfall
        else:
            raise AgentError(f"{first.finding(keys, lasting)} It works with {_written(changes)}.{_costs(changes)}")
    tried = f" It fails with {_written(changes)} too." if changes else ""
    more = "See with `agent evaluate` whether the agent plays at all" if first.games else "Add recordings"
    raise AgentError(f"{first.finding(keys, lasting)}{tried} {more}.")


COSTS = {
    "lasts": "an answer may then be too brief to see, unless the agent holds its actions, as under RepeatAction",
    "stability": "some answers may then be chance",
    "blind_limit": "a simple rule may then answer most clips",
    "balance": "some answers are then commoner than others",
}


def _written(changes: Mapping[str, Any]) -> str:
    return "`" + ", ".join(f"{key}: {json.dumps(value)}" for key, value in changes.items()) + "`"


def _costs(changes: Mapping[str, Any]) -> str:
    costs = [COSTS[key] for key in changes if key in COSTS]
    return f" But {'; and '.join(costs)}." if costs else ""
