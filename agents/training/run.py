"""One training run, which goes on from its last checkpoint when started again."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout

from agents.agent import Agent
from agents.catalog import About, Card, new_path, read_card
from agents.errors import AgentError
from agents.files import write_whole
from agents.storage import assemble, halve, load, save
from agents.training.curve import Curve, write_curve
from agents.training.distil import Distiller
from agents.training.dqn import DQN
from agents.training.ppo import PPO
from agents.training.recipe import Recipe, snapshot_name
from agents.training.students import new_student

CHECKPOINT_SECONDS = 30.0


@dataclass(frozen=True)
class Trained:
    card: Card
    curve: Path  # a CSV file with a row per game; its plot lies beside it
    resumed_at: int


def train(
    name: str,
    recipe: Recipe,
    folder: Path,
    *,
    replace: bool = False,
    progress: Callable[[int, int], None] | None = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
) -> Trained:
    """Trains an agent and stores it in `folder`. With `replace`, it overwrites an agent of that name, and an
    unfinished run of another recipe."""
    target = new_path(name, folder, replace=replace)
    teacher = load(recipe.teacher, folder) if recipe.teacher else None
    student = new_student(name, recipe, teacher, folder)
    run = _Run(recipe, student, teacher, folder, replace)
    with _only_run(run.workplace), _without_denormals():
        run.resume()
        resumed_at = run.step
        run.learn(progress, checkpoint_seconds)
        run.store(target)
        curve = write_curve(run.curve, name, run.workplace)
        run.checkpoint.unlink(missing_ok=True)
    return Trained(read_card(target), curve, resumed_at)


class _Run:
    def __init__(self, recipe: Recipe, student: Agent, teacher: Agent | None, folder: Path, replace: bool) -> None:
        self.recipe, self.student, self.teacher, self.replace = recipe, student, teacher, replace
        self.workplace = folder / "training" / student.name
        self.checkpoint = self.workplace / "checkpoint.pt"
        self.step = 0
        self.curve: Curve = []
        self._identity = [recipe.command(student.name), teacher.fingerprint if teacher else ""]
        self._optimiser_state = None
        self._snapshots = {
            step: new_path(snapshot_name(student.name, step), folder, replace=replace or self.checkpoint.exists())
            for step in recipe.snapshots
        }

    def resume(self) -> None:
        if not self.checkpoint.exists():
            return
        saved = torch.load(self.checkpoint, weights_only=True)
        if saved["identity"] == self._identity:
            self.student.network.load_state_dict(saved["weights"])
            self.step, self.curve, self._optimiser_state = saved["step"], saved["curve"], saved["optimiser"]
        elif not self.replace:
            raise AgentError(
                f"an unfinished run of {self.student.name} has other settings or another teacher. Go on with "
                f"`{saved['identity'][0]}`, or start afresh with --replace."
            )

    def learn(self, progress: Callable[[int, int], None] | None, checkpoint_seconds: float) -> None:
        recipe, rng = self.recipe, np.random.default_rng([self.recipe.seed, self.step])
        trainer: Distiller | PPO | DQN
        if self.teacher:
            trainer = Distiller(self.student, self.teacher, recipe, rng)
        elif recipe.algorithm == "dqn":
            trainer = DQN(self.student, recipe, rng)
        else:
            trainer = PPO(self.student, recipe, rng)
        if self._optimiser_state:
            trainer.optimiser.load_state_dict(self._optimiser_state)
        due = [
            step
            for step in sorted(self._snapshots)
            if step > self.step or not self._snapshots[step].exists() or not self.step
        ]
        saved_at = -checkpoint_seconds
        while True:
            if time.monotonic() - saved_at >= checkpoint_seconds:
                self._save_checkpoint(trainer.optimiser.state_dict())
                saved_at = time.monotonic()
            while due and due[0] <= self.step:
                self.store(self._snapshots[due.pop(0)])
            if progress:
                progress(min(self.step, recipe.steps), recipe.steps)
            if self.step >= recipe.steps:
                return
            steps, scores = trainer.advance(self.step / recipe.steps)
            self.step += steps
            self.curve += [(self.step, score) for score in scores]

    def store(self, path: Path) -> None:
        algorithm = (self.recipe.algorithm or "ppo").upper()
        how = f"Distilled from {self.teacher.name} by DAgger" if self.teacher else f"Trained by {algorithm}"
        about = About(description=f"{how} for {self.step:,} steps.", command=self._identity[0])
        save(halve(assemble(path.stem, self.student.spec, self.student.network.state_dict())), path, about)

    def _save_checkpoint(self, optimiser: object) -> None:
        content = io.BytesIO()
        state = {"format": 1, "identity": self._identity, "step": self.step, "curve": self.curve}
        torch.save(state | {"weights": self.student.network.state_dict(), "optimiser": optimiser}, content)
        write_whole(self.checkpoint, content.getvalue())
        write_curve(self.curve, self.student.name, self.workplace, plot=False)


@contextmanager
def _only_run(workplace: Path) -> Iterator[None]:
    try:
        with FileLock(workplace / "lock", timeout=0):
            yield
    except Timeout:
        raise AgentError(f"{workplace.name} is being trained by another process.") from None


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Gradients of saturated units are tiny, and the CPU is many times slower on such numbers."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
