"""The names of features and actions, against the state of the environment itself."""

import json
import math
import re
from importlib import import_module

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import WrapperSpec
from PIL import Image, ImageDraw, ImageFont

import agents
from agents.environments import action_names, feature_names, start_game
from agents.environments.gymnasium.making import WRAPPERS
from agents.environments.gymnasium.numbering import with_numbers
from agents.environments.naming import features_of, is_unnamed
from agents.spec import neutral_names
from agents.wording import input_text
from tests.agents.checkpoints import stored_with_names

BINNED_LANDER = "LunarLanderContinuous-v3 {wrappers: [{DiscretizeAction: {bins: 2}}]}"


def played(name, *actions, seed=1):
    """The features by name after those actions, and the environment beneath all wrappers."""
    game = start_game(name, seed=seed)
    for action in actions:
        game.step(game.action_names.index(action))
    return dict(zip(game.feature_names, game.observe().tolist(), strict=True)), game._course.env.unwrapped


def road(name, **config):
    return f"{name} {json.dumps({'kwargs': {'config': config}})}"


def measures(car, own):
    """What each of our words claims of a car. The picture has x to the right and y downward."""
    forward = np.array([math.cos(own.heading), math.sin(own.heading)])
    right = np.array([-forward[1], forward[0]])
    velocity = car.speed * np.array([math.cos(car.heading), math.sin(car.heading)])
    gap, faster = car.position - own.position, velocity - own.speed * forward
    claims = {"present": 1, "facing east": math.cos(car.heading), "facing south": math.sin(car.heading)}
    for words, vector in {
        "position": car.position,
        "speed": velocity,
        "distance": gap,
        "speed difference": faster,
    }.items():
        claims |= {f"{words} east": vector[0], f"{words} south": vector[1]}
    claims |= {"way driven": car.position @ forward, "lane": car.position @ right}
    claims |= {"speed": velocity @ forward, "sideways speed": faster @ right}
    return claims | {"distance ahead": gap @ forward, "lane offset": gap @ right, "speed difference": faster @ forward}


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize(
    "name", ["highway-fast-v0", "merge-v1", "intersection-v0", "roundabout-v1", "u-turn-v1", "two-way-v0"]
)
def test_each_row_of_a_road_s_features_is_true_of_a_car_or_of_what_it_is_called(name, absolute):
    seen = {"type": "Kinematics", "features": ["vy", "x", "presence", "y", "vx", "cos_h", "sin_h"], "vehicles_count": 6}
    seen |= {"absolute": absolute, "normalize": False}
    features, env = played(road(name, observation=seen), *["Keep going"] * (4 if "merge" in name else 1))
    rows = {}
    for label, value in features.items():
        rows.setdefault(label.partition(": ")[0], {})[label.partition(": ")[2]] = value
    rows = {who: row for who, row in rows.items() if row["present"]}
    assert len(rows) > 2
    for who, row in rows.items():
        things = [env.vehicle] if who == "Own car" else env.road.vehicles + env.road.objects * ("obstacle" in who)
        claims = ({words: measures(thing, env.vehicle)[words] for words in row} for thing in things)
        assert any(row == pytest.approx(claim, abs=1e-3) for claim in claims), who


@pytest.mark.parametrize("name", ["highway-fast-v0", "merge-v1", "intersection-v0"])
def test_a_car_s_number_stands_where_its_features_say_that_it_is(name):
    seen = {"type": "Kinematics", "features": ["presence", "x", "y"], "absolute": False, "normalize": False}
    game = start_game(road(name, observation=seen), seed=1)
    config = game._course.env.unwrapped.config
    own = np.multiply(config["centering_position"], (config["screen_width"], config["screen_height"]))
    for _ in range(3):
        game.step(game.action_names.index("Keep going"))
        places = [
            (own + config["scaling"] * np.array(gap))[::-1]
            for present, *gap in game.observe().reshape(5, 3)[1:]
            if present
        ]
        plain, numbered = game.draw(), game.draw_numbered()
        assert len(places) > 1 and (numbered != plain).any()
        assert all(
            _digit_near(numbered, number, place)
            for number, place in enumerate(places, 1)
            if (place > 12).all() and (place < np.subtract(plain.shape[:2], 12)).all()
        )


