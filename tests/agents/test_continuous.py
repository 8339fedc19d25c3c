"""Continuous actions. Stable-Baselines3's own `predict` and Gymnasium's own games are the expected values."""

import hashlib

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, TQC
from stable_baselines3 import A2C, DDPG, PPO, SAC, TD3

import agents
from agents import AgentError, Recording, Selection
from agents.catalog import find
from agents.environments import start_game
from agents.environments.naming import is_unnamed
from agents.moments.disagreements import choose_disagreements
from agents.selection import FAILURE, SAFE
from agents.wording import card_text
from tests.support import public_data

LANDER = "LunarLanderContinuous-v3"
SMALL = {"buffer_size": 1}


def imported(folder, file, game, name="mine"):
    agents.add(name, file, folder, game=game, play=False)
    return agents.load(name, folder)


def steps_of(agent, count=25):
    return list(agents.replay(agent, agents.record(agent, 3, count)))


@pytest.mark.parametrize(
    ("algorithm", "game", "keys", "policy"),
    [
        (PPO, "Pendulum-v1", {}, {}),
        (PPO, "Pendulum-v1", {"use_sde": True}, {"squash_output": True}),
        (A2C, LANDER, {"use_sde": True}, {}),
        (SAC, LANDER, SMALL, {"net_arch": {"pi": [8], "qf": [6, 5]}}),
        (SAC, "Pendulum-v1", SMALL | {"use_sde": True}, {"net_arch": [8, 8]}),
        (SAC, "Pendulum-v1", SMALL | {"use_sde": True}, {"net_arch": [8], "clip_mean": 0.5}),
        (SAC, "Pendulum-v1", SMALL | {"use_sde": True}, {"net_arch": [8], "clip_mean": 0}),
        (TD3, "Pendulum-v1", SMALL, {"net_arch": [8, 8], "activation_fn": torch.nn.ELU}),
        (DDPG, LANDER, SMALL, {"net_arch": [8]}),
        (TQC, LANDER, SMALL | {"use_sde": True}, {"net_arch": [8, 8], "n_critics": 3}),
    ],
)
def test_an_imported_agent_acts_and_values_as_in_stable_baselines(tmp_path, algorithm, game, keys, policy):
    model = algorithm("MlpPolicy", game, policy_kwargs=policy, seed=0, **keys)
    for weights in model.policy.parameters():  # large enough that some actions are clipped, and some not
        torch.nn.init.normal_(weights, std=1.2 / weights.shape[-1] ** 0.5)
    model.save(tmp_path / "model.zip")
    steps = steps_of(imported(tmp_path, tmp_path / "model.zip", game), 60)
    seen = torch.from_numpy(np.stack([step.observation for step in steps]))
    actions, _ = model.predict(seen.numpy(), deterministic=True)
    np.testing.assert_allclose([step.action for step in steps], actions, atol=1e-5)
    if hasattr(model, "critic"):
        rated = model.critic(seen, torch.from_numpy(model.policy.scale_action(actions)))
        values = (torch.cat(rated, dim=1) if isinstance(rated, tuple) else rated.flatten(1)).mean(dim=1)
    else:
        values = model.policy.predict_values(seen)[:, 0]
    np.testing.assert_allclose([step.value for step in steps], values.detach(), atol=1e-4)


@pytest.mark.parametrize(
    ("file", "game", "score"),
    [("ppo-LunarLanderContinuous-v2", LANDER, 271.7), ("sac-Pendulum-v1", "Pendulum-v1", -142.6)],
)
def test_the_zoo_s_agents_score_as_in_a_plain_loop_over_their_weights(tmp_path, file, game, score):
    agent = imported(tmp_path, public_data(f"sb3/{file}.zip"), game)
    assert agents.evaluate(agent, 20, 0).mean == pytest.approx(score, abs=0.05)


