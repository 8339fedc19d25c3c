"""The jobs that it takes to choose each clip set's moments, and to learn how easy they are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from agents.errors import AgentError
from agents.moments.shortfall import Shortfall, TooFew, advised
from agents.recording import Recording
from agents.selection import LARGE_SET, ON_THE_SET, Moment, MomentSet, Selection
from studies.errors import StudyError
from studies.protocols.content import Remarks, Span
from studies.rendering.keeping import Kept, SetPart, game_among
from studies.rendering.matched_plan import matched_sets
from studies.rendering.rejections import Rejections
from studies.rendering.work import Work, each
from studies.sources import AgentClips
from studies.sources.casting import variant
from studies.studyfile import Bundle, StudyFile
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials

Payload = dict[str, Any]


class MomentPlan:
    def __init__(self, bundle: Bundle, rejected: Rejections, work: Work, findings: Remarks, kept: Kept) -> None:
        self._bundle, self._rejected, self._work, self._findings, self._kept = bundle, rejected, work, findings, kept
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
        if clips.matched:
            players = {label: reference(self._bundle, agent) for label, agent in cast.items()}
            choose = partial(matched_sets, self._bundle.study, trials.clips, clips, cell, players, self._work)
            return dict(zip(players, self._rejected.without(trials.clips, choose, self._findings), strict=True))
        selection = clips.selection(trials.clips, self._bundle.study.changes(cell))
        if selection.select == "disagreements":
            choose = partial(self._disagreements, selection, [cast[label] for label in labels])
            sets = self._rejected.without(trials.clips, choose, self._findings)
        else:
            sets = each(lambda label: self._choose(trials, clips, cell, cast[label]), labels)
        return dict(zip(labels, sets, strict=True))

    def _game(self, name: str, searched: Callable[[], dict[str, MomentSet]], span: Span) -> Recording:
        """The game of a kept moment. A pack may have come without it, and then it is played again."""

        def games() -> Iterator[Recording]:
            yield from self._kept.games
            steps = max(one.stop for one in self._kept.spans(name) if (one.agent, one.seed) == (span.agent, span.seed))
            played = self._work.result("replay", agent=reference(self._bundle, span.agent), seed=span.seed, steps=steps)
            yield from map(Recording.model_validate, played["recordings"])
            yield from (moment.recording for found in searched().values() for moment in found.moments)

        if (game := game_among(games(), span)) is None:
            raise StudyError(
                f"the clips in {name} came in a pack without their games, and here {span.agent} plays the game of seed "
                f"{span.seed} in another way. So they cannot be drawn again. With another `seed` the set gets new ones"
            )
        return game

    def _disagreements(self, selection: Selection, pair: Sequence[str], rejected: list[str]) -> list[MomentSet]:
        """As in `_search`, the job that composes the sets asks for the games that it needs."""
        asked: Payload = {"agents": [reference(self._bundle, agent) for agent in pair], "selection": selection}
        result: Payload = {"games": 0}
        while "games" in result:
            found = each(lambda number: self._work.result("forks", **asked, number=number), range(result["games"]))
            result = self._work.result(
                "disagreements", **asked, forks=[one["forks"] for one in found], rejected=rejected
            )
        return [MomentSet.model_validate(one) for one in result["sets"]]

    def measure(self, blocks: Sequence[Trials]) -> None:
        """Adds to the findings what blind rules score on each set that has answers."""
        study = self._bundle.study
        wanted = [
            (trials, clips, cell, label)
            for trials in blocks
            if (clips := played(study).get(trials.clips)) and trials.asking.predicted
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
        subject = self._subject(trials, clips, cell, agent)
        scores = self._kept.blind_scores(trials, cell, label, name)
        rules = self._work.result("fit rules", **subject)["rules"] if scores is None else []
        moments = self.sets(trials, cell, SetPart((label,)))[label].moments
        if scores is None:
            scores = self._work.result("blind scores", **subject, moments=moments, rules=rules)["scores"]
        self._findings.blind_scores[name] = scores
        spec = self._bundle.cards[agent].spec
        if clips.asks_action(spec.game) and trials.clips in self._counting:
            self._findings.warnings += never_right(name, clips.answers(spec), [moment.answer for moment in moments])
        # A threshold fitted to a dozen clips passes the limit by chance, so it is no ground for a warning.
        limited = (rule for rule in sorted(scores) if len(moments) >= LARGE_SET or not rule.endswith(ON_THE_SET))
        best = max(limited, key=scores.__getitem__, default="")
        if scores.get(best, 0) > clips.blind_limit and len(moments) > 1 and trials.clips in self._counting:
            self._findings.warnings.append(
                f"the rule “{best}” gets {scores[best]:.0%} of the clips in {name} right without any explanation"
            )

    def _choose(self, trials: Trials, clips: AgentClips, cell: Cell, agent: str) -> MomentSet:
        def choose(rejected: list[str]) -> list[MomentSet]:
            return [self._choose_without(rejected, trials, clips, cell, agent)]

        return self._rejected.without(trials.clips, choose, self._findings, named=not clips.replaceable)[0]

    def _choose_without(
        self, rejected: list[str], trials: Trials, clips: AgentClips, cell: Cell, agent: str
    ) -> MomentSet:
        study, subject = self._bundle.study, self._subject(trials, clips, cell, agent)
        tasks = [block.asking for block in study.blocks if block.clips == trials.clips]
        needs = {"predicted": any(task.predicted for task in tasks)}
        needs["foils"] = any(task.arrangement == "match" for task in tasks)

        def exclusions() -> dict[str, Any]:
            avoided = self._avoided(trials.clips, agent) if needs["predicted"] else []
            return {"rejected": rejected, "unlike": list(map(cut, avoided))}

        def search(selection: Selection) -> Payload:
            return self._search(subject | {"selection": selection}, needs, exclusions)

        selection, spec = subject["selection"], self._bundle.cards[agent].spec
        if not selection.searched:
            result = self._work.result("moments", **subject, **needs, rejected=rejected)
            return MomentSet.model_validate(result["moments"])
        with naming(trials.clips):
            lasting = needs["predicted"] and selection.lasting_steps(spec) > 1
            return MomentSet.model_validate(advised(selection, search, lasting=lasting)["moments"])

    def _search(self, subject: Payload, needs: Payload, exclusions: Callable[[], Payload]) -> Payload:
        """Each game is a job of its own. The job that composes the set may ask for more of them."""

        def games(count: int) -> Payload:
            found = each(lambda number: self._work.result("game", **subject, **needs, number=number), range(count))
            return {"games": [result["files"][0] for result in found]}

        def rules() -> Payload:
            return self._work.result("fit rules", **subject) if needs["predicted"] else {"rules": []}

        result = {"games": subject["selection"].first_games}
        while "games" in result:
            parts: list[Callable[[], Payload]] = [partial(games, result["games"]), rules, exclusions]
            found, fitted, excluded = each(lambda part: part(), parts)
            result = self._work.result("set", **subject, **needs, **found, **fitted, **excluded)
        return enough(result)

    def _subject(self, trials: Trials, clips: AgentClips, cell: Cell, agent: str) -> Payload:
        selection = clips.selection(trials.clips, self._bundle.study.changes(cell))
        return {"agent": reference(self._bundle, agent), "selection": selection}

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


def enough(result: Payload) -> Payload:
    """The result of a job that composes a set, unless that found too few moments."""
    if "shortfall" in result:
        raise TooFew(Shortfall.model_validate(result["shortfall"]))
    return result


@contextmanager
def naming(clips: str) -> Iterator[None]:
    try:
        yield
    except AgentError as error:
        raise StudyError(f"The clip set {clips!r}: {error}") from None


def never_right(name: str, options: Sequence[str], answers: Sequence[str | None]) -> list[str]:
    """A warning, if a set that could have every answer lacks one."""
    if not (never := [option for option in options if option not in answers]) or len(answers) < len(options):
        return []
    return [
        f"no clip in {name} has the answer {', '.join(never)}. People may learn that, and then guess better than 1 in "
        f"{len(options)}"
    ]


def played(study: StudyFile) -> dict[str, AgentClips]:
    """The clip sets that this source's plans are for."""
    return {name: clips for name, clips in study.clips.items() if isinstance(clips, AgentClips)}


def reference(bundle: Bundle, agent: str) -> dict[str, str]:
    """An agent as a job's payload."""
    card = bundle.cards[agent]
    return {"name": card.name, "fingerprint": card.fingerprint}


def cut(moment: Moment) -> dict[str, Any]:
    """A moment as a job's payload. What follows the clip is left out, so no drawing can depend on it."""
    recording = moment.recording.model_copy(
        update={"actions": moment.recording.actions[: moment.stop], "finished": False}
    )
    return {"recording": recording, "start": moment.start, "stop": moment.stop, "paused": moment.paused}
