"""False positives of the logistic mixed model and of GEE on simulated studies, and with --glmer how far the mixed model
lies from lme4's fit of the same one. Prints the tables of docs/evidence/calibration.md.

python benchmarks/mixed_model.py [--runs 1000] [--only WORDS] [--keep FILE] [--glmer]
"""

import argparse
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from calibrated_designs import CEILING, SLOPES, USUAL, SimulatedDesign, as_sample, dealt, pattern
from calibration_runs import conclude, kept, misses, parser, with_interval

from analysis.inference.finding import Finding
from analysis.inference.mixed import mixed_model
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Sample, split
from analysis.procedures import find_test
from analysis.stats.mixed import fit_mixed
from analysis.stats.result import Undefined
from analysis.stats.simulation import draw

LEVELS = ("0", "1")
ALIKE = replace(USUAL, item_by_condition=0)
COMMON = [
    SimulatedDesign("between", 30, 6),
    SimulatedDesign("between", 30, 12),
    SimulatedDesign("between", 15, 30),
    SimulatedDesign("latin", 30, 12, spread=SLOPES),
    SimulatedDesign("between", 30, 12, **CEILING),
]
CASES = {
    "glmm": [
        *COMMON,
        SimulatedDesign("between", 30, 6, "clips equally sensitive", ALIKE),
        SimulatedDesign("between", 60, 6, "clips differ much", replace(USUAL, item_by_condition=1.0)),
        SimulatedDesign("between", 6, 12),
        SimulatedDesign("latin", 20, 6, spread=SLOPES),
        SimulatedDesign("between", 20, 4, "each condition has its own clips", own_items=True),
        dealt("between", 30, 3, (6, 0)),
        dealt("between", 30, 3, (6, 6)),
        dealt("between", 60, 3, (3, 0)),
    ],
    # GEE asks about the clips that were shown, so here none is more sensitive than another.
    "gee": [
        SimulatedDesign("between", 5, 12, spread=ALIKE),
        SimulatedDesign("between", 10, 12, spread=ALIKE),
        SimulatedDesign("between", 30, 12, "against 6 people", ALIKE, fewer=6),
        SimulatedDesign("within", 10, 6, spread=replace(SLOPES, item_by_condition=0)),
    ],
}
GLMER = """suppressMessages(library(lme4))
for (rows in split(read.csv(commandArgs(TRUE)), ~study)) for (fit in 1:3) {
  bar <- c("||", "||", "|")[fit]
  control <- glmerControl("bobyqa", tolPwrss = c(1e-12, 1e-7, 1e-12)[fit])
  people <- if (rows$within[1]) paste("(1 + x", bar, "participant)") else "(1 | participant)"
  model <- glmer(paste("value ~ x +", people, "+ (1 + x", bar, "item)"), rows, binomial, control)
  cat(coef(summary(model))[2, 1:2], "")
}"""
FITS = ("the same model", "the same, at glmer's default tolerance", "with correlations")


def study(case: SimulatedDesign, effect: float, rng: np.random.Generator) -> Sample:
    trials = pattern(case, rng)
    return as_sample(case, trials, draw(trials, case.baseline + np.array([effect, 0]), case.spread, 1, rng)[:, 0])


def null_studies(test: str, case: SimulatedDesign, runs: int) -> dict[str, float]:
    """How many studies get a p-value, and in how many it is below .05."""
    blank, ps = Finding(ResearchQuestion(test, "correct", LEVELS)), []
    for run in range(runs):
        try:
            ps.append(find_test(test).run(blank, study(case, 0.0, case.generator(run))).p)
        except Undefined:
            continue
    return {"tested": len(ps), "found": sum(p < 0.05 for p in ps)}


def false_positives(options: argparse.Namespace) -> None:
    missed, seconds = [], 0.0
    print(
        f"| Test | Design | People | Clips | **False positives** | 95% interval | No p-value |\n|---|---{'|--:' * 5}|"
    )
    for test, cases in CASES.items():
        for case in (case for case in cases if options.only in case.name):
            key = f"{test} {options.runs} {case.label}"
            counts = kept(options.keep, key, partial(null_studies, test, case, options.runs))
            tested, seconds, cells = int(counts["tested"]), seconds + counts["seconds"], "refused |"
            if tested:
                cells = with_interval(counts["found"] / tested, tested)
                missed += [f"{test} | {case.label}"] * misses(case, counts["found"] / tested, tested)
            print(f"| `{test}` | {case.label} | {cells} | {100 - 100 * tested / options.runs:.1f} |", flush=True)
    conclude(missed, seconds)


def against_glmer(each: int) -> None:
    tables, ours = [], []
    for index, case in enumerate(COMMON):
        for number in range(each):
            model = mixed_model(arms := split(study(case, case.effect, np.random.default_rng([index, number])), LEVELS))
            fit = fit_mixed(model.values, model.fixed, model.random)
            ours.append((fit.coefficients[1], np.sqrt(fit.covariance()[1, 1])))
            about = {"x": model.fixed[:, 1], "study": len(tables), "within": int(case.assignment != "between")}
            tables.append(arms.sample.rows.assign(**about))
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(tables).to_csv(path := Path(folder) / "studies.csv")
        printed = subprocess.run(["Rscript", "-e", GLMER, path], capture_output=True, text=True, check=True).stdout
    theirs = np.array(printed.split(), float).reshape(-1, len(FITS), 2)
    for name, fits in zip(FITS, theirs.transpose(1, 0, 2), strict=True):
        gaps = 100 * np.abs(np.array(ours) / fits - 1)
        medians, near = np.median(gaps, axis=0), (gaps < (2, 5)).all(axis=1).sum()
        print(f"| {name.capitalize()} | {medians[0]:.1f} | {medians[1]:.1f} | {near} of {len(gaps)} |")


def main() -> None:
    arguments = parser(__doc__, 1000)
    arguments.add_argument("--glmer", action="store_true", help="compare eight studies of five designs with R's fit")
    options = arguments.parse_args()
    against_glmer(8) if options.glmer else false_positives(options)


if __name__ == "__main__":
    main()
