"""How the moments of a clip set are chosen, and what was chosen. Readable without torch or the emulator."""

import hashlib
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from agents.environments import Environment, atari, environment, known_environments, moves_in
from agents.environments.spaces import ActionSpace, action_space
from agents.errors import AgentError
from agents.recording import Recording
from agents.spec import AgentSpec, Frozen

MAX_CLIPS = 500
MAX_EPISODES = 1000
MAX_SECONDS = 600.0
SEVERAL = 4  # a set comes from at least this many games, or one a clip
CLIPS_PER_GAME = 7  # a larger set starts from more games, which more workers can share
MOST_FIRST_GAMES = 16
SMALL_SET = 9  # clips. Some threshold fits so few by chance, so that says nothing about them
LARGE_SET = 30  # clips. From here on, a threshold fitted to the set itself must keep to the limit too
ON_OTHER_GAMES, ON_THE_SET = "(fitted on other games)", "(fitted on these clips)"  # how a fitted rule's name ends

FAILURE, SAFE = OUTCOMES = ("failure", "safe")  # the answers under `select: failures`
FAILURE_HORIZON = 0.5  # seconds from a clip's last frame to its failure
BALL_HORIZON = 0.2  # the same in a game with a court. Any sooner, a paddle can still reach nearly every ball
AFTERMATH = 0.5  # seconds after that in which a replay must fail too, or must not. A sequel shows them
CLEAR = 2  # seconds after the horizon for which the game of a safe clip went on without a failure
PAIRED_SET = 20  # clips. From here on, a threshold fitted to a set of failures and their matches keeps to the limit

LASTS = 0.2  # seconds. A briefer action is a flicker, which people can neither see nor learn from

