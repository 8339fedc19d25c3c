from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from agents import plugins
from analysis.design import Design
from analysis.errors import AnalysisError
from analysis.plan import Plan
from analysis.power.flow import TrialFlow
from studies.management import base
from studies.outputs.paper.dealing import Dealt
from studies.outputs.paper.scores import meanings
from studies.studyfile.checks.samples import untestable_warnings


class Command(base.Command):
    help = "Draft a preregistration from a study file"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="the study file")
        parser.add_argument("--out", type=Path, metavar="FILE.md", help="write it here, and not to the terminal")

    def run(self, **options: Any) -> base.Result:
        from analysis.files import write_text
        from analysis.results.preregistration import preregistration
        from studies import studyfile
        from studies.protocols.published import as_published
        from studies.protocols.trial_flow import trial_flow

        study, out = studyfile.load(options["file"], settings.AGENTS_FOLDER, as_published), options["out"]
        if out and out.exists():
            raise AnalysisError(f"{out} exists and may hold your own words. Delete it, or choose another name.")
        plugins.load()
        recorded = meanings(study.study) | study.credit_meanings
        facts: dict[str, Any] = {"dealing": list(Dealt(study).sentences("sees")), "recorded": recorded}
        design, facts["warnings"] = study.outline(), list(untestable_warnings(study))
        power = _power(design, study.analysis, trial_flow(study))
        draft = preregistration(study.title, design, study.analysis, power=power, **facts)
        if out:
            write_text(out, draft)
        return base.Result(f"The draft is {out}" if out else draft, {"markdown": draft, "file": out and str(out)})


def _power(design: Design, plan: Plan, flow: TrialFlow) -> str:
    from analysis.power.advice import justification

    try:
        return justification(design, plan, flow)
    except AnalysisError:
        return "[Justify this number. `secondguess power` simulates it, given a few assumptions.]"
