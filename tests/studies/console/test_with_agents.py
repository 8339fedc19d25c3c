"""What needs a real agent: its upload, the rejection of its clips, and its journey in a pack."""

import io
import re
import zipfile
from argparse import ArgumentParser

import pytest
import torch
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse
from stable_baselines3 import A2C
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from agents import catalog
from studies.console.checkpoints import CheckpointUpload
from studies.console.flags import without_flags
from studies.management.commands import agent as agent_command
from studies.models import Job, Protocol, Study
from studies.outputs import packs
from studies.outputs.export import export
from studies.services import drafts
from studies.sources.games.describing import agent_sentences
from tests import kit
from tests.agents import test_onnx
from tests.agents.checkpoints import CleanRL, model_of, saved, stored_with_names
from tests.studies.console import lab
from tests.support import ROOT

CLIPS = {"agent": "mine", "select": "episode", "count": 2, "seconds": 1}


def upload(owner, name, content, **form):
    sent = {"name": name, "file": lab.file("weights.safetensors", content), **form}
    first = owner.client.post(reverse("console:agents"), sent)
    lab.work()
    return lab.words(first) + lab.words(owner.client.get(reverse("console:agents")))


def moments(protocol):
    return [item.recipe["spans"][0]["key"] for item in protocol.items.order_by("position")]


def test_a_bad_checkpoint_is_refused_with_its_cause(owner, tmp_path):
    assert "name of a bundled agent" in upload(owner, "breakout", b"x")
    assert "Did you mean pong" in upload(owner, "mine", b"x", game="pnog")
    assert "weights.safetensors could not be imported" in upload(owner, "mine", b"no weights", game="pong")
    assert not list(tmp_path.rglob("*.safetensors")) and not list((tmp_path / "site/files/incoming").iterdir())
    page = owner.client.post(reverse("console:dismiss"), {"number": owner.user.console_jobs.get().pk, "page": "agents"})
    assert "could not be imported" not in lab.words(owner.client.get(page.url))


def test_an_uploaded_agent_s_clip_is_rejected_and_the_pack_carries_agent_and_rejection(owner, settings, tmp_path):
    bundled = catalog.find("breakout")
    assert "Added mine (Secondguess)" in upload(owner, "mine", bundled.path.read_bytes(), sticky=0.01)
    mine = catalog.find("mine", settings.AGENTS_FOLDER)
    assert mine.spec.emulator.sticky == 0.01 and mine.fingerprint != bundled.fingerprint

    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    owner.draft(items=0, conditions=None, clips={"main": CLIPS}, flow=flow)
    first = owner.render()
    kept, bad = moments(first)
    assert "Write a reason" in owner.do("reject", **{f"reason/main/{bad}": " "})
    assert "have changed" in owner.do("reject", **{"reason/main/0123": "Gone"})
    assert "Rejected main-02 (The ball is hidden)" in owner.do("reject", **{f"reason/main/{bad}": "The ball is hidden"})
    lab.work()
    second = drafts.candidate(Study.objects.get())
    assert second.rejected == {"main": {bad: "The ball is hidden"}} and second.hash != first.hash
    assert moments(second)[0] == kept and moments(second)[1] not in (kept, bad)
    assert "It was in main-02: steps 0 to" in (page := owner.read("review")) and "Its replacement is in main-02" in page
    owner.do("take_back", moment=f"main/{bad}")
    assert drafts.candidate(Study.objects.get()) == first
    owner.do("reject", **{f"reason/main/{bad}": "The ball is hidden"})
    assert owner.render() == second

    owner.do("start", wave="main", anyway="on")
    kit.Person(Study.objects.get()).start().finish()
    assert "can no longer be replaced" in owner.do("reject", **{f"reason/main/{kept}": "Too late"})
    assert export(Study.objects.get(), tmp_path / "out").rejected_clips == 1

    (tmp_path / "p.zip").write_bytes(pack := lab.body(owner.client.post(owner.url("pack"))))
    assert sum(name.startswith("agents/") for name in zipfile.ZipFile(io.BytesIO(pack)).namelist()) == 1
    Study.objects.all().delete()
    Job.objects.all().delete()
    lab.isolate(settings, tmp_path / "elsewhere")
    call_command("pack", "import", str(tmp_path / "p.zip"), "--draft", "--owner=owner", stdout=(said := io.StringIO()))
    assert "Added the agent mine." in said.getvalue()
    assert catalog.find("mine", settings.AGENTS_FOLDER).fingerprint == mine.fingerprint
    there = Protocol.objects.get()
    assert (there.hash, there.rejected) == (second.hash, second.rejected)
    assert "No mistakes" in owner.read("editor") and owner.render() == there

    Study.objects.all().delete()
    lab.isolate(settings, tmp_path / "by-console")
    owner.client.post(reverse("console:import_pack"), {"file": lab.file("p.zip", pack)})
    lab.work()
    owner.client.get(reverse("console:home"))
    assert catalog.find("mine", settings.AGENTS_FOLDER).fingerprint == mine.fingerprint

    # On a site whose agent of that name is another, it keeps its own until the researcher lets go of it.
    Study.objects.all().delete()
    lab.isolate(settings, tmp_path / "third")
    settings.AGENTS_FOLDER.mkdir()
    (settings.AGENTS_FOLDER / "mine.safetensors").write_bytes(bundled.path.read_bytes())
    there = packs.unpack(tmp_path / "p.zip", owner.user)
    assert "is the one that came with this study" in owner.read("editor")
    owner.save("study.yaml", owner.source().replace("seconds: 1", "seconds: 0.5"))
    shorter = owner.render()
    assert shorter.agents["mine"]["fingerprint"] == mine.fingerprint and games(shorter) == games(there)
    owner.do("delete_file", name="packed-agents/mine.safetensors")
    assert drafts.checked(there.study).cards["mine"].fingerprint == bundled.fingerprint


