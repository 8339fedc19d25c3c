"""A stored protocol as objects. Protocols never change, so a process reads each only once."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from agents.catalog import Card
from analysis.dealing import variant_of
from studies.models import Protocol, Stimulus
from studies.models.protocols import ON_PAGES
from studies.protocols.content import SEQUEL, Content, Panel, Swatch
from studies.protocols.summary import summarise
from studies.protocols.views import parted
from studies.studyfile import Bundle, StudyFile, read
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.defaults import with_defaults
from studies.studyfile.flow import Trials
from studies.tasks import Scene


def thaw(protocol: Protocol) -> Bundle:
    cards = {name: Card.model_validate(card | {"path": None}) for name, card in protocol.agents.items()}
    study = with_defaults(read(protocol.source, protocol.texts), protocol.defaults)
    flaws = protocol.findings.get("flaws", {})
    return Bundle(study, protocol.source, protocol.texts, cards, defaults=protocol.defaults, flaws=flaws)


def with_values_of(bundle: Bundle, decks: Container[str]) -> Bundle:
    """The bundle once it is known that the items of these decks, and no others, have the agent's values."""
    return replace(bundle, valued=frozenset(trials.clips for trials in bundle.study.blocks if trials.deck in decks))


def levels_of(condition: str) -> Cell:
    """The inverse of `cell_name`, for stored stages."""
    return tuple(condition.split("+")) if condition != cell_name(()) else ()


@dataclass(frozen=True)
class Shown:
    """A stimulus, with what is needed of its item."""

    pk: int
    condition: str
    content: Content
    deck: str
    position: int
    item: str
    scene: Scene
    variant: str = ""
    view: str = ""  # one of those in `views`, or "" for the condition's own stimulus


@dataclass(frozen=True, eq=False)
class FrozenProtocol:
    """Caches go by the object and not by its number, which a restore may give to another protocol."""

    pk: int
    hash: str
    bundle: Bundle
    stimuli: dict[int, Shown]
    on_pages: tuple[Shown, ...] = ()  # pictures and examples
    sequels: tuple[Shown, ...] = ()

    @property
    def study(self) -> StudyFile:
        return self.bundle.study

    @cached_property
    def minutes(self) -> float:
        return summarise(self.bundle).minutes

    @cached_property
    def _index(self) -> dict[tuple[str, int, str], dict[str, Shown]]:
        index: dict[tuple[str, int, str], dict[str, Shown]] = {}
        for shown in sorted((one for one in self.stimuli.values() if not one.view), key=lambda one: one.variant):
            index.setdefault((shown.deck, shown.position, shown.condition), {})[shown.variant] = shown
        return index

    @cached_property
    def has_variants(self) -> bool:
        return any(shown.variant for shown in self.stimuli.values())

    @cached_property
    def decks(self) -> dict[str, list[str]]:
        """For each deck, its items' right answers."""
        keys: dict[str, dict[int, str]] = {}
        for shown in self.stimuli.values():
            keys.setdefault(shown.deck, {}).setdefault(shown.position, shown.scene.answer or "")
        return {deck: [answers[position] for position in sorted(answers)] for deck, answers in keys.items()}

    @cached_property
    def page_panels(self) -> dict[str, Panel]:
        """By the file's name in the study's folder."""
        contents = (shown.content for shown in self.on_pages if shown.deck == ON_PAGES)
        return {str(content.look.get("file")): content.sides[0].panels[0] for content in contents}

    def find(self, deck: str, position: int, cell: Cell, variant: str = "") -> Shown:
        """The variant of this name, or the first if there is none such."""
        variants = self._index[deck, position, cell_name(cell)]
        return variants.get(variant) or next(iter(variants.values()))

    @cached_property
    def _views(self) -> dict[tuple[str, int, str, str], dict[str, Shown]]:
        views: dict[tuple[str, int, str, str], dict[str, Shown]] = {}
        for one in self.stimuli.values():
            views.setdefault((one.deck, one.position, one.condition, one.variant), {})[one.view] = one
        return views

    def views(self, shown: Shown) -> dict[str, Shown]:
        """All those of its item under its condition and in its variant, by their names."""
        return self._views[shown.deck, shown.position, shown.condition, shown.variant]

    @cached_property
    def _sequels(self) -> dict[tuple[str, str, str], Shown]:
        return {(one.deck, one.item, one.variant): one for one in self.sequels}

    def sequel(self, shown: Shown) -> Shown | None:
        """By the item's name, since levels with agents of their own have different items at one position."""
        return self._sequels.get((shown.deck, shown.item, shown.variant))

    def dealt(self, trials: Trials, position: int, cell: Cell, showing: int) -> Shown:
        variants, seed = (
            list(self._index[trials.deck, position, cell_name(cell)].values()),
            self.study.participants.seed,
        )
        return variants[variant_of(len(variants), position, showing, seed, sampled=bool(trials.sample))]

    def legend(self, levels: Cell) -> list[Swatch]:
        """What the colours mean in all that someone with these levels gets to see."""
        fitting = (shown for shown in self.stimuli.values() if set(levels) <= set(levels_of(shown.condition)))
        return list(dict.fromkeys(swatch for shown in fitting for swatch in shown.content.legend))


@lru_cache(maxsize=64)
def frozen(pk: int) -> FrozenProtocol:
    """A protocol that is ready."""
    protocol = Protocol.objects.get(pk=pk, state=Protocol.State.READY)
    stimuli = {
        row.pk: Shown(
            row.pk,
            parted(row.condition)[0],
            Content.model_validate(row.content),
            row.item.deck,
            row.item.position,
            row.item.name,
            Scene.model_validate(row.item.scene),
            row.variant,
            parted(row.condition)[1],
        )
        for row in Stimulus.objects.filter(item__protocol=protocol).select_related("item").order_by("pk")
    }
    on_pages = tuple(stimuli.pop(one.pk) for one in list(stimuli.values()) if one.deck.startswith(ON_PAGES))
    on_pages = tuple(one for one in on_pages if not one.view)  # An example offers nothing on request.
    sequels = tuple(stimuli.pop(one.pk) for one in list(stimuli.values()) if one.view == cell_name(SEQUEL))
    bundle = with_values_of(thaw(protocol), {one.deck for one in stimuli.values() if one.scene.values})
    return FrozenProtocol(pk, protocol.hash, bundle, stimuli, on_pages, sequels)
