"""What is wrong with a researcher's own table, or is probably not meant."""

import filecmp
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from studies.clip_sets import Deck, OwnPanel
from studies.errors import Mistake, StudyError, unknown
from studies.sources.own_files.bars import read_bars
from studies.sources.own_files.rows import OwnClip
from studies.sources.own_files.table import COLUMNS, OwnTable
from studies.tasks import Scene, Task
from studies.tasks.compare_agents import UNDECIDED
from studies.texts.folder import check_media, inside
from studies.texts.tables import read_text

MOST_PANELS = 12  # on one trial
MAX_TEXT_BYTES = 50_000
NOTES = "notes"  # the column that is for the researcher alone


def file_mistakes(table: OwnTable, folder: Path | None) -> Iterator[Mistake]:
    check = cache(partial(check_media, folder))
    for row in (row for clip in table.in_order for row in clip.rows):
        try:
            for file in row.files:
                check(file)
            if row.file in table.written:
                _check_written(row.as_panel(), read_text(inside(folder, row.file), MAX_TEXT_BYTES))
        except StudyError as error:
            yield Mistake(str(error), line=row.line)


def _check_written(panel: OwnPanel, text: str) -> None:
    if panel.after:
        raise StudyError(f"`after` needs a picture under `file`, and {panel.file} is none")
    if not text.strip():
        raise StudyError(f"{panel.file} is empty")
    if panel.written == "bars":
        read_bars(panel.file, text)


def arrangement_problem(clip: OwnClip, sides: list[list[OwnPanel]], deck: Deck, condition: str) -> str | None:
    """Of one clip under one condition."""
    arrangement, task = deck.task.arrangement, deck.task.name
    if sum(map(len, sides)) > MOST_PANELS:
        return f"the clip {clip.name!r} has more than {MOST_PANELS} panels under the condition {condition!r}"
    if (arrangement == "pair" or clip.paired) and (len(clip.agents) != 2 or not clip.paired):
        return (
            f"the clip {clip.name!r} needs rows for exactly two agents under one condition, to show them side by side. "
            f"The column `agent` names {', '.join(clip.agents) or 'none'}"
        )
    if arrangement == "pair" and UNDECIDED in clip.agents:
        return f"an agent cannot be called {UNDECIDED}, which is an answer of {task}"
    if arrangement == "match" and (clip.paired or not all(sides)):
        return (
            f"{task} needs a row with the clip, and further rows with other headings under `panel` for the "
            f"pictures, all of one agent. The clip {clip.name!r} lacks them under the condition {condition!r}"
        )
    if arrangement == "match" and not clip.answer:
        return f"the clip {clip.name!r} has no answer in its table. Write match or mismatch"
    if not all(sides):
        return f"the clip {clip.name!r} has no row for one of its agents under the condition {condition!r}"
    return None


def advice_problem(clip: OwnClip, task: Task, scene: Scene, right: float | None) -> str | None:
    advice, accepted = [*map(task.spelling, clip.versions)], task.accepted(scene) or ()
    if not advice:
        return f"the clip {clip.name!r} has no `advice` in its table"
    if odd := [one for one in advice if one not in task.responses(scene)]:
        return f"in the advice for the clip {clip.name!r}, {unknown('option', odd[0], task.responses(scene))}"
    if right is None:
        return f"the clip {clip.name!r} has several kinds of advice, so `advice` needs `right`" if advice[1:] else None
    if not accepted or task.spelling(clip.answer) not in accepted:
        return f"`right` needs the right answer of the clip {clip.name!r} in the table's column `answer`"
    if right > 0 and advice[0] not in accepted:
        return f"`right` needs a row of the clip {clip.name!r} whose advice is right"
    if right < 1 and all(one in accepted for one in advice):
        return f"`right` needs a row of the clip {clip.name!r} whose advice is wrong"
    return None


def ignored(name: str, table: OwnTable, deck: Deck, scenes: list[Scene]) -> Iterator[str]:
    task = deck.task
    for heading in (one for one in table.filled if one not in (*COLUMNS, NOTES)):
        why = unknown("column", heading, COLUMNS) if heading else "it has no heading"
        yield f"{name} has a column that nobody will see: {why}"
    if "advice" in table.filled and not any(condition.advice for condition in deck.conditions):
        yield f"no block has `advice`, so the column `advice` of {name} is ignored"
    if any(scene.answer and task.key(scene) is None for scene in scenes):
        yield f"{task.name} has no right answer, so it ignores the column `answer` of {name}"
    if any(scene.offered and {*task.responses(scene)} != {*scene.offered} for scene in scenes):
        yield f"{task.name} has its own options, so it ignores the column `options` of {name}"


def same(first: list[list[OwnPanel]], second: list[list[OwnPanel]], folder: Path | None) -> bool:
    """Whether two stimuli look alike, whatever their files are called."""

    def equal(one: str, other: str) -> bool:
        if one == other or not (one and other and folder):
            return one == other
        return filecmp.cmp(folder / one, folder / other, shallow=False)

    return [*map(len, first)] == [*map(len, second)] and all(
        (a.heading, a.text) == (b.heading, b.text) and equal(a.file, b.file) and equal(a.after, b.after)
        for sides in zip(first, second, strict=True)
        for a, b in zip(*sides, strict=True)
    )
