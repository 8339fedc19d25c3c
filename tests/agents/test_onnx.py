"""ONNX agents. What PyTorch computes with the same module is the expected value."""

import copy
import re
from contextlib import chdir

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

import agents
import saliency
from agents import AgentError
from agents.graphs.running import GraphProcess, Limits
from agents.storage import assemble, save
from saliency.errors import SaliencyError
from tests.support import ROOT

pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning"),
]
PLAIN, STABLE_BASELINES = re.findall(
    r"(?s)```python\n(.*?)```", (ROOT / "docs/guides/material/onnx.md").read_text(encoding="utf-8")
)


class Module(nn.Module):
    """Some layers, and any function of them."""

    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.function(*self.layers, *inputs)


def dueling():
    def heads(body, advantage, value, seen):
        hidden = body(seen).relu()
        return value(hidden) + advantage(hidden) - advantage(hidden).mean(dim=1, keepdim=True), value(hidden)

    torch.manual_seed(0)
    return Module(heads, nn.Linear(4, 16), nn.Linear(16, 2), nn.Linear(16, 1))


def export(folder, module, *examples, outputs=("logits",), axes=None):
    names = ["seen", "h", "c"][: len(examples)]
    keys = {"input_names": names, "output_names": [*outputs], "dynamic_axes": axes, "dynamo": False}
    torch.onnx.export(module.eval(), examples, folder / "agent.onnx", **keys)


def added(folder, game="CartPole-v1", **settings):
    agents.add("mine", folder / "agent.onnx", folder, game=game, settings=settings, play=False, replace=True)
    return agents.load("mine", folder)


def played(agent, steps=12):
    return list(agents.replay(agent, agents.record(agent, 3, steps)))


def seen_in(steps):
    return torch.from_numpy(np.stack([step.observation for step in steps]))


def assert_logits(steps, expected):
    np.testing.assert_allclose([step.logits for step in steps], expected.detach(), atol=1e-5)


@pytest.fixture(scope="module")
def duelist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dueling")
    with chdir(folder):
        exec(PLAIN, {"network": dueling(), "env": gymnasium.make("CartPole-v1")})
    return added(folder, value="value")


def test_the_manual_s_recipe_imports_dueling_heads(duelist):
    steps = played(duelist)
    logits, values = dueling()(seen_in(steps))
    assert_logits(steps, logits)
    np.testing.assert_allclose([step.value for step in steps], values.detach()[:, 0], atol=1e-5)
    assert duelist.spec.network.graph.batched


class Extractor(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 8)
        self.layer = nn.Linear(space.shape[0], 8)

    def forward(self, seen):
        return self.layer(seen).sin()


@pytest.mark.parametrize(("game", "shared"), [("CartPole-v1", True), ("Pendulum-v1", False)])
def test_the_manual_s_recipe_imports_a_stable_baselines_agent_whose_zip_is_refused(tmp_path, game, shared):
    keys = {"features_extractor_class": Extractor, "share_features_extractor": shared, "ortho_init": False}
    model = PPO("MlpPolicy", game, policy_kwargs=keys, seed=0)
    model.save(tmp_path / "model.zip")
    with pytest.raises(AgentError, match=r"(?s)feature extractor of its own.*torch\.onnx\.export"):
        agents.add("zip", tmp_path / "model.zip", tmp_path, game=game)
    with chdir(tmp_path):
        exec(STABLE_BASELINES, {"model": model})
    steps = played(added(tmp_path, game, value="value", epsilon=0))
    theirs, _ = model.predict(seen_in(steps).numpy(), deterministic=True)
    np.testing.assert_allclose([step.action for step in steps], theirs, atol=1e-5)
    values = model.policy.predict_values(seen_in(steps)).detach()[:, 0]
    np.testing.assert_allclose([step.value for step in steps], values, atol=1e-5)


def test_a_dqn_is_its_q_net_and_plays_greedily(tmp_path):
    model = DQN("MlpPolicy", "CartPole-v1", buffer_size=1, seed=0)
    export(tmp_path, model.q_net, torch.zeros(1, 4))
    steps = played(added(tmp_path))
    assert [step.action for step in steps] == model.predict(seen_in(steps).numpy(), deterministic=True)[0].tolist()


