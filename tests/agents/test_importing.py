"""The faults that users of imported agents run into."""

import json
import os
import pickle
import zipfile

import pytest
import safetensors.torch
import torch
from pydantic import ValidationError
from torch import nn

from agents import AgentError, add, evaluate, load, record
from agents.catalog import METADATA_KEY, cards, find
from agents.environments.atari_emulator import MAX_IDLE_FRAMES
from agents.files import replacing
from agents.spec import AgentSpec
from agents.storage import amend
from tests.agents.checkpoints import A3C, CleanRL, saved, stable_baselines, stubborn
from tests.support import public_data


def refusal(path, name="mine", game="pong", **options):
    """The message, once it is certain that nothing was left behind."""
    folder = path.parent / "agents"
    with pytest.raises(AgentError) as caught:
        add(name, path, folder, game=game, play=False, **options)
    assert not folder.exists()
    return str(caught.value)


class Code:
    def __init__(self, trace):
        self.trace = trace

    def __reduce__(self):
        return os.mkdir, (str(self.trace),)


def test_wrong_preprocessing_draws_a_warning_and_the_right_one_none(tmp_path):
    path = public_data("checkpoints/pong-80M.tar")
    assert add("right", path, tmp_path, game="pong").warnings == ()
    (warning,) = add("wrong", path, tmp_path, game="pong", settings={"stretch": False}).warnings
    assert "no clearly better than chance" in warning
    assert not find("wrong", tmp_path).spec.preprocessing.stretch


def test_one_lucky_game_of_random_actions_draws_no_warning_on_a_well_trained_agent(tmp_path):
    assert add("good", public_data("checkpoints/spaceinvaders-80M.tar"), tmp_path, game="space-invaders").warnings == ()


def test_an_agent_that_never_fires_is_warned_of_and_cannot_hang_a_recording(tmp_path):
    path = saved(stubborn(0, 4), tmp_path / "idle.pt")
    added = add("idle", path, tmp_path, game="breakout", settings={"frame_skip": (60, 60)})
    assert "never pressed FIRE" in added.warnings[-1]
    recording = record(load("idle", tmp_path), seed=0)
    assert (len(recording), recording.finished) == (MAX_IDLE_FRAMES // 60, True)


def test_fire_serves_each_of_the_five_balls(tmp_path):
    path = saved(stubborn(0, 4), tmp_path / "idle.pt")
    add("idle", path, tmp_path, game="breakout", settings={"fire": True}, play=False)
    result = evaluate(load("idle", tmp_path), 1, steps=1000)
    assert result.steps[0] < 1000


@pytest.mark.parametrize("share", [0.0001, 0.5, 0.999])
@pytest.mark.parametrize("kind", ["torch", "old-torch", "zip", "ours"])
def test_a_truncated_file_is_refused(kind, share, tmp_path):
    path = tmp_path / "model.zip"
    if kind == "zip":
        stable_baselines("A2C", path)
    else:
        saved(A3C(), path, _use_new_zipfile_serialization=kind != "old-torch")
    if kind == "ours":
        add("whole", path, tmp_path, game="pong", play=False).card.path.replace(path)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share)])
    assert "cut short" in refusal(path)


@pytest.mark.parametrize("kind", ["torch", "old-torch", "pickle", "zip"])
def test_a_pickle_that_holds_code_is_refused_and_not_run(kind, tmp_path):
    path, content = tmp_path / "model.pt", {"conv1.weight": Code(tmp_path / "trace")}
    saved(content, path, _use_new_zipfile_serialization=kind != "old-torch")
    if kind == "pickle":
        path.write_bytes(pickle.dumps(content))
    if kind == "zip":
        policy = path.read_bytes()
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("policy.pth", policy)
            archive.writestr("data", "{}")
    assert "holds Python code" in refusal(path)
    assert not (tmp_path / "trace").exists()


