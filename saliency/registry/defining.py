"""`@saliency.method`, which makes a record of a function or a class."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from agents.errors import describe
from agents.spec import Named
from saliency.errors import SaliencyError
from saliency.registry.parameters import drawing_parameters, parameters_of
from saliency.registry.record import STEP_SECONDS, Legend, Method
from saliency.registry.table import METHODS, is_ours, register

Code = TypeVar("Code", bound=Callable[..., Any])


def method(
    name: str,
    *,
    legend: str = "",
    negative_legend: str = "",
    targets: Mapping[str, str | Legend] | None = None,
    caption: str = "",
    wraps: str = "",
    placebo: bool = False,
    citation: str = "",
    summary: str = "",
    displays: Sequence[type] = (),
    gives_away: Sequence[Literal["action", "outcome"]] = (),
    check: Callable[..., Iterable[str]] | None = None,
    shows_names: Sequence[Named] = (),
    run_up: float | None = None,
    power: float = 1,
    percent: bool = False,
    halo: int = 0,
    seconds: float = STEP_SECONDS,
    from_files: bool = False,
) -> Callable[[Code], Code]:
    """Registers a function `(agent, step, **parameters)` that returns a step's displays, or a generator
    `(clip, **parameters)` that yields those of each step. docs/extending/methods.md has the other forms, and describes
    the arguments. Only our `imported` and `recorded` are `from_files`, since a study's jobs have to know the files."""

    def registering(code: Code) -> Code:
        is_class, generates = isinstance(code, type), inspect.isgeneratorfunction(code)
        of_clips = generates or bool(wraps) or hasattr(code, "explain_clip")
        first = "clip, real" if wraps else "agent" if is_class else "clip" if generates else "agent, step"
        kinds = [kind.__name__.lower() for each in displays for kind in each.__mro__ if kind is not object]
        legends = {key: Legend(its) if isinstance(its, str) else its for key, its in (targets or {}).items()}
        try:
            if is_class and not of_clips and "__call__" not in dir(code):
                raise SaliencyError("a class needs `__call__(self, step)` or `explain_clip(self, clip)`")
            if sum(map(bool, (legend, targets, wraps))) != 1:
                raise SaliencyError("it needs one of `legend`, `targets` and `wraps`")
            if wraps and not (is_ours(wraps) and METHODS[wraps].for_clips):
                raise SaliencyError(f"`wraps` names one of Secondguess's methods, such as perturbation, not {wraps!r}")
            record = Method(
                name=name,
                legend=legend,
                negative_legend=negative_legend,
                targets=tuple(legends.items()),
                caption=caption,
                wraps=wraps,
                placebo=placebo,
                citation=citation,
                summary=summary,
                parameters=(*parameters_of(code, first), *drawing_parameters(list(legends), kinds)),
                displays=kinds,
                gives_away=[gives_away] if isinstance(gives_away, str) else gives_away,
                whole_clip=of_clips and run_up is None,
                run_up=run_up or 0,
                shows_names=[shows_names] if isinstance(shows_names, str) else shows_names,
                power=power,
                percent=percent,
                halo=halo,
                seconds=seconds,
                from_files=from_files,
                scored_as=vars(code).get("method_name", name) if targets else name,
                code=code,
                check=check,
            )
        except (SaliencyError, ValidationError) as error:
            cause = describe(error) if isinstance(error, ValidationError) else f"{error}."
            raise SaliencyError(f"the method {name!r} cannot be registered: {cause}") from None
        code.method_name = register(record, code.__module__).scored_as  # type: ignore[attr-defined]
        return code

    return registering
