"""One answer to one question, with what may be concluded from it."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from analysis.inference.question import ResearchQuestion
from analysis.stats.result import Estimate, Test

Verdict = Literal["difference", "negligible", "inconclusive", "not significant", "described", "no test"]
# How a test met variants that people shared: those people were one case, the variants had a random effect, or neither.
Variants = Literal["pooled", "modelled", "fixed"]
DIFFERENCES = ("difference", "ratio")  # the names of an effect in the outcome's own units


@dataclass(frozen=True)
class Finding:
    question: ResearchQuestion
    term: str | None = None  # the factor, or the ANOVA's effect
    a: str | None = None
    b: str | None = None
    test: Test | None = None  # None if the data allow none; `note` then says why
    note: str = ""
    means: tuple[Estimate, ...] = ()  # named by condition
    averaged: str = ""  # what `means` are, such as "the mean of participants' means"
    left_out: tuple[str, ...] = ()  # participants who have answers, but not all that the test needs
    participants: int = 0
    random_items: int = 0  # 0 where the conclusion covers these items only
    follow_up: bool = False  # of a test of all conditions; follow-ups are corrected as a family of their own
    planned: bool = False
    secondary: bool = False  # of a secondary outcome; these are corrected as a family of their own
    p_adjusted: float | None = None
    smallest_effect: float | None = None
    alpha: float = 0.05
    equivalence: bool = False  # a small p means that the difference is negligible
    variants: Variants | None = None  # None if nobody shared any, or if random items hold their variance
    p_variants_random: float | None = None  # where they are fixed: the default test's p, adjusted in this one's place
    slope: str = ""  # what `means` are where they are slopes, such as "the change in {outcome} per round"

    @property
    def random_variants(self) -> bool:
        return self.variants in ("pooled", "modelled")

    @property
    def p(self) -> float | None:
        return None if self.test is None or self.test.p is None else float(self.test.p)

    @property
    def effect(self) -> Estimate | None:
        return self.test.effects[0] if self.test else None

    @property
    def difference(self) -> Estimate | None:
        return next((e for e in (self.test.effects if self.test else ()) if e.name in DIFFERENCES), None)

    @property
    def notes(self) -> str:
        return f"{self.test.note if self.test else ''} {self.note}".strip()

    @property
    def unconfirmed(self) -> bool:
        """Whether the test would conclude something only by taking people who share variants as independent."""
        confirmed = self._own_verdict == "difference" and (p := self.p_variants_random) is not None and p < self.alpha
        return self.variants == "fixed" and self._own_verdict in ("difference", "negligible") and not confirmed

    @property
    def verdict(self) -> Verdict:
        return "inconclusive" if self.unconfirmed else self._own_verdict

    @property
    def _own_verdict(self) -> Verdict:
        if self.test is None:
            return "no test"
        if self.p is None:
            return "described"
        significant = (self.p if self.p_adjusted is None else self.p_adjusted) < self.alpha
        if self.equivalence:
            return "negligible" if significant else "inconclusive"
        if significant:
            return "difference"
        effect, bound = self.difference, self.smallest_effect
        if bound is None or effect is None or effect.low is None or effect.high is None:
            return "not significant"
        lower, upper = (1 / (1 + bound), 1 + bound) if effect.unit == "ratio" else (-bound, bound)
        may_be_below = effect.low <= lower and self.question.alternative != "greater"
        may_be_above = effect.high >= upper and self.question.alternative != "less"
        return "inconclusive" if may_be_below or may_be_above else "negligible"

    def to_json(self) -> dict[str, Any]:
        test, question = self.test, self.question
        return {
            "outcome": question.measure,
            "term": self.term,
            "a": self.a,
            "b": self.b,
            "test": question.test,
            "statistic": None if test is None or test.statistic is None else float(test.statistic),
            "p": self.p,
            "p_adjusted": self.p_adjusted,
            "df": [float(df) for df in test.df] if test else [],
            "alternative": question.alternative,
            "effects": [asdict(effect) for effect in test.effects] if test else [],
            "means": [asdict(mean) for mean in self.means],
            "averaged": self.averaged,
            "blocks": list(question.blocks),
            "items": list(question.items),
            "participants": self.participants,
            "items_random": bool(self.random_items),
            "variants_random": self.random_variants,
            "variants_fixed": self.variants == "fixed",
            "planned": self.planned,
            "family": "secondary" if self.secondary else "primary",
            "against": question.against,
            "verdict": self.verdict,
            "note": self.notes,
        }

    def to_row(self) -> dict[str, Any]:
        """Flat, with the main effect only."""
        full, effect = self.to_json(), self.effect
        first = ("outcome", "term", "a", "b", "test", "alternative", "statistic", "p", "p_adjusted")
        last = ("participants", "items_random", "planned", "verdict", "note", "family", "against")
        df = [*full["df"], None, None]
        return (
            {key: full[key] for key in first}
            | {"scope": self.question.scope, "df": df[0], "df_error": df[1], "effect": effect and effect.name}
            | {key: getattr(effect, key, None) for key in ("value", "low", "high", "level")}
            | {key: full[key] for key in last}
        )
