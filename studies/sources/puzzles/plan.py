"""The jobs for chess puzzles: a check of each key, and a board for each condition."""

from typing import Any

from agents.messages import Message
from saliency.boards.names import BOARD_LEGEND, ENGINE_METHODS
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.work import each
from studies.models import Stimulus
from studies.protocols.content import Content, DraftItem, Drawn, Swatch
from studies.protocols.published import published
from studies.sources.puzzles.payloads import BoardDrawing, EngineQuery, KeyCheck
from studies.storage import hashes
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.tasks import Scene


def puzzle_items(rendering: Rendering, blocks: list[Trials]) -> list[DraftItem]:
    return [item for some in each(lambda trials: PuzzlePlan(rendering).items(trials), blocks) for item in some]


class PuzzlePlan:
    """A puzzle that the study shows already keeps its boards and right answers, whatever engine there is now."""

    def __init__(self, rendering: Rendering) -> None:
        self._rendering, self._study, self._work = rendering, rendering.bundle.study, rendering.work
        self._scenes: dict[tuple[str, str | None], Scene] = {}
        self._boards: dict[tuple[str, str | None, str | None], Content] = {}
        for shown in Stimulus.objects.filter(item__protocol=published(rendering.protocol.study)).select_related("item"):
            if (scene := Scene.model_validate(shown.item.scene)).fen:
                self._scenes[scene.fen, scene.answer] = scene
                content = Content.model_validate(shown.content)
                self._boards[scene.fen, scene.answer, content.look.get("explain")] = content
        self._lack = ""

    def items(self, trials: Trials) -> list[DraftItem]:
        items, cells = self._rendering.drafts(trials), self._study.cells_shown(trials.deck)

        def fill(item: DraftItem, cell: Cell | None) -> None:
            if cell is None:
                item.scene = self._checked(item.scene)
            else:
                item.stimuli[cell] = self._board(item.scene, self._study.changes(cell).get("explain"))

        each(lambda pair: fill(*pair), [(item, cell) for item in items for cell in (None, *cells)])
        self._rendering.findings.warnings += self._warnings(trials.clips, items)
        return items

    def _checked(self, scene: Scene) -> Scene:
        kept = self._scenes.get((scene.fen, scene.answer))
        if kept and kept.doubt is not None:
            return kept
        if (engine := self._engine(needed=False))["name"] is None:
            self._lack = engine["problem"].removesuffix(".") + ", and then publish an amendment"
            return scene
        verdict = self._work.result_of(KeyCheck(**_puzzle(scene), engine=engine["name"]))
        return Scene.model_validate(scene.model_dump() | verdict)

    def _board(self, scene: Scene, method: str | None) -> Content:
        kept = self._boards.get((scene.fen, scene.answer, method))
        if kept and hashes.looks_whole(kept.sides[0].panels[0].file):
            return kept
        engine = {"engine": self._engine(needed=True)["name"]} if method in ENGINE_METHODS else {}
        result = self._work.result_of(BoardDrawing(**_puzzle(scene), method=method, **engine))
        legend = (Swatch(colour=BOARD_LEGEND.colour, text=Message(BOARD_LEGEND.text)),) if method else ()
        look = {"explain": method} | ({"engine": result["engine"]} if "engine" in result else {})
        return Content(sides=(Drawn.of(result).side,), legend=legend, look=look)

    def _engine(self, *, needed: bool) -> dict[str, Any]:
        """Asked anew for each protocol, since the workers' engine may have changed. A map cannot do without it."""
        return self._work.result_of(EngineQuery(asked=self._rendering.protocol.created_at.isoformat(), needed=needed))

    def _warnings(self, clips: str, items: list[DraftItem]) -> list[str]:
        warnings = [f"in the puzzle {i.name!r} ({i.scene.fen}), {i.scene.doubt}" for i in items if i.scene.doubt]
        if unchecked := sum(item.scene.doubt is None for item in items):
            warnings.append(
                f"no engine has checked {unchecked} of the {len(items)} keys in {clips!r}, so a wrong key would go "
                f"unnoticed, and of other mates only those in one move count as right: {self._lack}"
            )
        engines = {content.look.get("engine") for item in items for content in item.stimuli.values()} - {None}
        if len(engines) > 1:
            warnings.append(
                f"the maps in {clips!r} come from {' and '.join(sorted(map(str, engines)))}, since an amendment keeps "
                "the boards that the study shows. Publish under another slug to draw them all with one engine"
            )
        return warnings


def _puzzle(scene: Scene) -> dict[str, Any]:
    return {"fen": scene.fen, "move": scene.answer}
