"""The jobs that it takes to choose each clip set's moments, and to learn how easy they are."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from agents.moments.shortfall import advised
from agents.recording import Recording
from agents.selection import ON_THE_SET, Moment, MomentSet, Selection
from analysis.phrases import percent
from studies.errors import StudyError
from studies.jobs.payloads import FrozenAgent, Json
from studies.jobs.rendering.keeping import Kept
from studies.jobs.rendering.work import Work, each
from studies.protocols.content import Remarks, Span
from studies.sources.agent import payloads
from studies.sources.agent.clips import AgentClips
from studies.sources.agent.failure_payloads import FailureChoice, MatchReplays
from studies.sources.games.clips import variant
from studies.sources.games.estimates import for_tasks, tolerated
from studies.sources.games.keeping import KeptMoments, SetPart, game_among
from studies.sources.games.rejections import Rejections
from studies.sources.games.searching import enough, naming, never_right
from studies.studyfile import Bundle, StudyFile
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.tasks import Task


class MomentPlan:
    def __init__(self, bundle: Bundle, rejected: Rejections, work: Work, findings: Remarks, kept: Kept) -> None:
        self._bundle, self._rejected, self._work, self._findings = bundle, rejected, work, findings
        self._kept = KeptMoments(kept)
        self._counting = {block.clips for block in bundle.study.blocks if not block.practice}

    def sets(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, MomentSet]:
        """The moments of the agents that have the part's labels under this cell."""
        searched = partial(self._searched, trials, cell, part)
        if kept := self._kept.sets(trials, cell, part, partial(self._game, trials.clips, searched)):
            self._kept.remark(trials.clips, self._findings)
        return kept or searched()

    def _searched(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, MomentSet]:
        clips = played(self._bundle.study)[trials.clips].in_part(trials.clips, part.variant, part.summary)
        cast, labels = clips.cast(self._bundle.study.changes(cell)), part.labels
        selection = clips.selection(trials.clips, self._bundle.study.changes(cell))
        if clips.matched:
            choose = partial(self._matched, trials.clips, selection, list(cast.values()))
            return dict(zip(cast, self._rejected.without(trials.clips, choose, self._findings), strict=True))
        if selection.select == "disagreements":
            choose = partial(self._disagreements, selection, [cast[label] for label in labels])
            sets = self._rejected.without(trials.clips, choose, self._findings)
        else:
            sets = each(lambda label: self._choose(trials, clips, cell, cast[label]), labels)
        return dict(zip(labels, sets, strict=True))

    def _game(self, name: str, searched: Callable[[], dict[str, MomentSet]], span: Span) -> Recording:
        """The game of a kept moment. A pack may have come without it, and then it is played again."""

        def games() -> Iterator[Recording]:
            yield from self._kept.whole.games
            steps = max(one.stop for one in self._kept.spans(name) if (one.agent, one.seed) == (span.agent, span.seed))
            replay = payloads.Replay(agent=self._frozen(span.agent), seed=span.seed, steps=steps)
            yield from map(Recording.model_validate, self._work.result_of(replay)["recordings"])
            yield from (moment.recording for found in searched().values() for moment in found.moments)

        if (game := game_among(games(), span)) is None:
            raise StudyError(
                f"the clips in {name} came in a pack without their games, and here {span.agent} plays the game of seed "
                f"{span.seed} in another way. So they cannot be drawn again. With another `seed` the set gets new ones"
            )
        return game

    def _matched(self, name: str, selection: Selection, cast: list[str], rejected: list[str]) -> list[MomentSet]:
        agents, foils = list(map(self._frozen, cast)), any(task.arrangement == "match" for task in self._tasks(name))
        choice = payloads.MatchedChoice(agents=agents, selection=selection, foils=foils, rejected=rejected)
        return list(map(MomentSet.model_validate, self._work.result_of(choice)["sets"]))

    def _disagreements(self, selection: Selection, pair: Sequence[str], rejected: list[str]) -> list[MomentSet]:
        """As in `_search`, the job that composes the sets asks for the games that it needs."""
        agents = list(map(self._frozen, pair))
        result: Json = {"games": 0}
        while "games" in result:
            games = (payloads.ForkSearch(agents=agents, selection=selection, number=n) for n in range(result["games"]))
            forks = [one["forks"] for one in each(self._work.result_of, games)]
            choice = payloads.ForkChoice(agents=agents, selection=selection, forks=forks, rejected=rejected)
            result = self._work.result_of(choice)
        return [MomentSet.model_validate(one) for one in result["sets"]]

    def measure(self, blocks: Sequence[Trials]) -> None:
        """Adds to the findings what blind rules score on each set that has answers."""
        study = self._bundle.study
        wanted = [
            (trials, clips, cell, label)
            for trials in blocks
            if (clips := played(study).get(trials.clips)) and trials.asking.predicted and not trials.asking.estimates
            if trials.deck not in self._bundle.example_decks
            for cell in study.cells_shown(trials.deck)
            for label in clips.cast(study.changes(cell))
        ]
        each(lambda one: self._measure(*one), wanted)

    def _measure(self, trials: Trials, clips: AgentClips, cell: Cell, label: str) -> None:
        study = self._bundle.study
        agent = clips.cast(study.changes(cell))[label]
        name = "-".join([trials.clips, *([agent] if clips.agents else variant(study.changes(cell)))])
        if name in self._findings.blind_scores:
            return
        frozen, selection = self._frozen(agent), clips.selection(trials.clips, study.changes(cell))
        scores = self._kept.blind_scores(trials, cell, label, name)
        rules = self._rules(frozen, selection) if scores is None else []
        moments = self.sets(trials, cell, SetPart((label,)))[label].moments
        if scores is None:
            trying = payloads.BlindScores(agent=frozen, selection=selection, moments=moments, rules=rules)
            scores = self._work.result_of(trying)["scores"]
        self._findings.blind_scores[name] = scores
        spec = self._bundle.cards[agent].spec
        if clips.asks_action(spec.game) and trials.clips in self._counting:
            self._findings.warnings += never_right(name, clips.answers(spec), [moment.answer for moment in moments])
        # A threshold fitted to a dozen clips passes the limit by chance, so it is no ground for a warning.
        large = len(moments) >= selection.limited_from
        limited = (rule for rule in sorted(scores) if large or not rule.endswith(ON_THE_SET))
        best = max(limited, key=scores.__getitem__, default="")
        if scores.get(best, 0) > clips.blind_limit and len(moments) > 1 and trials.clips in self._counting:
            self._findings.warnings.append(
                f"the rule “{best}” gets {percent(scores[best])} of the clips in {name} right without any explanation"
            )

    def _choose(self, trials: Trials, clips: AgentClips, cell: Cell, agent: str) -> MomentSet:
        def choose(rejected: list[str]) -> list[MomentSet]:
            return [self._choose_without(rejected, trials, clips, cell, agent)]

        return self._rejected.without(trials.clips, choose, self._findings, named=not clips.replaceable)[0]

    def _choose_without(
        self, rejected: list[str], trials: Trials, clips: AgentClips, cell: Cell, agent: str
    ) -> MomentSet:
        tasks, selection = self._tasks(trials.clips), clips.selection(trials.clips, self._bundle.study.changes(cell))
        predicted, foils = any(task.predicted for task in tasks), any(task.arrangement == "match" for task in tasks)
        predicted, selection = predicted or selection.of_failures, for_tasks(selection, tasks, trials.clips)

        def wanted(keys: Selection) -> payloads.Search:
            return payloads.Search(agent=self._frozen(agent), selection=keys, predicted=predicted, foils=foils)

        def search(keys: Selection) -> Json:
            avoided = partial(self._avoided, trials.clips, agent) if predicted else list
            return self._search(wanted(keys), rejected, avoided, **tolerated(tasks))

        if not selection.searched:
            result = self._work.result_of(payloads.NamedChoice(**dict(wanted(selection)), rejected=rejected))
            return MomentSet.model_validate(result["moments"])
        with naming(trials.clips):
            lasting = predicted and selection.lasting_steps(self._bundle.cards[agent].spec) > 1
            return MomentSet.model_validate(advised(selection, search, lasting=lasting)["moments"])

    def _search(
        self, wanted: payloads.Search, rejected: list[str], avoided: Callable[[], list[Moment]], **more: Any
    ) -> Json:
        """Each game is a job of its own. The job that composes the set may ask for more of them."""

        def games(count: int) -> list[str]:
            searches = (payloads.GameSearch(**dict(wanted), number=number) for number in range(count))
            return [found["files"][0] for found in each(self._work.result_of, searches)]

        def rules() -> list[Json]:
            return self._rules(wanted.agent, wanted.selection) if wanted.predicted else []

        def replayed(shortlist: Json) -> list[float | None]:
            replays = MatchReplays(agent=wanted.agent, selection=wanted.selection, shortlist=shortlist)
            return list(self._work.result_of(replays)["shares"])

        result: Json = {"games": wanted.selection.first_games}
        matches: list[list[float | None]] = []
        while "games" in result:
            parts: list[Callable[[], list[Any]]] = [partial(games, result["games"]), rules, avoided]
            found, fitted, moments = each(lambda part: part(), parts)
            unlike = list(map(payloads.CutMoment.of, moments))
            choice = payloads.SetChoice(
                **dict(wanted), games=found, rules=fitted, rejected=rejected, unlike=unlike, **more
            )
            if wanted.selection.of_failures:
                matches = [*matches, *each(replayed, result.get("shortlists", []))]
                choice = FailureChoice(**dict(choice), matches=matches)
            result = self._work.result_of(choice)
        return enough(result)

    def _rules(self, agent: FrozenAgent, selection: Selection) -> list[Json]:
        return self._work.result_of(payloads.RuleFit(agent=agent, selection=selection))["rules"]

    def _frozen(self, agent: str) -> FrozenAgent:
        return FrozenAgent.of(self._bundle.cards[agent])

    def _tasks(self, name: str) -> list[Task]:
        return [block.asking for block in self._bundle.study.blocks if block.clips == name]

    def _avoided(self, name: str, agent: str) -> list[Moment]:
        """The moments that a set must not resemble, since practice gives its answers away, and an agent with a set
        route meets a scene in every game. A set that counts makes way for practice, unless it keeps its moments."""
        study, counts = self._bundle.study, name in self._counting
        moments: dict[str, Moment] = {}
        for block in study.blocks:
            if (block.clips in self._counting) == counts or not block.asking.predicted:
                continue
            if not (clips := played(study).get(block.clips)):
                continue
            for cell in study.cells_shown(block.deck):
                for label, player in clips.cast(study.changes(cell)).items():
                    if player == agent and (counts or self._kept.keeps(block, cell, label)):
                        moments |= {one.key: one for one in self.sets(block, cell, SetPart((label,)))[label].moments}
        return list(moments.values())


def played(study: StudyFile) -> dict[str, AgentClips]:
    """The clip sets that this source's plans are for."""
    return {name: clips for name, clips in study.clips.items() if isinstance(clips, AgentClips)}