@pytest.mark.parametrize(
    ("algorithm", "trained_on", "game", "cause"),
    [
        (PPO, LANDER, "LunarLander-v3", "has discrete actions"),
        (PPO, "MountainCar-v0", "MountainCarContinuous-v0", "has continuous actions"),
        (PPO, gymnasium.wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), -1, 1), "Pendulum-v1", "rescaled"),
        (ARS, "Pendulum-v1", "Pendulum-v1", "whether they are squashed"),
    ],
)
def test_a_checkpoint_with_other_actions_is_refused(tmp_path, algorithm, trained_on, game, cause):
    algorithm("MlpPolicy", trained_on).save(tmp_path / "model.zip")
    with pytest.raises(AgentError, match=cause):
        imported(tmp_path, tmp_path / "model.zip", game)


def test_a_stored_recording_replays_the_game_that_gymnasium_plays_with_its_actions():
    agent = agents.load("pendulum-steady")
    recording = Recording.model_validate_json(agents.record(agent, 5, 12).model_dump_json())
    env = gymnasium.make("Pendulum-v1")
    seen, _ = env.reset(seed=5)
    for step in agents.replay(agent, recording):
        np.testing.assert_array_equal(step.observation, seen)
        for _ in range(4):
            seen, *_ = env.step(np.array(step.action, np.float32))
    assert len({recording.key(stop) for stop in range(13)}) == 13


def test_a_discrete_recording_keeps_its_key():
    key = Recording(agent="a", seed=1, actions=[0, 3, 255]).key(3)
    assert key == hashlib.sha256(b"a:1:\x00\x03\xff").hexdigest()


def test_the_words_for_the_directions_are_true_of_the_games():
    def after(game, action, steps=1):
        played = start_game(game, seed=0)
        for _ in range(steps):
            played.step(action)
        return played

    pushed = {end: after("Pendulum-v1", (torque,), 2) for end, torque in (("less", -2.0), ("more", 2.0))}
    angles = {}
    for end, game in pushed.items():
        rows, columns = np.nonzero((game.draw() == (204, 77, 77)).all(axis=2))
        far = np.hypot(rows - 250, columns - 250) > 90
        angles[end] = np.arctan2(250 - rows[far].mean(), columns[far].mean() - 250)  # It grows anticlockwise.
        assert game.observe()[0] == pytest.approx(np.sin(angles[end]), abs=0.05)
    assert angles["more"] > angles["less"]
    assert pushed["more"].dimensions[0].ends == ("turn clockwise", "turn anticlockwise")
    assert pushed["more"].feature_names[0] == "Height"
    # At full strength, the lander's engines do what its discrete actions of the same names do.
    for action, number in (((-1.0, -1.0), 1), ((1.0, 0.0), 2), ((-1.0, 1.0), 3), ((-1.0, 0.4), 0)):
        np.testing.assert_allclose(
            after(LANDER, action).observe(), after("LunarLander-v3", number).observe(), atol=1e-6
        )
    assert start_game(LANDER).dimensions[1].ends == ("steer left", "steer right")
    assert (
        after("MountainCarContinuous-v0", (1.0,)).observe()[1] > after("MountainCarContinuous-v0", (-1.0,)).observe()[1]
    )


def test_dimensions_take_the_declared_names_and_keep_the_game(tmp_path):
    old = agents.load("pendulum-steady")
    game = old.spec.game.replace("{", '{"action_names": ["Motor"], "action_ends": [["one way", "other way"]], ', 1)
    new = imported(tmp_path, agents.catalog.find("pendulum-steady").path, game)
    assert (new.action_space.dimensions[0].name, new.action_space.options) == ("Motor", ("one way", "other way"))
    assert agents.record(new, 0, 5).actions == agents.record(old, 0, 5).actions
    assert not is_unnamed(new.spec, "action")


def test_ppo_learns_to_push_the_way_that_is_rewarded(tmp_path):
    game = "Pendulum-v1 {kwargs: {g: 0}}"
    recipe = agents.Recipe(game=game, steps=8000, discount=0.5, reward=("points=0", "feature:Turning speed=-5"))
    agents.train("new", recipe, tmp_path)
    assert np.mean([step.action for step in steps_of(agents.load("new", tmp_path))]) < -0.4  # It starts at 0.
    with pytest.raises(AgentError, match="DQN needs a list of actions"):
        agents.train("other", agents.Recipe(game=game, algorithm="dqn"), tmp_path)