def test_a_car_beyond_the_picture_has_its_number_at_the_edge_and_covers_no_other():
    picture = with_numbers(np.full((60, 200, 3), 100, np.uint8), [(30, 185), (30, 300), (30, 400), (10, -50)])
    columns = [[column for column in range(12, 189) if _digit_near(picture, n, (30, column))] for n in (1, 3, 2)]
    assert all(columns) and columns == sorted(columns, reverse=True) and _digit_near(picture, 4, (10, 18))


def _digit_near(picture, number, place):
    ImageDraw.Draw(ink := Image.new("L", (16, 16))).text((8, 8), str(number), 255, ImageFont.load_default(16), "mm")
    ink, (row, column) = np.array(ink), np.round(place).astype(int)
    around = picture[max(row - 10, 0) : row + 11, column - 10 : column + 11].min(axis=2)
    windows = np.lib.stride_tricks.sliding_window_view(around, ink.shape)
    return (windows[..., ink > 200] > 150).all(axis=-1).any()


def test_east_is_right_on_the_picture_and_a_car_that_drives_up_it_has_no_sideways_speed():
    features, env = played("intersection-v0")
    assert env.vehicle.speed > 5 and features["Own car: facing south"] == -1
    assert features["Own car: speed south"] < -0.25 and abs(features["Own car: speed east"]) < 1e-6
    env.render()
    (x, y), (east, south) = (env.viewer.sim_surface.pos2pix(metres, metres) for metres in (0, 10))
    assert east > x and south > y


def test_the_features_of_a_car_s_lane_and_route():
    wanted = ["heading", "long_off", "lat_off", "ang_off", "cos_d", "sin_d"]
    seen = {"type": "Kinematics", "features": wanted, "vehicles_count": 1}
    features, env = played(road("roundabout-v1", observation=seen), "Keep going", "Keep going")
    car = env.vehicle
    along, across = car.lane.local_coordinates(car.position)
    way = (car.destination - car.position) / math.dist(car.destination, car.position)
    truth = {"direction": car.heading, "way along its lane": along, "offset within its lane": across}
    truth |= {"angle to its lane": math.remainder(car.heading - car.lane.heading_at(along), math.tau)}
    truth |= {"destination east": way[0], "destination south": way[1]}
    assert features == pytest.approx({f"Own car: {words}": value for words, value in truth.items()}, abs=1e-4)


@pytest.mark.parametrize("name", ["highway-fast-v0", "merge-v1", "exit-v1", "roundabout-v1", "u-turn-v1", "two-way-v0"])
def test_a_change_of_lane_goes_to_the_driver_s_side_on_every_stretch_of_road(name):
    game = start_game(road(name, action={"type": "DiscreteMetaAction"}))
    env, sides = game._course.env.unwrapped, {"Change lane left": set(), "Change lane right": set()}
    car = env.vehicle
    for index, lane in env.road.network.lanes_dict().items():
        heading = lane.heading_at(lane.length / 2)
        for action, found in sides.items():
            car.position, car.target_lane_index, car.route = lane.position(lane.length / 2, 0), index, None
            env.action_type.act(game.action_names.index(action))
            if car.target_lane_index != index:
                target = env.road.network.get_lane(car.target_lane_index)
                gap = target.position(target.local_coordinates(car.position)[0], 0) - car.position
                found.add(np.sign(gap @ [-math.sin(heading), math.cos(heading)]))
    assert sides == {"Change lane left": {-1}, "Change lane right": {1}}


