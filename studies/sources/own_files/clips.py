"""A researcher's own videos and pictures, listed in a table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from agents.selection import FAILURE, SAFE
from studies.clip_sets import Condition, Deck, Materials, OwnPanel, Source, TelltaleLimit, register
from studies.errors import InvalidStudy, Mistake, StudyError
from studies.kinds.keys import FileName, Problem
from studies.sources.own_files import ambiguities, checks
from studies.sources.own_files.rows import OwnClip
from studies.sources.own_files.table import OwnTable, read_own_table
from studies.tasks import Scene


@register
class OwnClips(Source):
    """Your own videos and pictures."""

    key = "table"
    words = "a `table` of your own clips"
    headings = ("clip",)
    arrangements = frozenset({"single", "pair", "match"})
    files_by_level = checks_files = True
    covers = True
    jobs = {"Drawing clips": {"convert": "studies.sources.own_files.jobs.convert"}}

    table: FileName = Field(
        description="A CSV or xlsx table with the columns clip, condition, file and answer, and optionally panel, "
        "text, after, agent, ask, options, group, variant, sequel, advice and fails_at. "
        "Files are found from its folder."
    )
    blind_limit: TelltaleLimit = 0.7

    def choice(self) -> dict[str, Any]:
        return self.model_dump(exclude={"first_named", "blind_limit"})

    def read(self, materials: Materials) -> OwnTable:
        return read_own_table(materials.levels, self.table, materials.texts[self.table])

    def clips(self, materials: Materials) -> tuple[OwnClip, ...]:
        return self.read(materials).in_order

    def tables(self) -> Sequence[str]:
        return [self.table]

    def files(self, materials: Materials) -> Sequence[str]:
        return self.read(materials).files

    def check_table(self, name: str, materials: Materials) -> None:
        table = self.read(materials)
        if mistakes := [*table.mistakes, *checks.file_mistakes(table, materials.folder)]:
            raise InvalidStudy(mistakes)

    def block_problems(self, deck: Deck) -> Iterator[Problem]:
        for position, clip in enumerate(self.clips(deck.materials)):
            for condition in deck.conditions:
                try:
                    versions = self._versions(deck, position, condition)
                except StudyError:  # `condition_problems` says so
                    continue
                problems = (checks.arrangement_problem(clip, sides, deck, condition.name) for sides in versions)
                if problem := next(filter(None, problems), None):
                    yield ("clips",), problem
                    break

    def condition_problems(self, deck: Deck, condition: Condition) -> Iterator[Problem]:
        yield from super().condition_problems(deck, condition)
        for position in range(len(self.clips(deck.materials))):
            try:
                self._versions(deck, position, condition)
            except StudyError as error:
                yield (*deck.path, "table"), str(error)

    def advice_problems(self, deck: Deck, right: float | None) -> Iterator[str]:
        for clip, scene in zip(self.clips(deck.materials), self.scenes(deck), strict=True):
            if problem := checks.advice_problem(clip, deck.task, scene, right):
                yield problem

    def wrong_advice(self, deck: Deck) -> Sequence[int]:
        items = enumerate(zip(self.clips(deck.materials), self.scenes(deck), strict=True))
        keyed = ((position, clip, deck.task.accepted(scene)) for position, (clip, scene) in items if clip.advice)
        return [at for at, clip, right in keyed if right and deck.task.spelling(clip.versions[0]) not in right]

    def ambiguities(self, deck: Deck) -> Iterator[Mistake]:
        return ambiguities.ambiguities(self.table, self.read(deck.materials), deck, self.scenes(deck))

    def warnings(self, deck: Deck) -> Iterator[str]:
        for check in (checks.ignored, ambiguities.typos):
            yield from check(self.table, self.read(deck.materials), deck, self.scenes(deck))

    def scenes(self, deck: Deck) -> list[Scene]:
        clips, spelt = self.clips(deck.materials), deck.task.spelling
        # Sorted, since the order of the table would tell the first clip's answer.
        answers = tuple(sorted({spelt(clip.answer) for clip in clips if clip.answer}))

        def scene(clip: OwnClip) -> Scene:
            agents = clip.agents if clip.paired or len(clip.agents) == 1 else ()
            pair, answer = deck.task.arrangement == "pair", spelt(_answer(clip, deck)) or None
            if pair and answer:
                answer = {agent.casefold(): agent for agent in agents}.get(answer.casefold(), answer)
            fails_at = float(clip.fails_at) if clip.fails_at and deck.task.foresees else None
            return Scene(
                fails_at=fails_at,
                label="-vs-".join(agents) or clip.name,
                clip=clip.name if agents else "",
                options=agents if pair else answers,
                answer=answer,
                ask=clip.ask,
                offered=tuple(map(spelt, clip.options)),
            )

        return [*map(scene, clips)]

    def item_names(self, deck: Deck, condition: Condition) -> list[str]:
        return [clip.name for clip in self.clips(deck.materials)]

    def columns(self, deck: Deck) -> dict[str, list[str]]:
        clips = self.clips(deck.materials)
        columns = {
            "group": [clip.group for clip in clips],
            "agent": [" and ".join(sorted(clip.agents)) for clip in clips],
            "answer": [_answer(clip, deck) for clip in clips],
        }
        return {name: values for name, values in columns.items() if any(values)}

    def variant_names(self, deck: Deck, position: int, condition: Condition) -> Sequence[str]:
        names = self.clips(deck.materials)[position].variants(condition)
        return names if len(names) > 1 else ()

    def sides(self, deck: Deck, position: int, condition: Condition) -> list[list[OwnPanel]]:
        return self.clips(deck.materials)[position].sides(condition, deck.task.arrangement == "match")

    def views(self, deck: Deck, position: int, condition: Condition) -> dict[str, str]:
        clip = self.clips(deck.materials)[position]
        return {view: deck.task.spelling(clip.advised(replace(condition, view=view))) for view in clip.views(condition)}

    def has_sequels(self, deck: Deck) -> bool:
        return deck.task.arrangement != "pair" and all(clip.sequel for clip in self.clips(deck.materials))

    def sequel(self, deck: Deck, position: int) -> str:
        return self.clips(deck.materials)[position].sequel

    def alike(self, deck: Deck, position: int, first: Condition, second: Condition) -> bool:
        ones, others = (self._versions(deck, position, condition) for condition in (first, second))
        return len(ones) == len(others) and all(
            checks.same(one, other, deck.materials.folder) for one, other in zip(ones, others, strict=True)
        )

    def _versions(self, deck: Deck, position: int, condition: Condition) -> list[list[list[OwnPanel]]]:
        return self.clips(deck.materials)[position].stimuli(condition, deck.task.arrangement == "match")


def _answer(clip: OwnClip, deck: Deck) -> str:
    return clip.answer or ((FAILURE if clip.fails_at else SAFE) if deck.task.foresees else "")
