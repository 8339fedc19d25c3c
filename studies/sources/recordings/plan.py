"""The jobs for clips of recordings."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from agents.moments.shortfall import advised
from agents.recorded.picking import Picking
from agents.recording import Recording
from agents.selection import PAIRED_SET, Moment, MomentSet
from agents.spec import Dimension
from analysis.phrases import percent
from studies.jobs.payloads import Json
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.work import each, remembered
from studies.protocols.content import DraftItem, Drawn, Span
from studies.sources.games.clips import variant
from studies.sources.games.estimates import for_tasks, tolerated
from studies.sources.games.keeping import KeptMoments, SetPart
from studies.sources.games.plan import ClipPlan, PlannedSide
from studies.sources.games.rejections import Rejections
from studies.sources.games.searching import enough, naming, never_right
from studies.sources.recordings import payloads
from studies.sources.recordings.clips import RecordedClips, listed
from studies.sources.recordings.folder import ListedGame
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials


class Wanted(NamedTuple):
    """Moments of one folder that are chosen together."""

    clips: str
    picking: Picking
    folder: str
    share: int  # which of the folder's games they come from, where each summary has its own


def recorded_items(rendering: Rendering, blocks: list[Trials]) -> list[DraftItem]:
    return RecordedPlan(rendering, blocks).items()


class RecordedPlan(ClipPlan):
    def __init__(self, rendering: Rendering, blocks: list[Trials]) -> None:
        super().__init__(rendering.bundle, rendering.work, rendering.findings)
        self._protocol, self._blocks, self._rejected = rendering.protocol, blocks, Rejections.of(rendering.protocol)
        sets = self._bundle.study.clips
        self._clips = {name: clips for name, clips in sets.items() if isinstance(clips, RecordedClips)}
        self._kept = KeptMoments(rendering.kept)
        self._chosen, self._listed = remembered(self._choose), cache(self._by_digest)

    def items(self) -> list[DraftItem]:
        return self._filled(self._placed(self._all_stimuli(self._blocks)))

    def _sets(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, MomentSet]:
        clips, changes = self._clips[trials.clips], self._bundle.study.changes(cell)
        picking, share = (
            clips.picking(trials.clips, changes),
            (int(part.variant or 1) - 1) * clips.summaries + part.summary,
        )
        kept = self._kept.sets(trials, cell, part, lambda span: Recording.of_files(span.recording))

        def moments(label: str) -> MomentSet:
            name = "-".join(filter(None, [trials.clips, label, *variant(changes)]))
            if kept:
                self._kept.remark(trials.clips, self._findings)
                scores = self._kept.blind_scores(trials, cell, label, name) or {}
                chosen, result = kept[label].model_copy(update={"blind_scores": scores}), Json()
            else:
                chosen, result = self._chosen(Wanted(trials.clips, picking, clips.cast({})[label], share))
            if trials.deck not in self._bundle.example_decks:
                self._remark(trials, name, chosen, result)
            return chosen

        return dict(zip(part.labels, each(moments, part.labels), strict=True))

    def _remark(self, trials: Trials, name: str, chosen: MomentSet, result: Json) -> None:
        found, count = [], len(chosen.moments)
        if result.get("alike"):
            found.append(
                f"some clips in {name} end on nearly the same picture, since the recordings have too few others"
            )
        if trials.asking.predicted and not trials.asking.estimates:
            self._findings.blind_scores[name] = chosen.blind_scores
        if trials.asking.predicted and any(not block.practice for block in self._using(trials.clips)):
            found.append(
                f"the answers in {name} come from recordings and cannot be replayed, so some may have been chance"
            )
            if doubtful := result.get("against_values"):
                found.append(
                    f"{doubtful} of the {count} answers in {name} are not the action of the highest value. "
                    "`select: decisive` leaves such moments out"
                )
            # A threshold that is fitted to a small set passes the limit by chance.
            fewest = PAIRED_SET if trials.asking.foresees else 2
            found += (
                f"the rule “{rule}” gets {percent(score)} of the clips in {name} right without any explanation"
                for rule, score in chosen.blind_scores.items()
                if score > self._clips[trials.clips].blind_limit and count >= fewest and not trials.asking.estimates
            )
            found += never_right(name, chosen.options, [moment.answer for moment in chosen.moments])
        self._findings.warnings += [warning for warning in found if warning not in self._findings.warnings]

    def _choose(self, wanted: Wanted) -> tuple[MomentSet, Json]:
        results: list[Json] = []
        tasks = [block.asking for block in self._using(wanted.clips)]
        wanted = wanted._replace(picking=for_tasks(wanted.picking, tasks, wanted.clips))
        lasting = wanted.picking.lasting_steps > 1 and any(task.predicted for task in tasks)

        def choose(rejected: list[str]) -> list[MomentSet]:
            def search(picking: Picking) -> Json:
                return enough(self._choose_without(rejected, wanted._replace(picking=picking)))

            with naming(wanted.clips):
                results.append(advised(wanted.picking, search, lasting=lasting))
            return [MomentSet.model_validate(results[-1]["moments"])]

        [chosen] = self._rejected.without(wanted.clips, choose, self._findings, named=bool(wanted.picking.at))
        return chosen, results[-1]

    def _choose_without(self, rejected: list[str], wanted: Wanted) -> Json:
        name, picking, clips = wanted.clips, wanted.picking, self._clips[wanted.clips]
        tasks = [block.asking for block in self._using(name)]
        predicted, foils = any(task.predicted for task in tasks), any(task.arrangement == "match" for task in tasks)
        games = self._listed(wanted.folder)
        digests = list(games)[wanted.share :: clips.variants * clips.summaries]
        scans: list[tuple[str, Json]]
        if picking.at:
            named = {game.name: self._digest(game) for game in listed(self._bundle.materials, wanted.folder).games}
            ends = ((named[place.game], place.step + 1) for place in picking.at)
            scans = [(one, {"stops": [min(stop, games[one].steps)]}) for one, stop in ends]
        elif picking.searched:
            taken = list(self._taken(name))
            scans = [(one, {"taken": sorted({span[1:] for span in taken if span[0] == one})}) for one in digests]
        else:
            whole = picking.count + len(rejected)
            scans = [(one, {"whole": whole}) for one in digests[:whole]]
        searches = (
            payloads.GameScan(
                picking=picking, predicted=predicted, game=self._stored(name, games[one]), digest=one, **at
            )
            for one, at in scans
        )
        found = [result["files"][0] for result in each(self._work.result_of, searches)]
        return self._work.result_of(
            payloads.SetChoice(
                picking=picking,
                predicted=predicted,
                foils=foils,
                games=found,
                rejected=rejected,
                clips=name,
                **tolerated(tasks),
            )
        )

    def _taken(self, name: str) -> Iterator[tuple[str, int, int]]:
        """Sets of the same recordings cannot have games of their own. So where one of two has answers, or is an
        example, the later one keeps clear of the other's steps."""
        order = sorted(dict.fromkeys(block.clips for block in self._blocks), key=self._turn)
        games = {digest for folder in self._clips[name].cast({}).values() for digest in self._listed(folder)}
        example, _, answered, _ = self._turn(name)
        for other in order:
            if other == name or not (answered or self._turn(other)[2] or (example and self._clips[other].searched)):
                continue
            beyond = self._clips[other].steps_beyond if self._turn(other)[2] else 0
            # A set that keeps its moments cannot make way, whatever its turn.
            if kept := self._kept.spans(other):
                yield from ((span.recording, span.start, span.stop + beyond) for span in kept)
            if kept or order.index(other) > order.index(name):
                continue
            sharing = [wanted for wanted in self._all_wanted(other) if games & self._listed(wanted.folder).keys()]
            for chosen, _ in each(self._chosen, sharing):
                for moment in chosen.moments:
                    yield moment.recording.agent, moment.start, moment.stop + beyond
                    if foil := moment.foil:
                        yield foil.recording.agent, foil.start, foil.stop

    def _turn(self, name: str) -> tuple[bool, bool, bool, bool]:
        """Adding an example or a practice set leaves the other sets as they were."""
        blocks, clips = self._using(name), self._clips[name]
        answered = any(clips.finds_answers(self._bundle.deck(block)) for block in blocks)
        return blocks[0].deck in self._bundle.example_decks, clips.searched, answered, all(b.practice for b in blocks)

    def _all_wanted(self, name: str) -> list[Wanted]:
        study, clips = self._bundle.study, self._clips[name]
        cells = (cell for block in self._using(name) for cell in study.cells_shown(block.deck))
        return [
            Wanted(name, picking, folder, share)
            for picking in dict.fromkeys(clips.picking(name, study.changes(cell)) for cell in cells)
            for folder in clips.cast({}).values()
            for share in range(clips.variants * clips.summaries)
        ]

    def _using(self, name: str) -> list[Trials]:
        return [block for block in self._bundle.study.blocks if block.clips == name]

    def _by_digest(self, folder: str) -> dict[str, ListedGame]:
        """A copy of a game counts once."""
        games: dict[str, ListedGame] = {}
        for game in listed(self._bundle.materials, folder).games:
            games.setdefault(self._digest(game), game)
        return games

    def _digest(self, game: ListedGame) -> str:
        uploads = self._protocol.uploads
        return hashlib.sha256(f"{uploads[game.file]}:{uploads.get(game.video)}".encode()).hexdigest()

    def _stored(self, clips: str, game: ListedGame) -> payloads.StoredGame:
        uploads, reading = self._protocol.uploads, self._clips[clips].reading
        return payloads.StoredGame(
            name=game.file, arrays=uploads[game.file], video=uploads.get(game.video), reading=reading
        )

    def _recorded(self, side: PlannedSide, moment: Moment) -> payloads.RecordedMoment:
        game = self._stored(side.clips, self._listed(side.agent)[moment.recording.agent])
        actions = self._clips[side.clips].actions
        return payloads.RecordedMoment(game=game, actions=actions, start=moment.start, stop=moment.stop)

    def _span(self, side: PlannedSide, moment: Moment) -> Span:
        file = self._listed(side.agent)[moment.recording.agent].file
        return (
            super()
            ._span(side, moment)
            .model_copy(update={"agent": file, "seed": 0, "recording": moment.recording.agent})
        )

    def _values(self, side: PlannedSide, step: int, options: tuple[str, ...]) -> list[float | None]:
        shot = self._recorded(side, side.moments[0])
        valuing = payloads.OptionValues(game=shot.game, actions=shot.actions, step=step, options=options)
        return list(self._work.result_of(valuing)["values"])

    def _horizon_steps(self, side: PlannedSide) -> int:
        clips = self._clips[side.clips]
        return clips.horizon_steps if clips.of_failures else 0

    def _last_actions(self, side: PlannedSide) -> tuple[Sequence[Dimension], Sequence[Any]]:
        shot = self._recorded(side, side.moments[0])
        found = self._work.result_of(payloads.LastActions(game=shot.game, stop=shot.stop))
        return self._clips[side.clips].dimensions, found["actions"]

    def _rate(self, side: PlannedSide) -> float:
        return self._clips[side.clips].fps

    def _scores_file(self, side: PlannedSide, moment: Moment) -> str | None:
        if (scoring := side.explanation.scoring) is None:
            return None
        lent = {}
        if scoring.like:
            # A sham borrows from the set's next moment.
            look = side.clips, side.agent, side.explanation
            moments = [m for one in self._sides if (one.clips, one.agent, one.explanation) == look for m in one.moments]
            lent["lent"] = self._recorded(side, moments[(moments.index(moment) + 1) % len(moments)])
        scoring_job = payloads.MomentScores(shot=self._recorded(side, moment), scoring=scoring, **lent)
        return str(self._work.result_of(scoring_job)["files"][0])

    def _draw_sequel(self, side: PlannedSide) -> Drawn:
        [moment] = side.moments
        stop = min(moment.stop, self._listed(side.agent)[moment.recording.agent].steps)
        return self._draw(replace(side, moments=(moment.model_copy(update={"stop": stop}),)))

    def _draw(self, side: PlannedSide) -> Drawn:
        scale = self._scale(side.clips, side.agent, side.explanation)
        moments = [
            payloads.ScoredMoment(**dict(self._recorded(side, moment)), scores=self._scores_file(side, moment))
            for moment in side.moments
        ]
        drawing = payloads.ClipDrawing(shots=moments, explanation=side.explanation, scale=scale, fps=self._rate(side))
        return Drawn.of(self._work.result_of(drawing))
