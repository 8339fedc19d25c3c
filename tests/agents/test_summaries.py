"""Moments that are there to show how an agent plays."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import agents
from agents import AgentError, Selection, choose_moments
from agents.networks import Output
from benchmarks.summaries import clip_set, count
from tests.agents.scripted import Script, scripted, wanderer

ROUND = 96  # steps, of which Space Invaders has 20 a second


class Judged(Script):
    """Its critic's value leaps at step 10 of each round, dips for step 25 alone, and sinks from step 60 to step 80."""

    def decide(self, features, state):
        logits, _, after = super().decide(features, state)
        values = np.interp(state[:, 0] % ROUND, [9, 10, 24, 25, 26, 60, 80], [0, 10, 10, 4, 10, 10, 0])
        return Output(logits, torch.tensor(values), after)


@pytest.mark.parametrize(("importance", "middle"), [("critic", 70), ("actions", 40)])
def test_highlights_centre_on_the_critics_greatest_fall_in_a_second_or_on_the_surest_action(importance, middle):
    sureness = np.where(np.arange(ROUND) == 40, 40, 20)
    agent = scripted("space_invaders", (["LEFT"] * 24 + ["RIGHT"] * 24) * 2, sureness=sureness)
    agent = replace(agent, network=Judged(agent.network.table.tolist()))
    selection = Selection(select="highlights", importance=importance, count=2, seconds=1, episodes=1)
    moments = choose_moments(agent, selection, predicted=False).moments
    assert [(moment.start + 10) % ROUND for moment in moments] == [middle] * 2


def test_an_agent_with_no_critic_cannot_be_judged_by_one():
    with pytest.raises(AgentError, match="`importance: critic` needs a critic"):
        choose_moments(agents.load("highway-fast"), Selection(select="highlights", importance="critic"))


@pytest.mark.parametrize(
    ("select", "foils", "own"),
    [("random", False, True), ("highlights", False, True), ("random", True, False), ("junction", False, False)],
)
def test_only_a_summary_comes_from_games_with_no_random_opening(select, foils, own):
    agent, selection = wanderer(), Selection(select=select, count=1, seconds=1)
    [moment] = choose_moments(agent, selection, predicted=False, foils=foils).moments
    unaided = agents.record(agent, moment.recording.seed, len(moment.recording))
    assert (moment.recording.actions == unaided.actions) == own


def test_the_first_highlights_of_huber_2021_show_what_its_key_rewards():
    clips = clip_set({})
    selection = clips.selection("summaries", {"select": "highlights"})
    pills, regular = (count(agents.load(clips.agents[label]), selection) for label in ("power-pill", "regular"))
    assert pills["Power pills"] > regular["Power pills"]
    assert regular["Blue ghosts eaten"] > pills["Blue ghosts eaten"]
    assert regular["Score"] > pills["Score"]
