"""The report: one HTML file that opens offline, and beside it figures, tables, an R script and the numbers."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from analysis.data.cautions import blind_scores
from analysis.data.selection import take
from analysis.drawing import canvas
from analysis.errors import AnalysisError
from analysis.files import write_bytes
from analysis.inference.crossed import guessable
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Sample
from analysis.phrases import percent
from analysis.procedures import CURVE, TESTS
from analysis.procedures.registry import blamed_on
from analysis.report import figures, items, prose, reliance, rscript
from analysis.report.flowchart import flowchart
from analysis.report.originals import CAPTIONS
from analysis.report.paper import paper_files
from analysis.report.paper.sections import method_section
from analysis.report.tables import tables
from analysis.results import wording
from analysis.results.analysing import Results
from analysis.results.reliance import definitions
from analysis.results.summaries import in_tables
from analysis.stats.result import Undefined

MAX_OUTCOME_FIGURES = 12
MAX_EFFECTS = 30
DRAFTS = ("method/method.md", "method/method.tex", "method/method.bib", "model.R")  # which people edit
OUR_FILES = re.compile(r"figures/[\w-]+\.(svg|pdf)|tables/[\w-]+\.(csv|tex)|method/[\w-]+\.(pdf|png|html)")


def write_report(results: Results, out: Path) -> None:
    """Everything is made before anything is written, and the page is written last."""
    if out.exists() and not out.is_dir():
        raise AnalysisError(f"{out} is a file. The report needs a folder.")
    files = _files(results, out)
    if clash := [name for name in files if (out / name).resolve() == results.data.source.resolve()]:
        raise AnalysisError(
            f"the report would overwrite {out / clash[0]}, the table that it analyses. Choose another folder."
        )
    for name in _earlier_files(out).difference(files):
        if (out / name).resolve() != results.data.source.resolve():
            (out / name).unlink(missing_ok=True)
    _keep_edited(out)
    for name, content in files.items():
        write_bytes(out / name, content.encode() if isinstance(content, str) else content)


def _keep_edited(out: Path) -> None:
    """A draft that has changed since the earlier report wrote it gets another name."""
    try:
        written = dict(json.loads((out / "results.json").read_bytes())["drafts"])
    except (OSError, ValueError, KeyError, TypeError):
        written = {}
    for name in DRAFTS:
        if (path := out / name).is_file() and (digest := sha256(path.read_bytes()).hexdigest()) != written.get(name):
            path.replace(path.with_stem(f"{path.stem}-edited-{digest[:8]}"))


def _earlier_files(out: Path) -> set[str]:
    """What an earlier report left here. A stale figure must not pass for part of this one."""
    try:
        return set(filter(OUR_FILES.fullmatch, json.loads((out / "results.json").read_bytes())["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _files(results: Results, out: Path) -> dict[str, str | bytes]:
    data, made, cards = results.data, tables(results), []
    with canvas.style():
        drawings = list(_drawings(results))
        if main := _main_outcome(results):
            question, sample = main
            if "item" in sample.rows:
                means = figures.item_means(sample)
                made["items"], cards = (
                    items.item_table(means, sample, question),
                    items.cards(means.rename(columns=question.label), sample, data.thumbnails),
                )
                drawings.append(figures.items(means, sample, question, _chance(question, sample)))
            if "trial" in sample.rows:
                drawings.append(figures.learning(sample, question, _chance(question, sample)))
        pictures = [canvas.finish(drawing, simulated=data.simulated) for drawing in drawings if drawing]
    files: dict[str, str | bytes] = {**rscript.data_files(data)}
    for picture in pictures:
        files |= {f"figures/{picture.name}.svg": picture.svg, f"figures/{picture.name}.pdf": picture.pdf}
    method, typeset = method_section(results), {name: t.latex(simulated=data.simulated) for name, t in made.items()}
    files |= paper_files(results, method, typeset)
    for name, table in made.items():
        files[f"tables/{name}.csv"] = table.csv(simulated=data.simulated)
        files[f"tables/{name}.tex"] = typeset[name]
    files["model.R"] = _template("model.R.jinja").render(rscript.context(results, out))
    drafts = {name: sha256(text.encode()).hexdigest() for name in DRAFTS if isinstance(text := files[name], str)}
    listing = {"files": sorted(files), "drafts": drafts}
    files["results.json"] = json.dumps(results.to_json() | listing, indent=2, allow_nan=False)
    files["report.html"] = _template("report.html.jinja").render(
        results=results,
        data=data,
        manifest=data.manifest,
        findings=prose.main_findings(results),
        tables=made,
        pictures=pictures,
        cards=cards,
        illustrated=[test for test in TESTS.values() if test.figure],
        blind_scores=blind_scores(data),
        original=CAPTIONS.get(data.plan.original or ""),
        sensitivity=prose.sensitivity(results),
        method=method,
        supplement="method/supplement.html" in files,
        paragraphs=prose.results_paragraphs(results),
        definitions=list(definitions(data)),
        wording=wording,
    )
    return files


def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("analysis", "report"),
        autoescape=".html" in name,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "r": rscript.literal,
        "percent": percent,
        "italicised": prose.italicised,
        "embedded": lambda content, kind: f"data:{kind};base64,{base64.b64encode(content).decode()}",
    }
    return environment.get_template(name)


def _drawings(results: Results) -> Iterator[canvas.Drawing | None]:
    names = ResearchQuestion("", "", labels=results.data.plan.labels)
    yield flowchart(tuple(replace(flow, condition=names.label(flow.condition)) for flow in results.flow))
    for number, summaries in enumerate(in_tables(results.summaries)[:MAX_OUTCOME_FIGURES], 1):
        scope = summaries[0].question
        if len((sample := take(results.data, scope)).rows):
            yield figures.conditions(f"conditions-{number}", sample, summaries, _chance(scope, sample))
        name = wording.outcome_name(scope)
        findings = [
            f for f in prose.main_findings(results) if f.difference and wording.outcome_name(f.question) == name
        ]
        if 0 < len(findings) <= MAX_EFFECTS and not summaries[0].table:
            yield figures.effects(f"effects-{number}", findings)
    curves = (replace(found.question, levels=()) for found in results.comparisons if found.question.test == CURVE)
    for number, scope in enumerate(dict.fromkeys(curves), 1):
        sample = take(results.data, scope)
        yield figures.curve(f"curve-{number}", sample, scope, _chance(scope, sample))
    yield from reliance.drawings(results.data)
    tested = [found for found in (*results.comparisons, *results.exploratory) if found.test]
    for test in TESTS.values():
        if test.figure and (question := next((f.question for f in tested if f.question.test == test.name), None)):
            with blamed_on(test.name):
                drawing = test.figure(take(results.data, question), [f for f in tested if f.question == question])
            yield replace(drawing, name=test.name)


def _main_outcome(results: Results) -> tuple[ResearchQuestion, Sample] | None:
    """The first outcome that has a value for each trial. Accuracy stands in if there is none."""
    scopes = [summary.question for summary in results.summaries]
    accuracy = ResearchQuestion("", "correct", labels=results.data.plan.labels)
    for scope in dict.fromkeys([*scopes, *[accuracy] * (results.data.manifest is not None)]):
        sample = take(results.data, scope)
        if len(sample.rows) and {"item", "trial"} & set(sample.rows):
            return scope, sample
    return None


def _chance(question: ResearchQuestion, sample: Sample) -> float | None:
    marked = question.outcome in ("correct", *sample.design.question_columns("correct"))
    if sample.kind != "share" or ("block" in sample.rows and not marked) or "state" in sample.rows:
        return None
    try:
        guessed, chance = guessable(sample, question.outcome)
    except Undefined:
        return None
    return chance if len(guessed.rows) == len(sample.rows) else None
