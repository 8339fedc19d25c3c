"""What a method is given."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from agents.agent import Agent
from agents.playing import Step
from agents.recording import Recording
from saliency.errors import SaliencyError
from saliency.scores import Scores

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Clip:
    """A stretch of one game, from the step `start` on."""

    agent: Agent
    seed: int
    start: int
    steps: Iterator[Step]  # played as they are asked for, so that no clip is ever held in memory
    cache: Path | None = None
    device: str = "cpu"
    recording: Recording | None = None  # the game up to the clip's end. A method with a `run_up` may lack it
    reached: Callable[[int], None] = lambda step: None  # told which step is being explained, for the time limit
    fitting: Progress | None = None  # told how far a long fit has come, before the first step
    real: Scores | None = None  # for a sham: what the method that it imitates gives here, if that is known already

    @property
    def stop(self) -> int:
        """The step after the last."""
        if self.recording is None:
            raise SaliencyError("this method needs the clip's recording.")
        return len(self.recording)


def up_to(recording: Recording, stop: int) -> Recording:
    """Without the later actions, which no method may know."""
    return (
        recording
        if stop >= len(recording)
        else recording.model_copy(update={"actions": recording.actions[:stop], "finished": False})
    )


def check_span(recording: Recording, start: int, stop: int) -> None:
    if not 0 <= start < stop <= len(recording):
        raise SaliencyError(f"the recording has steps 0 to {len(recording) - 1}, not {start} to {stop - 1}.")


def reporting(steps: Iterable[Step], total: int, progress: Progress | None) -> Iterator[Step]:
    for done, step in enumerate(steps, start=1):
        yield step
        if progress:
            progress(done, total)
