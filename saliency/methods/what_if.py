"""The clip as it would have gone, had the agent begun it with another action."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from agents.environments.actions import actions_of
from agents.environments.frames import Screen
from agents.environments.spaces import action_space
from agents.messages import _
from agents.spec import AgentSpec
from saliency.displays.kinds import Picture
from saliency.errors import SaliencyError
from saliency.registry.defining import method

if TYPE_CHECKING:
    from agents.agent import Agent
    from saliency.clip import Clip

ACTION = Field(
    description="The action that what-if tries. Default: the best rated that makes a visible difference. "
    "With `asked`, people choose among those that the agent did not take at the decision."
)
HOLD_SECONDS = 0.5
HOLD = Field(gt=0, le=60, description="The seconds for which what-if holds that action.")


def _check(spec: AgentSpec, **arguments: object) -> Iterator[str]:
    return action_space(spec).refusals("what-if")


@method(
    "what-if",
    legend="First: what happened. Second: how the game would have gone on, had the agent first done something else.",
    summary="pictures of how the game went on, and of how it would have after another action",
    citation="Amitai et al. 2024, arXiv 2312.11118",
    shows_names=["action"],
    displays=[Picture],
    gives_away=["outcome"],
    check=_check,
)
class WhatIf:
    def __init__(
        self, agent: "Agent", action: Annotated[str | None, ACTION] = None, hold: Annotated[float, HOLD] = HOLD_SECONDS
    ) -> None:
        names = [name.lower() for name in actions_of(agent.spec)]
        if action and action.lower() not in names:
            raise SaliencyError(f"{agent.spec.game} has no action {action!r}, only {', '.join(names)}")
        self.action = names.index(action.lower()) if action else None
        self.held = max(1, round(hold * agent.spec.emulator.steps_per_second))

    def explain_clip(self, clip: "Clip") -> Iterator[Picture]:
        action = self._another(clip) if self.action is None else self.action
        label = _("What if: {name}", name=clip.agent.action_names[action])
        return (Picture(screen, label) for screen in self._played(clip, action, clip.stop - clip.start))

    def _another(self, clip: "Clip") -> int:
        """The best rated action that makes a visible difference. In Pong, FIRE would only repeat NOOP."""
        steps = [step for _, step in zip(range(self.held + 1), clip.steps, strict=False)]
        first, count = steps[0], len(steps)
        others = [int(each) for each in np.argsort(-first.logits, kind="stable") if each != first.action]
        real, kept = [step.picture for step in steps], list(self._played(clip, first.action, count))
        for action in others:
            screens = list(self._played(clip, action, count))
            if not np.array_equal(screens, real) and not np.array_equal(screens, kept):
                return action
        return others[0] if others else first.action

    def _played(self, clip: "Clip", action: int, steps: int) -> Iterator[Screen]:
        """The action is held, and then the agent plays on. A game that ends keeps its last picture."""
        from agents.playing.replaying import player_at

        assert clip.recording
        player = player_at(clip.agent, clip.recording, clip.start)
        for index in range(steps):
            yield player.frames.picture
            if not player.over:
                player.step(action if index < self.held else None)
