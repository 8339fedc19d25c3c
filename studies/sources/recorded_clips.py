"""Clips of games that were played elsewhere, by an agent of any framework."""

import itertools
import math
import pathlib
import zlib
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from agents.recorded.picking import Picking, Select
from analysis.phrases import counted
from analysis.references import cite
from saliency.describing import describe
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.recorded.shapes import MOST_VALUES, shown_as
from saliency.registry.imported import legend_problems, subfolder
from saliency.registry.recorded import RECORDED
from studies.errors import unknown
from studies.records.keys import Name, Problem, labelled
from studies.sources import describing
from studies.sources.base import Condition, Deck, Materials, Source, register
from studies.sources.casting import EXAMPLE_SECONDS, NOT_IN_EXAMPLES, CastClips
from studies.sources.recorded_folder import GameList, list_games, list_name, read_list
from studies.tasks import Scene
from studies.tasks.choosing import MAX_OPTIONS


def _inner(written: str) -> str:
    if (folder := subfolder(written)) is None:
        raise ValueError(f"name a folder inside the study's, such as games, not {written[:60]!r}")
    return folder


Folder = Annotated[str, AfterValidator(_inner)]
Folders = Annotated[
    Annotated[Folder, Tag("(one)")]
    | Annotated[dict[Name, Folder], Field(min_length=1, max_length=8), BeforeValidator(labelled), Tag("(each)")],
    Discriminator(lambda value: "(each)" if isinstance(value, dict | list) else "(one)"),
]


@register
class RecordedClips(Picking, CastClips):
    """Clips from your own recordings, one .npz a game."""

    key = "recordings"
    words = "`recordings`"
    cuts_files = True
    no_forecast = "it shows recordings, and model observers need an agent that can be played"
    plan = "studies.rendering.recorded_plan.recorded_items"
    jobs = {
        "Choosing moments": {
            "recorded game": "studies.rendering.recorded_jobs.scan_game",
            "recorded set": "studies.rendering.recorded_jobs.compose",
        },
        "Scoring clips": {"recorded scores": "studies.rendering.recorded_jobs.score"},
        "Drawing clips": {"recorded clip": "studies.rendering.recorded_jobs.draw"},
    }

    recordings: Folders = Field(description="The folder of games, or for several agents `label: folder` for each.")

    @property
    def labels(self) -> list[str]:
        return list(self.recordings) if isinstance(self.recordings, dict) else []

    def cast(self, changes: dict[str, Any]) -> dict[str, str]:
        return self.recordings if isinstance(self.recordings, dict) else {"": self.recordings}

    def picking(self, name: str, changes: dict[str, Any]) -> Picking:
        keys = {"seed": zlib.crc32(self.first_name(name).encode())}
        keys |= self.model_dump(include={*Picking.model_fields}, exclude_unset=True)
        return Picking.model_validate(keys | {key: changes[key] for key in changes.keys() & {"select"}})

    def listings(self, folder: pathlib.Path) -> dict[str, str]:
        lists = {list_name(each): list_games(folder, each, self.actions) for each in self.cast({}).values()}
        return {name: listed.model_dump_json(indent=1) + "\n" for name, listed in lists.items()}

    def files(self, materials: Materials) -> Sequence[str]:
        games = (game for folder in self.cast({}).values() for game in listed(materials, folder).games)
        return [file for game in games for file in (game.file, game.video) if file]

    def block_problems(self, deck: Deck) -> Iterator[Problem]:
        if deck.task.arrangement == "pair" and len(self.labels) < 2:
            yield (), f"{deck.task.name} needs two agents or more, as in `recordings: {{old: games-a, new: games-b}}`"
        if deck.task.predicted and not 2 <= len(self.options) <= MAX_OPTIONS:
            yield (), f"{deck.task.name} needs from 2 to {MAX_OPTIONS} different names under `actions`"

    def showing_problems(self, deck: Deck, condition: Condition, explanation: Explanation) -> Iterator[Problem]:
        changes, here = condition.changes, condition.path
        if unfit := [key for key in ("agent", "hide_score", "mark_player") if changes.get(key)]:
            yield here, f"`{unfit[0]}` needs an agent that we play, and {deck.name!r} has recordings"
        if changes.get("select", self.select) not in get_args(Select):
            yield here, f"`select: {changes['select']}` needs agents that we play, and {deck.name!r} has recordings"
            return
        picking = self.picking(deck.name, changes)
        for folder in self.cast(changes).values():
            games = listed(deck.materials, folder)
            yield from ((deck.path, problem) for problem in self._choice_problems(deck, picking, folder, games))
            yield from ((here, problem) for problem in _array_problems(explanation, picking, folder, games))

    def _choice_problems(self, deck: Deck, picking: Picking, folder: str, listed: GameList) -> Iterator[str]:
        select, parts = picking.select, self.variants * self.summaries
        if select in ("highlights", "decisive") and "values" not in listed.tracks:
            lacking = listed.uneven.get("values", listed.games[0].file)
            yield f"`select: {select}` needs each action's value, and {lacking} has no array `values`. Use `random`"
        if select == "episode" and self.finds_answers(deck):
            yield "a whole game has no next action to predict and no other clip to match. Select random or highlights"
        if select == "explicit" and deck.task.arrangement == "match":
            yield f"{deck.task.name} needs other moments to choose from. Select random or highlights"
        if len(listed.games) < (wanted := parts * (picking.count if select == "episode" else 1)):
            yield f"this needs {wanted} games, and the folder {folder} has {len(listed.games)}"
        beyond = picking.steps_beyond if deck.task.predicted else 0
        if picking.searched and (longest := max(game.steps for game in listed.games)) < picking.clip_steps + beyond:
            yield (
                f"a clip needs {picking.clip_steps + beyond:,} steps, and the longest game in {folder} has "
                f"{longest:,}. Lower `seconds`"
            )
        yield from _place_problems(picking, deck.task.predicted, listed)

    def gives_away(self, condition: Condition) -> tuple[str, Sequence[str]]:
        array = None if condition.look.get("like") else condition.look.get("array")
        return f"the array `{array}`", ("action",) if array in ("actions", "values") else ()

    def scenes(self, deck: Deck) -> list[Scene]:
        moves = self.options if deck.task.predicted else ()
        return [Scene(label=c.label, options=c.labels if len(c.labels) > 1 else moves) for c in self.castings(deck)]

    def describe_agents(self, deck: Deck) -> Iterator[str]:
        for label, folder in self.cast({}).items():
            who, games = f"The agent “{label}”" if label else "The agent", len(listed(deck.materials, folder).games)
            yield f"{who} was recorded in {counted(games, 'game')}, shown at {self.fps:g} steps a second."
        yield "[Describe the environment, and how the agents were trained.]"

    def describe(self, deck: Deck) -> Iterator[str]:
        ways = {one.name: self.picking(deck.name, one.changes).select for one in deck.conditions}
        yield from describing.set_sentences(deck, self, ways, describing.CHOSEN_IN_RECORDINGS)
        if deck.task.predicted:
            yield from describing.action_sentences(self.horizon, self.lasts * (self.lasting_steps > 1), deck.flaws)
        if deck.task.predicted and self.searched:
            yield from describing.balance_sentences(self.balance, self.blind_limit, fitted_rules=False)

    def describe_condition(self, deck: Deck, condition: Condition) -> str:
        return describe(self.explanation(deck, condition), cite)

    def example(self, deck: Deck, sets: Sequence[Source]) -> "RecordedClips":
        keys = self.model_dump(exclude_unset=True, exclude={"seed", "at", *NOT_IN_EXAMPLES})
        keys |= {"count": 1, "seconds": min(self.seconds, EXAMPLE_SECONDS)}
        return RecordedClips.model_validate(keys | ({} if self.searched else {"select": "random"}))


