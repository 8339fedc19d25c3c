"""The methods' numbers, against their formulae on linear networks and a literal loop on the public checkpoints."""

import math
from collections import deque

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, softmax
from scipy.stats import entropy

from agents.networks import build_network
from agents.objects import detect
from agents.playing import Player
from agents.playing.preprocessing import preprocess
from saliency import Explanation
from saliency.clip import Clip
from saliency.methods.sarfa_score import sarfa_score
from saliency.scoring import score_clip
from tests.saliency import literal
from tests.saliency.players import checkpoint, linear

RNG = np.random.default_rng(0)
ACTOR, CRITIC = RNG.normal(size=(6, 1, 80, 80)), RNG.normal(size=(1, 80, 80))


def scored(agent, index, length=1, **keys):
    """The scores of the last step of a clip, and that step."""
    player = Player(agent, 1)
    steps = deque((player.step() for _ in range(index + 1)), maxlen=length)
    scores = score_clip(Clip(agent, 1, steps[0].index, iter(steps)), Explanation(**keys).scoring)
    return {name: array[-1] for name, array in scores.arrays.items()}, steps[-1]


def published_sarfa(values, perturbed, action):
    drop = softmax(values)[action] - softmax(perturbed)[action]
    k = 1 / (1 + entropy(softmax(np.delete(values, action)), softmax(np.delete(perturbed, action))))
    return 2 * k * drop / (k + drop) if drop > 0 else 0


@pytest.mark.parametrize(("game", "index"), [("breakout", 900), ("pong", 900), ("space_invaders", 400)])
def test_actor_critic_and_sarfa_match_the_literal_loop_late_in_a_game(game, index):
    found, step = scored(checkpoint(game), index, length=5, explain="perturbation")
    logits, values = literal.changes(checkpoint(game), step)
    before = step.logits.astype(float)
    sarfa = [[published_sarfa(before, before + change, before.argmax()) for change in row] for row in logits]
    assert literal.error(found["actor"], 0.5 * (logits**2).sum(axis=2)) < 1e-4
    assert literal.error(found["critic"], 0.5 * values**2) < 1e-4
    assert literal.error(found["sarfa"], np.array(sarfa)) < 1e-4


def test_stride_and_radii_are_those_asked_for():
    found, step = scored(linear(ACTOR, CRITIC), 30, explain="perturbation", stride=30, mask_sigma=9, blur_sigma=1.5)
    changes = [
        [literal.perturb(step.observation, (i, j), 9, 1.5) - step.observation for j in (0, 30, 60)] for i in (0, 30, 60)
    ]
    assert literal.error(found["actor"], 0.5 * (np.einsum("ijchw,achw->ija", changes, ACTOR) ** 2).sum(axis=2)) < 1e-4
    assert literal.error(found["critic"], 0.5 * np.einsum("ijchw,chw->ij", changes, CRITIC) ** 2) < 1e-4


@pytest.mark.parametrize(
    ("values", "perturbed", "expected"),
    [
        ([math.log(6), 0, 0], [math.log(2), 0, 0], 2 * 0.25 / 1.25),  # 3/4 falls to 1/2, and the rest keep their shares
        ([1, 0, 0], [2, 0, 0], 0),
        ([5], [-5], 0),
        ([1e30, 0, 0], [-1e30, 0, 0], 1),
        ([1e30, 1e29, 0], [0, 0, 1e30], 0),  # the rest changes beyond measure, so nothing is specific to the action
    ],
)
def test_sarfa_on_cases_worked_by_hand(values, perturbed, expected):
    assert sarfa_score(values, perturbed, 0) == pytest.approx(expected)


def test_the_gradient_of_a_linear_network_is_its_weights_summed_over_the_stack():
    actor, critic = RNG.normal(size=(6, 4, 84, 84)), RNG.normal(size=(4, 84, 84))
    found, step = scored(linear(actor, critic, stacked=True), 5, explain="gradient")
    np.testing.assert_allclose(found["actor"], np.abs(actor[step.logits.argmax()]).sum(axis=0), rtol=1e-5)
    np.testing.assert_allclose(found["critic"], np.abs(critic).sum(axis=0), rtol=1e-5)


def test_the_gradient_of_a_checkpoint_matches_finite_differences():
    agent = checkpoint("pong")
    found, step = scored(agent, 200, explain="gradient")
    network = build_network(agent.spec.network).double()
    network.load_state_dict(agent.network.state_dict())
    for place in [np.unravel_index(found["actor"].argmax(), (80, 80)), (3, 70), (41, 12)]:
        nudged = torch.tensor(step.observation).double().repeat(2, 1, 1, 1)
        nudged[:, 0, *place] += torch.tensor([1e-6, -1e-6], dtype=torch.float64)
        up, down = network(nudged, step.state.double().expand(2, -1)).logits[:, step.logits.argmax()].tolist()
        assert found["actor"][place] == pytest.approx(abs(up - down) / 2e-6, abs=1e-4 * float(found["actor"].max()))


def test_an_object_is_worth_its_brightness_in_every_stacked_frame_and_harming_is_negative():
    # Q is the brightness of the right half minus that of the left, so each paddle's worth follows from its pixels.
    actor = np.zeros((6, 4, 84, 84))
    actor[0, ..., :42], actor[0, ..., 42:] = -1, 1
    agent = linear(actor, bias=[1000, 0, 0, 0, 0, 0], stacked=True)
    found, step = scored(agent, 26, explain="object")
    assert len({box for screen in step.view.screens for box in detect(screen, "pong") if box.kind == "ball"}) == 4
    values = dict(zip(found["kinds"], found["actor"], strict=True))
    for kind in ("paddle", "ball", "opponent"):
        expected = 0
        for screen, frame in zip(step.view.screens, step.observation, strict=True):
            (box,) = (box for box in detect(screen, "pong") if box.kind == kind)
            painted = screen.copy()
            painted[box.top : box.bottom, box.left : box.right] = screen[100, 0]
            expected += ((frame - preprocess(painted, agent.spec.preprocessing)) * actor[0, 0]).sum()
        assert values[kind] == pytest.approx(expected, rel=1e-3)
    assert values["opponent"] < 0 < values["paddle"]


def test_on_an_actor_critic_agent_log_probability_and_value_stand_in_for_q():
    agent = checkpoint("breakout")
    found, step = scored(agent, 300, explain="object")
    outputs = []
    for top, left, bottom, right in found["boxes"]:
        painted = step.frames.last.copy()
        painted[top:bottom, left:right] = 0
        outputs.append(agent.think(preprocess(painted, agent.spec.preprocessing)[None, None], step.state))
    action = step.logits.argmax()
    actor = [log_softmax(step.logits)[action] - log_softmax(each.logits[0].numpy())[action] for each in outputs]
    assert len(outputs) > 50
    assert literal.error(found["actor"], np.array(actor)) < 1e-4
    assert literal.error(found["critic"], np.array([step.value - each.value.item() for each in outputs])) < 1e-4