def test_the_lines_in_the_refusal_of_a_state_dict_export_it(tmp_path):
    torch.save(dueling().state_dict(), tmp_path / "weights.pt")
    with pytest.raises(AgentError) as refusal:
        agents.add("dict", tmp_path / "weights.pt", tmp_path, game="CartPole-v1")
    lines = [line[4:] for line in str(refusal.value).splitlines() if line.startswith("    ")]
    with chdir(tmp_path):
        exec("\n".join(lines), {"torch": torch, "network": dueling(), "env": gymnasium.make("CartPole-v1")})
    steps = played(added(tmp_path))
    assert_logits(steps, dueling()(seen_in(steps))[0])


@pytest.mark.parametrize("axes", [None, {"seen": [0], "h": [1], "c": [1]}], ids=["a batch of one", "any batch"])
def test_an_lstm_carries_both_its_states_through_each_of_several_games(tmp_path, axes):
    def remembering(lstm, head, seen, h, c):
        hidden, (h, c) = lstm(seen[None], (h, c))
        return head(hidden[0]), h, c

    torch.manual_seed(0)
    module, empty = Module(remembering, nn.LSTM(4, 5, num_layers=2), nn.Linear(5, 2)), torch.zeros(2, 1, 5)
    export(tmp_path, module, torch.zeros(1, 4), empty, empty.clone(), outputs=("logits", "h2", "c2"), axes=axes)
    with pytest.raises(AgentError, match=r"inputs seen .*, h .*--state"):
        added(tmp_path)
    agent = added(tmp_path, state=["h", "h2", "c", "c2"])
    assert agent.spec.network.graph.batched == bool(axes)
    steps, (lstm, head) = played(agent), module.layers
    assert_logits(steps, head(lstm(seen_in(steps))[0]))
    together = agent.think(seen_in(steps).numpy(), torch.cat([step.state for step in steps]))
    assert_logits(steps, together.logits)
    np.testing.assert_allclose(together.state[:-1], torch.cat([step.state for step in steps[1:]]), atol=1e-6)


def test_a_graph_that_mixes_the_rows_of_a_batch_is_run_row_by_row(tmp_path):
    module = Module(lambda layer, seen: layer(seen / seen.norm()), nn.Linear(4, 2))
    export(tmp_path, module, torch.ones(1, 4), axes={"seen": [0]})
    agent = added(tmp_path)
    steps = played(agent)
    assert_logits(steps, agent.think(seen_in(steps).numpy(), agent.initial_state(len(steps))).logits)


def test_probabilities_are_sampled_as_they_are(tmp_path):
    module = Module(lambda layer, seen: (9 * layer(seen)).softmax(dim=1), nn.Linear(4, 2))
    export(tmp_path, module, torch.ones(1, 4))
    agent = added(tmp_path)
    steps = played(agent)
    np.testing.assert_allclose([agent.probabilities(s.logits) for s in steps], module(seen_in(steps)).detach(), 1e-4)


@pytest.mark.parametrize("last", [False, True], ids=["floats, stack first", "bytes, stack last"])
def test_a_screen_is_given_as_the_graph_takes_it(tmp_path, last):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(4, 4, 8, 8), nn.ReLU(), nn.Flatten(), nn.Linear(400, 6))
    taking = Module(lambda inner, seen: inner((seen.permute(0, 3, 1, 2) if last else seen) / 255), network)
    example = torch.zeros(1, 84, 84, 4, dtype=torch.uint8) if last else torch.zeros(1, 4, 84, 84)
    export(tmp_path, taking, example, axes={"seen": [0]})
    settings = {"game": "PongNoFrameskip-v4", "atari_wrappers": "CleanRL"}
    if not last:
        with pytest.raises(AgentError, match="--pixels 255"):
            added(tmp_path, **settings)
    agent = added(tmp_path, **settings, **({} if last else {"pixels": 255}))
    steps = played(agent, 30)
    assert_logits(steps, network(seen_in(steps)))
    for method in ("object", "sarfa"):
        scores = saliency.score(
            agent, agents.record(agent, 3, 30), 29, 30, saliency.Explanation(explain=method).scoring
        )
        assert np.abs(scores["actor"]).max() > 0


