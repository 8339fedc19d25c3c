"""The moments that an amendment keeps of the published protocol, so that only a changed clip set is searched."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from agents.recording import Recording
from agents.selection import Moment, MomentSet
from studies.jobs.rendering.keeping import Kept
from studies.jobs.rendering.work import each
from studies.protocols.content import DraftItem, Remarks, Span
from studies.sources.games.clips import GameClips
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials

GameOf = Callable[[Span], Recording]
Place = tuple[DraftItem, Span, Span | None]  # a moment's item, its span, and the span of a foil that the item shows


class SetPart(NamedTuple):
    """The part of a clip set whose moments are chosen together."""

    labels: tuple[str, ...]
    variant: str = ""
    summary: int = 0


class KeptMoments:
    def __init__(self, kept: Kept) -> None:
        self.whole = kept
        self._protocol, self._now, self._then, self._was = kept.protocol, kept.now, kept.then, kept.was

    def has(self, name: str) -> bool:
        """Whether a clip set keeps its moments: nothing that chose them has changed, and they suit all its blocks."""
        if not self._then or name not in self._was:
            return False
        blocks = [trials for trials in self._now.bundle.study.blocks if trials.clips == name]
        return self._then.choice(self._was[name]) == self._now.choice(name) and all(map(self._block_like, blocks))

    def spans(self, name: str) -> list[Span]:
        """Those of a set that keeps its moments, with its foils."""
        ending = f"/{self._was.get(name)}"
        drafts = (
            one for (deck, _), some in self.whole.drafts.items() if deck.endswith(ending) for one in some.values()
        )
        return list(dict.fromkeys(span for draft in drafts for span in draft.recipe.spans)) if self.has(name) else []

    def sets(self, trials: Trials, cell: Cell, part: SetPart, game_of: GameOf) -> dict[str, MomentSet] | None:
        """The moments of each of the part's labels. None where the study has none yet, as under a new `agent`."""
        if not (found := self._places(trials, cell, part)):
            return None

        def moments(label: str) -> MomentSet:
            made = each(lambda place: _moment(*place, game_of), found[label])
            return MomentSet(moments=tuple(made), options=found[label][0][0].scene.options if made[0].answer else ())

        return dict(zip(found, each(moments, found), strict=True))

    def remark(self, name: str, findings: Remarks) -> None:
        """Takes over what was found out about a set whose moments are kept."""
        assert self._protocol
        for key in ("flaws", "replaced"):
            if noted := self._protocol.findings[key].get(self._was[name]):
                getattr(findings, key)[name] = noted

    def keeps(self, trials: Trials, cell: Cell, label: str) -> bool:
        return bool(self._places(trials, cell, SetPart((label,))))

    def blind_scores(self, trials: Trials, cell: Cell, label: str, name: str) -> dict[str, float] | None:
        """Those that were stored under this name, if the label's moments are kept."""
        if not self._protocol or not self.keeps(trials, cell, label):
            return None
        stored = self._was[trials.clips] + name.removeprefix(trials.clips)
        return dict(self._protocol.findings["blind_scores"].get(stored, {}))

    def _places(self, trials: Trials, cell: Cell, part: SetPart) -> dict[str, list[Place]]:
        """For each label, its moments in turn."""
        if not self._then or not self.has(trials.clips) or not (like := self._block_like(trials)):
            return {}
        bundle, condition = self._then.bundle, self._now.bundle.condition(trials, cell)
        clips, deck, agent = bundle.study.clips[like.clips], bundle.deck(like), condition.changes.get("agent")
        assert isinstance(clips, GameClips)
        if agent in bundle.cards and bundle.cards[agent].fingerprint != self._now.bundle.cards[agent].fingerprint:
            return {}
        found: dict[str, dict[int, list[Place]]] = {label: {} for label in part.labels}
        size = clips.count if clips.join else 1
        for item, name in zip(clips.planned_items(deck), clips.item_names(deck, condition), strict=True):
            if (clips.join and item.number != part.summary) or not found.keys() <= set(item.labels):
                continue
            if (draft := self.whole.drafts.get((like.deck, name), {}).get(part.variant)) is None:
                return {}
            spans = draft.recipe.spans
            foil = spans[1] if like.asking.arrangement == "match" and len(spans) > 1 else None
            for place, label in enumerate(item.labels):
                own = spans[place * size : (place + 1) * size] or spans  # two labels of one agent share their spans
                found.get(label, {})[item.number] = [(draft, span, foil) for span in own]
        return {label: [one for number in sorted(its) for one in its[number]] for label, its in found.items()}

    def _block_like(self, trials: Trials) -> Trials | None:
        """A published block whose items have all that this one needs of their moments."""
        assert self._then
        task, was = trials.asking, self._was[trials.clips]
        blocks = [one for one in self._then.bundle.study.blocks if one.clips == was]
        serving = [one for one in blocks if task.arrangement == "single" and one.asking.predicted >= task.predicted]
        serving = [one for one in serving if one.asking.estimates == task.estimates or not task.predicted]
        return next(iter([*(one for one in blocks if one.task == trials.task), *serving]), None)


def _moment(draft: DraftItem, span: Span, foil: Span | None, game_of: GameOf) -> Moment:
    def of(one: Span, **keys: Any) -> Moment:
        return Moment(recording=game_of(one), start=one.start, stop=one.stop, paused=one.paused, **keys)

    answer = draft.scene.answer if draft.scene.options else None
    return of(span, answer=answer, stability=draft.recipe.stability, foil=foil and of(foil))


def game_among(games: Iterable[Recording], span: Span) -> Recording | None:
    """The first in which the span's moment happened. Its key is a hash of all that led to it."""
    fitting = (Moment(recording=one, start=span.start, stop=span.stop) for one in games if one.seed == span.seed)
    return next((moment.recording for moment in fitting if moment.key == span.key), None)