def test_at_a_crossing_the_three_actions_set_the_speed():
    slow, same, fast = (
        played("intersection-v0", "Slow down", action)[1].vehicle.speed
        for action in ("Slow down", "Keep going", "Speed up")
    )
    assert slow < same < fast


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ("{}", 49),
        ("{kwargs: {agent_view_size: 3}}", 9),  # whose layers are moved, since its first side is no longer than they
        ("{wrappers: [{ViewSizeWrapper: {agent_view_size: 5}}, ImgObsWrapper, FlattenObservation]}", 25),
        ("{wrappers: [ImgObsWrapper, {ReshapeObservation: {shape: [3, 7, 7]}}]}", 49),
        ("{wrappers: [FullyObsWrapper, ViewSizeWrapper, {NoDeath: {no_death_types: [lava]}}, ImgObsWrapper]}", 49),
        ("{wrappers: [minigrid.wrappers.FullyObsWrapper, ImgObsWrapper]}", 63),
        ("{kwargs: {width: 7}, wrappers: [FullyObsWrapper, ImgObsWrapper]}", 49),  # as many cells as the view has
    ],
)
def test_each_cell_of_a_grid_holds_what_lies_where_its_name_says(keys, count):
    features, env = played(f"MiniGrid-DistShift1-v0 {keys}", "Turn right", "Go forward", "Turn left", "Go forward")
    assert (len(features), tuple(env.agent_pos), env.agent_dir) == (3 * count, (2, 2), 0)
    for place in {label.partition(": ")[0] for label in features}:
        if cell := re.fullmatch(r"In row (\d+), column (\d+)", place):
            x, y = int(cell[2]) - 1, int(cell[1]) - 1
        else:
            far = {word: int(number) for number, word in re.findall(r"(\d+) (\w+)", place)}
            x, y = 2 + far.get("ahead", 0), 2 + far.get("right", 0) - far.get("left", 0)
        codes = tuple(features[f"{place}: {layer}"] for layer in ("object", "colour", "state"))
        if cell and (x, y) == (2, 2):
            assert codes == (10, 0, env.agent_dir)
        elif 0 <= x < env.width and 0 <= y < env.height:
            assert codes == (thing.encode() if (thing := env.grid.get(x, y)) else (1, 0, 0)), place


def test_a_grid_s_actions_are_its_own_also_where_it_has_only_three():
    _, env = played("MiniGrid-Empty-5x5-v0")
    assert dict(zip(action_names("MiniGrid-Empty-5x5-v0"), (action.name for action in env.actions), strict=True)) == {
        **{"Turn left": "left", "Turn right": "right", "Go forward": "forward", "Pick up": "pickup"},
        **{"Drop": "drop", "Open or use": "toggle", "Done": "done"},
    }
    assert action_names("MiniGrid-Dynamic-Obstacles-5x5-v0") == ("Turn left", "Turn right", "Go forward")


@pytest.mark.parametrize(
    ("name", "actions", "true"),
    [
        ("FrozenLake8x8-v1 {kwargs: {is_slippery: false}}", "Down Down Right Right Up Left", "In row 2, column 2"),
        ("FrozenLake-v1 {kwargs: {is_slippery: false, desc: [SFF, FFG]}}", "Right Down", "In row 2, column 2"),
        ("CliffWalking-v1", "Up Up Right Right Down Left", "In row 3, column 2"),
    ],
)
def test_a_walk_on_a_toy_grid_ends_in_the_cell_of_that_name(name, actions, true):
    assert [label for label, value in played(name, *actions.split())[0].items() if value] == [true]


def test_the_taxi_s_and_the_cards_features():
    features, env = played("Taxi-v4", "Up", "Up", "Up", "Up", "Down", seed=3)
    _, column, passenger, goal = env.decode(env.s)
    colours = {(255, 0, 0): "red", (0, 255, 0): "green", (255, 255, 0): "yellow", (0, 0, 255): "blue"}
    trip = " to ".join(colours[env.locs_colors[stop]] for stop in (passenger, goal))
    assert [label for label, value in features.items() if value] == [f"Row 2, column {column + 1}: {trip}"]
    features, env = played("Blackjack-v1", "Hit", seed=0)
    true = [f"Own sum is {sum(env.player)}", f"Dealer shows {env.dealer[0]}", "No usable ace"]
    assert (len(env.player), [label for label, value in features.items() if value]) == (3, true)