Select = Literal["decisive", "random", "highlights", "junction", "failures", "episode", "explicit", "disagreements"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Lasts = Annotated[
    float,
    Field(
        ge=0,
        le=3,
        description="Where the next action is asked for with no `horizon`: the search takes only moments at which the "
        "agent keeps to that action for this many seconds. 0 takes any.",
    ),
]
AskedDimension = Annotated[
    str | None,
    Field(
        max_length=60,
        exclude_if=lambda name: name is None,
        description="Where actions are continuous: the dimension whose direction is the answer. Default: the first.",
    ),
]


def without_default(schema: dict[str, Any]) -> None:
    """For a key whose default is worked out, and is not the one that its field shows."""
    del schema["default"]


QUESTIONS = {each.name: each.moves for each in atari.games() if each.moves}


class Place(Frozen):
    """One moment, named by hand."""

    seed: int = Field(ge=0, lt=2**63, description="The seed of the game, as in `explain --seed`.")
    step: int = Field(
        ge=1,
        le=108_000,
        description="The step asked about. The clip ends on the frame on which the agent chose its action, or for a "
        "move on screen one frame earlier.",
    )


class Selection(Frozen):
    """The keys of a clip set in the study file."""

    select: Select = Field(
        "decisive",
        description="How moments are chosen: before a large move or a sure action (`decisive`), by lot (`random`), "
        "important and diverse (`highlights`), before a junction of Ms. Pac-Man's maze (`junction`), before "
        "failures and like scenes that end well (`failures`), whole games "
        "(`episode`), those listed under `at` (`explicit`, which `at` implies), or where two agents part ways "
        "(`disagreements`).",
    )
    count: int = Field(
        10, ge=1, le=MAX_CLIPS, description="The number of clips. For `episode` the default is 1; `at` sets it."
    )
    seconds: float = Field(
        4.0,
        ge=0.25,
        le=MAX_SECONDS,
        description="The length of each clip. For `episode` it is where a longer game is cut off, by default 600.",
    )
    seed: Seed = Field(
        0, description="Decides the games and every draw. Clip sets with different seeds come from different games."
    )
    at: tuple[Place, ...] = Field(
        (), max_length=MAX_CLIPS, description="Moments named by hand, such as `[{seed: 1, step: 300}]`."
    )
    importance: Literal["actions", "critic"] = Field(
        "actions",
        description="What makes a highlight: a wide spread in the Q-values or logits of the `actions`, or a fall in "
        "the value that the `critic` gives, as when the agent collects what it was trained for.",
    )
    horizon: float | None = Field(
        None,
        ge=0.1,
        le=3,
        description="The answer is the net move, or the commonest action, over this many seconds from the clip's last "
        "frame. The default for moves suits the game, and for actions it is one step. Under `failures` it is the "
        f"time from that frame to the failure, by default {FAILURE_HORIZON}, or {BALL_HORIZON} in Breakout and Pong.",
    )
    lasts: Lasts = LASTS
    predicts: Literal["move", "action"] | None = Field(
        None,
        description="What the answer is: the player's `move` on screen, or the agent's next `action`. The default is "
        "the move in games where it can be read.",
    )
    dimension: AskedDimension = None
    stay: bool = Field(
        False, description="Whether staying in place, or a continuous action with no direction, is one of the answers."
    )
    replays: int = Field(20, ge=5, le=200, description="How often a candidate moment is played again.")
    stability: float = Field(
        0.9, ge=0, le=1, description="The share of those replays that must give the same answer as the recording."
    )
    balance: bool = Field(True, description="Whether each option must be the right answer equally often.")
    blind_limit: float = Field(
        0.7,
        ge=0.5,
        le=1,
        description="The most that a rule needing no knowledge of the agent, such as 'toward the ball' or a threshold "
        "on the paddle's place, may score on the set. 1 lifts the limit.",
    )
    episodes: int = Field(60, ge=1, le=MAX_EPISODES, description="The most games to search before giving up.")

    @model_validator(mode="before")
    @classmethod
    def _implied(cls, keys: Any) -> Any:
        return implied_keys(keys)

    @property
    def searched(self) -> bool:
        return self.select not in ("episode", "explicit")

    @property
    def of_failures(self) -> bool:
        return self.select == "failures"

    @property
    def limited_from(self) -> int:
        """How many clips it takes for a threshold fitted to the set itself to be held to `blind_limit`."""
        return PAIRED_SET if self.of_failures else LARGE_SET

    def game_seed(self, number: int) -> int:
        """No two selection seeds share a game, and none has a game whose seed is under MAX_EPISODES."""
        return (self.seed + 1) * MAX_EPISODES + number

    @property
    def most_per_game(self) -> int:
        return max(math.ceil(self.count / min(SEVERAL, self.episodes)), 2 * self.of_failures)

    @property
    def first_games(self) -> int:
        """How many games the search begins with."""
        return min(
            max(min(SEVERAL, self.count), math.ceil(self.count / CLIPS_PER_GAME)), MOST_FIRST_GAMES, self.episodes
        )

    @property
    def finds_per_game(self) -> int:
        """Together the first games offer more than the set needs, so that there is a choice."""
        return math.ceil((1.4 * self.count + min(8, 2 * self.count)) / self.first_games)

    def clip_steps(self, spec: AgentSpec) -> int:
        return max(2, round(self.seconds * spec.emulator.steps_per_second))

    def asks_action(self, game: str) -> bool:
        if self.of_failures:
            return False
        return self.predicts == "action" if self.predicts else environment(game).moves is None

    def action_space(self, spec: AgentSpec) -> ActionSpace:
        """As these keys ask about it."""
        return action_space(spec).asking(self.dimension, middle=self.stay and self.asks_action(spec.game))

    def answers(self, spec: AgentSpec) -> tuple[str, ...]:
        """Those that participants choose from. Actions that look the same on screen are one answer."""
        if self.of_failures:
            return OUTCOMES
        if self.asks_action(spec.game):
            return self.action_space(spec).options
        return answer_options(spec.game, self)

    def horizon_seconds(self, game: str) -> float:
        return self.horizon or moves_in(game).horizon

    def horizon_steps(self, spec: AgentSpec) -> int:
        """Over how many steps from the clip's last frame the answer is read."""
        if self.of_failures:
            moves = environment(spec.game).moves
            usual = BALL_HORIZON if moves and moves.court else None
            return failure_steps(self.horizon or usual, spec.emulator.steps_per_second)
        if self.asks_action(spec.game):
            return max(1, round((self.horizon or 0) * spec.emulator.steps_per_second))
        return max(2, round(self.horizon_seconds(spec.game) * spec.emulator.steps_per_second))

    def lasting_steps(self, spec: AgentSpec) -> int:
        asked = self.searched and self.asks_action(spec.game)
        return lasting_steps(self.lasts, self.horizon, spec.emulator.steps_per_second) if asked else 1

    def stop_at(self, step: int, game: str) -> int:
        """The `stop` of the clip that asks about this step. An action is chosen on its step's own frame, whereas a move
        is measured from the frame before."""
        return step + self.asks_action(game)

    def problems(self, spec: AgentSpec, *, predicted: bool) -> list[str]:
        """Why these keys cannot work for that agent. `predicted` says that the moments need an answer key."""
        try:
            game = environment(spec.game)
        except AgentError as error:
            return [f"This agent cannot play here: {error}"]
        found = self._problems_with_at(spec)
        if self.of_failures:
            found += idle_with_failures(self, ("predicts", "dimension", "stay", "balance"))
        elif self.select == "junction" and not _has_maze(game):
            found.append(
                f"`select: junction` needs the maze of {_titles(_has_maze)}, and this agent plays {spec.game}."
            )
        elif self.select == "junction" and self.predicts == "action":
            found.append("`select: junction` asks for the way taken at a junction, so leave out `predicts: action`.")
        elif not game.moves and self.predicts == "move":
            found.append(
                f"The next move cannot be predicted in {spec.game}: the player's place on screen is known only in "
                f"{_titles(_has_moves)}. Leave out `predicts: move`, and the next action is asked for."
            )
        if self.importance == "critic" and not spec.network.has_critic:
            found.append("`importance: critic` needs a critic, and this agent has none. Leave `importance` out.")
        try:
            space = self.action_space(spec)
        except AgentError as error:
            return [*found, str(error)]
        if self.select == "highlights" and self.importance == "actions":
            found += (f"{one}. Write `importance: critic`." for one in space.refusals("`importance: actions`"))
        if self.select == "episode" and predicted:
            found.append("A whole episode has no next move to predict. Select decisive, random or highlights.")
        if self.select == "episode" and self.count > self.episodes:
            found.append(f"{self.count} whole games need `episodes: {self.count}` or more.")
        if (
            self.select != "explicit"
            and min(self.count, self.episodes) > 1
            and not game.own_chance
            and _always_the_same(spec)
        ):
            found.append(
                "This agent leaves nothing to chance, so all its games are the same. Set `episodes: 1` to take every "
                "clip from that one game, or add the agent again with random no-ops or sticky actions."
            )
        return found

    def _problems_with_at(self, spec: AgentSpec) -> list[str]:
        if self.select != "explicit":
            return [f"`at` names the moments itself, so leave out `select: {self.select}`."] if self.at else []
        if not self.at:
            return ["`select: explicit` needs `at`, such as `at: [{seed: 1, step: 300}]`."]
        found, length = [], self.clip_steps(spec)
        if self.count != len(self.at):
            found.append(f"`count` is {self.count}, but `at` lists {len(self.at)}. Leave `count` out.")
        places = sorted((place.seed, place.step) for place in self.at)
        for before, (seed, step) in zip([None, *places], places, strict=False):
            if self.stop_at(step, spec.game) < length:
                found.append(
                    f"Step {step} of seed {seed} is too early for a clip of {self.seconds:g} seconds ({length} steps)."
                )
            elif before and before[0] == seed and step - before[1] < length:
                found.append(
                    f"The clips at steps {before[1]} and {step} of seed {seed} overlap: each has {length} steps."
                )
        return found


def lasting_steps(lasts: float, horizon: float | None, steps_per_second: float) -> int:
    """For how many steps on end a searched moment's action must be taken."""
    return 1 if horizon else max(1, math.ceil(lasts * steps_per_second - 1e-9))


def failure_steps(horizon: float | None, steps_per_second: float) -> int:
    """From a clip's last frame to the first that shows its failure."""
    return max(1, round((horizon or FAILURE_HORIZON) * steps_per_second))


def idle_with_failures(keys: Frozen, names: Sequence[str]) -> list[str]:
    changed = (name for name in names if getattr(keys, name) != type(keys).model_fields[name].default)
    return [f"`select: failures` gives as many failures as safe clips, so leave out `{name}`." for name in changed]


def implied_keys(keys: Any) -> Any:
    """With the defaults that follow from `at` and from `select: episode`."""
    if not isinstance(keys, dict):
        return keys
    if isinstance(keys.get("at"), list | tuple) and keys["at"]:
        return {"select": "explicit", "count": min(len(keys["at"]), MAX_CLIPS), **keys}
    if keys.get("select") == "episode":
        return {"count": 1, "seconds": MAX_SECONDS, **keys}
    return keys


def unshared(one: AgentSpec, other: AgentSpec) -> str:
    """Why two agents cannot go on from the same state, if they cannot. The words follow their names."""
    if one.game != other.game:
        return f"play different games: {one.game} and {other.game}"
    differing = [key for key, value in one.emulator if value != getattr(other.emulator, key)]
    return f"cannot go on from one state, since they differ in the setting `{differing[0]}`" if differing else ""


def _has_moves(game: Environment) -> bool:
    return game.moves is not None


def _has_maze(game: Environment) -> bool:
    return bool(game.moves and game.moves.maze)


def _titles(having: Callable[[Environment], bool]) -> str:
    *others, last = (each.title or each.name for each in known_environments(having))
    return f"{', '.join(others)} and {last}" if others else last


def _always_the_same(spec: AgentSpec) -> bool:
    emulator = spec.emulator
    steady = len(set(emulator.frame_skip)) == 1 and not emulator.sticky and emulator.noops <= 1
    return steady and spec.epsilon == 0 and not (spec.hints and spec.hints.random)


def answer_options(game: str, selection: Selection) -> tuple[str, ...]:
    """The moves that participants choose from. There are none in a game whose moves cannot be read."""
    if (moves := environment(game).moves) is None:
        return ()
    directions = moves.directions
    if not selection.stay:
        return directions
    return (directions[0], "stay", directions[1]) if len(directions) == 2 else (*directions, "stay")


def controlled(game: str) -> str:
    """What the agent steers, in words for participants."""
    return moves.controlled if (moves := environment(game).moves) else "the player"


class Moment(Frozen):
    """A clip of the steps from `start` to before `stop`. Where there is an answer, the recording goes on past `stop`
    to the step at which the answer was read."""

    recording: Recording
    start: int
    stop: int
    answer: str | None = None
    stability: float | None = None  # the share of replays that gave this answer
    blind: dict[str, str] = Field(default_factory=dict)  # what each blind rule answers; "" where it has to guess
    cues: dict[str, float] = Field(default_factory=dict)  # the places, offsets and motions at the clip's end
    foil: "Moment | None" = None
    paused: bool = False  # whether it ends on its last step's first frame, before that step's action shows

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self.recording.key(self.stop)}:{self.start}".encode()).hexdigest()


class MomentSet(Frozen):
    moments: tuple[Moment, ...]
    options: tuple[str, ...] = ()
    blind_scores: dict[str, float] = Field(default_factory=dict)  # the share of the moments that each rule gets right
