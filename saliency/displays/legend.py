"""What an explanation's colours mean, in words for participants."""

from typing import TYPE_CHECKING

from agents.messages import Message, Words, _
from agents.selection import controlled
from agents.spec import Frozen
from saliency.displays.symbols import FLOOR, GHOST, NEUTRAL, RING, WALL, ghost_inks, grey, path
from saliency.registry.record import Legend

if TYPE_CHECKING:
    from saliency.explanation import Explanation
    from saliency.scale import Scale

STRONGER = "The stronger the colour"  # in a legend, where other drawings put their own words
NO_MATTER = "A middle grey thing makes little difference to the agent."
GHOSTS = {"ghost": "A ghost with a red edge can catch her.", "edible-ghost": "A ghost with a green edge can be eaten."}
MAZE = "Light blue bars are walls. Small squares are dots to eat."
NEGATIVE = _("The opposite (negative values).")
CARD = "#16181d"  # the ground of what is drawn beside the game

GREY = grey(NEUTRAL)
BLOCK = "M3 3h10v10H3z"
CIRCLE = "M8 .5a7.5 7.5 0 1 0 .01 0zM8 2.5a5.5 5.5 0 1 1-.01 0z"
MS_PACMAN = "M8 8l3.3-2.3a4 4 0 1 0 0 4.6z"


class LegendEntry(Frozen):
    colour: str  # "#rrggbb"
    text: Words
    picture: tuple[tuple[str, str], ...] = ()  # laid on the colour: fills and SVG paths, in a square of 16 by 16


def legend_of(explanation: "Explanation", game: str, scale: "Scale | None") -> list[LegendEntry]:
    entries = _grey_sprites(explanation, game) if explanation.box_style == "sprites" else _colours(explanation, scale)
    return [_ring(explanation, game), *entries] if explanation.marks_player(game) else entries


def _ring(explanation: "Explanation", game: str) -> LegendEntry:
    ground, body = (FLOOR, GREY) if explanation.box_style == "sprites" else ("#001c88", "#d2a44a")
    picture = [(RING, CIRCLE), *([(body, MS_PACMAN)] if game == "ms_pacman" else [])]
    text = _("The yellow ring marks {player}.", player=Message(controlled(game)))
    return LegendEntry(colour=ground, text=text, picture=tuple(picture))


def _grey_sprites(explanation: "Explanation", game: str) -> list[LegendEntry]:
    entries = []
    if game == "ms_pacman":
        for kind, text in GHOSTS.items():
            picture = tuple((fill, path(GHOST, letter, 2, 2)) for letter, fill in ghost_inks(kind, NEUTRAL).items())
            entries.append(LegendEntry(colour=FLOOR, text=text, picture=picture))
        entries.append(LegendEntry(colour=FLOOR, text=MAZE, picture=((WALL, "M0 0h16v5H0z"), (GREY, "M6 9h4v4H6z"))))
    legend = next(iter(_legends(explanation).values()))
    white = legend.white or legend.text.replace(STRONGER, "The lighter")
    black = legend.black or legend.negative.replace(STRONGER, "The darker")
    shades = [(fill, text) for fill, text in (("#ffffff", white), ("#000000", black), (GREY, NO_MATTER)) if text]
    return entries + [LegendEntry(colour=FLOOR, text=text, picture=((fill, BLOCK),)) for fill, text in shades]


def _colours(explanation: "Explanation", scale: "Scale | None") -> list[LegendEntry]:
    """The same for every game: the default colours stand out on all their backgrounds."""
    tops, entries = list(scale.tops) if scale else [], []
    only_bars = "bars" in tops if explanation.targets else tops == ["bars"]
    heads = ["The first bars. ", "The second bars. "] if only_bars and explanation.targets[1:] else ["", ""]
    for head, (name, legend) in zip(heads, _legends(explanation).items(), strict=False):
        colours = [explanation.colour if only_bars else explanation.colour_of(name), explanation.second_colour]
        words = [legend.text, legend.negative]
        if only_bars:
            words[0] = head + (legend.bars or legend.text.replace(STRONGER, "The longer the bar"))
        if scale and scale.signed and not legend.negative:
            words = [_("{name} (positive values).", name=words[0].rstrip(". ")), NEGATIVE]
        elif not (scale and scale.signed) and not explanation.box_style:
            words[1] = ""
        if explanation.box_style == "boxes":
            colours = ["#ffffff", "#000000"]
            words = [words[0].replace(STRONGER, "The lighter"), words[1].replace(STRONGER, "The darker")]
        colours[0] = CARD if scale and not tops else colours[0]
        entries += [LegendEntry(colour=colour, text=text) for colour, text in zip(colours, words, strict=True) if text]
    return entries


def _legends(explanation: "Explanation") -> dict[str, Legend]:
    """That of each target that is shown, or else the method's one, with the values of the parameters filled in."""

    def filled(words: str) -> str:
        for key, value in explanation.arguments.items():
            words = words.replace(f"{{{key}}}", str(value))
        return words

    if explanation.method is None:
        return {}
    method = explanation.shown
    legends = {name: dict(method.targets)[name] for name in explanation.targets}
    legends = legends or {"": Legend(method.legend, method.negative_legend)}
    return {name: Legend(*map(filled, legend)) for name, legend in legends.items()}
