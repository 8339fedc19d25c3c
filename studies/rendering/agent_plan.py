"""The jobs for the clips of agents that we play."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from agents.recording import Recording
from agents.selection import Moment, MomentSet, controlled
from saliency.explanation import Explanation, Scoring
from studies.protocols.content import DraftItem, Drawn, Remarks
from studies.rendering.clip_plan import ClipPlan, Order, Take
from studies.rendering.context import Rendering
from studies.rendering.imported_plan import ImportPlan, NamedMoment
from studies.rendering.keeping import Kept, SetPart
from studies.rendering.moment_plan import MomentPlan, cut, played, reference
from studies.rendering.rejections import Rejections
from studies.rendering.work import Work, each, remembered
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
        whole = self._all_orders(blocks)
        if self._bundle.imported_folders:
            self._imports.check(self._shown(whole), uploads, self._findings)
        orders = self._placed(whole)
        self._stretches = _merge_overlaps(self._takes)
        return self._filled(orders)

    def shown(self, blocks: list[Trials]) -> list[tuple[NamedMoment, Explanation]]:
        """Every moment, in each way in which it is shown. Nothing is scored or drawn for this."""
        return self._shown(self._all_orders(blocks))

    def _shown(self, orders: list[Order]) -> list[tuple[NamedMoment, Explanation]]:
        takes = (take for order in orders for take in order.takes)
        return [(self._named(take, moment), take.explanation) for take in takes for moment in take.moments]

    def _named(self, take: Take, moment: Moment) -> NamedMoment:
        return NamedMoment.of(self._bundle, take.clips, take.agent, moment)

    def _sets(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, MomentSet]:
        return self._moments.sets(trials, cell, part)

    def _games(self, take: Take) -> list[Recording]:
        return [moment.recording for moment in take.moments]

    def _subject(self, trials: Trials, take: Take) -> str:
        by_action = trials.asking.predicted and played(self._bundle.study)[take.clips].asks_action(self._game(take))
        return "" if by_action else controlled(self._game(take))

    def _rate(self, take: Take) -> float:
        return self._bundle.cards[take.agent].spec.emulator.steps_per_second

    def _draw(self, take: Take) -> Drawn:
        result = self._work.result(
            "clip",
            agent=reference(self._bundle, take.agent),
            explanation=take.explanation,
            scale=self._scale(take.clips, take.agent, take.explanation),
            shots=[cut(moment) | {"scores": self._scores_file(take, moment)} for moment in take.moments],
        )
        return Drawn.of(result)

    def _draw_sequel(self, take: Take) -> Drawn:
        [moment], agent = take.moments, reference(self._bundle, take.agent)
        steps = cut(moment)
        return Drawn.of(self._work.result("sequel", agent=agent, explanation=take.explanation, scale=None, **steps))

    def _scores_file(self, take: Take, moment: Moment) -> str | None:
        if (scoring := take.explanation.scoring) is None:
            return None
        if take.explanation.from_files:
            return self._imports.scores(self._named(take, moment), take.explanation)
        game = (take.agent, moment.recording.seed, scoring)
        fits = _same if take.explanation.whole_clip else _covers
        return self._scores(game, next(i for i, s in enumerate(self._stretches[game]) if fits(s, moment)))

    def _score(self, game: tuple[str, int, Scoring], index: int) -> str:
        agent, _, scoring = game
        shot = cut(self._stretches[game][index])
        result = self._work.result("scores", agent=reference(self._bundle, agent), scoring=scoring, shot=shot)
        return str(result["files"][0])

    def _game(self, take: Take) -> str:
        return self._bundle.cards[take.agent].spec.game


def _covers(stretch: Moment, moment: Moment) -> bool:
    inside = stretch.start <= moment.start and moment.stop <= stretch.stop
    return inside and stretch.recording.key(moment.stop) == moment.recording.key(moment.stop)


def _same(stretch: Moment, moment: Moment) -> bool:
    return _covers(stretch, moment) and (stretch.start, stretch.stop) == (moment.start, moment.stop)


def _merge_overlaps(takes: list[Take]) -> dict[tuple[str, int, Scoring], list[Moment]]:
    """The stretches of each game that have to be scored. Clips that overlap share one."""
    games: dict[tuple[str, int, Scoring], list[Moment]] = defaultdict(list)
    scored = [(take, moment, s) for take in takes if (s := take.explanation.scoring) for moment in take.moments]
    for take, moment, scoring in sorted(scored, key=lambda entry: (entry[1].start, entry[1].stop)):
        stretches = games[take.agent, moment.recording.seed, scoring]
        if stretches and (_same if take.explanation.whole_clip else _covers)(stretches[-1], moment):
            continue
        if stretches and not take.explanation.whole_clip and moment.start < stretches[-1].stop:
            joined = moment.model_copy(update={"start": stretches[-1].start})
            if _covers(joined, stretches[-1]):
                stretches[-1] = joined
                continue
        stretches.append(moment)
    return games
