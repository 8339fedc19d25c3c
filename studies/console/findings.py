"""What stands beside the editor and the builder: the mistakes, or the design in figures."""

from functools import partial
from typing import Any

from studies.console.builder import completion, faults, preview
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import MOST_SHOWN
from studies.fieldwork import watch
from studies.protocols.summary import summarise
from studies.studyfile import Bundle
from studies.studyfile.checks.advice import PLACEHOLDER
from studies.studyfile.checks.doubts import doubts
from studies.studyfile.loading import FILE_NAME
from studies.texts.markup import pictured

# Round figures for one core. The first is measured in docs/evidence/speed.md; the others are guesses.
FRAME_SECONDS, MOMENT_SECONDS, OTHER_SECONDS = 0.009, 2, 1


def of_text(working: WorkingCopy, name: str) -> dict[str, Any]:
    """For the file that is open in the editor."""
    text, shown = (
        working.open(name).text,
        sorted(working.mistakes, key=lambda mistake: mistake.file != name)[:MOST_SHOWN],
    )
    nodes = (working.top and faults.node_of(mistake, working.top) for mistake in shown)
    keys = (node and (node if node.key.applies else node.group).key for node in nodes)
    return of_design(working.bundle) | {
        "name": name,
        "preview": pictured(text, partial(preview.figure, working.study, name))
        if name.lower().endswith(".md")
        else None,
        "gaps": [number for number, line in enumerate(text.split("\n"), 1) if PLACEHOLDER.search(line)],
        "mistakes": list(zip(shown, keys, strict=True)),
        "mistake_count": len(working.mistakes),
        "doubts": list(doubts(text))[:MOST_SHOWN] if name.lower().endswith(".yaml") else [],
        "keys": completion.keys_by_line(text) if name == FILE_NAME else {},
    }


def of_design(bundle: Bundle | None) -> dict[str, Any]:
    if bundle is None:
        return {}
    summary, study = summarise(bundle), bundle.study
    moments = summary.moments
    seconds = (
        FRAME_SECONDS * summary.frames + MOMENT_SECONDS * moments + OTHER_SECONDS * summary.stimuli * (not moments)
    )
    return {
        "summary": summary,
        "warnings": bundle.warnings,
        "factors": study.conditions,
        "steps": [watch.step_name(entry) for entry in study.entries],
        "render_minutes": max(1, round(seconds / 60)),
    }
