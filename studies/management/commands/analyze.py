from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from pathlib import Path
from typing import Any

import analysis
from agents import plugins
from analysis.errors import AnalysisError
from analysis.plan.request import AnalysisRequest
from analysis.procedures import DEFAULT_COMPARISON, RELIABILITY, TESTS
from studies.management import base


def share(text: str) -> float:
    if not 0 < (value := float(text)) < 1:
        raise ArgumentTypeError(f"{text} is not a share between 0 and 1, such as 0.5")
    return value


class Command(base.Command):
    help = "Run an export's planned analysis, or compare the conditions in any table, and write a report"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="FOLDER|TABLE", help="an export, or CSV, TSV, xlsx or JSON")
        parser.add_argument(
            "more",
            type=Path,
            nargs="*",
            metavar="TABLE",
            help="further files of one table; a folder of them serves too",
        )
        parser.add_argument("--out", type=Path, metavar="FOLDER", help="write report.html, figures and tables here")
        add = parser.add_argument_group("what to test (on an export, this is added as exploratory)").add_argument
        add("--outcome", action="append", metavar="COL", help="what is compared; may be repeated")
        add("--secondary", action="append", metavar="COL", help="an outcome that is corrected apart; may be repeated")
        add("--compare", action="extend", nargs="+", metavar="A:B", help="two conditions; may be repeated")
        tests = ", ".join([*TESTS, RELIABILITY])
        add("--test", metavar="T", help=f"one of {tests}, or a plugin's (default: {DEFAULT_COMPARISON})")
        add("--alternative", choices=["two-sided", "less", "greater"], help="less: A below B (default: two-sided)")
        add("--response", metavar="VALUE", help="analyse the share of answers that are this one")
        add("--against", metavar="COL", help="what the outcome is correlated with, for pearson and spearman")
        add("--label", action="append", metavar="NAME=TEXT", help="what to call an outcome or a level; may be repeated")
        add("--covariate", action="append", metavar="COL", help="adjust for this; may be repeated")
        add("--smallest-effect", type=float, metavar="X", help="the smallest difference that would matter")
        add("--by", choices=["item", "trial", "block", "half"], help="a further repeated factor for anova")
        add("--block", action="append", metavar="NAME", help="only this block of an export")
        add = parser.add_argument_group("a table's columns").add_argument
        add("--condition", action="append", metavar="COL", help="twice or more for a factorial design")
        add("--participant", metavar="COL", help="who answered, or the word row if each row is a different person")
        add("--item", metavar="COL", help="the clip or question")
        add("--order", metavar="A,B,C", help="answers in words, from lowest to highest, scored from 1")
        add("--categorical", action="append", metavar="COL", help="a covariate whose numbers stand for categories")
        add("--trial", metavar="COL", help="the order of a person's trials")
        add("--first", metavar="COL", help="the answer before the advice, if there was one")
        add("--advice", metavar="COL", help="the advised answer")
        add("--final", metavar="COL", help="the answer after the advice; makes outcomes such as over_reliance")
        add(
            "--answer-key",
            metavar="COL",
            help="with --final, the right answer; for roc and signal-detection, whether yes was right",
        )
        add("--confidence", metavar="COL", help="for calibration")
        add("--chance", type=share, metavar="X", help="the share that guessing gets right, for chance and binomial")
        add("--where", action="append", metavar="COL=VALUE", help="only these rows; may be repeated")
        add("--missing", action="append", metavar="[COL=]VALUE", help="a code for no value, as in --missing=-99")
        add(
            "--keep",
            action="append",
            metavar="WHAT",
            help="rows that are unfinished, unvisited, preview, spam, mixed or last, or a real value, as in --keep=-1",
        )
        add("--sheet", metavar="NAME", help="which sheet of a workbook")
        add("--encoding", metavar="NAME", help="if a text file is not UTF-8")
        add(
            "--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, where 1,234 could be read two ways"
        )

    def run(self, **options: Any) -> base.Result:
        from analysis.data.manifest import MANIFEST_NAME
        from analysis.results.printout import printout

        source, out = options["source"], options["out"]
        if not source.exists():
            raise AnalysisError(f"there is no folder or file {source}.")
        plugins.load()
        asked = {field.name: options[field.name] for field in fields(AnalysisRequest)}
        has_columns = asked["outcome"] or asked["compare"]
        if source.is_dir() and not options["more"] and ((source / MANIFEST_NAME).exists() or not has_columns):
            results = analysis.analyze_export(source, out, **asked)
        else:
            results = analysis.analyze_table([source, *options["more"]], out, **asked)
        report = str(out / "report.html") if out else None
        ending = f"\n\nThe report is {report}" if out else "\n\nAdd --out FOLDER for a report with figures."
        return base.Result(printout(results) + ending, results.to_json() | {"report": report})
