"""What a person has seen of their current trial's part, over all the pages that have shown it.

Every reload, tab or device is another page. Each reports its own totals, so a report that comes twice counts once.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from studies.fieldwork.responses import panel_use
from studies.fieldwork.responses.answers import Report, Submission
from studies.protocols.parts import ShownPart

KEPT = ("panels", "request")
MOST_PAGES = 200  # for one trial. No limit on replays is as high


class Request(TypedDict):
    view: int  # of the part. 0 is the one that needs no request, to which a person can go back
    ms: float | None  # on the clock of `rt_ms`
    number: int  # how many came before it


class PageViewing(TypedDict):
    serial: int
    played: int
    watched: float | None
    shown_at: float | None  # when the last frame first showed there, in seconds by the server's clock
    panels: NotRequired[list[panel_use.Use]]
    in_time: NotRequired[dict[str, Any]]
    request: NotRequired[Request]  # A page makes one at most, since the reply replaces it.
    opened: NotRequired[int]  # the view that the page had asked for in an earlier part


Pages = dict[str, PageViewing]


def noted(pages: Pages, report: Report, now: float) -> Pages:
    """With this report, unless a later one from its page has overtaken it."""
    before = pages.get(report.page)
    if before["serial"] >= report.serial if before else len(pages) >= MOST_PAGES:
        return pages
    shown_at = before["shown_at"] if before else None
    if shown_at is None and report.clock_ms is not None:
        shown_at = now - report.clock_ms / 1000
    page = PageViewing(serial=report.serial, played=report.played, watched=report.watched, shown_at=shown_at)
    page["panels"] = [use.model_dump(exclude_defaults=True) for use in report.panels]
    if report.in_time:
        page["in_time"] = report.in_time.model_dump()
    if before and "request" in before:
        page["request"] = before["request"]
    return pages | {report.page: page}


def with_request(pages: Pages, name: str, view: int, now: float) -> Pages:
    """Of a page that has reported. One that is sent again, since its reply was lost, counts once."""
    if name not in pages or "request" in pages[name]:
        return pages
    page = pages[name].copy()
    page["request"] = Request(view=view, ms=elsewhere(pages, now)["clock_ms"], number=len(requests(pages)))
    return pages | {name: page}


def requests(pages: Pages) -> list[Request]:
    return sorted((page["request"] for page in pages.values() if "request" in page), key=lambda one: one["number"])


def openings(pages: Pages) -> list[Request]:
    """The requests for something covered, without those that only go back."""
    return [one for one in requests(pages) if one["view"]]


def open_view(pages: Pages) -> int:
    """The one that was last asked for."""
    earlier = max((page.get("opened", 0) for page in pages.values()), default=0)
    return made[-1]["view"] if (made := requests(pages)) else earlier


def elsewhere(pages: Pages, now: float, asking: str = "") -> dict[str, Any]:
    """Of the other pages: their viewings, the time since the first of them showed the last frame, and the newest answer
    that was entered there in time."""
    others = [page for name, page in pages.items() if name != asking]
    start = min((page["shown_at"] for page in others if page["shown_at"] is not None), default=None)
    clock_ms = None if start is None else max(0, round(1000 * (now - start), 1))
    in_time = max((page["in_time"] for page in others if "in_time" in page), key=lambda one: one["rt_ms"], default=None)
    return {"played": sum(page["played"] for page in others), "clock_ms": clock_ms, "in_time": in_time}


def overall(pages: Pages, sent: Submission) -> dict[str, float]:
    """The export's columns that take all pages together. A script may answer without ever having reported."""
    played = sum(page["played"] for page in pages.values())
    shares = [sent.viewing.watched, *(page["watched"] for page in pages.values())]
    columns = {
        "clip_viewings": played if sent.report else None,
        "replays": max(0, played - 1) if sent.report else played + sent.viewing.replays,
        "watched": max((share for share in shares if share is not None), default=None),
    }
    return {name: value for name, value in columns.items() if value is not None}


def of_panels(pages: Pages, part: ShownPart, flipped: bool) -> dict[str, Any]:
    uses = (page.get("panels", []) for page in pages.values())
    placed, made = part.panels(flipped), openings(pages)
    found = panel_use.columns(placed, part.keys.player == "free", uses)
    found |= {"panel_requests": len(made)} if len(part.views) > 1 else {}
    found |= {"asked": bool(made)} if part.advice_asked else {}
    for (view, _, _), row in zip(placed, found.get("panel_use", ()), strict=False):
        times = [one["ms"] for one in made if one["view"] == view]
        row |= {"requests": len(times)} if view else {}
        row |= {"first_request_ms": times[0]} if times else {}
        row |= {"revealed": True} if part.after_answers else {}
        row |= {"part": part.place + 1} if part.trials.parts or part.trials.advice else {}
    return found


def kept(pages: Pages, part: ShownPart) -> dict[str, Any]:
    """What a response keeps of a part that is not its main one. Looking on after the answers tells nothing, unless
    there is something to ask for."""
    if part.rests and part.after_answers and len(part.views) == 1:
        return {}
    return {name: {key: value for key, value in page.items() if key in KEPT} for name, page in pages.items()}


def panel_rows(
    parts: Sequence[ShownPart], main: list[dict[str, Any]], others: Mapping[str, Pages], flipped: bool
) -> list[dict[str, Any]]:
    """Of a whole trial. A part that stays on the clip adds to the rows before it, or the clip would seem unwatched."""
    rows: dict[tuple[int, int], dict[str, Any]] = {}
    for part in parts:
        later = of_panels(others.get(str(part.place), {}), part, flipped).get("panel_use", ())
        showing = max(one.place for one in parts[: part.place + 1] if not one.rests)
        for row in main if part.place == part.trials.main_place else later:
            key = showing, row["place"]
            rows[key] = panel_use.joined(rows[key], row) if key in rows else row
    return list(rows.values())


def with_last(pages: Pages, sent: Submission, now: float) -> Pages:
    fits = sent.report and (sent.report.position, sent.report.attempt) == (sent.position, sent.attempt)
    return noted(pages, sent.report.model_copy(update={"in_time": None}), now) if sent.report and fits else pages


def carried_on(pages: Pages) -> Pages:
    """For a part that stays on the same clip. Its viewings still count, what was opened stays open, and its clock
    starts anew."""
    view = open_view(pages)
    return {
        name: PageViewing(
            serial=page["serial"], played=page["played"], watched=page["watched"], shown_at=None, opened=view
        )
        for name, page in pages.items()
    }
