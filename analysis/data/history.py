"""How a study ran, in words: each step of its history, and those that a reader of its tests must know of."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from analysis.data.manifest import ExportedStep, Manifest
from analysis.phrases import counted, listed

LOOKS = {"monitor": " by unblinding the console", "export": " in an export", "results": " in the console"}
PARTS = {
    "analysis": "the analysis plan",
    "participants": "the settings for participants",
    "format": "the file's format",
}


def when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d at %H:%M %Z}" if moment else "[date withheld]"


def describe(step: ExportedStep, before: ExportedStep | None) -> str:
    what, protocol = "pilot" if step.pool == "pilot" else "study", f"protocol {step.protocol[:12]}"
    resized = f" from {before.places:,} to {step.places:,}" if before and before.places != step.places else ""
    match step.kind:
        case "pilot":
            return f"A pilot of {step.pilot_places:,} began, with {protocol}."
        case "launch":
            return f"The study was launched with {protocol}, for {counted(step.places, 'participant')}."
        case "amend":
            parts = listed(PARTS.get(part, f"the {part}") for part in step.changed) if step.changed else ""
            size = resized and f" The planned sample went{resized}."
            return f"The study was amended to {protocol}{parts and f', which changed {parts}'}.{size}"
        case "resize":
            return f"The planned sample was changed{resized}."
        case "pause" | "close":
            return f"The {what} was {step.kind}d."
        case "resume":
            return f"The {what} was opened again."
        case "look":
            again = f" There {'was' if step.repeats == 1 else 'were'} {counted(step.repeats, 'more look')}"
            again = f"{again}, until {when(step.until)}." if step.until else f"{again}." * bool(step.repeats)
            return f"The results were looked at{LOOKS.get(step.look, '')}.{again}"
    return f"A step that this version does not know: {step.kind}."


def plan_sentences(manifest: Manifest) -> Iterator[str]:
    """Each change of plan since the first person started, and which plan the report follows."""
    changes = [
        f"The analysis plan was amended {_circumstances(manifest.history, index)}."
        for index, step in enumerate(manifest.history)
        if step.kind == "amend" and "analysis" in step.changed and step.started and manifest.pool == "real"
    ]
    if not changes and manifest.plan_amended:
        changes = ["The analysis plan was changed after people had taken part."]
    if changes:
        yield from changes
        first = "differs from" if manifest.plan_amended else "is the same as"
        yield (
            f"The analysis follows the plan of protocol {manifest.in_force[:12]}, which {first} the plan under which "
            "the first participant started."
        )


def target_sentence(manifest: Manifest) -> str:
    """How many people were planned for the run that these data are of, when its first one started."""
    planned, steps = manifest.design.participants, manifest.history
    if manifest.pool == "simulated":
        return f"The study is planned for {counted(planned, 'participant')}."
    if manifest.pool == "pilot":
        sizes = [f"{step.pilot_places:,}" for step in steps if step.kind == "pilot"]
        which = f"{len(sizes)} pilots" if len(sizes) > 1 else "a pilot"
        return f"These data are from {which}, with a planned sample of {listed(sizes or ['[give the number]'])}."
    changed = [before.places for before, step in pairwise(steps) if step.started and step.places != before.places]
    return f"The planned sample was {f'at first {changed[0]:,}' if changed else f'{planned:,}'}."


def size_sentences(manifest: Manifest, *, after_a_look: bool = False) -> Iterator[str]:
    """Each change of the planned sample since the first person started."""
    steps = manifest.history if manifest.pool == "real" else ()
    for index, step in enumerate(steps[1:], 1):
        before = steps[index - 1].places
        if step.started and step.places != before and (_looked(steps[:index]) or not after_a_look):
            yield f"The planned sample was changed from {before:,} to {step.places:,} {_circumstances(steps, index)}."


def _circumstances(steps: Sequence[ExportedStep], index: int) -> str:
    step, earlier = steps[index], steps[:index]
    full = [now.completed >= then.places for then, now in zip(earlier, steps[1:], strict=False)]
    after = ["after the sample was full" if full[-1] else "after an earlier target had been met"] if any(full) else []
    after += ["after the results had been looked at"] * _looked(earlier)
    finished = f"on {when(step.at)}, when {counted(max(step.completed, step.finished), 'participant')} had finished"
    return finished + (f", which was {listed(after)}" if after else "")


def _looked(steps: Sequence[ExportedStep]) -> bool:
    return any(step.kind == "look" for step in steps)
