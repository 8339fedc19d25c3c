"""From chosen moments to items: score the moments, find one colour scale a set, and draw every condition."""

import random
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from agents.messages import Message, by_sentence
from agents.recording import Recording
from agents.selection import AFTERMATH, FAILURE, Moment, MomentSet
from agents.spec import Dimension
from analysis.phrases import percent
from saliency.explanation import Explanation, LegendEntry
from saliency.scale import Scale
from studies.jobs.rendering.work import Work, each, remembered
from studies.protocols.content import SEQUEL, Content, DraftItem, Drawn, Provenance, Remarks, Span, Swatch
from studies.protocols.views import BARE
from studies.sources.games.clips import GameClips
from studies.sources.games.clips import variant as changed
from studies.sources.games.estimates import estimate_scores
from studies.sources.games.keeping import SetPart
from studies.sources.games.payloads import ColourScale
from studies.studyfile import Bundle
from studies.studyfile.conditions import Cell, asks_why_not
from studies.studyfile.flow import Trials
from studies.studyfile.partial_credit import is_valued
from studies.studyfile.parts import SEQUEL_SECONDS
from studies.tasks import Scene


@dataclass(frozen=True, eq=False)
class PlannedSide:
    clips: str
    agent: str
    moments: tuple[Moment, ...]
    explanation: Explanation


@dataclass(frozen=True, eq=False)
class PlannedStimulus:
    item: DraftItem
    cell: Cell
    sides: list[PlannedSide]


