"""What every source of items provides, and what it is given to work with."""

import pathlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar

from pydantic import Field

from agents import plugins
from agents.catalog import Card
from agents.selection import Selection
from analysis.data.flaws import Flaw
from analysis.phrases import counted
from saliency.explanation import Explanation
from saliency.registry.table import METHODS
from studies.errors import Mistake, StudyError
from studies.kinds.keys import Name, Part, Path, Problem
from studies.kinds.registry import Registry
from studies.tasks import Scene, Task

WRITTEN = {".md": "text", ".txt": "text", ".csv": "bars", ".tsv": "bars"}
TelltaleLimit = Annotated[
    float,
    Field(
        ge=0.5,
        le=1,
        description="The most that a rule such as 'the brighter advice is wrong' or 'the shorter clip fails' may score "
        "on the set. 1 lifts the limit.",
    ),
]


@dataclass(frozen=True)
class Materials:
    """What a study brings along."""

    levels: tuple[str, ...]  # of all factors
    texts: dict[str, str]  # pages and tables, by the name that the study file gives them
    cards: dict[str, Card]  # agents, likewise
    folder: pathlib.Path | None  # None once the study is frozen
    flaws: Mapping[str, Sequence[Flaw]] = field(default_factory=dict)  # of a stored protocol's clip sets
    valued: frozenset[str] | None = None  # the clip sets whose items have the agent's values, once they are rendered


@dataclass(frozen=True)
class Condition:
    """One level of each factor."""

    name: str
    levels: tuple[str, ...]
    changes: dict[str, Any]  # the keys that those levels set
    path: Path  # where in the study file a mistake in them is reported
    look: dict[str, Any] = field(default_factory=dict)  # `changes` as the keys of a saliency.Explanation
    variant: str = ""  # which of an item's `variant_names` is asked for
    advice: str = ""  # "right" where the items come with advice, and "planted" where they need wrong advice too
    covered: bool = False  # whether the items are also needed without their explanation and advice
    view: str = ""  # which of an item's views is asked for. protocols/views.py names them


@dataclass(frozen=True)
class Deck:
    """A clip set as one task uses it."""

    name: str  # the clip set's
    task: Task
    conditions: tuple[Condition, ...]  # those under which its items are shown
    materials: Materials

    @property
    def path(self) -> Path:
        return ("clips", self.name)

    @property
    def flaws(self) -> Sequence[Flaw]:
        return self.materials.flaws.get(self.name, ())


@dataclass(frozen=True)
class OwnPanel:
    """A panel as a source names it: one of its `files`, a text in Markdown, or a file with a text underneath."""

    file: str = ""
    heading: str = ""
    text: str = ""
    after: str = ""  # the picture that a slider lays over `file`

    @property
    def written(self) -> str | None:
        """The kind of panel, if the file is no video or picture."""
        return WRITTEN.get(pathlib.PurePosixPath(self.file).suffix.lower())


class ShownAgent(NamedTuple):
    """An agent whose other games could be shown as a clip set shows its own."""

    label: str
    agent: str
    selection: Selection
    explanation: Explanation


class Effort(NamedTuple):
    """What rendering takes, for an estimate of its time."""

    moments: int = 0  # to be chosen
    frames: float = 0  # to be drawn, for each stimulus