def test_the_answer_of_a_moment_is_the_direction_of_the_action_chosen_on_its_last_frame():
    agent = agents.load("pendulum-steady")
    found = agents.choose_moments(agent, Selection(select="random", count=6, seconds=1, replays=5))
    assert found.options == ("turn clockwise", "turn anticlockwise")
    torques = [moment.recording.actions[moment.stop - 1][0] for moment in found.moments]
    assert [moment.answer for moment in found.moments] == [found.options[torque > 0] for torque in torques]
    assert (sum(torque > 0.4 for torque in torques), sum(torque < -0.4 for torque in torques)) == (3, 3)


def test_highlights_go_by_the_critic():
    agent, keys = agents.load("pendulum-steady"), {"select": "highlights", "count": 3, "seconds": 1}
    with pytest.raises(AgentError, match="importance: critic"):
        agents.choose_moments(agent, Selection(**keys), predicted=False)
    assert len(agents.choose_moments(agent, Selection(**keys, importance="critic"), predicted=False).moments) == 3


def test_two_agents_part_where_their_actions_lie_far_apart():
    one = agents.load("pendulum-steady")
    weights = {key: -its if key.startswith("actor.") else its for key, its in one.network.state_dict().items()}
    mirrored = agents.storage.assemble("mirrored", one.spec, weights)
    sets = choose_disagreements(one, mirrored, Selection(select="disagreements", count=2, seconds=2))
    for pair in zip(*(found.moments for found in sets), strict=True):
        actions = np.array([moment.recording.actions[: moment.stop] for moment in pair])[..., 0]
        first, second = actions[:, (actions[0] != actions[1]).argmax()]
        assert first == pytest.approx(-second, abs=1e-5)
        assert abs(first - second) >= 0.8


def test_failures_of_a_continuous_agent_end_in_a_crash(tmp_path):
    file, keys = public_data("sb3/ppo-LunarLanderContinuous-v2.zip"), {"game": LANDER, "play": False}
    agents.add("clumsy", file, tmp_path, settings={"epsilon": 0.6}, **keys)
    agent = agents.load("clumsy", tmp_path)
    found = agents.choose_moments(agent, Selection(select="failures", count=2, seconds=1, replays=5, stability=0.6))
    rewards = {
        moment.answer: [step.reward for step in agents.replay(agent, agents.record(agent, moment.recording.seed))][
            moment.stop : moment.stop + 25
        ]
        for moment in found.moments
    }
    assert [-100 in rewards[answer] for answer in (FAILURE, SAFE)] == [True, False]


def test_an_agent_tells_its_ranges_and_the_asked_direction_and_has_no_chances(tmp_path):
    PPO("MlpPolicy", LANDER, seed=0).save(tmp_path / "model.zip")
    agent = imported(tmp_path, tmp_path / "model.zip", LANDER)
    assert "Main engine from -1 to 1, Side engines from -1 to 1" in card_text(find("mine", tmp_path))
    asked = [agent.action_space.asking(name).directed for name in (None, "side ENGINES", "*")]
    assert [[one.name for one in each] for each in asked] == [["Main engine"], ["Side engines"], []]
    with pytest.raises(AgentError, match=r"the chance of an action needs .* continuous"):
        agent.probabilities(np.zeros(2))
    with pytest.raises(AgentError, match=r"agreement with a teacher needs .* continuous"):
        agents.evaluate(agent, 1, teacher=agent)
    with pytest.raises(AgentError, match=r"distillation needs .* continuous"):
        agents.train("pupil", agents.Recipe(teacher="mine"), tmp_path)


def test_an_action_that_is_no_number_stops_the_game(tmp_path):
    TD3("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [4]}, **SMALL).save(tmp_path / "model.zip")
    agent = imported(tmp_path, tmp_path / "model.zip", "Pendulum-v1")
    agent.network.actor.bias[0] = np.nan
    with pytest.raises(AgentError, match="an action that is not a number"):
        agents.record(agent, 0, 1)


def test_critics_of_different_depths_are_refused(tmp_path):
    model = TD3("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [4]}, **SMALL)
    model.critic.qf1.append(torch.nn.Linear(1, 1))
    model.save(tmp_path / "model.zip")
    with pytest.raises(AgentError, match="not rows of dense layers of one depth"):
        imported(tmp_path, tmp_path / "model.zip", "Pendulum-v1")
