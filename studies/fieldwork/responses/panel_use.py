"""How a person used each panel of a trial, over all the pages that have shown it."""

from collections.abc import Iterable, Sequence
from typing import Any

from studies.protocols.content import Panel

Use = dict[str, float]  # of one panel, by the columns of the panel table
WATCHED, NOTICED_MS = 0.9, 1000  # from which a video, and a panel that neither moves nor slides, count as used
TOTALS = ("pauses", "scrubs", "slider_moves", "enlargements")  # which the trial table has too
ENLARGING = ("enlargements", "enlarged_ms")


def measures(panel: Panel, free: bool) -> tuple[str, ...]:
    """Those that a panel of this kind has. The others stay empty, so that 0 means a chance that was not taken."""
    own = {
        "video": ("plays", "watched", *(("pauses", "scrubs") if free else ()), *ENLARGING),
        "slider": ("slider_moves", *ENLARGING),
        "image": ENLARGING,
    }
    return ("visible_ms", *own.get(panel.kind, ()))


def columns(placed: Sequence[tuple[int, int, Panel]], free: bool, pages: Iterable[Sequence[Use]]) -> dict[str, Any]:
    """The panel table's rows, under `panel_use`, and the trial's totals. `placed` is `ShownPart.panels`."""
    if not (pages := [page for page in pages if page]):
        return {}
    rows: list[dict[str, Any]] = []
    for place, (_, side, panel) in enumerate(placed):
        uses = [page[place] for page in pages if place < len(page)]
        row = {name: _united(name, [use.get(name, 0) for use in uses]) for name in measures(panel, free)}
        named = {"place": place + 1, "side": side + 1, "heading": panel.heading, "kind": panel.kind}
        rows.append(named | row | {"used": _used(row)})
    # The videos of a side have one player, so a pause there is one pause.
    players = {
        (view, side, panel.kind == "video" or -row["place"]): row
        for (view, side, panel), row in zip(placed, rows, strict=True)
    }.values()
    totals = {
        f"panel_{name}": sum(row.get(name, 0) for row in (rows if name in ENLARGING else players))
        for name in TOTALS
        if any(name in row for row in rows)
    }
    return {"panel_use": rows, **totals}


def joined(first: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """The row of a panel that stayed on the page for a later part."""
    both = (first.keys() & later.keys()) - {"place", "side", "heading", "kind", "part", "used", "first_request_ms"}
    row = later | first | {name: _united(name, [first[name], later[name]]) for name in both}
    return row | {"used": _used(row)}


def _united(name: str, values: list[float]) -> float:
    return max(values, default=0) if name == "watched" else sum(values)


def _used(use: Use) -> bool:
    if "watched" in use:
        return use["watched"] >= WATCHED
    return use["slider_moves"] > 0 if "slider_moves" in use else use["visible_ms"] >= NOTICED_MS
