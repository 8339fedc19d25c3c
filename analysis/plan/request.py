"""What the user asks of `analyze`, beyond a frozen plan. Readable without pandas."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from analysis.design import Design
from analysis.errors import AnalysisError
from analysis.plan.schema import Plan
from analysis.procedures import DEFAULT_COMPARISON, RELIABILITY, TESTS, not_installed
from analysis.procedures.record import StatisticalTest
from analysis.reliance import COLUMNS


@dataclass(frozen=True)
class AnalysisRequest:
    """Each field is the option of `analyze` with the same name."""

    outcome: tuple[str, ...] = ()
    compare: tuple[str, ...] = ()  # each "A:B"
    test: str = ""
    alternative: str = "two-sided"
    response: str | None = None
    block: tuple[str, ...] = ()
    by: str | None = None
    covariate: tuple[str, ...] = ()
    smallest_effect: float | None = None
    secondary: tuple[str, ...] = ()
    against: str | None = None
    label: tuple[str, ...] = ()  # each "NAME=TEXT"
    # The rest describe a table. An export knows them.
    condition: tuple[str, ...] = ()
    participant: str | None = None
    item: str | None = None
    trial: str | None = None
    first: str | None = None
    advice: str | None = None
    final: str | None = None
    answer_key: str | None = None
    confidence: str | None = None
    chance: float | None = None
    where: tuple[str, ...] = ()  # each "COLUMN=VALUE"
    sheet: str | None = None
    encoding: str = ""
    decimal: str = ""
    missing: tuple[str, ...] = ()  # each "VALUE" or "COLUMN=VALUE"
    keep: tuple[str, ...] = ()  # kinds of rows, and numbers, that would be left out or asked about
    order: tuple[str, ...] = ()  # answers in words, the lowest first
    categorical: tuple[str, ...] = ()  # covariates that are categories, even if they are written as numbers

    @property
    def test_name(self) -> str:
        typed = self.test.strip().lower().replace("_", "-") or DEFAULT_COMPARISON
        name = next((test.name for test in TESTS.values() if typed in test.synonyms), typed)
        if name != RELIABILITY and name not in TESTS:
            raise AnalysisError(not_installed(self.test, RELIABILITY))
        return name

    @property
    def procedure(self) -> StatisticalTest | None:
        """None where only a scale's reliability is asked for."""
        return TESTS.get(self.test_name)

    def is_made(self, column: str | None) -> bool:
        """Whether this is an advice column, which is worked out and not read."""
        return bool(self.final) and column in COLUMNS

    def missing_in(self, column: str) -> list[str]:
        return [] if self.is_made(column) else self.codes_in(column)

    def codes_in(self, column: str) -> list[str]:
        """What stands for no value in a column of the file."""
        return [text.removeprefix(f"{column}=") for text in self.missing]

    def plan(self, design: Design, pairs: list[tuple[str, str]], base: Plan) -> Plan:
        """`base` with the comparisons asked for in place of its own. Without `pairs`, each level meets the first."""
        if self.against and not (self.procedure and self.procedure.needs.against):
            raise AnalysisError("--against belongs to a correlation: add --test pearson or --test spearman.")
        test, scope = self.procedure, {"alternative": self.alternative, "response": self.response}
        changes: dict[str, Any] = {"compare": [], "tests": [], "original": None, "secondary": self.secondary}
        changes |= {"curve": (), "moderator": None}
        if test and test.covers == "pair":
            pairs = pairs or [(level, factor.levels[0]) for factor in design.varied for level in factor.levels[1:]]
            if not pairs:
                raise AnalysisError("there is only one condition, so nothing to compare. Try --test chance.")
            changes["compare"] = [{"levels": pair, "test": test.name, **scope} for pair in pairs]
        elif test:
            levels = () if test.covers == "all" else tuple(dict.fromkeys(n for pair in pairs for n in pair))
            changes["tests"] = [{"test": test.name, "levels": levels, "by": self.by, "against": self.against, **scope}]
        given = {"outcomes": self.outcome, "block": self.block, "covariates": self.covariate}
        changes |= {key: value for key, value in given.items() if value}
        if self.smallest_effect is not None:
            changes["smallest_effect"] = self.smallest_effect
        return _changed(self.labelled(base, design), changes)

    def labelled(self, plan: Plan, design: Design) -> Plan:
        """A name may hold an equals sign too, as the level map=1 does."""
        labels = dict(plan.labels)
        names = [*self.outcome, *design.task_outcomes, *(level for f in design.factors for level in f.levels)]
        for text in self.label:
            if "=" not in text:
                raise AnalysisError("--label takes a name, an equals sign and words, as in --label 'rt=Response time'.")
            name = max((n for n in names if text.startswith(f"{n}=")), key=len, default=text.partition("=")[0])
            labels[name.strip()] = text[len(name) + 1 :]
        return _changed(plan, {"labels": labels})


def _changed(plan: Plan, changes: dict[str, Any]) -> Plan:
    try:
        return Plan.model_validate(plan.model_dump() | changes)
    except ValidationError as error:
        problem = error.errors()[0]
        raise AnalysisError(f"{problem['loc'][0]}: {problem['msg']}.") from error


def split_pair(text: str) -> list[tuple[str, str]]:
    """Every way to read "A:B", since a level's name may hold a colon too."""
    ways = [(text[:at].strip(), text[at + 1 :].strip()) for at, mark in enumerate(text) if mark == ":"]
    if not (ways := [(a, b) for a, b in ways if a and b]):
        raise AnalysisError(f"--compare takes two conditions with a colon between, as in saliency:plain, not {text!r}.")
    return ways