def test_the_names_of_classic_control():
    features, env = played("CartPole-v1", *["Push right"] * 3)
    assert list(features.values()) == pytest.approx(env.state) and features["Cart speed"] > 0
    assert features["Pole turning speed"] < 0
    left, idle, right = (
        played("MountainCar-v0", one)[0]["Speed"] for one in ("Push left", "Do not push", "Push right")
    )
    assert left < idle < right
    # Acrobot's angles grow anticlockwise from straight down.
    (one, env), (other, _) = (played("Acrobot-v1", action) for action in ("Turn clockwise", "Turn anticlockwise"))
    assert one["Lower link: turning speed"] < 0 < other["Lower link: turning speed"]
    assert (one["Upper link: sideways"], one["Lower link: bent"]) == pytest.approx(np.sin(env.state[:2]))


def test_the_racing_car_s_wheels_turn_as_its_actions_say():
    game = start_game("CarRacing-v3 {kwargs: {continuous: false}}")
    car, did = game._course.env.unwrapped.car, {}
    for number, action in enumerate(game.action_names):
        game.step(number)
        # Box2D's angles grow anticlockwise.
        did[action] = (np.sign(car.wheels[0].steer), car.wheels[2].gas > 0, car.wheels[0].brake > 0)
    assert did == {
        "Do nothing": (0, False, False),
        "Steer left": (1, False, False),
        "Steer right": (-1, False, False),
        "Accelerate": (0, True, False),
        "Brake": (0, False, True),
    }


KEEPING = {
    "ClipReward": {"min_reward": 0, "max_reward": 1},
    "FlattenObservation": {},
    "RepeatAction": {"num_repeats": 2},
    "RescaleObservation": {"min_obs": -1, "max_obs": 1},
    "ReshapeObservation": {"shape": [2, 1]},
    "StickyAction": {"repeat_action_probability": 0.5},
    "TimeLimit": {"max_episode_steps": 50},
}
CHANGING = {
    "DelayObservation": {"delay": 1},
    "DiscretizeObservation": {"bins": [2, 1]},  # two cells, as many as there were features
    "FrameStackObservation": {"stack_size": 2},
    "MaxAndSkipObservation": {},
    "TimeAwareObservation": {},
}


@pytest.mark.parametrize("wrapper", KEEPING)
def test_under_a_wrapper_that_keeps_the_names_each_feature_follows_the_state(wrapper):
    name = f"MountainCar-v0 {json.dumps({'wrappers': [{wrapper: KEEPING[wrapper]}]})}"
    games = [played(name, *["Push right"] * steps) for steps in range(1, 6)]
    for index, label in enumerate(("Position", "Speed")):
        pairs = np.array([(features[label], env.state[index]) for features, env in games])
        assert np.corrcoef(pairs.T)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    "name",
    [
        *(f"MountainCar-v0 {json.dumps({'wrappers': [{name: keys}]})}" for name, keys in CHANGING.items()),
        "Blackjack-v1 {wrappers: [{FilterObservation: {filter_keys: [1, 0, 2]}}]}",
        "MiniGrid-Empty-5x5-v0 {kwargs: {size: 7}, wrappers: [SymbolicObsWrapper, ImgObsWrapper]}",
        "MiniGrid-Empty-5x5-v0 {wrappers: [OneHotPartialObsWrapper, ImgObsWrapper]}",
        road("highway-fast-v0", observation={"type": "Kinematics", "order": "shuffled"}),
        road("highway-fast-v0", observation={"type": "TimeToCollision"}),
        "exit-v1",
    ],
)
def test_features_that_we_cannot_vouch_for_are_only_numbered(name):
    assert feature_names(name) == neutral_names("feature", len(start_game(name).observe()))
    assert action_names(name)[0] != "Action 0"


