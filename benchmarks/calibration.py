"""Error rates of the default test on simulated studies, beside two t-tests. Prints the tables of
docs/evidence/calibration.md.

python benchmarks/calibration.py [--runs 10000] [--only WORDS] [--keep FILE]
"""

from functools import partial

import numpy as np
from calibrated_designs import ADVISED, FULL, SAMPLED, VARIED, SimulatedDesign, as_sample, pattern
from calibration_runs import conclude, kept, misses, parser, with_interval
from scipy import stats

from analysis.inference.sample import split
from analysis.stats.ceiling import chance_interval, skewed_interval
from analysis.stats.crossed import Contrast, contrast
from analysis.stats.layout import CrossedLayout, lay_out
from analysis.stats.shares import score_form
from analysis.stats.simulation import Spread, draw

PATTERNS = 20  # of dealing and of missing trials; each serves an equal share of the studies
HEADER = "Design|People|Clips|**False positives**|95% interval|One-sided|by people|by trials|Coverage|**Power**"


def simulate(case: SimulatedDesign, effect: float, runs: int) -> dict[str, float]:
    """The tests' shares of p < .05, and the share of intervals that cover the truth. Empty if the test is refused."""
    weights, rng, shares = np.array(case.weights, float), case.generator(bool(effect)), case.spread.residual is None
    raised = np.arange(len(weights)) < (2 if case.weights[:2] == (0.5, 0.5) else 1)
    means, null = case.baseline + effect * raised, case.baseline * weights.sum()
    truth, rows = weights @ (_rounded_means(means, case.spread) if case.rounded else means), []
    for _ in range(PATTERNS):
        trials = pattern(case, rng)
        values, covariates = draw(trials, means, case.spread, runs // PATTERNS, rng), None
        if case.covariate:
            covariates = rng.normal(size=(trials.person.max() + 1, 1))[trials.person]
            values += 0.5 * covariates
        values = values.round().clip(-2, 2) if case.rounded else values
        sample = as_sample(case, trials, values[:, 0])
        if (arms := split(sample, sample.design.cells)).mixed_variants:
            return {}
        layout = arms.grouped or arms.layout
        plain = contrast(layout, weights, values, covariates)
        default = score_form(plain, layout, weights, values, null) if shares else plain
        if effect:
            low, high = default.estimate - default.margin(), default.estimate + default.margin()
            if shares:
                low, high = chance_interval(plain, default, null) if null else _ends(default, layout, weights, values)
            covered = np.where(default.error > 0, (low <= truth) & (truth <= high), np.nan)
            rows.append({"power": default.p(null) < 0.05, "covered": covered})
        else:
            units = {"people": trials.person, "trials": np.arange(len(values))}
            t_tests = {name: contrast(lay_out(who, None, trials.cell), weights, values) for name, who in units.items()}
            found = {side: default.p(null, side) < 0.05 for side in ("two-sided", "less", "greater")}
            rows.append(found | {name: result.p(null) < 0.05 for name, result in t_tests.items()})
    return {name: float(np.nanmean([row[name] for row in rows])) for name in rows[0]}


def measure(case: SimulatedDesign, runs: int) -> dict[str, float]:
    return simulate(case, 0.0, runs) | simulate(case, case.effect, runs)


def _ends(result: Contrast, layout: CrossedLayout, weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """A report's interval for shares. A condition is the cells that share a weight, but an interaction has four."""
    arms = np.eye(len(weights))[weights != 0]
    if np.abs(weights).max() < 1:
        arms = np.array([weights > 0, weights < 0]) * np.abs(weights)
    people = np.array([len(np.unique(layout.person[arm[layout.cell] > 0])) for arm in arms])
    counts = np.minimum(people, layout.item.max() + 1) if layout.random_items else people
    each = [contrast(layout, arm, values) for arm in arms]
    return skewed_interval(result, each, np.sign(arms @ weights), counts)


def _rounded_means(means: np.ndarray, spread: Spread) -> np.ndarray:
    sd = np.hypot(spread.latent, spread.residual or 0)
    return -2 + stats.norm.sf(np.array([-1.5, -0.5, 0.5, 1.5])[:, None], means, sd).sum(axis=0)


def main() -> None:
    options = parser(__doc__, 10_000).parse_args()
    runs, missed, seconds = max(options.runs // PATTERNS, 1) * PATTERNS, [], 0.0
    for cases in (FULL, SAMPLED, VARIED, ADVISED):
        print(f"\n| {HEADER.replace('|', ' | ')} |\n|---{'|--:' * HEADER.count('|')}|")
        for case in (case for case in cases if options.only in case.name):
            found = kept(options.keep, f"crossed {runs} {case.label}", partial(measure, case, runs))
            seconds += found["seconds"]
            if "two-sided" not in found:
                print(f"| {case.label} | refused{' |' * 7}")
                continue
            others = (max(found["less"], found["greater"]), found["people"], found["trials"], found["covered"])
            cells = [case.label, with_interval(found["two-sided"], runs), *(f"{100 * one:.1f}" for one in others)]
            print(f"| {' | '.join(cells)} | **{100 * found['power']:.0f}** |", flush=True)
            missed += [case.label] * misses(case, found["two-sided"], runs)
    conclude(missed, seconds)


if __name__ == "__main__":
    main()
