"""`select: disagreements`, and several summaries a condition."""

import numpy as np
import pytest

import agents
from agents.errors import AgentError
from agents.moments.disagreements import Fork, choose_forks
from agents.networks import build_network
from agents.selection import Moment
from agents.spec import AgentSpec, EmulatorSettings, Layers, NetworkSpec
from agents.storage import assemble
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.recorded import frames_of

PAIR = {"agents": {"good": "breakout", "poor": "breakout-50k"}, "select": "disagreements", "seconds": 1, "count": 1}
COMPARE = [{"trials": {"task": "compare-agents", "clips": "main"}}]


def linear(weights):
    """A CartPole agent that pushes right where the weighted sum of its features is positive."""
    network = NetworkSpec(kind="mlp", actions=2, channels=4, layers=Layers(activation="ReLU"))
    spec = AgentSpec(
        game="CartPole-v1",
        network=network,
        emulator=EmulatorSettings(frame_skip=(1, 1), frames_per_second=25),
        features=tuple("abcd"),
        epsilon=0,
    )
    state = build_network(network).state_dict()
    for name, tensor in state.items():
        if name.endswith(("weight", "bias")):
            tensor.zero_()
        if name.endswith("weight"):
            tensor[1] = tensor.new_tensor(weights)
    return assemble("linear", spec, state)


def parting(one, other):
    pairs = enumerate(zip(one.recording.actions, other.recording.actions, strict=True))
    return next(step for step, (ours, theirs) in pairs if ours != theirs)


def test_both_agents_go_on_from_one_state_each_by_its_own_rule_and_end_together():
    rules = (0, 0, 1, 0.5), (0, 0, 1, -0.02)  # the second lets the pole fall
    pair = [*map(linear, rules)]
    sets = agents.choose_disagreements(*pair, agents.Selection(count=4, seconds=1))
    assert len({moment.recording.seed for moment in sets[0].moments}) == 4
    for moments in zip(*(one.moments for one in sets), strict=True):
        step = parting(*moments)
        assert len({(m.recording.seed, m.start, m.stop) for m in moments}) == 1
        assert moments[0].start + 6 <= step < moments[0].stop - 1 and moments[0].stop - moments[0].start == 25
        played = [list(agents.replay(agent, m.recording, step)) for agent, m in zip(pair, moments, strict=True)]
        assert np.array_equal(played[0][0].observation, played[1][0].observation)
        for rule, steps in zip(rules, played, strict=True):
            assert [one.action for one in steps] == [int(one.observation.ravel() @ rule > 0) for one in steps]


def test_an_agent_never_disagrees_with_itself():
    agent = linear((0, 0, 1, 0))
    with pytest.raises(AgentError, match=r"Found 0 of 2 .* never parted"):
        agents.choose_disagreements(agent, agent, agents.Selection(count=2, seconds=1))


def test_the_furthest_apart_are_taken_and_a_rejection_of_either_side_replaces_only_that_pair():
    def fork(seed, start, distance):
        recordings = (agents.Recording(agent=who, seed=seed, actions=()) for who in "ab")
        moments = [Moment(recording=one, start=start, stop=start + 10) for one in recordings]
        return Fork(moments=moments, step=start + 2, distance=distance)

    def chosen(*rejected):
        sets = choose_forks(lambda numbers: games[numbers.start : numbers.stop], selection, rejected)
        return [(moment.recording.seed, moment.start) for moment in sets[1].moments]

    selection = agents.Selection(count=3, episodes=2)  # so a game gives at most two
    games = [[fork(0, 0, 9), fork(0, 5, 8), fork(0, 20, 7), fork(0, 40, 6)], [fork(1, 0, 1), fork(1, 20, 2)]]
    assert chosen() == [(0, 0), (0, 20), (1, 20)]
    assert chosen(games[0][0].moments[0].key) == chosen(games[0][0].moments[1].key) == [(0, 40), (0, 20), (1, 20)]


def test_atari_summaries_begin_alike_end_apart_and_come_from_other_games(small):
    clips = PAIR | {"join": True, "summaries": 2, "episodes": 1}
    study = small(items=0, conditions={"levels": {"all-of-them": None}}, clips={"main": clips}, flow=COMPARE)
    items = list(study.protocol.items.order_by("position"))
    assert [item.name for item in items] == ["main-good-vs-poor-01", "main-good-vs-poor-02"]
    assert len({span["seed"] for item in items for span in item.recipe["spans"]}) == 2
    for item in items:
        left, right = (frames_of(side["panels"][0]["file"]) for side in item.stimuli.get().content["sides"])
        assert len(left) == len(right) == 20 and np.array_equal(left[:6], right[:6])
        paddles = [np.flatnonzero(frames[-1][4 * 190, 40:600, 0] > 100).mean() / 4 for frames in (left, right)]
        assert abs(paddles[0] - paddles[1]) > 16  # a paddle's width


@pytest.mark.parametrize(
    ("keys", "task", "message"),
    [
        ({}, "rate-clip", "side by side"),
        ({"agents": ["breakout", "pong"]}, "compare-agents", "play different games"),
        ({"summaries": 2}, "compare-agents", "need `join: true`"),
    ],
)
def test_what_cannot_be_shown_side_by_side_is_refused(tmp_path, keys, task, message):
    flow = [{"trials": {"task": task, "clips": "main"}}]
    with pytest.raises(InvalidStudy, match=message):
        load(kit.write_study(tmp_path, items=0, clips={"main": PAIR | keys}, flow=flow))
