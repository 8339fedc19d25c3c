"""What an amendment keeps of the published protocol. It goes by the stored items alone, so no search or drawing has to
give today what it gave then."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from agents.recording import Recording
from studies.errors import StudyError
from studies.models import Item, Protocol
from studies.models.protocols import ON_PAGES
from studies.protocols.content import Content, DraftItem, Provenance, Remarks
from studies.protocols.frozen import levels_of, thaw, with_values_of
from studies.storage import hashes
from studies.studyfile import Bundle
from studies.studyfile.conditions import Cell
from studies.tasks import Scene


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
        self.protocol, self.now = published, now
        self.then: Inputs | None = None
        self._same = False
        self.was: dict[str, str] = {}  # from a clip set's name to the one that it was published under
        with suppress(StudyError):
            if published:
                then = Inputs.of(published)
                self._same, self.then = then.shown() == now.shown(), then
                self.was = now.bundle.study.names_in(then.bundle.study)

    def everything(self, findings: Remarks) -> list[DraftItem] | None:
        """The items with their stimuli as they are, if the amendment changes nothing that they show."""
        if not (self._same and self.protocol):
            return None
        drafts = [draft for some in self.drafts.values() for draft in some.values()]
        files = {file for draft in drafts for content in draft.stimuli.values() for file in content.files}
        if not all(map(hashes.looks_whole, files)) or self._plan_lacks_values(drafts):
            return None
        vars(findings).update(self.protocol.findings)
        for key in ("flaws", "replaced", "blind_scores"):
            setattr(findings, key, {self._renamed(name): found for name, found in getattr(findings, key).items()})
        for draft in drafts:
            task, slash, clips = draft.deck.rpartition("/")
            draft.deck = task + slash + self._renamed(clips) if clips in self.was.values() else draft.deck
        for draft in drafts[:1]:
            draft.games = self.games
        return drafts

    def _plan_lacks_values(self, drafts: list[DraftItem]) -> bool:
        """Whether the plan names partial credit, for which the items of an earlier release have no values."""
        bundle, valued = self.now.bundle, {draft.deck for draft in drafts if draft.scene.values}
        if not bundle.credit_columns:
            return False
        decks = {one.deck for one in bundle.study.blocks if f"{one.task}/{self.was.get(one.clips)}" in valued}
        plan, kept = bundle.analysis, with_values_of(bundle, decks)
        return plan.problems(kept.outline()) != plan.problems(bundle.outline())

    def _renamed(self, name: str) -> str:
        """For a published clip set's name, or one that starts with it, as main-pong does."""
        fitting = [(now, was) for now, was in self.was.items() if f"{name}-".startswith(f"{was}-")]
        now, was = max(fitting, key=lambda pair: len(pair[1]), default=("", ""))
        return now + name.removeprefix(was)

    @cached_property
    def games(self) -> list[Recording]:
        stored = self.protocol.games.values_list("recording", flat=True) if self.protocol else ()
        return list(map(Recording.model_validate, stored))

    @cached_property
    def drafts(self) -> dict[tuple[str, str], dict[str, DraftItem]]:
        """By deck and name, and then by variant. An example stands under the deck that it was planned in."""
        found: dict[tuple[str, str], dict[str, DraftItem]] = defaultdict(dict)
        for item in Item.objects.filter(protocol=self.protocol).order_by("pk").prefetch_related("stimuli"):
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
