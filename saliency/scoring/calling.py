"""Calls the function or class behind `@saliency.method`, and checks what it returns at each step."""

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from traceback import extract_tb
from typing import Any, get_args

import numpy as np

from agents.agent import Agent
from agents.playing import Step
from saliency.clip import Clip
from saliency.displays.kinds import (
    BOXES,
    KINDS,
    LABELS,
    OBJECTS,
    STRIDE,
    Arrays,
    Boxes,
    Display,
    Heat,
    as_arrays,
    listed,
    named,
)
from saliency.errors import SaliencyError
from saliency.explanation import Scoring
from saliency.registry.parameters import Values
from saliency.registry.record import Method, Wrapped
from saliency.registry.table import METHODS, is_ours
from saliency.scores import stack

SETTING_UP = "while it was set up"
_END = object()


def score(clip: Clip, scoring: Scoring) -> Arrays:
    method, arguments = METHODS[scoring.method], scoring.arguments
    code = _checked_code(method, clip, arguments)
    if inspect.isgeneratorfunction(code):
        returned = _of_clip(method, partial(code, **arguments), clip)
    elif isinstance(code, type):
        with _blamed(method, SETTING_UP):
            ready = _made(code, _Same(clip.agent), scoring.parameters)
        whole = getattr(ready, "explain_clip", None)
        returned = _of_clip(method, whole, clip) if whole else _of_steps(method, ready, clip)
    else:
        returned = _of_steps(method, partial(code, clip.agent, **arguments), clip)
    return stack(_checked(method, returned, clip.agent.spec.preprocessing.size))


def wrap(clip: Clip, scoring: Scoring, real: Wrapped) -> Arrays:
    method, taken = METHODS[scoring.method], list[int]()
    code, clip = _checked_code(method, clip, scoring.arguments, real), _counted(clip, taken)
    with nullcontext() if is_ours(method.name) else _blamed(method, f"on the clip from step {clip.start}"):
        arrays = {name: np.asarray(array) for name, array in code(clip, real, **scoring.arguments).items()}
    deque(clip.steps, maxlen=0)
    if {array.shape[:1] for array in arrays.values()} != {(len(taken),)}:
        raise SaliencyError(f"the method {method.name!r} must return arrays with a row for each of {len(taken)} steps.")
    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
        raise SaliencyError(f"the method {method.name!r} returned NaN or an infinite value.")
    return arrays


def _checked_code(method: Method, clip: Clip, arguments: dict[str, Any], *real: Wrapped) -> Callable[..., Any]:
    with _blamed(method, SETTING_UP):
        problems = list(method.check(clip.agent.spec, *real, **arguments)) if method.check else []
    if problems:
        raise SaliencyError(f"the method {method.name!r} cannot explain {clip.agent.name}: {'; '.join(problems)}.")
    assert method.code
    return method.code


def _counted(clip: Clip, taken: list[int]) -> Clip:
    """The clip notes each step that is taken of it. One that is scored as it is played has no known end."""

    def steps() -> Iterator[Step]:
        for step in clip.steps:
            taken.append(step.index)
            yield step

    return replace(clip, steps=steps())


class _Same:
    """An agent that equals its copies."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def __hash__(self) -> int:
        return hash(self.agent.fingerprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.agent.fingerprint == self.agent.fingerprint


@lru_cache(maxsize=4)
def _made(kind: Callable[..., Any], same: _Same, parameters: Values) -> Any:
    """What a class fits serves all the agent's clips."""
    return kind(same.agent, **dict(parameters))


def _of_steps(method: Method, explain: Callable[..., Any], clip: Clip) -> Iterator[tuple[int, object]]:
    for step in clip.steps:
        clip.reached(step.index)
        with _blamed(method, f"at step {step.index}"):
            returned = explain(step)
        yield step.index, returned


def _of_clip(method: Method, explain: Callable[[Clip], Any], clip: Clip) -> Iterator[tuple[int, object]]:
    taken, index = list[int](), clip.start
    clip = _counted(clip, taken)
    clip.reached(index)
    with _blamed(method, f"at step {index}"):
        displays = iter(explain(clip))
    while True:
        clip.reached(at := min(index, clip.stop - 1) if method.whole_clip else index)
        with _blamed(method, f"at step {at}"):
            returned = next(displays, _END)
        if returned is _END and not method.whole_clip:
            deque(clip.steps, maxlen=0)
        stop = clip.stop if method.whole_clip else clip.start + len(taken)
        if (returned is _END) != (index >= stop):
            fault = f"nothing for step {index}" if returned is _END else f"more after step {index - 1}, the last"
            raise SaliencyError(f"the method {method.name!r} gave {fault}. It must give displays once for each step.")
        if returned is _END:
            return
        yield index, returned
        index += 1


def _checked(method: Method, returned: Iterable[tuple[int, object]], size: int) -> Iterator[Arrays]:
    first = None
    for index, displays in returned:
        try:
            row = as_arrays(displays)
            _check_kinds(method, displays, row, size)
            first = first or _outline(row)
            if _outline(row) != first:
                raise SaliencyError(f"{_outline(row)}, after {first} at its first step. All steps need the same shape")
        except SaliencyError as error:
            raise SaliencyError(f"at step {index}, the method {method.name!r} returned {error}.") from None
        yield row


def _check_kinds(method: Method, returned: object, row: Arrays, size: int) -> None:
    if isinstance(returned, dict) != bool(method.targets):
        raise SaliencyError("no dict, though it has `targets`" if method.targets else "a dict, but has no `targets`")
    for display in listed(returned):
        kind = next(each.__name__.lower() for each in get_args(Display) if isinstance(display, each))
        # Boxes and Outlines are drawn, and have their keys, by what the record says.
        if kind not in method.displays and (method.displays or kind in ("boxes", "outlines")):
            raise SaliencyError(f"{kind}, which is not among its `displays`")
        if isinstance(display, Heat) and STRIDE in row:
            side = len(range(0, size, display.stride or 1))
            if not display.stride or np.shape(display.values) != (side, side):
                raise SaliencyError(f"Heat that does not fit its stride: that needs {side} by {side} values")
        if isinstance(display, Boxes) and not (method.targets or method.negative_legend) and (row[OBJECTS] < 0).any():
            raise SaliencyError("Boxes with negative values, and has no `negative_legend`")
    if not method.targets and (named(row, OBJECTS)[1:] or {"boxes", "outlines"} <= {*method.displays}):
        raise SaliencyError("more than one of Boxes and Outlines")


def _outline(row: Arrays) -> str:
    names = (name for name in row if not name.startswith(LABELS) and name not in (STRIDE, BOXES, KINDS))
    return " and ".join(f"{name} {row[name].shape}" if row[name].ndim > 1 else name for name in names)


@contextmanager
def _blamed(method: Method, when: str) -> Iterator[None]:
    try:
        yield
    except SaliencyError as error:
        raise SaliencyError(f"{when}, the method {method.name!r} refused: {str(error).rstrip('.')}.") from error
    except (Exception, SystemExit) as error:  # a researcher's code may raise anything
        if is_ours(method.name):  # Its fault is no refusal, so a job is tried again.
            raise
        frames = [each for each in extract_tb(error.__traceback__) if each.filename != __file__]
        home = [each for each in frames if each.filename == frames[0].filename]
        place = f" ({Path(home[-1].filename).name}, line {home[-1].lineno})" if home else ""
        cause = f"{type(error).__name__}: {str(error)[:500]}".removesuffix(": ")
        raise SaliencyError(f"{when}, the method {method.name!r} raised {cause}{place}.") from error