def test_perturbation_scores_equal_those_of_the_same_weights_in_pytorch(tmp_path):
    ours = agents.load("lunar-lander")
    module = Module(lambda network, seen: network(seen, torch.zeros(0))[:2], ours.network)
    export(tmp_path, module, torch.zeros(1, 8), outputs=("logits", "value"))
    graph, game = added(tmp_path, "LunarLander-v3", value="value", epsilon=0), agents.record(ours, 0, 20)
    scoring = saliency.Explanation(explain="perturbation").scoring
    expected, found = (saliency.score(agent, game, 10, 20, scoring) for agent in (ours, graph))
    for target in ("actor", "critic", "sarfa"):
        np.testing.assert_allclose(found[target], expected[target], atol=1e-3 * expected[target].max())


@pytest.mark.parametrize("method", ["sham", "action-values", "what-if"])
def test_methods_that_only_run_it_forward_work(duelist, method):
    saliency.check_method(method, duelist)


@pytest.mark.parametrize("method", ["gradient", "integrated-gradients", "grad-cam"])
def test_the_other_methods_say_why_they_cannot(duelist, method):
    explanation = saliency.Explanation(explain=method)
    assert "ONNX graph can only be run forward" in explanation.problems(duelist.spec)[0]
    with pytest.raises(SaliencyError, match="only be run forward"):
        saliency.score(duelist, agents.record(duelist, 0, 3), 0, 3, explanation.scoring)


def test_code_that_asks_for_gradients_is_told_that_there_are_none(duelist):
    with pytest.raises(AgentError, match="no gradients"):
        copy.deepcopy(duelist.network)(torch.zeros(1, 4, requires_grad=True), duelist.initial_state())


@pytest.mark.parametrize(
    ("function", "outputs", "settings", "cause"),
    [
        (lambda f, x: f(x) + torch.randn_like(f(x)), ["logits"], {}, "other numbers each time"),
        (lambda f, x: f(x).argmax(dim=1), ["action"], {}, "whole numbers"),
        (lambda f, x: (f(x), -f(x)), ["one", "two"], {}, r"one \(1, 2\), two \(1, 2\).*--output"),
        (lambda f, x: f(x), ["logits"], {"output": "logit"}, "no output 'logit', only logits"),
        (lambda f, x: (f(x), -f(x)), ["one", "two"], {"value": "two"}, "wrong size"),
        (lambda f, x: f(x) / 0, ["logits"], {}, "infinite"),
        (lambda f, x: f(x), ["logits"], {"game": "Acrobot-v1"}, "gives 6 features"),
        (lambda f, x: f(x)[:, :1], ["logits"], {}, "has 1 numbers.*need 2"),
        (lambda f, x: f(x), ["logits"], {"state": ["seen"]}, "an input and then its output"),
        (lambda f, x: f(x), ["logits"], {"pixels": 255}, "no setting pixels"),
        (lambda f, x: f(x), ["logits"], {"game": "pong"}, "gives 4 grey frames of 84 x 84"),
    ],
)
def test_a_graph_that_would_be_another_agent_is_refused(tmp_path, function, outputs, settings, cause):
    export(tmp_path, Module(function, nn.Linear(4, 2)), torch.zeros(1, 4), outputs=outputs)
    with pytest.raises(AgentError, match=cause):
        added(tmp_path, **settings)
    assert not list(tmp_path.glob("*.safetensors"))


def model_of(nodes, *weights):
    seen, logits = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("seen", "logits"))
    graph = helper.make_graph(nodes, "agent", [seen], [logits], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9).SerializeToString()


def in_a_branch(*nodes):
    result = helper.make_tensor_value_info("inner", TensorProto.FLOAT, None)
    branch = helper.make_graph(nodes, "branch", [], [result])
    return model_of([helper.make_node("If", ["seen"], ["logits"], then_branch=branch, else_branch=branch)])


