"""From chosen moments to items: score the moments, find one colour scale a set, and draw every condition."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from agents.messages import Message, by_sentence
from agents.recording import Recording
from agents.selection import Moment, MomentSet
from saliency.explanation import Explanation, LegendEntry
from saliency.scale import Scale
from studies.protocols.content import SEQUEL, Content, DraftItem, Drawn, Provenance, Remarks, Span, Swatch
from studies.rendering.keeping import SetPart
from studies.rendering.work import Work, each, remembered
from studies.sources.casting import CastClips
from studies.studyfile import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.parts import SEQUEL_SECONDS
from studies.tasks import Scene


@dataclass(frozen=True, eq=False)
class Take:
    """One side of a stimulus."""

    clips: str
    agent: str
    moments: tuple[Moment, ...]
    explanation: Explanation


@dataclass(frozen=True, eq=False)
class Order:
    """One stimulus."""

    item: DraftItem
    cell: Cell
    takes: list[Take]


class ClipPlan(ABC):
    def __init__(self, bundle: Bundle, work: Work, findings: Remarks) -> None:
        self._bundle, self._work, self._findings = bundle, work, findings
        self._items: dict[tuple[str, str, str], DraftItem] = {}
        self._takes: list[Take] = []
        self._scale = remembered(self._find_scale)

    @abstractmethod
    def _sets(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, MomentSet]:
        """The moments of each of the part's labels."""

    @abstractmethod
    def _scores_file(self, take: Take, moment: Moment) -> str | None: ...

    @abstractmethod
    def _draw(self, take: Take) -> Drawn: ...

    @abstractmethod
    def _draw_sequel(self, take: Take) -> Drawn:
        """Of a plain take whose one moment may reach past the end of its game."""

    @abstractmethod
    def _rate(self, take: Take) -> float:
        """Steps a second."""

    def _game(self, take: Take) -> str:
        """The environment's name, where it is known."""
        return ""

    def _games(self, take: Take) -> list[Recording]:
        """Those that have to be stored, so that the take can be drawn again."""
        return []

    def _subject(self, trials: Trials, take: Take) -> str:
        """What the agent steers. Where its next action is asked for, nothing is said to move."""
        return ""

    def _all_orders(self, blocks: list[Trials]) -> list[Order]:
        wanted = [
            (trials, cell, variant)
            for trials in blocks
            for (position, cell), variants in self._bundle.variants(trials).items()
            if position == 0  # all items have the same
            for variant in variants
        ]
        return [order for some in each(lambda one: list(self._orders(*one)), wanted) for order in some]

    def _orders(self, trials: Trials, cell: Cell, variant: str) -> Iterator[Order]:
        task, clips = trials.asking, self._bundle.study.clips[trials.clips]
        assert isinstance(clips, CastClips)
        deck, condition = self._bundle.deck(trials), self._bundle.condition(trials, cell)
        cast, explanation = clips.cast(condition.changes), clips.explanation(deck, condition)
        castings, names = clips.castings(deck), clips.item_names(deck, condition)
        parts = [SetPart(casting.labels, variant, casting.take if clips.join else 0) for casting in castings]
        distinct = list(dict.fromkeys(parts))
        chosen = dict(zip(distinct, each(partial(self._sets, trials, cell), distinct), strict=True))
        matching = random.Random(trials.deck).sample(range(len(castings)), (len(castings) + 1) // 2)
        for position, casting in enumerate(castings):
            takes, sets = [], chosen[parts[position]]
            for label in casting.labels:
                moments = sets[label].moments if clips.join else (sets[label].moments[casting.take],)
                takes.append(Take(trials.clips, cast[label], moments, explanation))
            first, moment = takes[0], takes[0].moments[0]
            scene: dict[str, Any] = {"label": casting.label, "subject": self._subject(trials, first)}
            if task.arrangement == "pair":
                scene["options"] = casting.labels
            elif task.arrangement == "match":
                scene["answer"] = "match" if position in matching else "mismatch"
                mapped = moment if position in matching else moment.foil
                assert mapped
                stills = explanation.model_copy(update={"layout": "stills"})
                takes = [_plain(first), Take(first.clips, first.agent, (mapped,), stills)]
            elif task.predicted:
                scene |= {"options": sets[casting.label].options, "answer": moment.answer}
            name = names[position]
            draft = DraftItem(trials.deck, position, name, Scene(**scene), self._recipe(takes), variant=variant)
            draft.games = [game for take in takes for game in self._games(take)]
            yield Order(self._items.setdefault((trials.deck, name, variant), draft), cell, takes)

    def _recipe(self, takes: list[Take]) -> Provenance:
        spans = (self._span(take, moment) for take in takes for moment in take.moments)
        return Provenance(spans=tuple(dict.fromkeys(spans)), stability=takes[0].moments[0].stability)

    def _span(self, take: Take, moment: Moment) -> Span:
        steps = {"start": moment.start, "stop": moment.stop, "paused": moment.paused}
        return Span(agent=take.agent, seed=moment.recording.seed, key=moment.key, **steps)

    def _placed(self, whole: list[Order]) -> list[Order]:
        """The orders as they are drawn. From now on `_takes` has all their sides."""
        orders = [replace(order, takes=[*map(self._trimmed, order.takes)]) for order in whole]
        self._takes = [take for order in orders for take in order.takes]
        return orders

    def _filled(self, orders: list[Order]) -> list[DraftItem]:
        decks = {trials.deck for trials in self._bundle.study.blocks if trials.shows_sequel}
        followed = {id(order.item): order for order in orders if order.item.deck in decks}
        steps = [
            *(partial(self._fill, one) for one in orders),
            *(partial(self._follow, one) for one in followed.values()),
        ]
        each(lambda step: step(), steps)
        return list(self._items.values())

    def _trimmed(self, take: Take) -> Take:
        """Without the steps before the first still, which need no scores."""
        if take.explanation.layout != "stills" or take.explanation.whole_clip:
            return take
        (moment,) = take.moments
        first = take.explanation.first_still_at(self._rate(take), moment.start, moment.stop)
        return replace(take, moments=(moment.model_copy(update={"start": first}),))

    def _fill(self, order: Order) -> None:
        drawn, last = each(self._draw, order.takes), order.takes[-1]
        order.item.thumbnail = order.item.thumbnail or drawn[0].thumbnail
        scale = self._scale(last.clips, last.agent, last.explanation)
        legend = last.explanation.legend(self._game(last), Scale.model_validate(scale) if scale else None)
        # An item lists the moments of all its variants, so each variant says which are its own.
        own = {"spans": [span.model_dump() for span in order.item.recipe.spans]} if order.item.variant else {}
        order.item.stimuli[order.cell] = Content(
            sides=tuple(one.side for one in drawn),
            legend=tuple(_swatch(entry, last.explanation) for entry in legend),
            look={"explanation": last.explanation.model_dump(mode="json", exclude_none=True), "scale": scale, **own},
        )

    def _follow(self, order: Order) -> None:
        """Adds the sequel, which starts with the decision's step. It is plain, so one serves every condition."""

        def draw(take: Take) -> Drawn:
            last, steps = take.moments[-1], round(SEQUEL_SECONDS * self._rate(take))
            after = last.model_copy(update={"start": last.stop - 1, "stop": last.stop + steps, "paused": False})
            return self._draw_sequel(replace(_plain(take), moments=(after,)))

        drawn = each(draw, order.takes if order.item.scene.options and len(order.takes) > 1 else order.takes[:1])
        order.item.stimuli[SEQUEL] = Content(sides=tuple(one.side for one in drawn), look={"explanation": {}})

    def _find_scale(self, clips: str, agent: str, explanation: Explanation) -> dict[str, Any] | None:
        """One scale for all that an agent shows of a set, so that a faint map stays faint."""
        if explanation.scoring is None:
            return None
        takes = [t for t in self._takes if (t.clips, t.agent, t.explanation) == (clips, agent, explanation)]
        shown = [(take, moment) for take in takes for moment in take.moments]
        parts = each(lambda pair: (self._scores_file(*pair), pair[1].start, pair[1].stop), shown)
        return self._work.result("scale", explanation=explanation, parts=sorted(set(parts)))["scale"]


def _swatch(entry: LegendEntry, explanation: Explanation) -> Swatch:
    """The legend of a researcher's own files is in their words."""
    as_it_is = isinstance(entry.text, Message) or explanation.from_files
    return Swatch(colour=entry.colour, text=entry.text if as_it_is else by_sentence(entry.text), picture=entry.picture)


def _plain(take: Take) -> Take:
    return replace(take, explanation=Explanation(hide_score=take.explanation.hide_score))
