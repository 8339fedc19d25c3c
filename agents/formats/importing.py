"""Makes an agent of a researcher's checkpoint."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.catalog import About, Card, new_path, read_card
from agents.formats.checkpoint import read_checkpoint
from agents.formats.custom import for_network
from agents.formats.registry import recognise
from agents.formats.settings import Statistics, settle
from agents.formats.tryout import Tryout, try_out
from agents.storage import assemble, save


@dataclass(frozen=True)
class Added:
    card: Card
    format: str
    tryout: Tryout | None

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.tryout.warnings if self.tryout else ()


def add(
    name: str,
    file: str | Path,
    folder: Path,
    *,
    game: str | None = None,
    settings: Mapping[str, Any] | None = None,
    network: str | None = None,
    normalise: Statistics = None,
    replace: bool = False,
    play: bool = True,
) -> Added:
    """Stores the checkpoint as the agent `name` in `folder`. Nothing in the file is executed, so it may be an upload.
    Where it leaves open something that would make it another agent, an AgentError names the option that says it.

    `settings` overrides the format's usual ones: any field of Preprocessing or EmulatorSettings, `epsilon`,
    `activation` and `atari_wrappers`. `network` names one that the operator has registered. `normalise` is a file of
    VecNormalize's statistics, or False if it left observations as they were. With `play`, the agent is tried for a few
    seconds.
    """
    new_path(name, folder, replace=replace)
    checkpoint = read_checkpoint(Path(file))
    label, converted = (network, for_network(checkpoint.weights, network)) if network else recognise(checkpoint)
    spec, weights = settle(converted, game, settings or {}, normalise)
    agent = assemble(name, spec, weights)
    tryout = try_out(agent) if play else None
    about = converted.about or About(description=f"Imported checkpoint ({label}).")
    if normalise or spec.model_dump() != converted.settings:  # what was measured under other settings no longer holds
        about = About(description=about.description, credit=about.credit, command=about.command)
    if tryout:
        about = about.model_copy(update={"tried": (tryout.score, tryout.random_score), "warnings": tryout.warnings})
    target = new_path(name, folder, replace=replace)  # again, since the name may have been taken meanwhile
    save(agent, target, about)
    return Added(read_card(target), label, tryout)