@pytest.mark.parametrize(
    "name",
    [
        BINNED_LANDER,
        "MiniGrid-MemoryS7-v0",
        road("highway-fast-v0", action={"type": "DiscreteAction"}),
        road("highway-fast-v0", manual_control=True),
    ],
)
def test_actions_that_we_cannot_vouch_for_are_only_numbered(name):
    assert action_names(name) == neutral_names("action", len(action_names(name)))
    assert feature_names(name)[0] != "Feature 0"


def test_only_one_wrapper_that_can_be_declared_turns_an_action_into_another():
    classes = [getattr(import_module(module), name) for module, names in WRAPPERS.items() for name in names]
    turning = {each.__name__ for each in classes if issubclass(each, gymnasium.ActionWrapper)}
    assert turning == {"DiscretizeAction", "StickyAction"}  # the second only repeats one, as ice makes one slip


def test_a_plugin_s_wrappers_leave_no_names(request):
    name, delay = "CartPole-v9", WrapperSpec("DelayObservation", "gymnasium.wrappers:DelayObservation", {"delay": 2})
    gymnasium.register(name, gymnasium.spec("CartPole-v1").entry_point, additional_wrappers=(delay,))
    request.addfinalizer(lambda: gymnasium.registry.pop(name))
    assert (feature_names(name)[0], action_names(name)[0]) == ("Feature 0", "Action 0")


def test_the_bundled_agents_have_the_names_that_hold():
    for card in (card for card in agents.catalog.cards() if card.spec.features):
        assert (features_of(card.spec), action_names(card.spec.game)) == (
            card.spec.features,
            card.spec.emulator.actions,
        )
        assert not is_unnamed(card.spec, "feature") and not is_unnamed(card.spec, "action")


@pytest.mark.parametrize(
    ("game", "stored", "numbers"),
    [
        (BINNED_LANDER, ("Steer right", "Do nothing"), (3, 0)),
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", ("Action 2", "Action 0"), (2, 0)),
    ],
)
def test_an_agent_stored_with_other_names_for_its_actions_plays_as_before_and_can_be_renamed(
    game, stored, numbers, tmp_path
):
    old = stored_with_names(tmp_path, game, actions=stored)
    recording, plain = agents.record(old, 0, 6), start_game(game)
    for step in agents.replay(old, recording, 0):
        assert np.array_equal(step.observation, plain.observe())
        plain.step(numbers[step.action])
    assert is_unnamed(old.spec, "action")

    names = list("abcd")[: len(plain.action_names)]
    keys = json.loads(old.spec.game.partition(" ")[2] or "{}") | {"action_names": names}
    named = f"{game.split()[0]} {json.dumps(keys)}"
    new = agents.add("new", tmp_path / "old.safetensors", tmp_path, game=named, play=False).card.spec
    assert new.emulator.actions == tuple(names[number] for number in numbers) and not is_unnamed(new, "action")
    assert agents.record(agents.load("new", tmp_path), 0, 6).actions == recording.actions


def test_an_agent_is_not_added_again_for_a_game_that_differs_in_more_than_names(tmp_path):
    stored_with_names(tmp_path, "CartPole-v1")
    with pytest.raises(agents.AgentError, match="this agent plays CartPole-v1, not"):
        agents.add("new", tmp_path / "old.safetensors", tmp_path, game="CartPole-v1 {steps_per_second: 5}")


def test_a_card_does_not_list_names_that_may_be_false(tmp_path):
    game = "MountainCar-v0 {wrappers: [{DelayObservation: {delay: 5}}]}"
    assert input_text(stored_with_names(tmp_path, game, ("Position", "Speed")).spec) == "2 features without names"
    assert input_text(stored_with_names(tmp_path, "MountainCar-v0").spec) == "2 features: Position; Speed"
