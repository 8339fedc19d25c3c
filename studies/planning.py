"""A study file's power, from Python. It needs no database."""

from pathlib import Path
from typing import Any

import analysis
from agents import plugins
from studies import studyfile
from studies.protocols.trial_flow import trial_flow
from studies.studyfile.loading import Published, unpublished


def power(
    file: Path | str, *, agents_folder: Path | None = None, published: Published = unpublished, **options: Any
) -> "analysis.PowerResult":
    """`options` are those of the `power` command, such as `effect=0.1, participants=[60, 120]`."""
    study = studyfile.load(file, agents_folder, published)
    plugins.load()
    return analysis.simulate_power(study.outline(), study.analysis, trial_flow(study), **options)