def listed(materials: Materials, folder: str) -> GameList:
    return read_list(materials.texts[list_name(folder)])


def _place_problems(picking: Picking, predicted: bool, listed: GameList) -> Iterator[str]:
    beyond = picking.steps_beyond if predicted else 0
    if bool(picking.at) != (picking.select == "explicit"):
        yield "`select: explicit` and `at` go together, as in `at: [{game: game-1, step: 300}]`"
    elif picking.at and picking.count != len(picking.at):
        yield f"`count` is {picking.count}, but `at` lists {len(picking.at)}. Leave `count` out"
    lengths, length = {game.name: game.steps for game in listed.games}, picking.clip_steps
    places = sorted((place.game, place.step) for place in picking.at)
    for game, step in places:
        if game not in lengths:
            yield unknown("game", game, lengths)
        elif not length - 1 <= step <= (last := lengths[game] - beyond - predicted):
            yield f"a clip of {game} can end on the steps {length - 1} to {last}, and not on step {step}"
    for (game, step), (other, later) in itertools.pairwise(places):
        if game == other and later - step < length + beyond:
            yield f"the clips at steps {step} and {later} of {game} overlap: each takes {length + beyond} steps"


def _array_problems(explanation: Explanation, picking: Picking, folder: str, listed: GameList) -> Iterator[str]:
    if explanation.method is None:
        return
    if explanation.shown.name != RECORDED.name:
        yield (
            f"{explanation.shown.name} needs an agent that we play. With recordings, show an array that you saved in "
            "them with `explain: recorded`, or a sham that is `like` such a level"
        )
        return
    yield from (*explanation.idle_keys(), *legend_problems(explanation.arguments))
    if (name := str(explanation.arguments["array"])) in listed.uneven:
        yield f"all games need the array {name!r} in one shape, with a row a step, and {listed.uneven[name]} differs"
    elif name not in listed.tracks:
        yield f"{folder} has no array {name[:60]!r} with a row for each step, only {', '.join(listed.tracks)}"
    else:
        steps = min(picking.clip_steps, max(game.steps for game in listed.games))
        try:
            shown = shown_as(listed.tracks[name])
        except SaliencyError as error:
            yield f"the array {name!r} {error}"
            return
        if steps * math.prod(listed.tracks[name].shape) > MOST_VALUES:
            yield f"the array {name!r} has over {MOST_VALUES:,} numbers in one clip. Scale it down, or lower `seconds`"
        if explanation.like and shown not in (("heat",) if explanation.sham == "motion" else ("heat", "bars")):
            yield f"the {explanation.sham} sham cannot imitate the array {name!r}, which is shown as {shown}"