class Source(Part):
    """A kind of clip set. Its fields are its keys in the study file, and each set is an instance."""

    key: ClassVar[str]  # the key that marks a clip set as of this kind
    words: ClassVar[str]  # completes "predict-action needs ..."
    arrangements: ClassVar[frozenset[str]] = frozenset({"single"})  # those of tasks that it can serve
    headings: ClassVar[tuple[str, ...]] = ()  # by which its table is found in a workbook
    files_by_level: ClassVar[bool] = False  # whether levels that set no keys can still show different things
    checks_files: ClassVar[bool] = False  # whether `check_table` itself looks for each of its `files`
    cuts_files: ClassVar[bool] = False  # whether an item is only a stretch of one of its `files`
    covers: ClassVar[bool] = False  # whether its plan also gives each item without its explanation, for `on_request`
    no_forecast: ClassVar[str] = "it shows your own files, and there are no other games to learn from"
    # Code that only rendering needs is named, and imported on first use. The plan takes a `rendering.context.Rendering`
    # and the blocks of this source, and returns their items. This one shows what `file` names.
    plan: ClassVar[str] = "studies.sources.own_files.plan.file_items"
    # By the phase that progress bars show and then by kind. `jobs.kinds.call` says what each function is given.
    jobs: ClassVar[dict[str, dict[str, str]]] = {}

    first_named: Name | None = Field(
        None,
        description="For a set that has been renamed: the name that it had first. It then keeps its moments, its "
        "items' names and its rejections.",
    )
    # It decides who gets an item, and never which items there are. So it is left out of the dumps that identify them.
    split: tuple[Name, ...] = Field(
        (),
        max_length=20,
        exclude_if=lambda _: True,
        description="Blocks among which the set is divided equally, so that nobody sees an item twice. The shares "
        "rotate among people.",
    )

    @classmethod
    def kinds(cls) -> Sequence[type[Part]]:
        return list(SOURCES.values())

    @classmethod
    def is_marked_by(cls, keys: Mapping[str, Any]) -> bool:
        """Whether a clip set with these keys is of this kind."""
        return cls.key in keys

    def first_name(self, name: str) -> str:
        """What the set that is now called `name` is known by from one protocol to the next."""
        return self.first_named or name

    # What the protocol freezes

    def tables(self) -> Sequence[str]:
        """Text files of the study's folder. They arrive in `Materials.texts`."""
        return ()

    def listings(self, folder: pathlib.Path) -> dict[str, str]:
        """Texts that it makes from the study's folder, such as a list of the files in a subfolder, by a file name of
        its choice. They arrive in `Materials.texts`. Raises as `check_table` does."""
        return {}

    def oversize_advice(self) -> str:
        """Follows the message that a table is too large."""
        return ""

    def named_agents(self) -> Iterator[tuple[Path, str]]:
        """Each with the keys under which it stands. They arrive in `Materials.cards`."""
        return iter(())

    def files(self, materials: Materials) -> Sequence[str]:
        """Videos and pictures of the study's folder."""
        return ()

    # Checks

    def check_table(self, name: str, materials: Materials) -> None:
        """Raises an `InvalidStudy` with a `Mistake` for each bad row, or a `StudyError` about the whole table."""

    def block_problems(self, deck: Deck) -> Iterator[Problem]:
        """Why a block cannot use the set. Paths start at the block."""
        return iter(())

    def condition_problems(self, deck: Deck, condition: Condition) -> Iterator[Problem]:
        """Why the set cannot be shown under a condition. Paths start at the top of the study file."""
        if condition.changes:
            yield (
                condition.path,
                f"your own clips are shown as they are, so `{min(condition.changes)}` would have no effect",
            )

    def advice_problems(self, deck: Deck, right: float | None) -> Iterator[str]:
        """Why its items cannot come with advice, of which this share is to be right."""
        yield "`advice` needs `puzzles`, or a `table` of your own clips with a column `advice`"

    def wrong_advice(self, deck: Deck) -> Sequence[int]:
        """The positions of the items whose advice is wrong where none is planted."""
        return ()

    def ambiguities(self, deck: Deck) -> Iterator[Mistake]:
        """What a researcher's files leave open, and changes what people see. A set that is already published as it is
        gets them as warnings. One that names no file is reported at the clip set."""
        return iter(())

    def warnings(self, deck: Deck) -> Iterator[str]:
        return iter(())

    def gives_away(self, condition: Condition) -> tuple[str, Sequence[str]]:
        """What a condition shows, and what a viewer can read from that: the "action", or the "outcome". A placebo tells
        neither, since it shows another game's bars and pictures."""
        look, described = condition.look, condition.look.get("described")
        known = METHODS | ({described.name: described} if described else {})
        method = known.get(look.get("explain", ""))
        inner = known.get(look.get("like") or method.wraps) if method and not method.placebo else None
        return f"the method {look.get('explain', '')}", [
            one for each in (method, inner) if each for one in each.gives_away
        ]

    # Items

    def choice(self) -> dict[str, Any]:
        """Those of its keys that decide which items it has."""
        return self.model_dump(exclude={"first_named"})

    def scenes(self, deck: Deck) -> list[Scene]:
        """One for each item, with as much as is known before rendering."""
        raise NotImplementedError

    def item_names(self, deck: Deck, condition: Condition) -> list[str]:
        return [f"{self.first_name(deck.name)}-{number:02}" for number in range(1, len(self.scenes(deck)) + 1)]

    def columns(self, deck: Deck) -> dict[str, list[str]]:
        """What `strata` can name. Each has a value for every item, or "" where an item has none."""
        return {}

    def variant_names(self, deck: Deck, position: int, condition: Condition) -> Sequence[str]:
        """Where an item has several stimuli under a condition, of which each person gets one."""
        return ()

    def finds_answers(self, deck: Deck) -> bool:
        """Whether it is rendering that settles the items' right answers."""
        return False

    def has_values(self, deck: Deck) -> bool:
        """Whether rendering can find what each option is worth to the agent, for `Scene.values`."""
        return False

    def file(self, deck: Deck, position: int, condition: Condition) -> str:
        """The one of `files` that shows an item under a condition."""
        raise StudyError(f"the source {self.key!r} needs a `file` method, or a `plan` of its own")

    def sides(self, deck: Deck, position: int, condition: Condition) -> list[list[OwnPanel]]:
        """In place of `file`, for an item of several panels: those of each side."""
        return [[OwnPanel(self.file(deck, position, condition))]]

    def views(self, deck: Deck, position: int, condition: Condition) -> dict[str, str]:
        """The names of an item's views under a condition, each with its advice. `sides` is asked for each."""
        return {"": ""}

    def has_sequels(self, deck: Deck) -> bool:
        """Whether it can show how each item went on."""
        return False

    def sequel(self, deck: Deck, position: int) -> str:
        """The one of `files` that does so."""
        raise NotImplementedError

    def alike(self, deck: Deck, position: int, first: Condition, second: Condition) -> bool:
        """Whether an item is known to look the same under two conditions."""
        return False

    def example(self, deck: Deck, sets: Sequence["Source"]) -> "Source":
        """For `{{example}}`: a set like this one, whose first item is in none of the study's `sets`."""
        raise StudyError(f"{{{{example}}}} needs a clip set named `example` that no block uses, with {self.words}")

    def players(self, deck: Deck, condition: Condition) -> list[ShownAgent]:
        """Those from whom model observers can learn. Without any, `no_forecast` says why."""
        return []

    # For a paper's Method, in the past tense

    def describe_agents(self, deck: Deck) -> Iterator[str]:
        """Sentences on who plays. One that several sets give is printed once."""
        return iter(())

    def describe(self, deck: Deck) -> Iterator[str]:
        """Sentences on what the items are and how they were chosen."""
        yield f"The set “{deck.name}” had {counted(len(self.scenes(deck)), 'item')}."
        yield "[Say how the items were made and chosen, and how the conditions differed.]"

    def describe_values(self, deck: Deck) -> Iterator[str]:
        """Clauses on what `Scene.values` are, such as "values are Q-values"."""
        return iter(())

    def describe_condition(self, deck: Deck, condition: Condition) -> str:
        """Completes "participants saw ...". Empty where only the researcher knows."""
        return ""

    # How items are shown

    def title(self, scene: Scene, flipped: bool) -> str:
        """Above an item that is shown alone."""
        return ""

    @property
    def alternates(self) -> bool:
        """Whether a person's sides swap from item to item."""
        return True

    @property
    def replaceable(self) -> bool:
        """Whether a reviewer may reject an item, and get the next candidate."""
        return False

    def watching_seconds(self, time_limit: float | None) -> float:
        """A round guess of how long a person looks at an item."""
        return 10

    def effort(self) -> Effort:
        return Effort()


