"""A condition's explanation in the words of a paper. Readable without torch."""

from collections.abc import Callable

from saliency.explanation import STILLS, Explanation
from saliency.registry.record import Method

Cite = Callable[[str], str]  # from a record's citation to what follows the method's name


def describe_method(method: Method, cite: Cite, legend: str = "") -> str:
    """Completes "participants saw ...". A method without a `summary` is described by what participants were told."""
    if method.summary:
        return method.summary + cite(method.citation)
    told = f", described to them as “{legend.removesuffix('.')}”" if legend else ""
    return f"the output of the method “{method.name}”{cite(method.citation)}{told}"


def describe(explanation: Explanation, cite: Cite, *, pixels: bool = True) -> str:
    """Completes "participants saw ...". `pixels` is whether the agent sees pictures."""
    shown = f"{STILLS} stills" if explanation.layout == "stills" else "the clip"
    extras = ["the score hidden"] * explanation.hide_score + ["a ring around the player"] * explanation.mark_player
    shown += f" ({' and '.join(extras)})" if extras else ""
    if explanation.method is None:
        return f"{shown} with no explanation"
    words = f"{shown} {'beside' if explanation.layout == 'beside' else 'with'} "
    parts = [[one] for one in explanation.methods] if explanation.like else [explanation.methods]
    words += ", made to look like ".join(_method(explanation, methods, cite, pixels) for methods in parts)
    if explanation.at_decision:
        return f"{words}, shown on the last frame only"
    if "text" in explanation.shown.displays and explanation.shown.may_show_words:
        return f"{words}, with the words of {'the last' if explanation.show_words == 'decision' else 'each'} step"
    return words


def _method(explanation: Explanation, methods: list[Method], cite: Cite, pixels: bool) -> str:
    """The first of the methods, with the settings of all."""
    method, values = methods[0], explanation.arguments
    known, legend = values | {"sees": "pixels" if pixels else "features"}, method.legend
    keys = [each.name for one in methods for each in one.parameters if each.applies(known)]
    quoted = "" if method.summary else legend + method.negative_legend
    unsaid = [key for key in keys if f"{{{key}}}" not in quoted and values[key] is not None]
    settings = [f"{key.replace('_', ' ')} = {_value(values[key])}" for key in unsaid]
    legend = legend or " ".join(dict(method.targets)[name].text for name in explanation.targets if method.targets)
    for key, value in values.items():
        legend = legend.replace(f"{{{key}}}", _value(value))
    return describe_method(method, cite, legend) + (f", with {', '.join(settings)}" if settings else "")


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "/".join(map(_value, value))
        if isinstance(value, tuple)
        else f"{value:g}"
        if isinstance(value, float)
        else str(value)
    )
