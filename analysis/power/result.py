"""A whole power simulation, for the `power` command and for notebooks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from html import escape
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.design import Design
from analysis.errors import AnalysisError
from analysis.phrases import percent
from analysis.plan.schema import Plan
from analysis.power import advice
from analysis.power.flow import TrialFlow
from analysis.power.grid import Point, power_grid
from analysis.power.scenario import Scenario, build_scenario

# The lowest and highest value of each option, as the command has them.
LIMITS: dict[str, tuple[float, float]] = {"effect": (0, 1e9), "accuracy": (0.01, 0.99), "sd": (1e-9, 1e9)}
LIMITS |= {"asked": (0.01, 1)}
COUNTS = dict.fromkeys(("participants", "items", "planned"), (1, 100000)) | {"runs": (100, 100_000)}


@dataclass(frozen=True, repr=False)
class PowerResult:
    scenario: Scenario
    points: list[Point]
    runs: int

    @property
    def power(self) -> float:
        """At the planned size. Where that is too large to simulate, at a smaller one that the advice names."""
        return advice.planned_point(self.scenario, self.points).power

    @property
    def advice(self) -> str:
        return " ".join(advice.advice(self.scenario, self.points))

    @property
    def table(self) -> pd.DataFrame:
        """Participants by items. Endless participants are the row `inf`."""
        rows = pd.DataFrame(map(asdict, self.points)).fillna({"participants": float("inf")})
        return rows.pivot(index="participants", columns="items", values="power")

    def to_json(self) -> dict[str, Any]:
        scenario = self.scenario
        return {
            "outcome": scenario.question.measure,
            "test": scenario.question.test,
            "effect": scenario.effect,
            "baseline": scenario.baseline,
            "alpha": scenario.alpha,
            "spread": asdict(scenario.spread),
            "power": self.power,
            "grid": [asdict(point) for point in self.points],
            "advice": self.advice,
        }

    def __repr__(self) -> str:
        assumed = "\n".join(advice.assumptions(self.scenario, self.runs))
        return f"{assumed}\n\n{advice.table(self.scenario, self.points)}\n\n{self.advice}"

    def _repr_html_(self) -> str:
        table = self.table.rename(index=lambda total: "no limit" if total == float("inf") else f"{total:,.0f}")
        assumed = escape(" ".join(advice.assumptions(self.scenario, self.runs)))
        return f"<p>{assumed}</p>{table.to_html(float_format=percent, na_rep='')}<p>{escape(self.advice)}</p>"


def simulate_power(
    design: Design,
    plan: Plan,
    flow: TrialFlow | None = None,
    *,
    effect: float | None = None,
    accuracy: float | None = None,
    sd: float | None = None,
    asked: float | None = None,
    pilot: Path | str | None = None,
    participants: int | Sequence[int] = (),
    items: int | Sequence[int] = (),
    planned: int | None = None,
    runs: int = 1000,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> PowerResult:
    """The options are those of the `power` command. Without a `flow`, trials are dealt as far as the design tells."""
    sizes = [[*one] if isinstance(one, Iterable) else [one] for one in (participants, items)]
    single = {"effect": effect, "accuracy": accuracy, "sd": sd, "asked": asked, "planned": planned, "runs": runs}
    given: dict[str, Sequence[float | None]] = {name: [value] for name, value in single.items()}
    for name, values in (given | {"participants": sizes[0], "items": sizes[1]}).items():
        low, high = (LIMITS | COUNTS)[name]
        for value in values:
            if value is not None and (not low <= value <= high or (name in COUNTS and not isinstance(value, Integral))):
                raise AnalysisError(f"{name} must be a {'whole ' * (name in COUNTS)}number from {low:g} to {high:g}.")
    assumed: dict[str, Any] = {"effect": effect, "accuracy": accuracy, "sd": sd, "pilot": pilot and Path(pilot)}
    scenario = build_scenario(design, plan, flow, number=planned, asked=asked, **assumed)
    totals, counts = ([int(size) for size in each] for each in sizes)
    return PowerResult(scenario, power_grid(scenario, totals, counts, runs=runs, seed=seed, progress=progress), runs)
