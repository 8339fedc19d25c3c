"""Which items of a study's protocols are one and the same: those that show the same and ask the same. Their keys may
differ."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import zip_longest

from studies.models import Item, Protocol
from studies.models.protocols import ON_PAGES
from studies.protocols.content import Content, Provenance
from studies.protocols.frozen import FrozenProtocol, Shown, levels_of
from studies.questions import AskedQuestion
from studies.questions.base import CORRECT, SCORE
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.forms import written_questions
from studies.studyfile.question_columns import cells_at
from studies.tasks import Scene
from studies.texts.language import speaking

TASK = ""  # stands for a block's task among the names of its questions
ByPlace = Mapping[frozenset[str], object]  # by where it holds: under some levels, in a variant or in a block


@dataclass(frozen=True)
class Asking:
    """What a block asks about an item under some levels: its task, or else the question `posed`."""

    block: Trials
    levels: Cell
    scene: Scene
    words: object  # all that people read of it, with the options
    posed: AskedQuestion | None = None

    @cached_property
    def answer_key(self) -> str | None:
        return self.block.asking.key(self.scene)

    @cached_property
    def accepted(self) -> tuple[str, ...] | None:
        return self.block.asking.accepted(self.scene)

    @cached_property
    def keys(self) -> dict[str, str]:
        """In words, by the column that each decides."""
        if (posed := self.posed) is None:
            return {"correct": " or ".join(self.accepted)} if self.accepted else {}
        name, joiner, keys = posed.question.name, posed.question.joiner, {}
        if posed.answer is not None:
            keys[name + CORRECT] = joiner.join(posed.answer if posed.question.in_order else sorted(posed.answer))
        if posed.points is not None:
            worth = (f"{option} {points:.15g}" for option, points in sorted(posed.points.items()) if points)
            keys[name + SCORE] = ", ".join(worth) or "0"
        return keys

    @property
    def defines_item(self) -> bool:
        """A question without a key that only follows a task may be reworded, and the item stays the same."""
        return self.posed is None or bool(self.keys) or not self.block.asking.chooses


@dataclass(eq=False)
class ItemVersion:
    """An item as one protocol has it."""

    protocol: FrozenProtocol
    row: Item
    stimuli: list[Shown]
    uploads: Mapping[str, str]
    name: str = ""  # in the export and the monitor
    same: dict[int, "ItemVersion"] = field(default_factory=dict)  # by protocol, with this one

    @property
    def scene(self) -> Scene:
        return self.stimuli[0].scene

    @cached_property
    def first_block(self) -> Trials:
        return next(block for block in self.protocol.study.blocks if block.deck == self.row.deck)

    @cached_property
    def recipe(self) -> Provenance:
        return Provenance.model_validate(self.row.recipe)

    @cached_property
    def asked(self) -> dict[str, list[Asking]]:
        """By the question's name."""
        asked = defaultdict(list)
        with speaking(self.protocol.bundle.wording):
            for asking in self._askings():
                asked[asking.posed.question.name if asking.posed else TASK].append(asking)
        return dict(asked)

    @cached_property
    def has_several_keys(self) -> bool:
        """Whether its protocols and blocks do not all agree on the key of some question."""
        asked = [pair for version in self.same.values() for pair in version.asked.items()]
        keys = {(name, frozenset(one.keys.items())) for name, askings in asked for one in askings}
        return len(keys) > len({name for name, _ in keys})

    def is_same(self, other: "ItemVersion") -> bool:
        shared = [(self.asked[name], other.asked[name]) for name in self.asked.keys() & other.asked.keys()]
        defining = [pair for pair in shared if any(one.defines_item for some in pair for one in some)]
        return (
            self._moments == other._moments
            and (not (self._pictures and other._pictures) or _agree(self._pictures, other._pictures))
            and bool(defining)
            and all(_agree(_words(mine), _words(theirs)) for mine, theirs in defining)
        )

    def _askings(self) -> Iterator[Asking]:
        study, scene = self.protocol.study, self.scene
        for entry in study.entries:
            if not (block := entry.step.trials) or block.deck != self.row.deck:
                continue
            if (task := block.asking).chooses:
                options = frozenset(zip_longest(task.responses(scene), task.option_labels(scene)))
                # Where answers cannot be marked again, another key has to make another item.
                key = (task.key(scene), scene.fails_at, task.rules) if task.accepted(scene) is None else None
                yield Asking(block, (), scene, (scene.ask or block.main.ask or task.question(scene), options, key))
            for cell in cells_at(study, entry) if block.all_questions else ():
                for posed in written_questions(study, block, cell, self.row.name, scene):
                    words = posed.ask, posed.options, posed.statements, posed.question.form
                    yield Asking(block, cell, scene, words, posed)

    @property
    def _moments(self) -> object:
        return [(span.key, span.stop) for span in self.recipe.spans], self.scene.fen

    @cached_property
    def _pictures(self) -> ByPlace:
        """What each condition shows, as far as `_moments` does not tell. The same frames may be drawn in any way."""
        if self.recipe.spans:
            return {}
        if self.scene.fen:  # a board's map explains its key
            explained = (one for one in self.stimuli if one.content.look.get("explain"))
            return {_place(one): one.content.advice or self.scene.answer for one in explained}
        return {_place(one): self._own(one.content) for one in self.stimuli}

    def _own(self, content: Content) -> object:
        """The researcher's files by their hashes, which no new conversion changes, and the texts beside them."""
        names = content.look.get("files", [content.look["file"]] if "file" in content.look else [])
        files = [self.uploads.get(name, name) for name in names] or content.files
        return files, [panel.text for side in content.sides for panel in side.panels]


