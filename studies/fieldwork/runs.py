"""A run is one pilot, or the main study. Each has its own people, its own study at the recruiter, and its own pay."""

from dataclasses import dataclass

from studies.errors import StudyError
from studies.models import HistoryStep, Pool, Study
from studies.protocols import history


@dataclass(frozen=True)
class Run:
    pilot: int = 0  # the pilot's number, from 1, or 0 for the main study

    @property
    def name(self) -> str:
        return f"pilot-{self.pilot}" if self.pilot else "main"

    @property
    def title(self) -> str:
        return f"pilot {self.pilot}" if self.pilot else "the main study"

    @property
    def columns(self) -> dict[str, object]:
        """As participants and listings store it."""
        return {"pool": Pool.PILOT if self.pilot else Pool.REAL, "pilot": self.pilot}


MAIN = Run()


def current(last: HistoryStep) -> Run:
    """The one that newcomers would join."""
    return Run(last.pilot) if last.pool == Pool.PILOT else MAIN


def launched(study: Study) -> list[Run]:
    pilots = [Run(number + 1) for number in range(history.now(study).pilot)]
    return pilots + [MAIN] * study.steps.filter(pool=Pool.REAL).exists()


def find(study: Study, name: str) -> Run:
    runs, name = {run.name: run for run in launched(study)}, name.strip().lower()
    if name in runs:
        return runs[name]
    if name == MAIN.name:
        pilots = f". Name the run that you mean: {', '.join(runs)}" if runs else ""
        raise StudyError(f"the main study has not been launched{pilots}")
    raise StudyError(f"there is no run {name[:40]!r}. Choose from: {', '.join(runs) or '(none)'}")


def newest_pilot(study: Study) -> Run:
    if not (number := history.now(study).pilot):
        raise StudyError(f"{study.slug!r} has had no pilot")
    return Run(number)
