"""One layout for all the conditions of a block, so that the game has one size and one place under each of them.

A side of a stimulus is a row of places. Each place has room for whatever any condition shows there, and stays empty
under a condition that shows nothing there. fit.js sizes the places by that room alone, never by what they hold.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from studies.participant.rooms import Lines, Room, lines, longest, room_for
from studies.protocols.content import Content, Panel, Side
from studies.protocols.frozen import FrozenProtocol, Shown
from studies.protocols.views import BARE
from studies.texts.language import speaking, translated

T = TypeVar("T")
# A picture that every condition shows, such as the game, is an anchor. A panel's position is the number of anchors up
# to it, and how far behind the last of them it stands.
Position = tuple[int, int]
WIDE = 1.4  # times as wide as high, from where a stimulus gets more of the page than its question


@dataclass(frozen=True)
class Place:
    shape: float  # the width over the height of the widest picture's room, or 0 if it never has one
    anchored: bool
    rooms: tuple[Room, ...]


@dataclass(frozen=True)
class SideLayout:
    places: dict[Position, Place]
    caption: Lines
    stills: bool


@dataclass(frozen=True)
class Layout:
    sides: tuple[SideLayout, ...]
    legends: tuple[Lines, ...]  # one for each number of entries, since long legends stand in two columns

    @property
    def wide(self) -> bool:
        return sum(place.shape or 1 for side in self.sides for place in side.places.values()) > WIDE


@dataclass(frozen=True)
class Placed:
    """A panel of a stimulus. Where pictures are aligned, its size is in heights of the smallest one in its place."""

    panel: Panel
    position: Position
    aligned: bool
    width: float
    height: float


@dataclass(frozen=True)
class LaidOut:
    layout: Layout
    # For each side of the stimulus, in the order of its panels: the position, and the share of that room's width which
    # the picture takes, from the left. A picture with a share of 0 is centred and fitted by its own shape instead.
    sides: tuple[dict[Position, float], ...]


@dataclass(frozen=True)
class _Stimulus:
    shown: Shown
    sides: list[list[Placed]]


def laid_out(protocol: FrozenProtocol, shown: Shown) -> LaidOut:
    return _deck(protocol, shown.deck)[shown.pk]


@lru_cache(maxsize=256)
def _deck(protocol: FrozenProtocol, deck: str) -> dict[int, LaidOut]:
    """Items whose games have one shape share a layout too, so that nothing jumps from trial to trial."""
    stimuli = [shown for shown in (*protocol.stimuli.values(), *protocol.sequels) if shown.deck == deck]
    stills = any(side.stills for shown in stimuli for side in shown.content.sides)
    # A sequel or a what-if plays in the game's place. A row of stills has none.
    items = _grouped(stimuli, lambda shown: (shown.position, stills and shown.view not in ("", BARE)))
    alike = _grouped(map(_placed_item, items), lambda item: (_anchors(item, 0), _anchors(item, 1)))
    groups = ([stimulus for item in group for stimulus in item] for group in alike)
    with speaking(protocol.bundle.wording):
        return {pk: laid for group in groups for pk, laid in _shared(group).items()}


def _placed_item(versions: list[Shown]) -> list[_Stimulus]:
    stimuli = [_Stimulus(shown, []) for shown in versions]
    drawn = all(_drawn(shown.content) for shown in versions)
    for number in range(max(len(shown.content.sides) for shown in versions)):
        having = [one for one in stimuli if number < len(one.shown.content.sides)]
        sides = [one.shown.content.sides[number] for one in having]
        for stimulus, placed in zip(having, _placed(sides, drawn), strict=True):
            stimulus.sides.append(placed)
    return stimuli


def _drawn(content: Content) -> bool:
    """Whether we drew it. Then the game is at the top left of each picture, and has as many pixels in all of them."""
    return "explanation" in content.look


def _placed(sides: list[Side], drawn: bool) -> list[list[Placed]]:
    """One side of an item, under each condition."""
    names = [_pictures(side) for side in sides]
    common = {name for some in names for name in some if all(name in other for other in names if other)}
    rows = [
        _positions(side, [some[name] for name in common if name in some])
        for side, some in zip(sides, names, strict=True)
    ]

    def placed(position: Position, panel: Panel) -> Placed:
        if not panel.file or not (drawn or position[1] == 0):
            return Placed(panel, position, False, panel.shape, 1)
        rivals = (row[position] for row in rows if position in row and row[position].file)
        least = min(rivals, key=lambda rival: rival.width * rival.height)
        # A researcher's file may have another resolution. It is taken to show more only if it is as high or as wide.
        unit = least.height if drawn or panel.width == least.width else panel.height
        return Placed(panel, position, True, panel.width / unit, panel.height / unit)

    return [[placed(*pair) for pair in row.items()] for row in rows]


def _pictures(side: Side) -> dict[tuple[str, int], int]:
    """The index of each video or picture, by its heading and its number among those with that heading."""
    counts: Counter[str] = Counter()
    found = {}
    for index, panel in enumerate(side.panels):
        if panel.file:
            counts[panel.heading] += 1
            found[panel.heading, counts[panel.heading]] = index
    return found


def _positions(side: Side, anchors: list[int]) -> dict[Position, Panel]:
    """Without a picture in common, the anchor is the first video, or else the first picture, or else the first text."""
    panels = side.panels
    anchors = anchors or [min(range(len(panels)), key=lambda at: (not panels[at].seconds, not panels[at].file))]
    found, passed, behind = {}, 0, 0
    for index, panel in enumerate(panels):
        passed, behind = (passed + 1, 0) if index in anchors else (passed, behind + 1)
        found[passed, behind] = panel
    return found


def _anchors(stimuli: list[_Stimulus], side: int) -> frozenset[tuple[Position, float, float]]:
    placed = (one for stimulus in stimuli for some in stimulus.sides[side : side + 1] for one in some)
    return frozenset((one.position, round(one.width, 2), round(one.height, 2)) for one in placed if not one.position[1])


def _shared(stimuli: list[_Stimulus]) -> dict[int, LaidOut]:
    # Two agents get the same layout, or it would tell which stands where.
    pair = _anchors(stimuli, 0) == _anchors(stimuli, 1)
    sides, widths = [], []
    for number in range(max(len(one.sides) for one in stimuli)):
        part = slice(0, 2) if pair and number < 2 else slice(number, number + 1)
        placed = (placed for one in stimuli for some in one.sides[part] for placed in some)
        rivals = {some[0].position: some for some in _grouped(placed, lambda one: one.position)}
        contents = [side for one in stimuli for side in one.shown.content.sides[part]]
        caption = longest(lines(translated(side.footnote).splitlines()) for side in contents)
        places = {position: _place(rivals[position]) for position in sorted(rivals)}
        sides.append(SideLayout(places, caption, any(side.stills for side in contents)))
        widths.append({at: max((one.width for one in some if one.aligned), default=1) for at, some in rivals.items()})
    legends = {lines(translated(swatch.text) for swatch in one.shown.content.legend) for one in stimuli} - {()}
    layout = Layout(tuple(sides), tuple(sorted(map(longest, _grouped(legends, len)))))

    def shares(side: list[Placed], widest: dict[Position, float]) -> dict[Position, float]:
        return {one.position: one.width / widest[one.position] if one.aligned else 0 for one in side}

    return {one.shown.pk: LaidOut(layout, tuple(map(shares, one.sides, widths))) for one in stimuli}


def _place(rivals: list[Placed]) -> Place:
    pictures = [one for one in rivals if one.panel.file]
    aligned = any(one.aligned for one in pictures)
    shapes = [one.width for one in pictures] or [0]
    if aligned:
        shapes = [max(shapes) / max(one.height for one in pictures)]
    kinds = _grouped((one.panel for one in rivals), lambda panel: panel.kind)
    # Of pictures that are fitted by their own shapes, the narrowest is the highest.
    rooms = (room_for(panels, min(shapes)) for panels in sorted(kinds, key=lambda panels: panels[0].kind))
    return Place(max(shapes), aligned and rivals[0].position[1] == 0, tuple(rooms))


def _grouped(things: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return list(groups.values())