def test_a_whole_saved_module_is_refused_with_the_remedy(tmp_path):
    torch.save(A3C(), tmp_path / "model.pt")
    assert "state_dict()" in refusal(tmp_path / "model.pt")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is no checkpoint"), (b"score,step\n", "is no checkpoint"), (b"version https://git-lfs", "Git LFS pointer")],
)
def test_a_file_that_is_no_checkpoint_is_refused(content, cause, tmp_path):
    (tmp_path / "model.pt").write_bytes(content)
    assert cause in refusal(tmp_path / "model.pt")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: list(weights.values()), "does not hold a state dict"),
        (lambda weights: {"fc.weight": torch.ones(2)}, "(fc) are not one row of dense layers"),
        (lambda weights: weights | {"conv2.bias": torch.ones(16)}, "it takes (32,), and the file has (16,)"),
        (lambda weights: weights | {"conv1.weight": torch.ones(1)}, "first or last layer"),
        (lambda weights: weights | {"extra.bias": torch.ones(1)}, "for extra.bias it takes nothing"),
        (lambda weights: weights | {"conv2.bias": torch.full((32,), torch.nan)}, "not numbers"),
        (lambda weights: weights | {"conv2.bias": torch.ones(1).expand(10**10)}, "the limit for a checkpoint"),
    ],
)
def test_weights_that_make_no_network_are_refused(change, cause, tmp_path):
    assert cause in refusal(saved(change(A3C().state_dict()), tmp_path / "model.pt"))


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "model.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("policy.pth", "w") as member,
    ):
        for _ in range(513):
            member.write(bytes(2**20))
    assert "unpacks to more than 512 MB" in refusal(tmp_path / "model.zip")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": "Breakout"}, "has 6 actions, but breakout has 4 (NOOP, FIRE, RIGHT, LEFT)"),
        ({"game": "pnog"}, "Did you mean pong?"),
        ({"game": None}, "does not tell its game"),
        ({"name": "../outside"}, "cannot name an agent"),
        ({"name": "Breakout"}, "name of a bundled agent"),
        ({"settings": {"stak": 2}}, "Did you mean stack?"),
        ({"settings": {"stack": 2}}, "takes 4 input channels"),
        ({"settings": {"size": 80}}, "frames of 84 to 91 pixels"),
        ({"settings": {"rows": (0, 240)}}, "pong has 210 rows"),
        ({"settings": {"frame_skip": (4, 2)}}, "lower number first"),
        ({"settings": {"sticky": 25}}, "sticky: Input should be less than or equal to 1"),
        ({"settings": {"rows": (200, 20)}}, "the top of the crop first"),
        ({"settings": {"atari_wrappers": "mine"}}, "--atari-wrappers must be one of"),
        ({"settings": {"actions": ("NOOP", "JUMP")}}, "pong has no action 'JUMP'"),
        ({"settings": {"actions": ("NOOP", "NOOP")}}, "each only once"),
        ({"settings": {"pixels": 255}}, "only for an ONNX file"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, cause, tmp_path):
    assert cause in refusal(saved(CleanRL(), tmp_path / "model.pt"), **options)


def test_a_name_is_taken_until_replaced(tmp_path):
    path = saved(A3C(), tmp_path / "model.pt")
    first = add("My_Agent", path, tmp_path, game="pong", play=False).card
    with pytest.raises(AgentError, match="already an agent 'My_Agent'"):
        add("my-agent", path, tmp_path, game="pong", play=False)
    second = add("my-agent", path, tmp_path, game="pong", settings={"sticky": 0.25}, replace=True, play=False).card
    assert [card for card in cards(tmp_path) if not card.bundled] == [second]
    assert second.fingerprint != first.fingerprint


def test_a_copy_keeps_its_score_only_with_the_same_settings(tmp_path):
    original = find("breakout")
    copy = add("copy", original.path, tmp_path, play=False).card
    changed = add("changed", original.path, tmp_path, settings={"sticky": 0.25}, play=False).card
    assert (copy.fingerprint, copy.about) == (original.fingerprint, original.about)
    assert (changed.score, changed.credit) == (None, original.credit)


def test_a_changed_byte_among_the_weights_is_noticed(tmp_path):
    content = bytearray(find("breakout").path.read_bytes())
    content[-2] ^= 1
    (tmp_path / "copy.safetensors").write_bytes(content)
    with pytest.raises(AgentError, match="is damaged"):
        load(tmp_path / "copy.safetensors")


def test_a_changed_byte_in_a_state_dict_is_noticed(tmp_path):
    path = saved(A3C(), tmp_path / "model.pt")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    assert "damaged" in refusal(path)


def test_a_network_for_the_whole_joystick_is_told_its_flag(tmp_path):
    assert "add `--actions all`" in refusal(saved(A3C(18), tmp_path / "model.pt"))


def test_a_missing_file_and_an_archive_of_something_else_are_refused(tmp_path):
    assert "there is no file" in refusal(tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("notes.txt", "none")
    assert "a zip archive, but no checkpoint" in refusal(tmp_path / "model.zip")


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [(None, "holds weights but no settings"), ({METADATA_KEY: "{}"}, "settings that this version cannot use")],
)
def test_weights_that_were_never_added_cannot_be_loaded(metadata, cause, tmp_path):
    safetensors.torch.save_file({"weight": torch.ones(1)}, tmp_path / "raw.safetensors", metadata)
    with pytest.raises(AgentError, match=cause):
        load(tmp_path / "raw.safetensors")


def dense(*widths):
    return nn.Sequential(*map(nn.Linear, widths, widths[1:])).state_dict()


C51 = {"atoms": torch.ones(101)} | {f"network.{key}": value for key, value in dense(4, 8, 202).items()}
UNBIASED = {f"{head}.0.weight": torch.ones(count, 4) for head, count in (("actor", 2), ("critic", 1))}


