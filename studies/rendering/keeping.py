"""What an amendment keeps of the published protocol. It goes by the stored items alone, so no search or drawing has to
give today what it gave then."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from agents.recording import Recording
from agents.selection import Moment, MomentSet
from studies.errors import StudyError
from studies.models import Item, Protocol
from studies.models.protocols import ON_PAGES
from studies.protocols.content import Content, DraftItem, Provenance, Remarks, Span
from studies.protocols.frozen import levels_of, thaw
from studies.rendering.work import each
from studies.sources.casting import CastClips
from studies.storage import hashes
from studies.studyfile import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.tasks import Scene

GameOf = Callable[[Span], Recording]
Place = tuple[DraftItem, Span, Span | None]  # a moment's item, its span, and the span of a foil that the item shows


class SetPart(NamedTuple):
    """The part of a clip set whose moments are chosen together."""

    labels: tuple[str, ...]
    variant: str = ""
    summary: int = 0


class Inputs(NamedTuple):
    """What a protocol's items are made from."""

    bundle: Bundle  # with its examples
    uploads: dict[str, str]
    rejected: dict[str, dict[str, str]]

    @classmethod
    def of(cls, protocol: Protocol) -> "Inputs":
        return cls(thaw(protocol).with_examples, protocol.uploads, protocol.rejected)

    def shown(self) -> object:
        """All that decides the items and their stimuli."""
        bundle, first = self.bundle, self.bundle.study.first_names
        decks = {
            (trials.task, first[trials.clips], trials.practice): (
                [replace(condition, path=()) for condition in bundle.deck(trials).conditions],
                bundle.scenes(trials),
            )
            for trials in bundle.study.blocks
        }
        used = {
            first[name]: (self.choice(name), bundle.study.clips[name].model_dump(exclude={"first_named"}))
            for name in {trials.clips for trials in bundle.study.blocks}
        }
        agents = {name: card.fingerprint for name, card in bundle.cards.items()}
        sequels = {(one.task, first[one.clips]) for one in bundle.study.blocks if one.needs_sequel}
        return decks, sequels, used, agents, self.uploads, bundle.page_files

    def choice(self, name: str) -> object:
        """All that decides which items a clip set has."""
        bundle, clips = self.bundle, self.bundle.study.clips[name]
        agents = [bundle.cards[agent].fingerprint for _, agent in clips.named_agents()]
        files = [self.uploads.get(file) for file in clips.files(bundle.materials)]
        return clips.choice(), agents, files, [bundle.texts[file] for file in clips.tables()], self.rejected.get(name)


