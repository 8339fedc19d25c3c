"""Moments whose answer is the action that the agent chooses on their last frame, or the commonest over `horizon`."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from agents.agent import Agent
from agents.environments.naming import features_of
from agents.environments.spaces import WHOLE
from agents.moments.candidates import CandidateMoment, Scout
from agents.moments.cues import Cues
from agents.moments.estimates import last_actions
from agents.moments.replays import Replayer
from agents.moments.survey import Game, SurveyedStep
from agents.playing import Player, step_together
from agents.selection import Selection
from agents.spec import AgentSpec

REPEATS = "does the same again"
RARE = 0.03  # an action that is the answer at a smaller share of the moments is left out of a set's balance
MOTION_SECONDS = 0.5
SURPRISING = 0.2  # the share of a game's moments that are decisive where the whole action is estimated


def commonest(answers: Sequence[str]) -> str | None:
    """None in a tie, and for "", which stands for an action that is no answer."""
    first, *second = Counter(answers).most_common(2)
    return None if second and second[0][1] == first[1] else first[0] or None


def shares(did: Sequence[str], options: Sequence[str]) -> Cues:
    return {f"the share of “{option}” at the clip's end": did.count(option) / len(did) for option in options}


def usual_answers(options: Sequence[str], counts: Mapping[str, int]) -> tuple[str, ...]:
    """Most agents have actions that they hardly take, and no set could hold an even share of those."""
    usual = tuple(option for option in options if counts.get(option, 0) >= RARE * sum(counts.values()))
    return usual if len(usual) > 1 else tuple(options)


class ActionScout(Scout):
    """The decision is that of the clip's last step, so the last frame is the one on which the agent chose."""

    def __init__(self, spec: AgentSpec, selection: Selection, predicted: bool) -> None:
        super().__init__(spec, selection, predicted)
        self._space, self._epsilon, self._features = selection.action_space(spec), spec.epsilon, features_of(spec)
        self._read, self._lasting = selection.horizon_steps(spec), selection.lasting_steps(spec)
        self.horizon = self.horizon and max(self._read, self._lasting if predicted else 1) - 1

    def at(self, game: Game, surveyed: Sequence[SurveyedStep], stop: int, merit: float = 0) -> CandidateMoment:
        last, start = surveyed[stop - 1], stop - self.length
        if not self.predicted:
            return CandidateMoment(game, start, stop, stop, merit, last.player, last.thumbnail)
        clip = surveyed[start:stop]
        blind, answer = {REPEATS: commonest(self._before(clip)) or ""}, self._move(surveyed, stop)
        end = stop + self.horizon
        return CandidateMoment(
            game, start, stop, end, merit, last.player, last.thumbnail, answer, blind, self.cues(clip)
        )

    def cues(self, clip: Sequence[SurveyedStep]) -> Cues:
        """What it did last, and the features with their changes. Without features, whatever is known of the objects."""
        cues = shares(self._before(clip), self.options)
        if not self._features:
            return cues | (super().cues(clip) if clip[-1].places else {})
        now, back = clip[-1].features, max(1, round(MOTION_SECONDS * self._rate))
        for index, value in now.items():
            cues[f"“{self._features[index]}”"] = value
            for words, steps in {"the last step": 1, f"{back / self._rate:.2g} s": back}.items():
                before = clip[max(len(clip) - 1 - steps, 0)].features[index]
                cues[f"the change in “{self._features[index]}” over {words}"] = value - before
        return {cue: float(f"{value:.4g}") for cue, value in cues.items()}

    def _asked(self, stop: int) -> int:
        return stop - 1

    def _did(self, surveyed: Sequence[SurveyedStep]) -> list[str]:
        return [self._space.word(seen.action) for seen in surveyed]

    def _before(self, clip: Sequence[SurveyedStep]) -> list[str]:
        """The last actions that a viewer has seen take effect."""
        return self._did(clip[:-1][-self._read :])

    def _move(self, surveyed: Sequence[SurveyedStep], stop: int) -> str | None:
        return commonest(self._did(surveyed[stop - 1 : stop - 1 + self._read]))

    def _lead(self, surveyed: Sequence[SurveyedStep], stop: int) -> tuple[float, float]:
        """The answer's mean chance over the horizon, and its lead over the next likeliest."""
        if (answer := self._move(surveyed, stop)) is None:
            return 0, -1
        logits = np.array([one.logits for one in surveyed[stop - 1 : stop - 1 + self._read]], np.float32)
        chances = np.mean([self._space.option_chances(row, self._epsilon) for row in logits], axis=0)
        own = self.options.index(answer)
        return chances[own], chances[own] - np.delete(chances, own).max(initial=0)

    def _clear(self, surveyed: Sequence[SurveyedStep], stop: int) -> bool:
        """Whether the answer is the action chosen on the last frame, and lasts, while the game is under way. An action
        that the agent drew against its own odds would only be replayed in vain."""
        lasting = surveyed[stop - 1 : stop - 1 + self._lasting]
        if {*self._did(lasting)} != {self._move(surveyed, stop)} or not all(one.askable for one in lasting):
            return False
        if not self.selection.stability:
            return True
        chance, lead = self._lead(surveyed, stop)
        return lead > 0 and (self._read > 1 or chance >= self.selection.stability - 0.05)

    def _merit(self, surveyed: Sequence[SurveyedStep], stop: int, lot: float) -> float | None:
        if self.selection.select != "decisive":
            return super()._merit(surveyed, stop, lot)
        # A greedy agent is always sure, so its values decide between moments.
        margin = self._space.margin(np.array(surveyed[stop - 1].logits, np.float32))
        return self._lead(surveyed, stop)[1] + 1e-3 * margin + 1e-9 * lot