class ClipPlan(ABC):
    def __init__(self, bundle: Bundle, work: Work, findings: Remarks) -> None:
        self._bundle, self._work, self._findings = bundle, work, findings
        self._items: dict[tuple[str, str, str], DraftItem] = {}
        self._sides: list[PlannedSide] = []
        self._scale = remembered(self._find_scale)

    @abstractmethod
    def _sets(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, MomentSet]:
        """The moments of each of the part's labels."""

    @abstractmethod
    def _scores_file(self, side: PlannedSide, moment: Moment) -> str | None: ...

    @abstractmethod
    def _draw(self, side: PlannedSide) -> Drawn: ...

    @abstractmethod
    def _draw_sequel(self, side: PlannedSide) -> Drawn:
        """Of a plain side whose one moment may reach past the end of its game."""

    @abstractmethod
    def _values(self, side: PlannedSide, step: int, options: tuple[str, ...]) -> list[float | None]:
        """What each option is worth to the agent at this step of the side's game. Empty if that is not known."""

    @abstractmethod
    def _last_actions(self, side: PlannedSide) -> tuple[Sequence[Dimension], Sequence[Any]]:
        """The dimensions of its continuous actions, and the actions of its clip's last two steps."""

    @abstractmethod
    def _rate(self, side: PlannedSide) -> float:
        """Steps a second."""

    @abstractmethod
    def _horizon_steps(self, side: PlannedSide) -> int:
        """Over how many steps its answer is read, where that is a move and not a single action. Otherwise 0."""

    def _game(self, side: PlannedSide) -> str:
        """The environment's name, where it is known."""
        return ""

    def _games(self, side: PlannedSide) -> list[Recording]:
        """Those that have to be stored, so that the side can be drawn again."""
        return []

    def _subject(self, trials: Trials, side: PlannedSide) -> str:
        """What the agent steers. Where its next action is asked for, nothing is said to move."""
        return ""

    def _all_stimuli(self, blocks: list[Trials]) -> list[PlannedStimulus]:
        wanted = [
            (trials, cell, variant)
            for trials in blocks
            for (position, cell), variants in self._bundle.variants(trials).items()
            if position == 0  # all items have the same
            for variant in variants
        ]
        return [stimulus for some in each(lambda one: list(self._stimuli(*one)), wanted) for stimulus in some]

    def _stimuli(self, trials: Trials, cell: Cell, variant: str) -> Iterator[PlannedStimulus]:
        task, clips = trials.asking, self._bundle.study.clips[trials.clips]
        assert isinstance(clips, GameClips)
        deck, condition = self._bundle.deck(trials), self._bundle.condition(trials, cell)
        cast, explanation = clips.cast(condition.changes), clips.explanation(deck, condition)
        items, names = clips.planned_items(deck), clips.item_names(deck, condition)
        parts = [SetPart(item.labels, variant, item.number if clips.join else 0) for item in items]
        distinct = list(dict.fromkeys(parts))
        chosen = dict(zip(distinct, each(partial(self._sets, trials, cell), distinct), strict=True))
        matching = random.Random(trials.deck).sample(range(len(items)), (len(items) + 1) // 2)
        for position, item in enumerate(items):
            sides, sets = [], chosen[parts[position]]
            for label in item.labels:
                moments = sets[label].moments if clips.join else (sets[label].moments[item.number],)
                sides.append(PlannedSide(trials.clips, cast[label], moments, explanation))
            first, moment = sides[0], sides[0].moments[0]
            scene: dict[str, Any] = {"label": item.label, "subject": self._subject(trials, first)}
            if task.arrangement == "pair":
                scene["options"] = item.labels
            elif task.arrangement == "match":
                scene["answer"] = "match" if position in matching else "mismatch"
                mapped = moment if position in matching else moment.foil
                assert mapped
                stills = explanation.model_copy(update={"layout": "stills"})
                sides = [_plain(first), PlannedSide(first.clips, first.agent, (mapped,), stills)]
            elif task.predicted:
                scene |= {"options": sets[item.label].options, "answer": moment.answer}
            if task.foresees and moment.answer == FAILURE:
                frames = moment.stop - 1 - moment.start + self._horizon_steps(first)
                scene["fails_at"] = round(frames / self._rate(first), 3)
            name = names[position]
            draft = DraftItem(trials.deck, position, name, Scene(**scene), self._recipe(sides), variant=variant)
            draft.games = [game for side in sides for game in self._games(side)]
            yield PlannedStimulus(self._items.setdefault((trials.deck, name, variant), draft), cell, sides)

    def _recipe(self, sides: list[PlannedSide]) -> Provenance:
        spans = (self._span(side, moment) for side in sides for moment in side.moments)
        return Provenance(spans=tuple(dict.fromkeys(spans)), stability=sides[0].moments[0].stability)

    def _span(self, side: PlannedSide, moment: Moment) -> Span:
        steps = {"start": moment.start, "stop": moment.stop, "paused": moment.paused}
        return Span(agent=side.agent, seed=moment.recording.seed, key=moment.key, **steps)

    def _placed(self, whole: list[PlannedStimulus]) -> list[PlannedStimulus]:
        """The stimuli as they are drawn. From now on `_sides` has all their sides."""
        stimuli = [replace(stimulus, sides=[*map(self._trimmed, stimulus.sides)]) for stimulus in whole]
        self._sides = [side for stimulus in stimuli for side in stimulus.sides]
        return stimuli

    def _filled(self, stimuli: list[PlannedStimulus]) -> list[DraftItem]:
        study = self._bundle.study
        decks = {trials.deck for trials in study.blocks if trials.shows_sequel}
        # Everyone gets one sequel, so it hides the score if any level does.
        hiding_last = sorted(stimuli, key=lambda stimulus: stimulus.sides[0].explanation.hide_score)
        followed = {id(stimulus.item): stimulus for stimulus in hiding_last if stimulus.item.deck in decks}
        valued = {trials.deck for trials in study.blocks if is_valued(study, self._bundle.deck(trials))}
        valued -= self._bundle.example_decks
        credited = {id(stimulus.item): stimulus for stimulus in stimuli if stimulus.item.deck in valued}
        steps: list[Callable[[], object]] = [  # Scores take longest, so they are asked for first.
            *(partial(self._scale, side.clips, side.agent, side.explanation) for side in self._sides),
            *(partial(self._fill, one) for one in stimuli),
            *(partial(self._offer, one) for one in stimuli),
            *(partial(self._follow, one) for one in followed.values()),
            *(partial(self._value, one) for one in credited.values()),
            *(partial(self._estimate, trials, stimuli) for trials in study.blocks if trials.asking.estimates),
        ]
        each(lambda step: step(), steps)
        return list(self._items.values())

    def _trimmed(self, side: PlannedSide) -> PlannedSide:
        """Without the steps before the first still, which need no scores."""
        if side.explanation.layout != "stills" or side.explanation.whole_clip:
            return side
        (moment,) = side.moments
        first = side.explanation.first_still_at(self._rate(side), moment.start, moment.stop)
        return replace(side, moments=(moment.model_copy(update={"start": first}),))

    def _fill(self, stimulus: PlannedStimulus) -> None:
        drawn, last = each(self._draw, stimulus.sides), stimulus.sides[-1]
        stimulus.item.thumbnail = stimulus.item.thumbnail or drawn[0].thumbnail
        scale = self._scale(last.clips, last.agent, last.explanation)
        legend = last.explanation.legend(self._game(last), Scale.model_validate(scale) if scale else None)
        # An item lists the moments of all its variants, so each variant says which are its own.
        own = {"spans": [span.model_dump() for span in stimulus.item.recipe.spans]} if stimulus.item.variant else {}
        stimulus.item.stimuli[stimulus.cell] = Content(
            sides=tuple(one.side for one in drawn),
            legend=tuple(_swatch(entry, last.explanation) for entry in legend),
            look={"explanation": last.explanation.model_dump(mode="json", exclude_none=True), "scale": scale, **own},
        )

    def _value(self, stimulus: PlannedStimulus) -> None:
        item, side = stimulus.item, stimulus.sides[0]
        # A clip with a late key ends one step before the decision that it asks about.
        step = side.moments[0].stop - 1 + ("late key" in self._findings.flaws.get(side.clips, ()))
        item.scene = item.scene.model_copy(update={"values": tuple(self._values(side, step, item.scene.options))})

    def _estimate(self, trials: Trials, stimuli: list[PlannedStimulus]) -> None:
        """Gives the block's items their keys, and notes what blind rules score on each agent's."""
        own = list({id(one.item): one for one in stimuli if one.item.deck == trials.deck}.values())
        sets: dict[str, list[tuple[Scene, Any]]] = defaultdict(list)
        for one, (dimensions, (before, now)) in zip(
            own, each(self._last_actions, [s.sides[0] for s in own]), strict=True
        ):
            one.item.scene = one.item.scene.model_copy(update={"dimensions": tuple(dimensions), "action": tuple(now)})
            parts = [trials.clips, one.item.scene.label, *changed(self._bundle.study.changes(one.cell))]
            sets["-".join(filter(None, parts))].append((one.item.scene, before))
        for name, items in sets.items() if trials.deck not in self._bundle.example_decks else ():
            scores = estimate_scores(trials.asking, *zip(*items, strict=True))
            self._findings.blind_scores[name] = self._findings.blind_scores.get(name, {}) | scores
            clips, rule = self._bundle.study.clips[trials.clips], max(scores, key=scores.__getitem__)
            assert isinstance(clips, GameClips)
            easy = (
                f"the rule “{rule}” gets {percent(scores[rule])} of the clips in {name} right without any explanation"
            )
            if scores[rule] > clips.blind_limit and len(items) > 1 and not trials.practice:
                self._findings.warnings += [easy] * (easy not in self._findings.warnings)

    @cached_property
    def _asked_steps(self) -> dict[tuple[str, int], set[int]]:
        """By game, the decisions that are some item's answer."""
        steps = defaultdict(set)
        for moment in (moment for side in self._sides for moment in side.moments if moment.answer is not None):
            steps[moment.recording.agent, moment.recording.seed].add(moment.stop - 1)
        return steps

    def _after(self, side: PlannedSide, steps: int) -> PlannedSide:
        """Plain, from the decision's step on. It ends before any later decision of its game that people are asked
        about."""
        last = side.moments[-1]
        later = (step for step in self._asked_steps[last.recording.agent, last.recording.seed] if step >= last.stop)
        after = last.model_copy(
            update={"start": last.stop - 1, "stop": min([last.stop + steps, *later]), "paused": False}
        )
        return replace(_plain(side), moments=(after,))

    def _why_not(self, side: PlannedSide, hold: float | None) -> dict[str, Content]:
        """By the names of the views. Only an agent that we play can go on in another way."""
        raise NotImplementedError

    def _offer(self, stimulus: PlannedStimulus) -> None:
        """Adds the views for a level whose people have to ask."""
        study, cell, first = self._bundle.study, stimulus.cell, stimulus.sides[0]
        views: dict[str, Content] = {}
        if asks_why_not(changes := study.changes(cell)):
            views = self._why_not(self._after(first, round(SEQUEL_SECONDS * self._rate(first))), changes.get("hold"))
        elif study.on_request(cell) and first.explanation.explain:
            drawn = each(self._draw, [replace(side, explanation=side.explanation.plain) for side in stimulus.sides])
            views = {BARE: Content(sides=tuple(one.side for one in drawn), look={"explanation": {}})}
        stimulus.item.stimuli |= {(*cell, name): content for name, content in views.items()}

    def _follow(self, stimulus: PlannedStimulus) -> None:
        """Adds the sequel, which starts with the decision's step. It is plain, so one serves every condition."""
        clips = self._bundle.study.clips[stimulus.sides[0].clips]
        assert isinstance(clips, GameClips)

        def draw(side: PlannedSide) -> Drawn:
            # Played on past its horizon, a move to the right could end on the left.
            last = side.moments[-1]
            steps = (last.answer and self._horizon_steps(side)) or round(SEQUEL_SECONDS * self._rate(side))
            if clips.select == "failures":
                steps = self._horizon_steps(side) + round(AFTERMATH * self._rate(side))
            return self._draw_sequel(self._after(side, steps))

        drawn = each(draw, stimulus.sides if stimulus.item.scene.options else stimulus.sides[:1])
        stimulus.item.stimuli[SEQUEL] = Content(sides=tuple(one.side for one in drawn), look={"explanation": {}})

    def _find_scale(self, clips: str, agent: str, explanation: Explanation) -> dict[str, Any] | None:
        """One scale for all that an agent shows of a set, so that a faint map stays faint."""
        if explanation.scoring is None:
            return None
        sides = [one for one in self._sides if (one.clips, one.agent, one.explanation) == (clips, agent, explanation)]
        shown = [(side, moment) for side in sides for moment in side.moments]
        parts = each(lambda pair: (str(self._scores_file(*pair)), pair[1].start, pair[1].stop), shown)
        return self._work.result_of(ColourScale(explanation=explanation, parts=sorted(set(parts))))["scale"]


def _swatch(entry: LegendEntry, explanation: Explanation) -> Swatch:
    """The legend of a researcher's own files is in their words."""
    as_it_is = isinstance(entry.text, Message) or explanation.from_files
    return Swatch(colour=entry.colour, text=entry.text if as_it_is else by_sentence(entry.text), picture=entry.picture)


def _plain(side: PlannedSide) -> PlannedSide:
    return replace(side, explanation=Explanation(hide_score=side.explanation.hide_score))