@pytest.mark.parametrize(
    ("weights", "game", "settings", "cause"),
    [
        (dense(4, 3, 2), "CartPole-v1", {"atari_wrappers": "CleanRL"}, "checkpoint of an Atari game"),
        (dense(4, 3, 2), "CartPole-v1", {"sticky": 0.25}, "no Atari emulator, so it has no setting sticky"),
        (dense(4, 3, 2), "CartPole-v1", {"size": 84}, "no screen, so they have no setting size"),
        (dense(8, 3, 2), "LunarLanderContinuous-v3", {"actions": ["1", "0"]}, "must have all its actions"),
        (C51, "CartPole-v1", {}, "C51"),
        (UNBIASED, "CartPole-v1", {}, "more than a row of dense layers (see actor.0.bias)"),
    ],
)
def test_what_does_not_fit_a_game_of_features_is_refused(weights, game, settings, cause, tmp_path):
    assert cause in refusal(saved(weights, tmp_path / "model.pt"), game=game, settings=settings)


def test_stacking_is_suggested_only_for_a_multiple_of_the_features(tmp_path):
    odd, twice = (refusal(saved(dense(width, 3, 2), tmp_path / "model.pt"), game="CartPole-v1") for width in (7, 8))
    assert odd.endswith("trained under a wrapper?") and "n_stack" in twice


def test_files_past_their_limits_are_refused_unread(tmp_path):
    (large := tmp_path / "large").touch()
    os.truncate(large, 16 * 2**20 + 1)
    options = {"game": "CartPole-v1", "settings": {"activation": "ReLU"}, "normalise": large}
    assert "16 MB, the limit for statistics" in refusal(saved(dense(4, 3, 2), tmp_path / "model.pt"), **options)
    os.truncate(large, 512 * 2**20 + 1)
    assert "512 MB, the limit for a checkpoint" in refusal(large)


def test_a_file_that_was_never_added_and_a_bundled_card_are_told_apart_from_one_s_own(tmp_path):
    for name, cause in (("model.pt", "`secondguess agent add` imports"), ("model.safetensors", "no safetensors file")):
        (tmp_path / name).write_text("step,score")
        with pytest.raises(AgentError, match=cause):
            load(tmp_path / name)
    with pytest.raises(AgentError, match="breakout is bundled"):
        amend("breakout", tmp_path)


def test_a_path_that_cannot_be_written_is_named_in_place_of_its_draft(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="it cannot be written") as caught, replacing(tmp_path / "file" / "out.txt"):
        pass
    assert caught.value.filename == str(tmp_path / "file" / "out.txt")


OWN = {"name": "mine", "critic": False, "state_size": 0}


@pytest.mark.parametrize(
    ("network", "emulator", "cause"),
    [
        ({"kind": "custom"}, {}, "needs the settings under `custom`"),
        ({"kind": "mlp"}, {}, "needs `layers`"),
        ({"kind": "onnx"}, {}, "needs `graph`"),
        ({"kind": "custom", "channels": 2, "custom": OWN | {"order": [1, 1]}}, {}, "each feature once"),
        ({"bound": {}}, {}, "one of the `dimensions` for each output"),
        ({}, {"frame_skip": [4, 4], "inner_skip": [3, 3]}, "a multiple of inner_skip"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(network, emulator, cause):
    with pytest.raises(ValidationError, match=cause):
        AgentSpec(game="pong", network={"kind": "nature-q", "actions": 6} | network, emulator=emulator)


@pytest.mark.parametrize(("game", "frames"), [("SpaceInvaders", 3), ("Pong", 4)])
def test_a_deterministic_id_skips_the_frames_that_it_did_in_gym(game, frames, tmp_path):
    options = {"game": f"{game}Deterministic-v4", "play": False}
    bare = add("bare", saved(A3C(), tmp_path / "bare.pt"), tmp_path, **options).card
    options["settings"] = {"frame_skip": (4 * frames, 4 * frames)}
    wrapped = add("wrapped", saved(CleanRL(), tmp_path / "wrapped.pt"), tmp_path, **options).card
    assert bare.spec.emulator.frame_skip == wrapped.spec.emulator.inner_skip == (frames, frames)


PICTURES = {"features_extractor.cnn.0.weight": torch.ones(32, 4, 8, 8)}


@pytest.mark.parametrize(
    ("data", "weights", "cause"),
    [
        ({"policy_kwargs": 3}, PICTURES, "the settings in model.zip cannot be read: policy_kwargs"),
        ({"policy_class": {"__module__": "stable_baselines3.sac.policies"}}, PICTURES, "each of its actor and critics"),
        ({"observation_space": {":type:": "<class 'gymnasium.spaces.dict.Dict'>"}}, PICTURES, "among several"),
        ({"observation_space": {"dtype": "float32", "low": "-10.", "high": "10."}}, PICTURES, "under VecNormalize"),
        ({}, {"features_extractor.layer.weight": torch.ones(8, 4)}, "a feature extractor of its own"),
    ],
)
def test_a_stable_baselines_archive_of_another_policy_is_told_what_differs(data, weights, cause, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.write(saved(weights | {"action_net.weight": torch.ones(6, 512)}, tmp_path / "policy.pth"), "policy.pth")
        archive.writestr("data", json.dumps(data))
    assert cause in refusal(tmp_path / "model.zip")
