"""Someone who knows the agent gets every key from the last frame. Here the agent does what a lamp shows."""

import io

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.protocols.frozen import frozen
from tests import kit, lamp, recorded
from tests.agents.checkpoints import imported, saved
from tests.browser import acting

COUNT = 18
PLUGIN = """
import agents
import saliency
from tests import lamp

lamp.register()


@saliency.method("says", legend="What the agent says.", gives_away=["action"])
def says(agent, step):
    return saliency.Text(f"I chose {lamp.ACTIONS[step.action]}")
"""


def live(folder, settings, switch_on):
    (plugin := folder / "lamp_plugin.py").write_text(PLUGIN)
    switch_on(plugin)
    settings.AGENTS_FOLDER = folder
    first, last = torch.nn.Linear(5, 3, bias=False), torch.nn.Linear(3, 3)
    first.weight.data, last.weight.data, last.bias.data = torch.eye(3, 5), torch.eye(3), torch.zeros(3)
    first.bias = torch.nn.Parameter(torch.zeros(3))
    imported(
        "follower",
        saved(torch.nn.Sequential(first, last), folder / "follower.pt"),
        folder,
        "lamp",
        activation="ReLU",
        epsilon=0,
    )
    return {"agent": "follower", "replays": 5}, {"explain": "says"}


def recordings(folder, settings, switch_on):
    recorded.write_games(folder / "study/games", map(lamp.game, range(3)))
    clips = {"recordings": "games", "actions": lamp.ACTIONS, "fps": 10}
    return clips, {"explain": "recorded", "array": "words", "legend": "What the agent says."}


@pytest.mark.parametrize("source", [live, recordings])
def test_answering_by_the_last_frame_gets_every_key(source, small, site, page, settings, switch_on, tmp_path):
    clips, words = source(tmp_path, settings, switch_on)
    block = kit.TRIALS | {"condition": "plain", "reveal": True, "feedback": True}
    study = small(
        items=0,
        conditions={"assign": "between", "levels": {"words": words, "plain": None}},
        clips={"main": clips | {"count": COUNT, "seconds": 0.3}},
        flow=[{"consent": "consent.md"}, {"trials": block}],
    )
    for _ in range(2):  # until the page has the place of the level with words
        acting.agree(page, site + entry_path(study))
        if study.participants.latest("pk").condition == "words":
            break
        page.evaluate("localStorage.clear()")
    for _ in range(COUNT):
        acting.unlocked(page)
        here, last = acting.position(page), page.locator("#stage video").first.screenshot()
        picture = np.asarray(Image.open(io.BytesIO(last)).convert("RGB"))
        assert np.percentile(picture[..., 0], 90) > 200  # white, and not the green that follows the decision
        page.locator("[data-field=choice] label", has_text=(seen := lamp.read(picture))).click()
        page.locator(".next").click()
        expect(page.locator(".verdict").first).to_contain_text("Correct.")
        expect(page.locator(".next")).to_be_enabled()
        expect(page.locator("#stage")).to_contain_text(f"I chose {seen}")
        page.locator(".next").click()
        page.wait_for_selector(f"#stage:not([data-position='{here}']), #stage[data-kind=end]")
    trials = kit.exported(study, tmp_path / "export")["trials"]
    assert [row["correct"] for row in trials] == ["1"] * COUNT
    assert sorted(row["answer_key"].title() for row in trials) == sorted(lamp.ACTIONS * (COUNT // 3))


@pytest.mark.parametrize("source", [live, recordings])
def test_feedback_to_practice_plays_on_from_the_decision(source, small, site, page, settings, switch_on, tmp_path):
    clips, _ = source(tmp_path, settings, switch_on)
    flow = [{"trials": kit.TRIALS | {"practice": True}}]
    study = small(items=0, conditions=None, clips={"main": clips | {"count": 3, "seconds": 0.3}}, flow=flow)
    protocol = frozen(study.protocol_id)
    for shown in protocol.stimuli.values():
        [file] = protocol.sequel(shown).content.files
        first, second, *rest = recorded.frames_of(file)
        assert lamp.read(first) == shown.scene.answer.title() and rest
        if source is live:  # whose second frame shows the action in green
            assert lamp.read(second[..., [1, 1, 1]]) == shown.scene.answer.title() and second[..., 0].max() < 100
    acting.agree(page, site + entry_path(study))
    acting.unlocked(page)
    before = page.locator("video").bounding_box()
    acting.part(page)
    expect(page.locator("video[data-src$='/0/1']")).to_have_js_property("ended", True)
    expect(page.locator(".after")).to_contain_text("The answer was")
    assert page.locator("video").bounding_box() == before