def _place(shown: Shown) -> frozenset[str]:
    """Each view is a place of its own, and a version goes by its advice, since a corrected key changes their order."""
    view = f"advice+{shown.content.advice}" if shown.content.advice else shown.view
    return frozenset(filter(None, [*levels_of(shown.condition), shown.variant and f"variant+{shown.variant}", view]))


def _words(askings: list[Asking]) -> ByPlace:
    return {frozenset([f"block+{one.block.block}", *one.levels]): one.words for one in askings}


def _agree(first: ByPlace, second: ByPlace) -> bool:
    """Whether they have something in common, and differ in no place that both have. Levels, variants and blocks may
    come and go, and a new factor divides a place into several, of which one has to stay as it was."""

    def kept(coarse: ByPlace, fine: ByPlace) -> bool:
        parts = ((value, [fine[part] for part in fine if place <= part]) for place, value in coarse.items())
        return all(value in others for value, others in parts if others)

    common = any(value in second.values() for value in first.values())
    return first == second or (common and kept(first, second) and kept(second, first))


@lru_cache(maxsize=8)  # Protocols never change.
def item_versions(
    protocols: tuple[FrozenProtocol, ...], named_first: tuple[int, ...]
) -> Mapping[tuple[int, str, str], ItemVersion]:
    """By protocol, deck and name, for `protocols` in the order of their history. Of different items with one name, it
    stays with the one that comes first in the protocols `named_first`, and the others get their protocol's hash."""
    versions, namesakes = {}, defaultdict[object, list[dict[int, ItemVersion]]](list)
    for version in (version for protocol in protocols for version in _versions(protocol)):
        block, protocol = version.first_block, version.protocol
        known = namesakes[block.task, protocol.study.first_names[block.clips], version.row.name]
        same = next((group for group in reversed(known) if all(map(version.is_same, group.values()))), None)
        if same is None:
            known.append(same := {})
        same[protocol.pk], version.same = version, same
        versions[protocol.pk, version.row.deck, version.row.name] = version
    order, taken = [*named_first, *(protocol.pk for protocol in protocols)], set()
    for version in sorted(versions.values(), key=lambda one: order.index(one.protocol.pk)):
        if not version.name:
            apart = f"{version.row.name}@{version.protocol.hash[:8]}"
            name = next(one for one in (version.row.name, apart, f"{apart}-{version.row.pk}") if one not in taken)
            taken.add(name)
            for one in version.same.values():
                one.name = name
    return versions


def _versions(protocol: FrozenProtocol) -> Iterator[ItemVersion]:
    uploads, stimuli = Protocol.objects.values_list("uploads", flat=True).get(pk=protocol.pk), defaultdict(list)
    for shown in protocol.stimuli.values():
        stimuli[shown.deck, shown.item].append(shown)
    for row in Item.objects.filter(protocol=protocol.pk).exclude(deck__startswith=ON_PAGES).order_by("pk"):
        yield ItemVersion(protocol, row, stimuli[row.deck, row.name], uploads)
