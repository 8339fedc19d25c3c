"""Clips of games that were played elsewhere, by an agent of any framework."""

import pathlib
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from agents.recorded.game import Reading
from agents.recorded.picking import Picking, Select
from analysis.data.description import named
from analysis.phrases import counted
from saliency.explanation import Explanation
from saliency.methods.imported import subfolder
from studies.clip_sets import Condition, Deck, Materials, Source, register
from studies.errors import Mistake
from studies.kinds.keys import Name, Problem, labelled
from studies.sources.games import describing
from studies.sources.games.clips import EXAMPLE_SECONDS, NOT_IN_EXAMPLES, GameClips
from studies.sources.recordings import checks
from studies.sources.recordings.folder import GameList, Outline, list_games, list_name, outlines, read_list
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
class RecordedClips(Reading, Picking, GameClips):
    """Clips from your own recordings, as .npz files."""

    key = "recordings"
    words = "`recordings`"
    cuts_files = True
    no_forecast = "it shows recordings, and model observers need an agent that can be played"
    plan = "studies.sources.recordings.plan.recorded_items"
    jobs = {
        "Choosing moments": {
            "recorded game": "studies.sources.recordings.jobs.scan_game",
            "recorded set": "studies.sources.recordings.jobs.compose",
        },
        "Scoring clips": {
            "recorded scores": "studies.sources.recordings.jobs.score",
            "recorded actions": "studies.sources.recordings.jobs.read_actions",
            "recorded values": "studies.sources.recordings.jobs.value_options",
        },
        "Drawing clips": {"recorded clip": "studies.sources.recordings.jobs.draw"},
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

    @property
    def reading(self) -> Reading:
        return Reading(stack=self.stack, marks=self.marks, dimensions=self.dimensions)

    @cached_property
    def _outlined(self) -> dict[pathlib.Path, list[Outline]]:
        """A study file is parsed anew for each check, so this spares reading the files again within one."""
        return {}

    def _outlines(self, study: pathlib.Path | None, folder: str) -> list[Outline]:
        assert study, "only a study that has its folder is checked"
        if study / folder not in self._outlined:
            self._outlined[study / folder] = outlines(study, folder, self.actions, self.reading)
        return self._outlined[study / folder]

    def listings(self, folder: pathlib.Path) -> dict[str, str]:
        lists = {list_name(each): list_games(self._outlines(folder, each)) for each in self.cast({}).values()}
        return {name: listed.model_dump_json(indent=1) + "\n" for name, listed in lists.items()}

    def files(self, materials: Materials) -> Sequence[str]:
        games = (game for folder in self.cast({}).values() for game in listed(materials, folder).games)
        return [file for game in games for file in (game.file, game.video) if file]

    def block_problems(self, deck: Deck) -> Iterator[Problem]:
        yield from super().block_problems(deck)
        if deck.task.arrangement == "pair" and len(self.labels) < 2:
            yield (), f"{deck.task.name} needs two agents or more, as in `recordings: {{old: games-a, new: games-b}}`"
        if deck.task.predicted and not deck.task.foresees and not 2 <= len(self.options) <= MAX_OPTIONS:
            yield (), f"{deck.task.name} needs from 2 to {MAX_OPTIONS} different names under `actions`, or `dimensions`"

    def showing_problems(self, deck: Deck, condition: Condition, explanation: Explanation) -> Iterator[Problem]:
        changes, here = condition.changes, condition.path
        if unfit := [key for key in ("agent", "hide_score", "mark_player") if changes.get(key)]:
            yield here, f"`{unfit[0]}` needs an agent that we play, and {deck.name!r} has recordings"
        if changes.get("select", self.select) not in get_args(Select):
            yield here, f"`select: {changes['select']}` needs agents that we play, and {deck.name!r} has recordings"
            return
        picking = self.picking(deck.name, changes)
        for folder in self.cast(changes).values():
            files = self._outlines(deck.materials.folder, folder)
            yield from ((deck.path, problem) for problem in self._choice_problems(deck, picking, folder, files))
            yield from ((here, one) for one in checks.array_problems(explanation, picking, folder, files))

    def _choice_problems(self, deck: Deck, picking: Picking, folder: str, files: list[Outline]) -> Iterator[str]:
        select, predicted = picking.select, deck.task.predicted
        if select == "episode" and self.finds_answers(deck):
            yield "a whole game has no next action to predict and no other clip to match. Select random or highlights"
        if select == "explicit" and deck.task.arrangement == "match":
            yield f"{deck.task.name} needs other moments to choose from. Select random or highlights"
        yield from checks.content_problems(picking, predicted, files)
        yield from checks.shortages(picking, predicted, self.variants * self.summaries, folder, files)
        yield from checks.place_problems(picking, predicted, files)

    def ambiguities(self, deck: Deck) -> Iterator[Mistake]:
        for folder in self.cast({}).values():
            files = self._outlines(deck.materials.folder, folder)
            # The files of a folder are alike as a rule, so each thing is said of the first that has it.
            firsts = {text: one.listed.file for one in reversed(files) for text in one.ambiguities}
            yield from (Mistake(f"{file} {text}") for text, file in firsts.items())
            yield from map(Mistake, checks.crossings(self, deck.task.predicted, files))

    def gives_away(self, condition: Condition) -> tuple[str, Sequence[str]]:
        array = None if condition.look.get("like") else condition.look.get("array")
        return f"the array `{array}`", ("action",) if array in ("actions", "values") else ()

    def scenes(self, deck: Deck) -> list[Scene]:
        return self.planned_scenes(deck, self.options if deck.task.predicted else (), self.dimensions)

    def has_values(self, deck: Deck) -> bool:
        """Without the study's folder, only the jobs that open the files can tell."""
        study, folders = deck.materials.folder, self.cast({}).values()
        if any(self.action_space.refusals("credit")):
            return False
        return study is None or any(one.has_values for folder in folders for one in self._outlines(study, folder))

    def describe_values(self, deck: Deck) -> Iterator[str]:
        yield describing.values_clause("the one recorded", shared=len(self.options) < len(self.actions))

    def describe_agents(self, deck: Deck) -> Iterator[str]:
        for label, folder in self.cast({}).items():
            who, games = f"the agent “{label}”" if label else "the agent", len(listed(deck.materials, folder).games)
            yield f"Clips came from {counted(games, 'recording')} of {who}, shown at {self.fps:g} steps a second."
        yield "[Describe the environment, and how the agents were trained.]"

    def describe(self, deck: Deck) -> Iterator[str]:
        ways = {named(one.name): self.picking(deck.name, one.changes).select for one in deck.conditions}
        yield describing.size_sentence(deck, self, [self.seconds], ways.values())
        chosen = {name: [describing.choice_sentence(select, by_action=True)] for name, select in ways.items()}
        yield from describing.scoped("Under", chosen)
        yield from describing.arrangement_sentences(deck, self)
        if self.of_failures:
            yield from describing.failure_sentences(self.as_selection, self.horizon_steps / self.fps)
            return
        if deck.task.estimates:
            yield from describing.action_sentences(None, 0, deck.flaws)
            return
        if deck.task.predicted:
            yield from describing.action_sentences(self.horizon, self.lasts * (self.lasting_steps > 1), deck.flaws)
            yield from describing.direction_sentences(self.action_space)
        if deck.task.predicted and self.searched:
            rules = "simple rules on the agent's last actions"
            balanced = self.balance and not deck.task.estimates
            yield from describing.search_sentences(self.count, balanced, self.blind_limit, rules)

    def describe_condition(self, deck: Deck, condition: Condition) -> str:
        return describing.look(deck, self.explanation(deck, condition).model_copy(update={"hide_score": False}))

    def example(self, deck: Deck, sets: Sequence[Source]) -> "RecordedClips":
        keys = self.model_dump(exclude_unset=True, exclude={"seed", "at", *NOT_IN_EXAMPLES})
        keys |= {"count": 1, "seconds": min(self.seconds, EXAMPLE_SECONDS)}
        return RecordedClips.model_validate(keys | ({} if self.searched else {"select": "random"}))


def listed(materials: Materials, folder: str) -> GameList:
    return read_list(materials.texts[list_name(folder)])
