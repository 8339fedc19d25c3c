"""`explain`, once in a child process and otherwise in this one, which has torch loaded already."""

import io
import json

import av
import numpy as np
import pytest
from django.core.management import call_command
from PIL import Image

import agents
from agents.storage import save
from tests.saliency import literal
from tests.saliency.players import SPECS, untrained
from tests.support import public_data


@pytest.fixture
def explain(settings, tmp_path_factory, tmp_path, monkeypatch):
    settings.AGENTS_FOLDER = tmp_path_factory.getbasetemp() / "explained-agents"
    if not settings.AGENTS_FOLDER.exists():
        players = {kind: untrained(kind) for kind in SPECS} | {"invader": untrained("recurrent", game="space_invaders")}
        for name, agent in (players | {"other": untrained("recurrent", seed=1)}).items():
            save(agent, settings.AGENTS_FOLDER / f"{name}.safetensors")
    monkeypatch.chdir(tmp_path)

    def run(line):
        call_command("explain", *line.split(), "--json", stdout=(out := io.StringIO()))
        return json.loads(out.getvalue())

    return run


def test_the_clip_and_its_raw_numbers_are_those_of_the_steps_asked_for(cli, tmp_path):
    cli.json("agent", "add", "public", public_data("checkpoints/pong-80M.tar"), "--game", "Pong", "--no-play")
    flags = "--agent public --method perturbation --target both --seed 4 --start 60 --steps 3 --threads 1"
    cli.json("explain", *flags.split(), "--out", tmp_path / "clip.mp4", "--raw", tmp_path / "raw.npz")
    agent, raw = agents.load("public", cli.home / "agents"), np.load(tmp_path / "raw.npz")
    steps = list(agents.replay(agent, agents.record(agent, 4, 63), 60))
    assert raw["actions"].tolist() == [step.action for step in steps]
    np.testing.assert_array_equal(raw["observations"], [step.observation for step in steps])
    actor, critic = literal.scores(agent, steps[2])
    assert raw["scores"].shape == (3, 16, 16)
    assert max(literal.error(raw["scores"][2], actor), literal.error(raw["critic_scores"][2], critic)) < 1e-4
    with av.open(tmp_path / "clip.mp4") as video:
        assert video.streams[0].frames == 3


def test_a_game_that_ends_first_gives_a_shorter_clip_and_a_warning(explain, capsys):
    length = len(agents.record(untrained("recurrent", game="space_invaders"), 0))
    result = explain(f"--agent invader --method none --start {length - 3} --steps 50 --out a.mp4 --raw a.npz")
    assert result["frames"] == len(np.load("a.npz")["observations"]) == 3
    assert "the game ended" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        explain(f"--agent invader --start {length} --out b.mp4")
    assert f"ends after {length:,} steps" in capsys.readouterr().err


def test_agents_and_methods_stand_side_by_side_on_the_first_agents_game(explain):
    flags = "--method none --method gradient --target critic --start 40 --steps 2 --stills 1"
    result = explain(f"--agent recurrent --agent other {flags} --out grid.png")
    assert [(panel["agent"], panel["method"]) for panel in result["panels"]] == [
        (agent, method) for agent in ("recurrent", "other") for method in (None, "gradient")
    ]
    sheet = np.asarray(Image.open("grid.png"))[::2, ::2]
    (plain, first), (watched, second) = ([sheet[y : y + 210, x : x + 160] for x in (0, 164)] for y in (14, 242))
    np.testing.assert_array_equal(plain, watched)
    assert (first != plain).any() and (first != second).any()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--agent recurent --out a.mp4", "Did you mean recurrent?"),
        ("--agent recurrent --method sarfaa --out a.mp4", "Did you mean sarfa?"),
        ("--agent recurrent --stride 0 --out a.mp4", "--stride"),
        ("--agent recurrent --mask-sigma nan --out a.mp4", "--mask-sigma"),
        ("--agent recurrent --out a.gif", "must end in .mp4"),
        ("--agent recurrent", "needs --agent and --out"),
        ("--agent recurrent --out a.mp4 --raw a.mp4", "the same file"),
        ("--agent recurrent --out a.mp4 --raw .", "is a folder"),
        ("--agent recurrent --device abacus --out a.mp4 --raw a.npz", "not the name of a device"),
        ("--agent value-based --target both --out a.mp4", "needs a critic"),
        ("--agent recurrent --agent stacking --out a.mp4", "cannot watch"),
        ("--agent recurrent --agent other --out a.mp4 --raw a.npz", "one agent and one method"),
        ("--agent recurrent " * 5 + "--method none " * 5 + "--out a.mp4", "at most 24 panels"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(explain, capsys, tmp_path, line, cause):
    with pytest.raises(SystemExit) as stopped:
        explain(line)
    assert stopped.value.code == 1
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