def games(protocol):
    return [item.recipe["spans"][0]["seed"] for item in protocol.items.order_by("position")]


def test_a_rejection_outlasts_another_length_and_lapses_with_its_agent(owner, tmp_path):
    flow, clips = [{"trials": {"task": "rate-clip", "clips": "main"}}], CLIPS | {"agent": "breakout", "seconds": 0.5}
    owner.draft(items=0, conditions=None, clips={"main": clips}, flow=flow)
    first = owner.render()
    owner.do("reject", **{f"reason/main/{key}": "Dull" for key in moments(first)})
    owner.save("study.yaml", owner.source().replace("seconds: 0.5", "seconds: 0.7"))
    assert set(games(longer := owner.render())).isdisjoint(games(first)) and len(games(longer)) == 2
    assert owner.read("review").count("Replaces a rejected clip") == 2

    owner.save("study.yaml", owner.source().replace("breakout", "breakout-0"))
    assert games(owner.render()) == games(first) and owner.read("review").count("nothing was replaced") == 2
    owner.do("start", wave="main", anyway="on")
    kit.Person(Study.objects.get()).start().finish()
    assert export(Study.objects.get(), tmp_path / "out").rejected_clips == 0


def test_review_names_the_agents_of_a_pair(owner):
    table = "clip,agent,file\np,careful,c0.mp4\np,greedy,c1.mp4"
    flow = [{"trials": {"task": "compare-agents", "clips": "main"}}]
    owner.draft(items=2, conditions=None, flow=flow, files={"clips.csv": table})
    owner.render()
    sides = re.findall(r'heading side">(\w+)</p>\s*<video src="[^"]*/(\d)/0"', owner.get("review").content.decode())
    assert sides == [("careful", "0"), ("greedy", "1")]


def test_a_refusal_keeps_the_form_and_names_its_fields(owner):
    def entries(response):
        return re.findall(r'name="(?:name|game|stack|frame_skip)" value="([^"]*)"', response.content.decode())

    sent = {"name": "mine", "game": "", "stack": 3, "frame_skip": 2}
    reply = owner.client.post(reverse("console:agents"), sent | {"file": lab.file("a.pt", "x")})
    assert "Name it under “Game”." in lab.words(reply) and entries(reply) == ["mine", "", "2", "3"]
    upload(owner, "mine", b"no weights", game="pong", stack=3, frame_skip=2, normalise=lab.file("n.pkl", "x"))
    assert entries(owner.client.get(reverse("console:agents"))) == ["mine", "pong", "2", "3"]
    assert default_storage.listdir("incoming") == ([], [])

    sources = (file.read_text() for file in (ROOT / "agents/formats").glob("*.py"))
    assert not {flag for text in sources for flag in re.findall("--[a-z]+", without_flags(text))}


