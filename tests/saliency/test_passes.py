import copy
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from agents import Agent
from agents.networks import A3CNetwork, build_network
from agents.spec import AgentSpec, NetworkSpec, Preprocessing
from saliency import SaliencyError
from saliency.passes import PerturbedPasses
from saliency.passes.activations import sigmoid_change
from saliency.passes.batched import BatchedPasses
from saliency.passes.grid import Grid
from saliency.passes.sparse import SparsePasses
from tests.saliency import literal
from tests.support import ROOT

KINDS = ["a3c-gru", "a3c-lstm", "nature-actor-critic", "nature-q"]


@cache
def untrained(kind, channels=1):
    """Weights larger than torch's initial ones, so that every activation is used on both sides of its bend."""
    torch.manual_seed(0)
    spec = NetworkSpec(kind=kind, actions=5, channels=channels)
    network = build_network(spec).requires_grad_(False)
    for weights in network.parameters():
        weights *= 2.5
    view = Preprocessing(size=80 if spec.recurrent else 84, stack=channels)
    return Agent(kind, AgentSpec(game="pong", network=spec, preprocessing=view), network)


def scene(agent, seed, sprites=4):
    """Rectangles on a flat background. One more sprite leaves the earlier ones where they were."""
    rng, size = np.random.default_rng(seed), agent.spec.preprocessing.size
    observation = np.full((agent.spec.network.channels, size, size), rng.random(), np.float32)
    state = torch.from_numpy(rng.uniform(-1, 1, (1, agent.network.state_size)).astype(np.float32))
    for _ in range(sprites):
        (top, left), (height, width) = rng.integers(size, size=2), rng.integers(1, 12, size=2)
        observation[rng.integers(len(observation)), top : top + height, left : left + width] = rng.random()
    logits, value, _ = agent.think(observation[None], state)
    return SimpleNamespace(observation=observation, state=state, logits=logits[0].numpy(), value=value)


def assert_literal(found, agent, step, tolerance=2e-5, **grid):
    logits, values = literal.changes(agent, step, **grid)
    assert found.logits.dtype == np.float32
    assert literal.error(found.logits, logits) < tolerance
    assert found.values is None if values is None else literal.error(found.values, values) < tolerance


