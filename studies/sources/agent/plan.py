"""The jobs for the clips of agents that we play."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from agents.recording import Recording
from agents.selection import Moment, MomentSet, controlled
from agents.spec import Dimension
from saliency.explanation import Explanation, Scoring
from saliency.methods.what_if import HOLD_SECONDS
from studies.jobs.payloads import FrozenAgent
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.keeping import Kept
from studies.jobs.rendering.work import Work, each, remembered
from studies.protocols.content import Content, DraftItem, Drawn, Remarks
from studies.sources.agent.imported_plan import ImportPlan, NamedMoment
from studies.sources.agent.moment_plan import MomentPlan, played
from studies.sources.agent.payloads import (
    ClipDrawing,
    CutMoment,
    MomentScores,
    OptionValues,
    ScoredMoment,
    SequelDrawing,
    WhyNotDrawing,
)
from studies.sources.games.keeping import SetPart
from studies.sources.games.plan import ClipPlan, PlannedSide, PlannedStimulus
from studies.sources.games.rejections import Rejections
from studies.studyfile import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials


def agent_items(rendering: Rendering, blocks: list[Trials]) -> list[DraftItem]:
    given = rendering.bundle, Rejections.of(rendering.protocol), rendering.work, rendering.findings, rendering.kept
    drawing = partial(AgentPlan(*given).items, uploads=rendering.protocol.uploads)
    parts: list[Callable[[list[Trials]], list[DraftItem] | None]] = [MomentPlan(*given).measure, drawing]
    _, items = each(lambda part: part(blocks), parts)
    return items or []


class AgentPlan(ClipPlan):
    def __init__(self, bundle: Bundle, rejected: Rejections, work: Work, findings: Remarks, kept: Kept) -> None:
        super().__init__(bundle, work, findings)
        self._imports = ImportPlan(bundle, work)
        self._moments = MomentPlan(bundle, rejected, work, findings, kept)
        self._stretches: dict[tuple[str, int, Scoring], list[Moment]] = {}
        self._scores = remembered(self._score)

    def items(self, blocks: list[Trials], uploads: dict[str, str]) -> list[DraftItem]:
        whole = self._all_stimuli(blocks)
        if self._bundle.imported_folders:
            self._imports.check(self._shown(whole), uploads, self._findings)
        stimuli = self._placed(whole)
        self._stretches = _merge_overlaps(self._sides)
        return self._filled(stimuli)

    def shown(self, blocks: list[Trials]) -> list[tuple[NamedMoment, Explanation]]:
        """Every moment, in each way in which it is shown. Nothing is scored or drawn for this."""
        return self._shown(self._all_stimuli(blocks))

    def _shown(self, stimuli: list[PlannedStimulus]) -> list[tuple[NamedMoment, Explanation]]:
        sides = (side for stimulus in stimuli for side in stimulus.sides)
        return [(self._named(side, moment), side.explanation) for side in sides for moment in side.moments]

    def _named(self, side: PlannedSide, moment: Moment) -> NamedMoment:
        return NamedMoment.of(self._bundle, side.clips, side.agent, moment)

    def _sets(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, MomentSet]:
        return self._moments.sets(trials, cell, part)

    def _games(self, side: PlannedSide) -> list[Recording]:
        return [moment.recording for moment in side.moments]

    def _subject(self, trials: Trials, side: PlannedSide) -> str:
        by_action = trials.asking.predicted and played(self._bundle.study)[side.clips].asks_action(self._game(side))
        return "" if by_action or trials.asking.foresees else controlled(self._game(side))

    def _horizon_steps(self, side: PlannedSide) -> int:
        clips, spec = played(self._bundle.study)[side.clips], self._bundle.cards[side.agent].spec
        return 0 if clips.asks_action(spec.game) else clips.horizon_steps(spec)

    def _values(self, side: PlannedSide, step: int, options: tuple[str, ...]) -> list[float | None]:
        game, agent = side.moments[0].recording, FrozenAgent.of(self._bundle.cards[side.agent])
        before = game.model_copy(update={"actions": game.actions[:step], "finished": False})
        return list(self._work.result_of(OptionValues(agent=agent, recording=before, options=options))["values"])

    def _last_actions(self, side: PlannedSide) -> tuple[Sequence[Dimension], Sequence[Any]]:
        [moment], spec = side.moments, self._bundle.cards[side.agent].spec
        return spec.emulator.dimensions, moment.recording.actions[moment.stop - 2 : moment.stop]

    def _rate(self, side: PlannedSide) -> float:
        return self._bundle.cards[side.agent].spec.emulator.steps_per_second

    def _draw(self, side: PlannedSide) -> Drawn:
        scale = self._scale(side.clips, side.agent, side.explanation)
        moments = [ScoredMoment.of(moment, scores=self._scores_file(side, moment)) for moment in side.moments]
        agent = FrozenAgent.of(self._bundle.cards[side.agent])
        drawing = ClipDrawing(agent=agent, explanation=side.explanation, scale=scale, shots=moments)
        return Drawn.of(self._work.result_of(drawing))

    def _draw_sequel(self, side: PlannedSide) -> Drawn:
        [moment], agent = side.moments, FrozenAgent.of(self._bundle.cards[side.agent])
        drawing = SequelDrawing.of(moment, agent=agent, explanation=side.explanation, scale=None)
        return Drawn.of(self._work.result_of(drawing))

    def _why_not(self, side: PlannedSide, hold: float | None) -> dict[str, Content]:
        [moment], agent = side.moments, FrozenAgent.of(self._bundle.cards[side.agent])
        drawing = WhyNotDrawing.of(
            moment, agent=agent, explanation=side.explanation, scale=None, hold=hold or HOLD_SECONDS
        )
        return {name: Content.model_validate(view) for name, view in self._work.result_of(drawing)["views"]}

    def _scores_file(self, side: PlannedSide, moment: Moment) -> str | None:
        if (scoring := side.explanation.scoring) is None:
            return None
        if side.explanation.from_files:
            return self._imports.scores(self._named(side, moment), side.explanation)
        game = (side.agent, moment.recording.seed, scoring)
        fits = _same if side.explanation.whole_clip else _covers
        return self._scores(game, next(i for i, s in enumerate(self._stretches[game]) if fits(s, moment)))

    def _score(self, game: tuple[str, int, Scoring], index: int) -> str:
        agent, seed, scoring = game
        frozen, stretch = FrozenAgent.of(self._bundle.cards[agent]), self._stretches[game][index]
        # A sham starts from the real method's scores, which another condition usually needs anyway.
        inner = (agent, seed, scoring.wrapped)
        same = [place for place, one in enumerate(self._stretches.get(inner, ())) if _same(one, stretch)]
        real = {"real": self._scores(inner, same[0])} if same and inner != game else {}
        result = self._work.result_of(MomentScores(agent=frozen, scoring=scoring, shot=CutMoment.of(stretch), **real))
        return str(result["files"][0])

    def _game(self, side: PlannedSide) -> str:
        return self._bundle.cards[side.agent].spec.game


def _covers(stretch: Moment, moment: Moment) -> bool:
    inside = stretch.start <= moment.start and moment.stop <= stretch.stop
    return inside and stretch.recording.key(moment.stop) == moment.recording.key(moment.stop)


def _same(stretch: Moment, moment: Moment) -> bool:
    return _covers(stretch, moment) and (stretch.start, stretch.stop) == (moment.start, moment.stop)


def _merge_overlaps(sides: list[PlannedSide]) -> dict[tuple[str, int, Scoring], list[Moment]]:
    """The stretches of each game that have to be scored. Clips that overlap share one."""
    games: dict[tuple[str, int, Scoring], list[Moment]] = defaultdict(list)
    scored = [(side, moment, s) for side in sides if (s := side.explanation.scoring) for moment in side.moments]
    for side, moment, scoring in sorted(scored, key=lambda entry: (entry[1].start, entry[1].stop)):
        stretches = games[side.agent, moment.recording.seed, scoring]
        if stretches and (_same if side.explanation.whole_clip else _covers)(stretches[-1], moment):
            continue
        if stretches and not side.explanation.whole_clip and moment.start < stretches[-1].stop:
            joined = moment.model_copy(update={"start": stretches[-1].start})
            if _covers(joined, stretches[-1]):
                stretches[-1] = joined
                continue
        stretches.append(moment)
    return games