def test_the_form_has_a_field_for_each_option_of_the_command():
    parser = ArgumentParser()
    agent_command._add_options(parser)
    options = set(vars(parser.parse_args(["name", "file"]))) - {"replace", "play"}
    assert options == set(CheckpointUpload.base_fields) - {"no_normalise"}


def test_the_form_answers_what_the_importer_asks(owner, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def spec(name):
        return catalog.find(name, settings.AGENTS_FOLDER).spec

    dqn = saved(CleanRL(4, dqn=True).network, tmp_path / "dqn.pt").read_bytes()
    page = upload(owner, "dqn", dqn, game="ALE/Breakout-v5", atari_wrappers="AtariWrapper", fire="False")
    assert "Name it under “Activation”" in page and "Give “16” under “Frames per action” if both" in page
    form = owner.client.get(reverse("console:agents")).content.decode()
    assert re.findall(r'<option value="(\w+)" selected', form) == ["AtariWrapper", "False"]
    upload(owner, "dqn", dqn, game="ALE/Breakout-v5", atari_wrappers="AtariWrapper", activation="ReLU", frame_skip=16)
    emulator = spec("dqn").emulator
    assert (emulator.frame_skip, emulator.inner_skip, emulator.sticky) == ((16, 16), (4, 4), 0.25)

    model_of(A2C, VecNormalize(make_vec_env("CartPole-v1"), norm_obs=False)).learn(1).save("model.zip")
    zipped = (tmp_path / "model.zip").read_bytes()
    assert "tick “Only rewards were normalised”" in upload(owner, "a2c", zipped, game="CartPole-v1")
    assert "Added a2c" in upload(owner, "a2c", zipped, game="CartPole-v1", no_normalise="on")

    monkeypatch.setenv("SECONDGUESS_NETWORKS", "heads=tests.agents.checkpoints:TwoHeads")
    heads = (ROOT / "tests/agents/cases/two-heads.pt").read_bytes()
    assert "name it under “Registered network”" in upload(owner, "heads", heads, game="CartPole-v1")
    assert "Added heads" in upload(owner, "heads", heads, game="CartPole-v1", network="heads", epsilon=0)
    assert spec("heads").epsilon == 0


def test_a_card_keeps_its_try_and_an_idle_agent_can_be_deleted(owner, settings, tmp_path):
    stored_with_names(tmp_path, "MountainCar-v0")  # Untrained, it loses a point at each of the 200 steps.
    upload(owner, "mine", (tmp_path / "old.safetensors").read_bytes())
    owner.client.post(reverse("console:dismiss"), {"number": owner.user.console_jobs.get().pk})
    colleague = lab.Researcher("colleague")
    page = lab.words(colleague.client.get(reverse("console:agents")))
    assert (
        "mine plays no clearly better than chance" in page and "Short try -200, against -200 for random actions" in page
    )

    def delete(researcher, name="mine"):
        return lab.words(researcher.client.post(reverse("console:agents"), {"delete": name}, follow=True))

    assert "Only its uploader" in delete(colleague) and "is bundled" in delete(owner, "pong")
    study = colleague.draft(
        items=0, conditions=None, clips={"main": CLIPS}, flow=[{"trials": {"task": "rate-clip", "clips": "main"}}]
    )
    colleague.do("render")
    assert "plays in someone else's study" in delete(owner)
    drafts.delete(study)
    assert "Deleted the agent mine." in delete(owner) and not list(settings.AGENTS_FOLDER.iterdir())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_onnx_file_is_uploaded_once_its_outputs_are_named(owner, settings, tmp_path):
    test_onnx.export(tmp_path, test_onnx.dueling(), torch.zeros(1, 4), outputs=["q", "v"])
    content = (tmp_path / "agent.onnx").read_bytes()
    assert "no output 'V', only q (1, 2), v (1, 1)" in upload(owner, "duel", content, game="CartPole-v1", value="V")
    assert "Added duel (ONNX)" in upload(owner, "duel", content, game="CartPole-v1", output="q", value="v")
    assert (card := catalog.find("duel", settings.AGENTS_FOLDER)).spec.network.has_critic
    assert "It was a network in ONNX's format [describe it]" in next(agent_sentences({"duel": card}))
