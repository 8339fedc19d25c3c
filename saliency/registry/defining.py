"""`@saliency.method`, which makes a record of a function or a class."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from agents import plugins
from agents.errors import describe
from agents.spec import Named
from saliency.errors import SaliencyError
from saliency.registry.parameters import parameters_of
from saliency.registry.record import STEP_SECONDS, Method, later
from saliency.registry.table import KIND, register

Code = TypeVar("Code", bound=Callable[..., Any])


def method(
    name: str,
    *,
    legend: str,
    negative_legend: str = "",
    citation: str = "",
    summary: str = "",
    displays: Sequence[type] = (),
    gives_away: Sequence[Literal["action", "outcome"]] = (),
    check: Callable[..., Iterable[str]] | None = None,
    shows_names: Sequence[Named] = (),
    power: float = 1,
    halo: int = 0,
    seconds: float = STEP_SECONDS,
) -> Callable[[Code], Code]:
    """Registers a function `(agent, step, **parameters)` that returns a display or a list of them.

    A class is made once with `(agent, **parameters)`, and may fit something then. It is called with each step, or
    else it has `explain_clip(clip)`, which yields the displays of each of the clip's steps.

    `check(spec, **parameters)` yields the reasons why an agent with that spec cannot be explained so.
    docs/extending/methods.md describes the other arguments.
    """

    def registering(code: Code) -> Code:
        is_class, whole_clip = isinstance(code, type), hasattr(code, "explain_clip")
        try:
            if is_class and not whole_clip and "__call__" not in dir(code):
                raise SaliencyError("a class needs `__call__(self, step)` or `explain_clip(self, clip)`")
            record = Method(
                name=name,
                legend=legend,
                negative_legend=negative_legend,
                citation=citation,
                summary=summary,
                parameters=parameters_of(code, 1 if is_class else 2),
                displays=[kind.__name__.lower().removeprefix("feature") for kind in displays],
                gives_away=[gives_away] if isinstance(gives_away, str) else gives_away,
                whole_clip=whole_clip,
                shows_names=[shows_names] if isinstance(shows_names, str) else shows_names,
                power=power,
                halo=halo,
                seconds=seconds,
                score=later("saliency.scoring.calling:score", code=code, check=check),
                checks=check and (lambda explanation, spec: check(spec, **explanation.arguments)),
            )
        except (SaliencyError, ValidationError) as error:
            cause = describe(error) if isinstance(error, ValidationError) else f"{error}."
            raise SaliencyError(f"the method {name!r} cannot be registered: {cause}") from None
        plugins.announce(KIND, name, register(record, code.__module__).model_dump(mode="json"), code)
        code.method_name = name  # type: ignore[attr-defined]
        return code

    return registering
