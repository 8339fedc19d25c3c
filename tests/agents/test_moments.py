"""Answers are checked against RAM, which the choice of moments does not read positions from."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binom

import agents
from agents import AgentError, Selection, choose_moments
from agents.environments import moves_in
from agents.environments.atari.ms_pacman import COLUMNS, ROWS, nearest_crossing
from agents.environments.atari_emulator import Emulator
from agents.moments.disagreements import choose_disagreements, choose_forks, find_forks
from agents.moments.matched import matched_games
from agents.playing import Player, step_together
from agents.selection import MomentSet
from agents.spec import AgentSpec, EmulatorSettings, NetworkSpec, Preprocessing
from tests.agents.checkpoints import stored_with_names
from tests.agents.scripted import Jumpy, scripted, wanderer
from tests.support import watching

PADDLE, BALL = 72, 99  # their columns in Breakout's RAM; the paddle's centre is 9 further right on that scale
SWEEP = ["LEFT"] * 24 + ["RIGHT"] * 24
STEADY = EmulatorSettings(frame_skip=(4, 4))
FEW = {"seconds": 1, "replays": 5, "blind_limit": 1}
# The junctions of the first maze in RAM's coordinates, model-labelled from a screenshot. Its axis is column 88.
LEFT_HALF = {26: [26, 42, 58, 66], 50: [26, 66], 74: [26, 66], 98: [26, 58, 66, 74], 122: [26, 42, 74]}
LEFT_HALF |= {134: [74], 158: [42, 74]}
JUNCTIONS = {row: [*columns, *(176 - column for column in columns)] for row, columns in LEFT_HALF.items()}


def rams(agent, recording):
    """RAM and lives at each step."""
    emulator, seen = Emulator(agent.spec.game, agent.spec.emulator, recording.seed), []
    for action in recording.actions:
        seen.append([*emulator.ram.tolist(), emulator.lives])
        emulator.step(action)
    return np.array(seen)


def side(distance):
    return "right" if distance > 0 else "left"


def overlap(a, b):
    return a.recording.seed == b.recording.seed and a.start < len(b.recording) and b.start < len(a.recording)


def keys(chosen):
    return [moment.key for moment in chosen.moments]


@pytest.fixture(scope="module")
def breakout():
    return agents.load("breakout")


@pytest.fixture(scope="module")
def four(breakout):
    return choose_moments(breakout, Selection(count=4))


@pytest.fixture(scope="module")
def four_rams(breakout, four):
    return [rams(breakout, moment.recording) for moment in four.moments]


def test_answers_are_the_paddles_net_move_after_the_clip(four, four_rams):
    for moment, ram in zip(four.moments, four_rams, strict=True):
        assert (moment.stop - moment.start, len(ram) - moment.stop) == (80, 12)
        move = ram[-1, PADDLE] - ram[moment.stop - 1, PADDLE]
        assert side(move) == moment.answer
        assert abs(move) >= 8


def test_answers_are_balanced_and_clips_come_apart_from_several_games(four):
    assert Counter(moment.answer for moment in four.moments) == {"left": 2, "right": 2}
    assert len({moment.recording.seed for moment in four.moments}) == 4
    assert not any(overlap(a, b) for a, b in combinations(four.moments, 2))
    assert MomentSet.model_validate_json(four.model_dump_json()) == four


def test_no_life_is_lost_in_a_clip(four, four_rams):
    assert all(len(set(ram[moment.start :, -1])) == 1 for moment, ram in zip(four.moments, four_rams, strict=True))


def test_blind_rules_score_as_reported_and_within_the_limit(four, four_rams):
    hits = Counter()
    for moment, ram in zip(four.moments, four_rams, strict=True):
        paddle, ball = ram[moment.stop - 1, [PADDLE, BALL]]
        before, paddle = min(ram[moment.stop - 4, PADDLE], 187) - 39, min(paddle, 187) - 39
        leads = {
            "toward the ball": ball - 48 - paddle,
            "toward the centre": 80 - paddle,
            "keeps going": paddle - before,
        }
        for rule, lead in leads.items():
            if abs(lead) > 4:  # the screen hides part of the paddle at the right wall
                assert moment.blind[rule] == side(lead), rule
            hits[rule] += (moment.blind[rule] == moment.answer) if moment.blind[rule] else 0.5
    assert {rule: four.blind_scores[rule] for rule in hits} == pytest.approx({r: n / 4 for r, n in hits.items()})
    assert sum(rule.endswith("(fitted on other games)") for rule in four.blind_scores) == 1
    assert min(hits.values()) / 4 >= 0.3 and max(four.blind_scores.values()) <= 0.7


def test_cues_are_the_places_and_motions_that_ram_holds(four, four_rams):
    for moment, ram in zip(four.moments, four_rams, strict=True):
        ball, cues = ram[: moment.stop, BALL] - 48, moment.cues
        assert cues["the paddle's x"] == pytest.approx(min(ram[moment.stop - 1, PADDLE], 187) - 39, abs=4)
        assert cues["the ball's x"] == pytest.approx(ball[-1], abs=2)
        assert cues["the ball's x minus the paddle's"] == cues["the ball's x"] - cues["the paddle's x"]
        assert cues["the change in the ball's x over 0.5 s"] == pytest.approx(ball[-1] - ball[-11], abs=2)


@pytest.mark.parametrize(
    ("game", "place", "speed", "landing"),
    [
        ("breakout", (149, 60), (4, 2), 80),  # 40 rows down, and half as far across
        ("breakout", (149, 20), (4, -4), 36),  # 12 to the left wall, and 28 back
        ("breakout", (100, 30), (-2, 1), 30 + (10 + 99) / 2),  # up to the bricks first
        ("breakout", (100, 30), (0, 1), None),
        ("pong", (184, 110), (3, 3), 174),  # 10 to the lower wall, and 20 back
    ],
)
def test_a_ball_lands_where_geometry_says(game, place, speed, landing):
    assert moves_in(game).court.landing(place, speed) == landing


def test_answers_come_back_in_fresh_replays(breakout, four):
    players, agreed = [Player(breakout, 0) for _ in range(10)], []
    for moment in four.moments:
        assert moment.stability >= 0.9
        leader = Player(breakout, moment.recording.seed)
        for action in moment.recording.actions[: moment.stop]:
            leader.step(action)
        for seed, player in enumerate(players):
            player.restore(leader.save(), seed)
        for _ in range(11):
            step_together(players)
        origin = int(leader.emulator.ram[PADDLE])
        agreed += [side(int(player.emulator.ram[PADDLE]) - origin) == moment.answer for player in players]
    assert np.mean(agreed) >= 0.85


def test_the_seed_decides_the_set_and_a_rejection_changes_one_place():
    agent, selection = scripted("space_invaders", SWEEP), Selection(count=3, **FEW, episodes=2)
    reported = []
    first = choose_moments(agent, selection, progress=lambda *both: reported.append(both))
    assert reported == sorted(reported)
    assert reported[-1] == (3, 3)

    second = choose_moments(agent, selection, rejected={keys(first)[1]})
    assert (second.moments[0], second.moments[2]) == (first.moments[0], first.moments[2])
    assert not overlap(second.moments[1], first.moments[1])

    third = choose_moments(agent, selection, rejected={keys(first)[1], keys(second)[1]})
    assert [key in keys(first) + keys(second) for key in keys(third)] == [True, False, True]

    other = choose_moments(agent, selection.model_copy(update={"seed": 1}), predicted=False)
    assert not {moment.recording.seed for moment in other.moments} & {moment.recording.seed for moment in third.moments}


def test_too_few_moments_are_counted_with_what_to_relax():
    agent = scripted("space_invaders", ["RIGHT"] * 999)
    with pytest.raises(
        AgentError, match=r"Found [12] of 4 moments .* 2 games.*left 0, right \d+\. It works with `count: 1`"
    ):
        choose_moments(agent, Selection(count=4, episodes=2, seconds=0.5, replays=5))


def test_moves_left_to_chance_are_not_asked_about():
    coin = scripted("pong", ["NOOP"], sureness=0)
    with pytest.raises(AgentError, match=r"Found [0-2] of 3 .*It works with `stability: 0"):
        choose_moments(coin, Selection(count=3, episodes=1, seconds=1, stability=1, horizon=0.2, blind_limit=0.5))


def test_an_agent_that_never_serves_ends_the_search_soon():
    with (
        watching(Emulator.step) as steps,
        pytest.raises(AgentError, match=r"Found 0 of 40 .*whether the agent plays at all"),
    ):
        choose_moments(scripted("breakout", SWEEP), Selection(count=40))
    assert 0 < len(steps) < 2 * 4000  # it searches again for shorter clips


def test_junction_clips_stop_before_a_junction_and_the_answer_is_her_displacement():
    agent = wanderer()
    chosen = choose_moments(agent, Selection(select="junction", count=4, seconds=2, replays=5))
    assert sorted(moment.answer for moment in chosen.moments) == ["down", "left", "right", "up"]
    for moment in chosen.moments:
        ram = rams(agent, moment.recording)
        (y, x), (down, right) = ram[moment.stop - 1, [16, 10]], ram[-1, [16, 10]] - ram[moment.stop - 1, [16, 10]]
        assert moment.answer == (side(right) if abs(right) > abs(down) else "down" if down > 0 else "up")
        assert min(abs(y - row) + abs(x - column) for row in JUNCTIONS for column in JUNCTIONS[row]) <= 8
        assert (ram[moment.stop - 20 :, 39] == 255).all()


def test_an_agent_with_one_route_is_met_all_over_the_maze():
    agent = wanderer(emulator=EmulatorSettings(frame_skip=(3, 4)))
    chosen = choose_moments(agent, Selection(select="junction", count=8, seconds=1), predicted=False)
    assert len({moment.recording.actions[:100] for moment in chosen.moments}) == 4
    ends = [rams(agent, moment.recording)[-1, [16, 10]] for moment in chosen.moments]
    corners = [(row, column) for row in JUNCTIONS for column in JUNCTIONS[row]]
    assert len({min(corners, key=lambda corner: np.abs(end - corner).sum()) for end in ends}) == 8
    for moment in chosen.moments:  # what people see is the agent's own play
        script = agent.network.table[moment.start : moment.stop].argmax(dim=1).tolist()
        assert list(moment.recording.actions[moment.start : moment.stop]) == script


def test_the_junctions_of_the_first_maze_are_found():
    screen = Emulator("ms_pacman", EmulatorSettings(), 0).frames.last
    corridors = [
        (y, x) for y in ROWS for x in COLUMNS if screen[y + 4, x, 0] < 228 and not (62 < y < 98 and 64 < x < 96)
    ]
    found = {(y - 6, x + 8) for y, x in corridors if nearest_crossing(screen, (y, x)).is_junction}
    assert found == {(row, column) for row in JUNCTIONS for column in JUNCTIONS[row]}
    assert nearest_crossing(screen, (105, 60)).exits == ("left", "right", "up")


def test_highlights_centre_on_the_steps_where_action_values_differ_most():
    sureness = np.full(96, 20.0)
    sureness[70] = 40
    agent = scripted("space_invaders", SWEEP * 2, sureness=sureness)
    chosen = choose_moments(agent, Selection(select="highlights", count=3, seconds=1, episodes=1), predicted=False)
    assert [(moment.start + 10) % 96 for moment in chosen.moments] == [70] * 3
    assert (chosen.options, chosen.blind_scores, chosen.moments[0].answer) == ((), {}, None)


def test_a_foil_is_another_clip_with_the_player_near_the_same_place():
    agent, selection = scripted("space_invaders", SWEEP * 2 + ["RIGHT"] * 20), {"count": 4, "seconds": 1, "episodes": 2}
    chosen = choose_moments(agent, Selection(select="random", **selection), predicted=False, foils=True)
    clips = [*chosen.moments, *(moment.foil for moment in chosen.moments)]
    assert not any(overlap(a, b) for a, b in combinations(clips, 2))
    assert {clip.stop - clip.start for clip in clips} == {20}
    places = np.array([rams(agent, clip.recording)[-1, 28] for clip in clips]).reshape(2, 4)
    assert np.abs(places[0] - places[1]).max() <= 12  # of the 82 columns that the cannon can reach

    foil = chosen.moments[3].foil
    again = choose_moments(
        agent, Selection(select="random", **selection), predicted=False, foils=True, rejected=[foil.key]
    )
    assert again.moments[:3] == chosen.moments[:3]
    assert keys(again) == keys(chosen)
    assert not overlap(again.moments[3].foil, foil)


def test_an_episode_is_the_whole_game():
    agent = scripted("breakout", ["FIRE"])
    [moment] = choose_moments(agent, Selection(select="episode"), predicted=False).moments
    assert moment.recording == agents.record(agent, moment.recording.seed)
    assert (moment.start, moment.stop, moment.recording.finished) == (0, len(moment.recording), True)
    [other] = choose_moments(agent, Selection(select="episode"), predicted=False, rejected=[moment.key]).moments
    assert other.recording.seed != moment.recording.seed


def test_named_moments_are_those_of_the_same_seed_in_a_recording():
    agent = scripted("space_invaders", ["RIGHT"] * 42 + SWEEP, emulator=STEADY)
    chosen = choose_moments(agent, Selection(at=[{"seed": 7, "step": 42}, {"seed": 5, "step": 34}], **FEW))
    assert [(one.stop, one.answer, one.stability) for one in chosen.moments] == [(42, "left", 1), (34, "right", 1)]
    assert chosen.moments[0].recording == agents.record(agent, 7, 42 + 11)


@pytest.mark.parametrize(
    ("moves", "step", "cause"),
    [
        (SWEEP, 25, "is not in play"),
        (["NOOP"], 70, "the cannon stays in place"),
        (["RIGHT"], 5000, r"too late: that game ends after \d+ steps"),
    ],
)
def test_a_named_moment_without_an_answer_is_refused(moves, step, cause):
    with pytest.raises(AgentError, match=f"Step {step} of seed 1 .*{cause}"):
        choose_moments(scripted("space_invaders", moves), Selection(at=[{"seed": 1, "step": step}], **FEW))


def test_stability_is_the_chance_of_the_answer():
    # Six steps, each two pixels to the right or idle by the toss of a coin.
    agent = scripted("space_invaders", ["NOOP"] * 40 + ["RIGHT"] * 6 + ["NOOP"] * 9, emulator=STEADY)
    agent.network.table[40:46] += agent.network.table[0]
    named = {"at": [{"seed": 4, "step": 41}], "seconds": 1, "horizon": 0.5}
    [moment] = choose_moments(agent, Selection(**named, replays=100, stability=0)).moments
    assert moment.answer == "right"
    assert moment.stability == pytest.approx(binom.sf(2, 6, 0.5), abs=0.12)  # three steps make the 5 pixels of a move
    with pytest.raises(AgentError, match=r"not stable: its answer, right, came back in \d+% of replays"):
        choose_moments(agent, Selection(**named))


def test_staying_can_be_an_answer():
    agent = scripted("space_invaders", SWEEP + ["NOOP"] * 24)
    chosen = choose_moments(agent, Selection(count=3, stay=True, episodes=1, **FEW))
    moves = {one.answer: np.diff(rams(agent, one.recording)[[one.stop - 1, -1], 28])[0] for one in chosen.moments}
    assert moves["left"] < -4 < moves["stay"] < 4 < moves["right"]


def test_a_value_based_agent_with_stacked_frames_replays_as_recorded():
    spec = AgentSpec(
        game="pong",
        network=NetworkSpec(kind="nature-q", actions=6, channels=4),
        preprocessing=Preprocessing(rows=(0, 210), grey="luminance", stretch=False, size=84, resize="area", stack=4),
        emulator=EmulatorSettings(frame_skip=(4, 4), noops=30, max_pool=True),
        epsilon=0,
    )
    agent = agents.Agent("stacked", spec, Jumpy())
    chosen = choose_moments(agent, Selection(count=2, episodes=1, **FEW))
    # Nothing is left to chance, so a replay can differ only if some of the stack was not restored.
    assert sorted((moment.answer, moment.stability) for moment in chosen.moments) == [("down", 1), ("up", 1)]
    for moment in chosen.moments:
        ram = rams(agent, moment.recording)
        assert (ram[-1, 51] > ram[moment.stop - 1, 51]) == (moment.answer == "down")


def test_clips_can_be_chosen_in_a_game_whose_objects_are_not_known():
    agent = scripted("boxing", SWEEP, emulator=EmulatorSettings(frame_skip=(8, 12)))
    chosen = choose_moments(agent, Selection(select="random", count=2, episodes=1), predicted=False, foils=True)
    assert [clip.stop - clip.start for moment in chosen.moments for clip in (moment, moment.foil)] == [24] * 4
    with pytest.raises(AgentError, match="cannot be predicted in boxing"):
        choose_moments(agent, Selection(select="random", predicts="move"))


@pytest.mark.parametrize(("predicts", "beyond"), [("move", 0), ("action", 1)])
def test_a_highlight_to_predict_ends_just_before_the_important_step_takes_effect(predicts, beyond):
    sureness = np.full(96, 20.0)
    sureness[54] = 40
    agent = scripted("space_invaders", SWEEP * 2, sureness=sureness)
    selection = Selection(select="highlights", predicts=predicts, count=2, episodes=1, balance=False, **FEW)
    chosen = choose_moments(agent, selection)
    assert [moment.stop % 96 for moment in chosen.moments] == [54 + beyond] * 2
    assert all("left" in moment.answer for moment in chosen.moments)


def test_a_named_moment_gets_a_foil_from_its_own_game_and_cannot_be_replaced():
    agent = scripted("space_invaders", SWEEP * 2 + ["RIGHT"] * 20, emulator=EmulatorSettings(frame_skip=(8, 8)))
    selection = Selection(at=[{"seed": 3, "step": 60}], seconds=1)
    [moment] = choose_moments(agent, selection, predicted=False, foils=True).moments
    foil = moment.foil
    assert (foil.recording.seed, foil.stop - foil.start) == (3, moment.stop - moment.start)
    assert not overlap(moment, foil)
    assert abs(rams(agent, foil.recording)[-1, 28] - rams(agent, moment.recording)[-1, 28]) <= 12
    with pytest.raises(AgentError, match="Step 60 of seed 3 was rejected"):
        choose_moments(agent, selection, predicted=False, rejected=[moment.key])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"select": "random", "count": 1, "episodes": 1}, "Found 1 moments, but too few others .* `episodes` from 1"),
        ({"at": [{"seed": 0, "step": 120}]}, "too little other play for foils"),
    ],
)
def test_a_game_with_room_for_one_clip_has_no_foil(keys, cause, tmp_path):
    idle = stored_with_names(tmp_path, "MountainCar-v0")  # its games have 200 steps, at 15 a second
    with pytest.raises(AgentError, match=cause):
        choose_moments(idle, Selection(seconds=7, **keys), predicted=False, foils=True)


def test_a_named_moment_at_which_two_actions_are_equally_common_is_refused():
    agent = scripted("space_invaders", ["LEFT", "RIGHT"])
    with pytest.raises(AgentError, match="two actions are equally common"):
        choose_moments(agent, Selection(at=[{"seed": 1, "step": 70}], predicts="action", horizon=0.2, **FEW))


def test_without_known_places_a_disagreement_is_as_large_as_the_share_of_pixels_that_differ():
    slow = EmulatorSettings(frame_skip=(30, 30))
    pair = [scripted("boxing", moves, emulator=slow) for moves in (["UP", "DOWN"], ["DOWN", "UP"])]
    selection = Selection(select="disagreements", count=1, seconds=2, episodes=1)
    forks = find_forks(pair, selection, 0)
    for fork in forks[:2]:
        one, other = (next(agents.replay(pair[0], each.recording, each.stop - 1)).picture for each in fork.moments)
        assert fork.distance == pytest.approx((one != other).any(axis=2).mean())
    with pytest.raises(AgentError, match=r"Found \d+ of 90 moments .* in 1 games\. You can lower `count`"):
        choose_forks(lambda numbers: [forks], selection.model_copy(update={"count": 90}), ())


def test_a_choice_that_takes_other_agents_or_another_select_is_told_so():
    one, other = scripted("pong", ["NOOP"]), scripted("breakout", ["NOOP"])
    selection = Selection(select="disagreements", count=1, seconds=2)
    with pytest.raises(AgentError, match="needs two agents"):
        choose_moments(one, selection, predicted=False)
    with pytest.raises(AgentError, match=r"scripted and scripted .*game"):
        choose_disagreements(one, other, selection)
    with pytest.raises(AgentError, match="Select episode, not disagreements"):
        matched_games([one, one], selection)


def test_whole_games_run_out_when_the_only_one_is_rejected(tmp_path):
    agent, selection = stored_with_names(tmp_path, "CartPole-v1"), Selection(select="episode", count=1, episodes=1)
    [only] = choose_moments(agent, selection, predicted=False).moments
    with pytest.raises(AgentError, match=r"besides those rejected\. Raise `episodes` from 1"):
        choose_moments(agent, selection, predicted=False, rejected=[only.key])


def test_a_named_moment_at_which_the_player_wavers_is_refused():
    agent = scripted("space_invaders", ["LEFT"] * 4 + ["RIGHT"] * 4 + ["RIGHT", "NOOP"] * 2, emulator=STEADY)
    with pytest.raises(AgentError, match="makes no clear move"):
        choose_moments(agent, Selection(at=[{"seed": 1, "step": step} for step in (72, 100, 128)], **FEW))
