import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from agents import AgentError, add, evaluate, load, record, replay
from agents.environments import game_name, known_environments
from agents.environments.atari_emulator import Emulator, _unused
from agents.playing import Player, observe, step_together
from agents.playing.preprocessing import preprocess
from agents.playing.replaying import pictures
from agents.spec import STANDARD_PREPROCESSING, EmulatorSettings, Hints, Preprocessing
from tests.agents.checkpoints import saved, stubborn
from tests.support import public_data, watching

NOISE = np.random.default_rng(0).integers(30, 200, (210, 160, 3), dtype=np.uint8)


def hinted(agent, **options):
    return dataclasses.replace(agent, spec=agent.spec.model_copy(update={"hints": Hints(expert=agent.name, **options)}))


def hint_of(screen):
    """Reads the marks where Greydanus et al. put them."""
    marks = screen[37:41, [72, 77, 82, 87]]
    assert sorted(np.unique(mark).tolist() for mark in marks.swapaxes(0, 1)) == [[50], [50], [50], [250]]
    return marks[0, :, 0].argmax()


@pytest.mark.parametrize(
    "text", ["SpaceInvaders", "space-invaders", "ALE/SpaceInvaders-v5", "SpaceInvadersNoFrameskip-v4"]
)
def test_a_game_is_known_by_each_of_its_spellings(text):
    assert game_name(text) == "space_invaders"


def test_a_two_player_cartridge_is_refused_before_the_emulator_sees_it():
    with pytest.raises(AgentError, match="no one-player Atari game"):
        Emulator("combat", EmulatorSettings(), 0)


def test_a3c_preprocessing_follows_its_description():
    grey = NOISE[35:195].mean(axis=2)
    stretched = ((grey - grey.min()) * (255 / (grey.max() - grey.min())) + 0.5).astype(np.uint8)
    expected = np.asarray(Image.fromarray(stretched).resize((80, 80), Image.Resampling.BILINEAR)) / 255
    np.testing.assert_allclose(preprocess(NOISE, Preprocessing()), expected, atol=1e-7)


@given(st.integers(20, 160), st.integers(20, 130), st.integers(0, 99))
def test_a_screen_with_repeated_rows_is_resized_as_pillow_does(height, size, seed):
    grey = NOISE[np.sort(np.random.default_rng(seed).integers(210, size=height)), :, 0]
    settings = Preprocessing(stretch=False).model_copy(update={"rows": (0, height), "size": size})
    narrow = Image.fromarray(grey).resize((size, height), Image.Resampling.BILINEAR)
    expected = np.asarray(narrow.resize((size, size), Image.Resampling.BILINEAR))
    assert np.array_equal(np.rint(255 * preprocess(np.dstack([grey] * 3), settings)), expected)


def test_standard_preprocessing_is_the_mean_luminance_under_each_pixel():
    grey = np.rint(NOISE @ [0.299, 0.587, 0.114])
    expected = grey.repeat(2, axis=0).repeat(21, axis=1).reshape(84, 5, 84, 40).mean(axis=(1, 3))
    difference = preprocess(NOISE, STANDARD_PREPROCESSING) * 255 - np.rint(expected)
    assert abs(difference).max() < 1.001
    assert abs(difference).mean() < 0.01


def test_a_seed_decides_the_game():
    agent = load("breakout")
    assert record(agent, 1, steps=60) == record(agent, 1, steps=60)
    assert record(agent, 1, steps=60).actions != record(agent, 2, steps=60).actions


def test_games_played_together_are_those_played_alone():
    agent = hinted(load("breakout"))
    players = [Player(agent, seed) for seed in (1, 2)]
    together = [step_together(players) for _ in range(40)]
    for column, seed in enumerate((1, 2)):
        for steps, alone in zip(together, replay(agent, record(agent, seed, steps=40)), strict=True):
            np.testing.assert_array_equal(steps[column].observation, alone.observation)
            np.testing.assert_allclose(steps[column].logits, alone.logits, atol=1e-3)


def test_the_screens_of_a_view_rebuild_its_observation():
    player = Player(load("ms-pacman-objects"), 0)
    for _ in range(80):
        step = player.step()
    np.testing.assert_array_equal(observe(player.agent.spec, step.view.screens), step.observation)
    assert not np.array_equal(step.observation[0], step.observation[3])
    assert np.unique(step.observation[4:]).tolist() == [0, 1]


def test_hints_show_the_experts_choice_to_agent_and_viewer():
    expert = load("breakout")
    recording = record(hinted(expert), 0, steps=60)
    shown = set()
    for step, clean in zip(replay(hinted(expert), recording), replay(expert, recording), strict=True):
        assert hint_of(step.picture) == hint_of(step.view.screens[-1]) == clean.logits.argmax()
        assert (step.picture != clean.picture).any(axis=2).sum() == 4 * 4
        shown.add(hint_of(step.picture))
    assert len(shown) > 1


