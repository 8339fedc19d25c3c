"""The jobs for chess puzzles: a check of each key, wrong advice, and a board for each condition."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import chess

from agents.boards.puzzle_search import looks
from agents.messages import Message
from saliency.boards.names import ADVICE_LEGEND, BOARD_LEGEND, ENGINE_METHODS
from studies.clip_sets import Condition
from studies.errors import StudyError
from studies.jobs.rendering.blind_advice import lopsided
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.work import each
from studies.models import Stimulus
from studies.protocols.content import Content, DraftItem, Drawn, Swatch
from studies.protocols.published import published
from studies.protocols.views import ADVISING, BARE
from studies.sources.puzzles.payloads import AdviceDrawing, BoardDrawing, EngineQuery, KeyCheck, MistakeSearch
from studies.storage import hashes
from studies.studyfile.flow import Trials
from studies.tasks import Scene


def puzzle_items(rendering: Rendering, blocks: list[Trials]) -> list[DraftItem]:
    return [item for some in each(lambda trials: PuzzlePlan(rendering).items(trials), blocks) for item in some]


class PuzzlePlan:
    """A puzzle that the study shows already keeps its boards and right answers, whatever engine there is now."""

    def __init__(self, rendering: Rendering) -> None:
        self._rendering, self._work = rendering, rendering.work
        self._scenes: dict[tuple[str, str | None], Scene] = {}
        self._mistakes: dict[tuple[str, str | None], str] = {}
        self._boards: dict[tuple[str, str | None, str | None, str], Content] = {}
        for shown in Stimulus.objects.filter(item__protocol=published(rendering.protocol.study)).select_related("item"):
            if (scene := Scene.model_validate(shown.item.scene)).fen:
                self._scenes[scene.fen, scene.answer] = scene
                content = Content.model_validate(shown.content)
                self._boards[scene.fen, scene.answer, content.look.get("explain"), content.look.get("of", "")] = content
                if content.advice not in ("", scene.answer):
                    self._mistakes[scene.fen, scene.answer] = content.advice
        self._lack = ""

    def items(self, trials: Trials) -> list[DraftItem]:
        items, conditions = self._rendering.drafts(trials), self._rendering.bundle.deck(trials).conditions

        def fill(item: DraftItem, condition: Condition | None) -> None:
            if condition is None:
                item.scene = self._checked(item.scene)
            else:
                self._fill(item, condition)

        each(lambda pair: fill(*pair), [(item, condition) for item in items for condition in (None, *conditions)])
        self._rendering.findings.warnings += self._warnings(trials.clips, items)
        for telltale in _telltales(trials.clips, items):
            self._rendering.refuse_telltale(trials.clips, *telltale)
        return items

    def _fill(self, item: DraftItem, condition: Condition) -> None:
        scene, cell, method = item.scene, condition.levels, condition.changes.get("explain")
        moves = [scene.answer or "", *([self._mistake(item)] if condition.advice == "planted" else [])]
        boards = (
            self._advised(scene, method, moves) if method and moves[1:] else [self._board(scene, method)] * len(moves)
        )
        text = ADVICE_LEGEND if condition.advice else BOARD_LEGEND.text
        legend = (Swatch(colour=BOARD_LEGEND.colour, text=Message(text)),) if method else ()
        for number, (move, board) in enumerate(zip(moves, boards, strict=True)):
            keys = {"legend": legend, "advice": move if condition.advice else ""}
            item.stimuli[(*cell, f"{ADVISING}{number}") if number else cell] = board.model_copy(update=keys)
        if condition.covered and method:
            item.stimuli[*cell, BARE] = self._board(scene, None).model_copy(update={"advice": ""})

    def _mistake(self, item: DraftItem) -> str:
        if kept := self._mistakes.get((item.scene.fen, item.scene.answer)):
            return kept
        search = MistakeSearch(**_puzzle(item.scene), engine=self._engine(needed=True)["name"])
        if (move := self._work.result_of(search)["move"]) is None:
            raise StudyError(
                f"the puzzle {item.name!r} ({item.scene.fen}) has no move that is clearly worse than its key, so no "
                "wrong advice can be planted. Take it out of the table"
            )
        return str(move)

    def _checked(self, scene: Scene) -> Scene:
        kept = self._scenes.get((scene.fen, scene.answer))
        if kept and kept.doubt is not None:
            return kept
        if (engine := self._engine(needed=False))["name"] is None:
            self._lack = engine["problem"].removesuffix(".") + ", and then publish an amendment"
            return scene
        verdict = self._work.result_of(KeyCheck(**_puzzle(scene), engine=engine["name"], equals=True))
        return Scene.model_validate(scene.model_dump() | verdict)

    def _board(self, scene: Scene, method: str | None) -> Content:
        if kept := self._kept(scene, method):
            return kept
        return _content(method, self._work.result_of(BoardDrawing(**self._drawing(scene, method))))

    def _advised(self, scene: Scene, method: str, moves: list[str]) -> list[Content]:
        """The boards of the right move and the wrong one, which are drawn together so as to look alike."""
        kept = [board for move in moves if (board := self._kept(scene, method, move))]
        if len(kept) == len(moves):
            return kept
        boards = self._work.result_of(AdviceDrawing(**self._drawing(scene, method), wrong=moves[1]))["boards"]
        return [_content(method, board, of=move) for move, board in zip(moves, boards, strict=True)]

    def _kept(self, scene: Scene, method: str | None, of: str = "") -> Content | None:
        kept = self._boards.get((scene.fen, scene.answer, method, of))
        return kept if kept and hashes.looks_whole(kept.sides[0].panels[0].file) else None

    def _drawing(self, scene: Scene, method: str | None) -> dict[str, Any]:
        engine = {"engine": self._engine(needed=True)["name"]} if method in ENGINE_METHODS else {}
        return _puzzle(scene) | {"method": method} | engine

    def _engine(self, *, needed: bool) -> dict[str, Any]:
        """Asked anew for each protocol, since the workers' engine may have changed. A map cannot do without it."""
        return self._work.result_of(EngineQuery(asked=self._rendering.protocol.created_at.isoformat(), needed=needed))

    def _warnings(self, clips: str, items: list[DraftItem]) -> list[str]:
        warnings = [f"in the puzzle {i.name!r} ({i.scene.fen}), {i.scene.doubt}" for i in items if i.scene.doubt]
        if unchecked := sum(item.scene.doubt is None for item in items):
            warnings.append(
                f"no engine has checked {unchecked} of the {len(items)} keys in {clips!r}, so a wrong key would go "
                f"unnoticed, and of other moves only checkmates count as right: {self._lack}"
            )
        engines = {content.look.get("engine") for item in items for content in item.stimuli.values()} - {None}
        if len(engines) > 1:
            warnings.append(
                f"the maps in {clips!r} come from {' and '.join(sorted(map(str, engines)))}, since an amendment keeps "
                "the boards that the study shows. Publish under another slug to draw them all with one engine"
            )
        return warnings


def _telltales(clips: str, items: list[DraftItem]) -> Iterator[tuple[float, str]]:
    """Blind rules, such as "advice that gives check is right", each after the share that it answers."""
    differing = defaultdict(list)
    for item in items:
        board, key = chess.Board(item.scene.fen), item.scene.answer or ""
        for wrong in {content.advice for content in item.stimuli.values()} - {"", key}:
            right, other = (looks(board, chess.Move.from_uci(move)) for move in (key, wrong))
            for look in (look for look in right if right[look] != other[look]):
                differing[look].append(other[look])
    for look, of_wrong in differing.items():
        if found := lopsided(of_wrong, len(items)):
            finding = (
                f"in {clips!r}, only the {found[0]} advice is {look} in {found[1]} of {len(items)} puzzles, so people "
                "could tell it by that alone. `secondguess puzzles --for-advice` finds puzzles in which both look alike"
            )
            yield found[2], finding


def _content(method: str | None, result: dict[str, Any], **look: str) -> Content:
    engine = {"engine": result["engine"]} if "engine" in result else {}
    return Content(sides=(Drawn.of(result).side,), look={"explain": method} | engine | look)


def _puzzle(scene: Scene) -> dict[str, Any]:
    return {"fen": scene.fen, "move": scene.answer}