class EstimateScout(ActionScout):
    """For the numbers of a continuous action. A decisive one lies far from the usual action. Its distance from the
    last one does not count, since "the opposite of the last" would then give the answer away."""

    def candidates(self, game: Game, surveyed: Sequence[SurveyedStep]) -> Iterator[CandidateMoment]:
        found, outputs = list(super().candidates(game, surveyed)), np.array([seen.logits for seen in surveyed])
        if self.selection.select != "decisive":
            return iter(found)
        usual = np.median(outputs, axis=0)

        def surprise(one: CandidateMoment) -> float:
            return self._space.distances(np.array([usual, outputs[one.stop - 1]]))[1]

        return iter(sorted(found, key=surprise, reverse=True)[: math.ceil(SURPRISING * len(found))])

    def cues(self, clip: Sequence[SurveyedStep]) -> Cues:
        return last_actions(self._space, [seen.action for seen in clip[-2:]])

    def _clear(self, surveyed: Sequence[SurveyedStep], stop: int) -> bool:
        """Nobody could foresee an action that was drawn at random."""
        last = surveyed[stop - 1]
        return last.askable and last.action == self._space.preferred(np.array(last.logits, np.float32))


class ActionReplayer(Replayer):
    def __init__(self, agent: Agent, selection: Selection) -> None:
        super().__init__(agent, selection)
        self._space, self._read = selection.action_space(agent.spec), selection.horizon_steps(agent.spec)

    def _agreements(self, candidate: CandidateMoment, players: Sequence[Player]) -> list[bool]:
        taken: list[list[str]] = [[] for _ in players]
        for _ in range(self._read):
            going = [not player.over for player in players]
            for did, step, counts in zip(taken, step_together(players), going, strict=True):
                did += [self._space.word(step.action)] * counts
        return [bool(did) and commonest(did) == candidate.answer for did in taken]


def scout_for(spec: AgentSpec, selection: Selection, predicted: bool) -> Scout:
    if selection.dimension == WHOLE:
        return EstimateScout(spec, selection, predicted)
    return (ActionScout if selection.asks_action(spec.game) else Scout)(spec, selection, predicted)


def replayer_for(agent: Agent, selection: Selection) -> Replayer:
    return (ActionReplayer if selection.asks_action(agent.spec.game) else Replayer)(agent, selection)