def kept_elsewhere():
    tensor = numpy_helper.from_array(np.zeros((4, 2), np.float32), "w")
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    tensor.ClearField("raw_data")
    return tensor


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (model_of([helper.make_node("MatMul", ["seen", "w"], ["logits"])], kept_elsewhere()), "external data"),
        (in_a_branch(helper.make_node("Constant", [], ["inner"], value=kept_elsewhere())), "external data"),
        (model_of([helper.make_node("Gelu", ["seen"], ["logits"], domain="com.microsoft")]), "'com.microsoft.Gelu'"),
        (in_a_branch(helper.make_node("Mine", ["seen"], ["inner"])), "custom operator 'Mine'"),
        (model_of([helper.make_node("Relu", ["seen"], ["logits"])])[:-9], "cut short"),
    ],
    ids=["weights elsewhere", "a constant elsewhere", "an operator", "an operator in a branch", "cut short"],
)
def test_what_names_a_file_or_custom_code_is_refused(tmp_path, content, cause):
    (tmp_path / "agent.onnx").write_bytes(content)
    (tmp_path / "weights.bin").write_bytes(bytes(32))
    with chdir(tmp_path), pytest.raises(AgentError, match=cause):
        added(tmp_path)


def test_a_graph_inside_our_own_format_is_checked_too(duelist, tmp_path):
    content = model_of([helper.make_node("MatMul", ["seen", "w"], ["logits"])], kept_elsewhere())
    spec = duelist.spec.model_dump()
    spec["network"]["graph"]["length"] = len(content)
    weights = {"graph": torch.tensor(list(content), dtype=torch.uint8)}
    save(assemble("theirs", type(duelist.spec)(**spec), weights), tmp_path / "theirs.safetensors")
    with pytest.raises(AgentError, match="external data"):
        agents.add("mine", tmp_path / "theirs.safetensors", tmp_path / "agents")


def test_a_graph_that_never_ends_is_stopped():
    info = helper.make_tensor_value_info
    flags = {name: info(name, TensorProto.BOOL, []) for name in ("going", "still")}
    values = {name: info(name, TensorProto.FLOAT, None) for name in ("before", "after")}
    nodes = [helper.make_node("Identity", ["going"], ["still"]), helper.make_node("Sin", ["before"], ["after"])]
    inputs = [info("turn", TensorProto.INT64, []), flags["going"], values["before"]]
    body = helper.make_graph(nodes, "body", inputs, [flags["still"], values["after"]])
    loop = helper.make_node("Loop", ["", "yes", "seen"], ["logits"], body=body)
    process = GraphProcess(model_of([loop], numpy_helper.from_array(np.array(True), "yes")), limits=Limits(seconds=0.5))
    with pytest.raises(AgentError, match=r"no answer within 0\.5 seconds"):
        process.run(["logits"], [{"seen": np.zeros(1, np.float32)}])
    assert not process.alive


def test_a_graph_that_needs_too_much_memory_is_refused():
    nodes = [helper.make_node("Expand", ["seen", "size"], ["big"]), helper.make_node("ReduceMax", ["big"], ["logits"])]
    process = GraphProcess(model_of(nodes, numpy_helper.from_array(np.array([2**29]), "size")))
    with pytest.raises(AgentError, match="more than 1,024 MB"):
        process.run(["logits"], [{"seen": np.zeros(1, np.float32)}])
    process.stop()


def test_a_state_that_comes_out_smaller_is_refused(tmp_path):
    module = Module(lambda layer, seen, h: (layer(seen) + h[:, :1], h[:, :2]), nn.Linear(4, 2))
    export(tmp_path, module, torch.zeros(1, 4), torch.zeros(1, 3), outputs=("logits", "h2"))
    with pytest.raises(AgentError, match="must be as large as its input"):
        added(tmp_path, state=["h", "h2"])


def test_a_graph_that_fails_as_it_runs_gives_the_runtime_s_words():
    process = GraphProcess(model_of([helper.make_node("MatMul", ["seen", "seen"], ["logits"])]))
    with pytest.raises(AgentError, match=r"ONNX Runtime cannot run the graph: .*MatMul"):
        process.run(["logits"], [{"seen": np.zeros((2, 3), np.float32)}])
    process.stop()
