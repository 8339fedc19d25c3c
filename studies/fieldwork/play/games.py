"""One person's game, as its protocol defines it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from saliency.live.states import advised
from studies.models import Participant, Stage
from studies.protocols.frozen import FrozenProtocol, Shown, frozen, levels_of
from studies.studyfile.advice import advice_in
from studies.studyfile.advice_keys import Advice
from studies.studyfile.flow import Trials
from studies.tasks.play import Play


@dataclass(frozen=True)
class Game:
    protocol: FrozenProtocol
    stage: Stage
    slot: int
    trials: Trials
    task: Play

    @cached_property
    def shown(self) -> Shown:
        return self.protocol.stimuli[self.stage.stimulus_id or 0]

    @property
    def seed(self) -> int:
        return int(self.shown.content.look["seed"])

    @property
    def tie(self) -> float:
        return float(self.shown.content.look["tie"])

    @cached_property
    def advice(self) -> Advice | None:
        return advice_in(self.protocol.study, self.trials, levels_of(self.stage.condition))

    @property
    def when(self) -> str:
        return self.advice.when if self.advice else "none"

    def is_open(self, asked: bool) -> bool:
        """Whether the advice and its explanation are in sight. In a block without advice an explanation comes alone."""
        if self.advice:
            return asked or self.when == "with"
        return not self.protocol.study.unadvised(levels_of(self.shown.condition))

    def advised(self, losses: Sequence[float], move: int) -> int | None:
        return advised(losses, self.tie, self.misleads(move)) if self.advice else None

    def misleads(self, move: int) -> bool:
        """Whether that move's lot is wrong advice. The first person of every group has the same lots, and so on."""
        if not (self.advice and self.advice.right is not None):
            return False
        study = self.protocol.study
        turn = self.slot // len(study.cells("between"))
        return (
            random.Random(f"{study.participants.seed}:advice:{turn}:{self.seed}:{move}").random() >= self.advice.right
        )


def game_at(participant: Participant, stage: Stage) -> Game | None:
    protocol = frozen(participant.protocol_id)
    trials = protocol.study.entries[stage.entry].step.trials
    if trials and isinstance(task := trials.asking, Play):
        return Game(protocol, stage, participant.slot_number, trials, task)
    return None
