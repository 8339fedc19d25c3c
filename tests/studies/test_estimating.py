"""Studies of continuous actions. The recordings' frames tell their step, and so which action is the key."""

import numpy as np
import pytest
import torch

import agents
import saliency
from agents.playing.typical import typical
from agents.spec import Dimension
from studies.contracts import check_task
from studies.errors import BadAnswer, InvalidStudy
from studies.studyfile import load
from studies.tasks import TASKS, Scene
from tests import kit, recorded

DIMENSIONS = [
    {"name": "Wheel", "low": -10, "high": 10, "less": "steer left", "more": "steer right"},
    {"name": "Pedal", "low": 0, "high": 1},
]
ESTIMATE = {"task": "estimate-action", "clips": "main"}
SCENE = Scene(dimensions=[Dimension(**one) for one in DIMENSIONS], action=(4, 0.5))


def drive():
    """At step t the wheel is at t / 5, to the left on odd steps, and the pedal at t / 100."""
    steps = np.arange(60)
    return recorded.game(0) | {"actions": np.stack([steps / 5 * (-1) ** steps, steps / 100], axis=1)}


def write_drive(folder, blocks=(ESTIMATE,), game=None, **keys):
    clips = {"recordings": "games", "dimensions": DIMENSIONS, "fps": 10, "seconds": 0.5} | keys
    return recorded.write_study(folder, [game or drive()], clips={"main": clips}, blocks=list(blocks))


def at(*steps):
    return [{"game": "game-0", "step": step} for step in steps]


def test_the_error_is_the_mean_share_of_the_ranges():
    task = TASKS["estimate-action"]()
    assert task.take(SCENE, False, [-1, 0.75]) == {"response": "[-1, 0.75]", "abs_error": 0.25, "correct": False}
    assert task.take(SCENE, False, [4, 0.8]) == {"response": "[4, 0.8]", "abs_error": 0.15, "correct": True}
    for sent in ([4], [4, 1.1], [4, "0.5"], [4, True], [4, 0.5, 0]):
        with pytest.raises(BadAnswer):
            task.take(SCENE, False, sent)
    check_task("estimate-action", SCENE)
    assert task.context(SCENE, False) == task.context(SCENE.model_copy(update={"action": (-3, 0)}), False)


def test_the_key_is_the_action_chosen_on_the_last_frame_and_blind_rules_are_measured(database, tmp_path):
    protocol = recorded.rendered(write_drive(tmp_path, at=at(20, 31, 57)))
    items = recorded.items(protocol)
    assert [recorded.places(recorded.panels(item)[0])[-1] for item in items] == [(0, 20), (0, 31), (0, 57)]
    assert [item.scene["action"] for item in items] == [[4, 0.2], [-6.2, 0.31], [-10, 0.57]]  # -11.4 is out of range
    # The step before had the wheel at -3.8, 6 and 10, and the pedal 0.01 lower: (39.0 + 61 + 100 + 3) / 600.
    # The medians are -6.2 and 0.31: (51 + 11 + 0 + 0 + 19 + 26) / 600.
    assert protocol.findings["blind_scores"] == {
        "main": {"the same again (mean abs_error 0.34)": 0, "the usual value (mean abs_error 0.18)": 0.333333333}
    }


@pytest.mark.parametrize(
    ("dimension", "options"), [({}, ["steer left", "steer right"]), ({"dimension": "pedal"}, None)]
)
def test_a_prediction_asks_for_the_direction_of_one_dimension(database, tmp_path, dimension, options):
    chosen = {"count": 4} if options else {"at": at(20)}
    protocol = recorded.rendered(write_drive(tmp_path, [kit.TRIALS], **chosen, **dimension))
    for item in recorded.items(protocol):
        _, step = recorded.places(recorded.panels(item)[0])[-1]
        assert item.scene["options"] == (options or ["Pedal −", "Pedal +"])
        assert item.scene["answer"] == (options[1 - step % 2] if options else "Pedal −")
        assert step > 10 and "values" not in item.scene


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"dimension": "Brake"}, "no dimension 'Brake', only Wheel, Pedal"),
        ({"actions": ["a", "b"]}, "not both"),
        ({"dimensions": DIMENSIONS[:1]}, "one number for each of the set's 1 `dimensions`"),
        ({"game": drive() | {"actions": np.full((60, 2), np.nan)}}, "NaN"),
        ({"horizon": 1}, "leave out the set's `horizon`"),
        ({"select": "decisive"}, "needs each action's value"),
        (
            {
                "dimensions": [{"name": f"Joint {n}", "low": 0, "high": 1} for n in range(9)],
                "game": drive() | {"actions": np.zeros((60, 9))},
            },
            "up to 8 dimensions, and not 9",
        ),
    ],
)
def test_recordings_that_do_not_fit_are_refused(tmp_path, keys, cause):
    with pytest.raises(InvalidStudy, match=cause):
        load(write_drive(tmp_path, **keys))