@pytest.mark.parametrize("random", [False, True])
def test_a_restored_hint_agent_goes_on_as_before(random):
    player = Player(hinted(load("breakout"), random=random), 0)
    for _ in range(20):
        player.step()
    position = player.save()
    first = [player.step() for _ in range(30)]
    player.restore(position)
    for step in first:
        again = player.step(step.action)
        np.testing.assert_array_equal(again.picture, step.picture)
        np.testing.assert_array_equal(again.logits, step.logits)


def test_a_score_is_the_games_own_over_all_its_lives(tmp_path):
    add("gunner", saved(stubborn(1, 6), tmp_path / "gunner.pt"), tmp_path, game="space-invaders", play=False)
    agent = load("gunner", tmp_path)
    result = evaluate(agent, episodes=1, seed=3)
    emulator, lives = Emulator("space_invaders", EmulatorSettings(), 3), set()
    for count in itertools.count(1):  # noqa: B007
        emulator.step(1)
        lives.add(emulator.lives)
        if emulator.over:
            break
    # The cartridge keeps the score that it shows in two bytes of decimal digits.
    assert result.scores == (int(f"{emulator.ram[102]:x}{emulator.ram[104]:02x}"),)
    assert result.steps == (count,)
    assert lives >= {1, 2, 3}


def test_agreement_is_the_share_of_steps_with_the_teachers_best_action(tmp_path):
    add("gunner", saved(stubborn(1, 4), tmp_path / "gunner.pt"), tmp_path, game="breakout", play=False)
    agent, teacher = load("gunner", tmp_path), load("breakout")
    advice = [step.logits.argmax() for step in replay(teacher, record(agent, 0, steps=80))]
    assert evaluate(agent, 1, steps=80, teacher=teacher).agreement == advice.count(1) / 80
    with_hints = dataclasses.replace(agent, spec=hinted(teacher).spec)
    assert evaluate(with_hints, 1, steps=80, teacher=teacher).agreement == advice.count(1) / 80


def test_the_public_pong_checkpoint_beats_its_opponent(tmp_path):
    add("public", public_data("checkpoints/pong-80M.tar"), tmp_path, game="pong", play=False)
    assert evaluate(load("public", tmp_path), episodes=2, steps=600).mean > 0


@pytest.mark.parametrize("game", [*(each.name for each in known_environments(lambda each: each.restorable)), "qbert"])
def test_a_game_is_the_same_whatever_the_process_played_before(game):
    def play(emulator, seed):
        for action in np.random.default_rng(seed).integers(4, size=60):
            emulator.step(action)
        return emulator.frames.last.tobytes(), emulator.ram.tobytes()

    held = [Emulator(game, EmulatorSettings(), 1) for _ in range(len(_unused[game]) + 1)]  # the last is a new console
    fresh = play(held.pop(), 1)
    play(Emulator(game, EmulatorSettings(), 2), 2)
    assert play(Emulator(game, EmulatorSettings(), 1), 1) == fresh


def test_a_replay_from_a_bookmark_is_the_replay_from_the_start():
    agent = load("breakout")
    game = record(agent, 5, 280)
    other = game.model_copy(update={"actions": (*game.actions[:200], *[3] * 80)})
    whole = {one: list(replay(agent, one))[270:] for one in (game, other)}
    list(replay(agent, game, 270))

    for recording, steps in {game: 280 - 270, other: 280 - 128}.items():
        with watching(Emulator.step) as played:
            again = list(replay(agent, recording, 270))
        assert len(played) == steps
        assert np.array_equal([one.logits for one in again], [one.logits for one in whole[recording]])
        assert np.array_equal(list(pictures(agent, recording, 270, 280)), [one.picture for one in whole[recording]])


def test_stretched_luminance_runs_from_black_to_white():
    settings = Preprocessing(rows=(0, 80), grey="luminance", stretch=True, size=80, resize="area")
    grey = (NOISE[:80, :80] @ [0.299, 0.587, 0.114]).round()
    rounding = 1 / np.ptp(grey) + 0.5 / 255  # a level before the stretch, and half of one after it
    np.testing.assert_allclose(preprocess(NOISE[:, :80], settings), (grey - grey.min()) / np.ptp(grey), atol=rounding)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"episodes": 0}, "at least one game"),
        ({"teacher": "pong"}, "must play breakout without hints, and pong does not"),
        ({"random_hints": True}, "no hint pixels"),
    ],
)
def test_an_evaluation_that_cannot_work_is_refused(keys, cause):
    teacher = {"teacher": load(keys["teacher"])} if "teacher" in keys else {}
    with pytest.raises(AgentError, match=cause):
        evaluate(load("breakout"), **{"episodes": 1} | keys | teacher)


def test_hints_from_another_game_and_edited_screens_for_an_agent_of_features_are_refused():
    pong = load("pong")
    misled = dataclasses.replace(pong, spec=pong.spec.model_copy(update={"hints": Hints(expert="breakout")}))
    with pytest.raises(AgentError, match="breakout cannot give hints for pong"):
        record(misled, 0, 1)
    with pytest.raises(AgentError, match="do not see the screen"):
        observe(load("lunar-lander").spec, [NOISE])