class Kept:
    """Without a published protocol nothing is kept, nor of one whose tasks or sources are no longer here."""

    def __init__(self, published: Protocol | None, now: Inputs) -> None:
        self._protocol, self._now = published, now
        self._then: Inputs | None = None
        self._same = False
        self._was: dict[str, str] = {}  # from a clip set's name to the one that it was published under
        with suppress(StudyError):
            if published:
                then = Inputs.of(published)
                self._same, self._then = then.shown() == now.shown(), then
                self._was = now.bundle.study.names_in(then.bundle.study)

    def everything(self, findings: Remarks) -> list[DraftItem] | None:
        """The items with their stimuli as they are, if the amendment changes nothing that they show."""
        if not (self._same and self._protocol):
            return None
        drafts = [draft for some in self._drafts.values() for draft in some.values()]
        files = {file for draft in drafts for content in draft.stimuli.values() for file in content.files}
        if not all(map(hashes.looks_whole, files)):
            return None
        vars(findings).update(self._protocol.findings)
        for key in ("flaws", "replaced", "blind_scores"):
            setattr(findings, key, {self._renamed(name): found for name, found in getattr(findings, key).items()})
        for draft in drafts:
            task, slash, clips = draft.deck.rpartition("/")
            draft.deck = task + slash + self._renamed(clips) if clips in self._was.values() else draft.deck
        for draft in drafts[:1]:
            draft.games = self.games
        return drafts

    def _renamed(self, name: str) -> str:
        """For a published clip set's name, or one that starts with it, as main-pong does."""
        fitting = [(now, was) for now, was in self._was.items() if f"{name}-".startswith(f"{was}-")]
        now, was = max(fitting, key=lambda pair: len(pair[1]), default=("", ""))
        return now + name.removeprefix(was)

    @cached_property
    def games(self) -> list[Recording]:
        stored = self._protocol.games.values_list("recording", flat=True) if self._protocol else ()
        return list(map(Recording.model_validate, stored))

    def has(self, name: str) -> bool:
        """Whether a clip set keeps its moments: nothing that chose them has changed, and they suit all its blocks."""
        if not self._then or name not in self._was:
            return False
        blocks = [trials for trials in self._now.bundle.study.blocks if trials.clips == name]
        return self._then.choice(self._was[name]) == self._now.choice(name) and all(map(self._block_like, blocks))

    def spans(self, name: str) -> list[Span]:
        """Those of a set that keeps its moments, with its foils."""
        ending = f"/{self._was.get(name)}"
        drafts = (one for (deck, _), some in self._drafts.items() if deck.endswith(ending) for one in some.values())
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
        assert isinstance(clips, CastClips)
        if agent in bundle.cards and bundle.cards[agent].fingerprint != self._now.bundle.cards[agent].fingerprint:
            return {}
        found: dict[str, dict[int, list[Place]]] = {label: {} for label in part.labels}
        size = clips.count if clips.join else 1
        for casting, name in zip(clips.castings(deck), clips.item_names(deck, condition), strict=True):
            if (clips.join and casting.take != part.summary) or not found.keys() <= set(casting.labels):
                continue
            if (draft := self._drafts.get((like.deck, name), {}).get(part.variant)) is None:
                return {}
            spans = draft.recipe.spans
            foil = spans[1] if like.asking.arrangement == "match" and len(spans) > 1 else None
            for place, label in enumerate(casting.labels):
                own = spans[place * size : (place + 1) * size] or spans  # two labels of one agent share their spans
                found.get(label, {})[casting.take] = [(draft, span, foil) for span in own]
        return {label: [one for take in sorted(its) for one in its[take]] for label, its in found.items()}

    def _block_like(self, trials: Trials) -> Trials | None:
        """A published block whose items have all that this one needs of their moments."""
        assert self._then
        task, was = trials.asking, self._was[trials.clips]
        blocks = [one for one in self._then.bundle.study.blocks if one.clips == was]
        serving = [one for one in blocks if task.arrangement == "single" and one.asking.predicted >= task.predicted]
        return next(iter([*(one for one in blocks if one.task == trials.task), *serving]), None)

    @cached_property
    def _drafts(self) -> dict[tuple[str, str], dict[str, DraftItem]]:
        """By deck and name, and then by variant. An example stands under the deck that it was planned in."""
        found: dict[tuple[str, str], dict[str, DraftItem]] = defaultdict(dict)
        for item in Item.objects.filter(protocol=self._protocol).order_by("pk").prefetch_related("stimuli"):
            for draft in _variants(item):
                found[item.deck.removeprefix(ON_PAGES), item.name][draft.variant] = draft
        return dict(found)


def _variants(item: Item) -> Iterator[DraftItem]:
    stimuli: dict[str, dict[Cell, Content]] = defaultdict(dict)
    for one in sorted(item.stimuli.all(), key=lambda one: one.pk):
        stimuli[one.variant][levels_of(one.condition)] = Content.model_validate(one.content)
    for variant, contents in stimuli.items():
        own = {key: value for key, value in next(iter(contents.values())).look.items() if key == "spans"}
        scene, recipe = Scene.model_validate(item.scene), Provenance.model_validate(item.recipe | own)
        yield DraftItem(item.deck, item.position, item.name, scene, recipe, item.thumbnail, contents, variant)


def _moment(draft: DraftItem, span: Span, foil: Span | None, game_of: GameOf) -> Moment:
    def of(one: Span, **keys: Any) -> Moment:
        return Moment(recording=game_of(one), start=one.start, stop=one.stop, paused=one.paused, **keys)

    answer = draft.scene.answer if draft.scene.options else None
    return of(span, answer=answer, stability=draft.recipe.stability, foil=foil and of(foil))


def game_among(games: Iterable[Recording], span: Span) -> Recording | None:
    """The first in which the span's moment happened. Its key is a hash of all that led to it."""
    fitting = (Moment(recording=one, start=span.start, stop=span.stop) for one in games if one.seed == span.seed)
    return next((moment.recording for moment in fitting if moment.key == span.key), None)