def _load() -> None:
    import_module("studies.sources")  # Ours stand above this module, since their plans need study files.
    plugins.load_light()


SOURCES: Registry[type[Source]] = Registry("source of items", _load)
DEFAULT = "agent"  # A level may name the agent, so a set without any source's key is of this one.
Kind = TypeVar("Kind", bound=type[Source])


def register(source: Kind) -> Kind:
    """A class decorator. Clip sets that have the source's `key` are then of this kind."""
    if missing := [part for part in ("key", "words") if not hasattr(source, part)]:
        raise StudyError(f"the source {source.__name__} has no `{missing[0]}`")
    if "is_marked_by" not in vars(source) and source.key not in source.key_names():
        raise StudyError(f"the source {source.__name__} has no field {source.key!r}, which is its `key`")
    taken = {kind for other in SOURCES.known.values() for kinds in other.jobs.values() for kind in kinds}
    if shared := taken & {kind for kinds in source.jobs.values() for kind in kinds}:
        raise StudyError(f"there is already a kind of job {min(shared)!r}")
    SOURCES.add(source.key, source)
    return source


def source_of(keys: Mapping[str, Any]) -> type[Source]:
    """The source of a clip set that has these keys."""
    return SOURCES[next((key for key in SOURCES if key != DEFAULT and SOURCES[key].is_marked_by(keys)), DEFAULT)]


def phases() -> dict[str, dict[str, str]]:
    """The `jobs` of all sources together."""
    united: dict[str, dict[str, str]] = {}
    for source in SOURCES.values():
        for phase, kinds in source.jobs.items():
            united[phase] = united.get(phase, {}) | kinds
    return united


def job_kinds() -> dict[str, str]:
    return {kind: function for kinds in phases().values() for kind, function in kinds.items()}