@pytest.mark.parametrize(
    ("clips", "level", "cause"),
    [
        ({"agent": "lunar-lander"}, None, "needs an agent or recordings with continuous actions"),
        ({"dimension": "Brake"}, None, "leave out the set's `dimension`"),
        *(({}, {"explain": name}, f"{name} needs a list of actions") for name in ("sarfa", "action-values", "what-if")),
    ],
)
def test_what_does_not_suit_an_agent_s_actions_is_refused(tmp_path, clips, level, cause):
    keys = {"clips": {"main": {"agent": "pendulum-steady"} | clips}, "conditions": {"levels": {"one": level}}}
    with pytest.raises(InvalidStudy, match=cause):
        load(kit.write_study(tmp_path, items=0, flow=[{"trials": ESTIMATE}], **keys))


def test_explanations_score_the_change_in_the_action():
    """For an agent whose action is W x, in which the two dimensions range over 2 and 2."""
    game = "LunarLanderContinuous-v3"
    weights = torch.linspace(-0.08, 0.08, 16).reshape(2, 8)
    spec = agents.spec.AgentSpec(
        game=game,
        network={"kind": "mlp", "actions": 2, "channels": 8, "layers": {"activation": "ReLU"}, "bound": {}},
        emulator=agents.environments.fixed_settings(game),
        features=agents.environments.feature_names(game),
        epsilon=0,
    )
    rest = {"actor.bias": torch.zeros(2), "standardise.mean": torch.zeros(8), "standardise.spread": torch.ones(8)}
    agent = agents.storage.assemble("linear", spec, {"actor.weight": weights} | rest)
    recording, usual, weights = agents.record(agent, 0, 21), typical(agent), weights.numpy()
    [step] = agents.replay(agent, recording, 20)
    action, away = np.array(step.action), step.observation - usual.mean
    expected = {
        "perturbation": 0.5 * np.square(weights * away).sum(axis=0),
        "gradient": np.linalg.norm(weights, axis=0) * usual.spread,
        "integrated-gradients": action / np.linalg.norm(action) @ weights * away,
    }
    for method, scores in expected.items():
        found = saliency.score(agent, recording, 20, 21, saliency.Explanation(explain=method).scoring)
        [name] = (name for name, array in found.arrays.items() if array.dtype.kind == "f")
        np.testing.assert_allclose(found[name][0], scores, rtol=1e-3, atol=1e-8)


def test_a_set_that_a_blind_rule_answers_is_refused_unless_the_limit_is_lifted(database, tmp_path):
    steady = drive() | {"actions": np.tile([0, 0.5], (60, 1))}
    assert "It works with `blind_limit: 1" in kit.render(write_drive(tmp_path / "a", game=steady, count=2)).error
    protocol = recorded.rendered(write_drive(tmp_path / "b", game=steady, count=2, blind_limit=1))
    assert [item.scene["action"] for item in recorded.items(protocol)] == [[0, 0.5]] * 2


def test_the_search_finds_the_few_moments_that_blind_rules_miss(database, tmp_path):
    """The wheel rests in the middle, but for two steps. Only those and the steps after them are not the same again."""
    actions = np.tile([0.0, 0.5], (60, 1))
    actions[[21, 43], 0] = -9, 9
    protocol = recorded.rendered(write_drive(tmp_path, game=drive() | {"actions": actions}, count=4))
    assert {-9, 9} <= {item.scene["action"][0] for item in recorded.items(protocol)}
    assert max(protocol.findings["blind_scores"]["main"].values()) == 0.5


def test_a_set_cannot_serve_both_estimates_and_directions(database, tmp_path):
    protocol = kit.render(write_drive(tmp_path, [ESTIMATE, kit.TRIALS | {"name": "again"}], count=2))
    assert "estimate-action and predict-action need different moments" in protocol.error


def test_decisive_estimates_are_where_an_agent_leaves_its_usual_action(database, tmp_path):
    clips = {"main": {"agent": "pendulum-steady", "count": 2, "seconds": 0.5, "replays": 5}}
    file = kit.write_study(tmp_path, 0, clips=clips, conditions={"levels": {"one": None}}, flow=[{"trials": ESTIMATE}])
    agent = agents.load("pendulum-steady")
    for item in recorded.items(recorded.rendered(file)):
        [span] = item.recipe["spans"]
        *_, now = agents.record(agent, span["seed"], span["stop"]).actions
        assert item.scene["action"] == pytest.approx(now, abs=1e-4)
        assert abs(now[0] - np.median(agents.record(agent, span["seed"]).actions)) > 0.1


def test_chosen_moments_that_a_blind_rule_answers_get_a_warning(database, tmp_path):
    """The actions creep, so the last one is always near. The middle one of three is far from the other two."""
    creeping = drive() | {"actions": np.linspace([-10, 0], [10, 1], 60)}
    warnings = recorded.rendered(write_drive(tmp_path, game=creeping, at=at(5, 30, 55))).findings["warnings"]
    [warning] = (one for one in warnings if "the rule" in one)
    assert "“the same again (mean abs_error 0.02)” gets 100% of the clips in main right" in warning  # 1 / 59


def test_the_method_says_which_direction_was_asked_and_what_counted_as_none(tmp_path):
    bundle = load(write_drive(tmp_path, [kit.TRIALS], dimensions=[DIMENSIONS[0] | {"idle": 0.15}, DIMENSIONS[1]]))
    said = " ".join(bundle.study.clips["main"].describe(bundle.deck(bundle.study.blocks[0])))
    assert "the direction of “Wheel”. Actions within 15% of its range from the middle were not asked about." in said
