"""A survey in a file of its own, so that several studies can ask the same scale."""

from collections.abc import Callable, Iterator
from typing import Any

from studies.kinds.keys import Path
from studies.studyfile import yamltext


def named_files(data: Any) -> Iterator[tuple[Path, dict[str, Any], str]]:
    """In a study file that is not checked yet: where a survey's file is named, the step, and the step's key."""

    def within(holder: Any, key: str, path: Path) -> Iterator[tuple[Path, dict[str, Any], str]]:
        steps = holder.get(key) if isinstance(holder, dict) else None
        for place, step in enumerate(steps if isinstance(steps, list) else ()):
            yield from within(step, "rounds", (*path, key, place))
            for kind in ("survey", "comprehension") if isinstance(step, dict) else ():
                if isinstance(step.get(kind), str) and step[kind].lower().endswith((".yaml", ".yml")):
                    yield (*path, key, place, kind), step, kind

    return within(data, "flow", ())


def include(data: Any, parsed: Callable[[Path, str], yamltext.Document]) -> None:
    """Puts each file's content where its name stands."""
    for path, step, kind, name in [(path, step, kind, step[kind]) for path, step, kind in named_files(data)]:
        step[kind] = parsed(path, name).data
