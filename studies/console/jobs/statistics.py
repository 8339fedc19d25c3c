"""The jobs that need the statistics libraries: a planned study's power, and an export with its report."""

import shutil
from pathlib import Path
from typing import Any

import analysis
from agents import plugins
from agents.errors import AgentError
from analysis.errors import AnalysisError
from analysis.power import advice
from analysis.power.grid import power_grid
from analysis.power.scenario import build_scenario
from studies.jobs.console_payloads import Power, Report
from studies.jobs.kinds import Progress
from studies.models import Job, Pool, Study
from studies.outputs.export import export
from studies.outputs.public.writing import write_public
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.services import report_files, reports

RUNS = 1000  # as for the `power` command, so that both give the same figure


def power(job: Job, progress: Progress) -> dict[str, Any]:
    plugins.load()  # The payload is read only after this, since its plan may name a plugin's test.
    payload = Power.model_validate(job.payload)
    scenario = build_scenario(payload.design, payload.plan, payload.flow)
    points = power_grid(scenario, runs=RUNS, progress=progress)
    return {
        "power": advice.planned_point(scenario, points).power,
        "advice": " ".join(line for line in advice.advice(scenario, points) if "table" not in line),  # none is shown
        "assumptions": list(advice.assumptions(scenario, RUNS)),
    }


def report(job: Job, progress: Progress, payload: Report) -> dict[str, Any]:
    """The data can be had even where the analysis cannot be done."""
    study, pool = Study.objects.get(pk=payload.study), payload.pool
    if payload.simulate:
        _simulate(study, payload.simulate, progress)
    stem = study.slug if pool == Pool.REAL else f"{study.slug}-{pool}"
    with report_files.workroom(job) as folder:
        data, written, error = folder / f"{stem}-data", folder / f"{stem}-report", ""
        actor = study.console_jobs.get(job=job).user.username
        tally = reports.tally(study, pool)
        tables = export(study, data, pool, xlsx=True, progress=progress, actor=actor).files
        notes = write_public(data, public := folder / f"{stem}-public").notes
        made = {"data.zip": _zipped(data), "public.zip": _zipped(public)}
        try:
            plugins.load()
            analysis.analyze_export(data, written)
            made |= {"report.zip": _zipped(written), "report.html": written / "report.html"}
        except (AnalysisError, AgentError) as refusal:
            error = str(refusal)
        report_files.check_wanted(job)
        stored = {name: report_files.keep(job, name, path) for name, path in made.items()}
    counts = {name: tables[name].rows for name in ("participants", "trials")}
    said = {"lines": notes.lines, "warnings": notes.warnings}
    return {"stored": stored, "stem": stem, "error": error, "tally": tally, "public": said, **counts}


def _simulate(study: Study, protocol: int, progress: Progress) -> None:
    study.participants.filter(pool=Pool.SIMULATED).delete()
    study.slots.filter(pool=Pool.SIMULATED).delete()
    study.protocol_id = protocol  # for this job only: it may not be launched yet
    simulate(study, min(frozen(protocol).study.participants.count, reports.MOST_SIMULATED), Crowd(), progress)


def _zipped(folder: Path) -> Path:
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))