@pytest.mark.parametrize(("size", "stride", "sigma"), [(80, 5, 5.0), (84, 83, 0.5), (20, 7, 20.0)])
def test_masks_and_blur_are_scipys(size, stride, sigma):
    grid, frame = Grid(size, stride, sigma, sigma), np.random.default_rng(0).random((2, size, size), np.float32)
    centres = [(row, column) for row in range(0, size, stride) for column in range(0, size, stride)]
    expected = [literal.perturb(frame, centre, sigma, sigma) for centre in centres]
    np.testing.assert_allclose(frame + grid.masks()[:, None] * grid.change(frame), expected, atol=2e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_network_takes_the_fast_path_and_matches_the_literal_loop(kind):
    agent = untrained(kind, channels=3)
    passes, step = PerturbedPasses(agent, stride=13), scene(agent, 1, sprites=12)
    assert isinstance(passes.path, SparsePasses)
    assert_literal(passes(step), agent, step, stride=13)


@given(
    kind=st.sampled_from(KINDS),
    channels=st.sampled_from([1, 4]),
    stride=st.integers(7, 40),
    mask_sigma=st.floats(0.5, 20),
    blur_sigma=st.floats(0.5, 20),
    seed=st.integers(0, 1000),
    sprites=st.lists(st.integers(0, 8), min_size=1, max_size=3),
)
def test_the_two_paths_agree_as_sprites_come_and_go(kind, channels, stride, mask_sigma, blur_sigma, seed, sprites):
    agent = untrained(kind, channels)
    passes = PerturbedPasses(agent, stride=stride, mask_sigma=mask_sigma, blur_sigma=blur_sigma)
    batched = BatchedPasses(agent.network, passes.grid, torch.device("cpu"))
    assert isinstance(passes.path, SparsePasses)
    for step in (scene(agent, seed, count) for count in sprites):
        expected = batched(step.observation, step.state)
        # The batched path subtracts whole outputs, so its own rounding grows with their size.
        allowed = 2e-5 * np.abs(expected).max() + 4e-6 * np.abs(step.logits).max()
        np.testing.assert_allclose(passes.path(step.observation, step.state), expected, rtol=0, atol=allowed)


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_has_the_same_bits_whatever_came_before(kind):
    agent = untrained(kind)
    passes = PerturbedPasses(agent, stride=9)
    for seed, sprites in [(2, 9), (3, 0), (3, 6), (3, 2), (3, 3), (3, 3)]:
        step = scene(agent, seed, sprites)
        np.testing.assert_array_equal(passes(step).logits, PerturbedPasses(agent, stride=9)(step).logits)


class Squashed(A3CNetwork):
    def decide(self, features, state):
        return super().decide(features.tanh(), state)


def squashed():
    network = Squashed(untrained("a3c-gru").spec.network)
    network.load_state_dict(untrained("a3c-gru").network.state_dict())
    return network


def with_layer(index, layer):
    network = copy.deepcopy(untrained("a3c-gru").network)
    network.encoder[index] = layer
    return network


@pytest.mark.parametrize(
    ("make", "path"),
    [
        (squashed, BatchedPasses),
        (lambda: with_layer(1, nn.Tanh()), BatchedPasses),
        (lambda: with_layer(1, nn.ELU(alpha=2)), BatchedPasses),
        (lambda: with_layer(2, nn.Conv2d(32, 32, 3, 2, 2, dilation=2)), BatchedPasses),
        (lambda: with_layer(2, nn.Conv2d(32, 32, 3, 2, 1, padding_mode="reflect")), BatchedPasses),
        (lambda: with_layer(2, nn.Conv2d(32, 32, 5, 2, 2, bias=False)), SparsePasses),
        (lambda: with_layer(2, nn.Conv2d(32, 32, 1, 2)), SparsePasses),
        (lambda: with_layer(3, nn.ReLU()), SparsePasses),
    ],
)
def test_the_path_follows_from_the_layers(make, path):
    agent = replace(untrained("a3c-gru"), network=make())
    passes, step = PerturbedPasses(agent, stride=17), scene(agent, 4, sprites=12)
    assert isinstance(passes.path, path)
    assert_literal(passes(step), agent, step, tolerance=1e-4, stride=17)


def test_a_grid_too_large_to_keep_takes_the_batched_path():
    assert isinstance(PerturbedPasses(untrained("nature-q"), stride=1, mask_sigma=20).path, BatchedPasses)


@pytest.mark.parametrize("network", [untrained("a3c-lstm").network, with_layer(1, nn.Tanh())], ids=["fast", "batched"])
def test_a_flat_frame_changes_nothing_at_all(network):
    agent = replace(untrained("a3c-gru"), network=network)
    passes = PerturbedPasses(agent, stride=20)
    assert passes(scene(agent, 5)).logits.any()
    found = passes(scene(agent, 5, sprites=0))
    assert not found.logits.any() and not found.values.any()


@pytest.mark.parametrize("kind", KINDS)
def test_huge_activations_stay_finite(kind):
    agent = copy.deepcopy(untrained(kind))
    agent.network.encoder[0].weight *= 1e4
    step = scene(agent, 6, sprites=12)
    found, (expected, _) = PerturbedPasses(agent, stride=27)(step), literal.changes(agent, step, stride=27)
    # Where every gate is saturated, nothing is left of the literal loop's differences but its rounding.
    np.testing.assert_allclose(found.logits, expected, rtol=0, atol=1e-3 * np.abs(expected).max() + 1e-12)


def test_a_saturated_gate_keeps_the_digits_of_a_small_change():
    z, d = np.linspace(-40, 40, 64, dtype=np.float32), np.float32([[1e-7], [-1e-3], [2], [-300]]).repeat(64, axis=1)
    a, b = z.astype(float), z.astype(float) + d
    expected = np.sinh(d.astype(float) / 2) / (2 * np.cosh(a / 2) * np.cosh(b / 2))
    np.testing.assert_allclose(sigmoid_change(z, d), expected, rtol=1e-5)


def test_memory_does_not_grow_with_the_number_of_steps():
    agent = untrained("a3c-gru")
    passes, steps = PerturbedPasses(agent, stride=10), [scene(agent, seed) for seed in range(60)]
    passes(steps[0])
    tracemalloc.start()
    held = [passes(step) and tracemalloc.get_traced_memory()[0] for step in steps]
    tracemalloc.stop()
    assert held[-1] - held[5] < steps[0].observation.nbytes


@pytest.mark.parametrize(("device", "message"), [("gpu", "not the name of a device"), ("cuda:99", "no device")])
def test_a_missing_device_is_named(device, message):
    with pytest.raises(SaliencyError, match=message):
        PerturbedPasses(untrained("a3c-gru"), device=device)


def test_it_runs_on_the_plainest_processor_with_nowhere_to_keep_compiled_code(tmp_path):
    shutil.copytree(ROOT / "saliency", tmp_path / "saliency", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "saliency/passes/__pycache__"
    blocked.touch()  # a file in the folder's place stops even root from writing there
    script = (
        "from tests.saliency.test_passes import *; from saliency.passes import kernels;"
        "agent = untrained('a3c-lstm'); found = PerturbedPasses(agent, stride=20)(scene(agent, 7));"
        "print(json.dumps([kernels.LANES, kernels.next_layer.stats.cache_path, found.logits.tolist()]))"
    )
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    environment = os.environ | folders | {"NUMBA_CPU_NAME": "generic", "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lanes, cache_path, logits = json.loads(done.stdout)
    assert (lanes, cache_path) == (16, None)
    agent = untrained("a3c-lstm")
    assert literal.error(np.array(logits), literal.changes(agent, scene(agent, 7), stride=20)[0]) < 2e-5
