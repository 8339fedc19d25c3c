"""The commands as users run them."""

import io
import json
import re
import socket
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from urllib.request import urlopen

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from waitress import create_server
from waitress.channel import HTTPChannel

import agents
from agents import catalog
from agents.storage import save
from studies.models import Event, Study
from studies.operating.serving.connections import Channel
from tests import kit
from tests.agents.checkpoints import balancer
from tests.servers import Redis, Running
from tests.support import ROOT, Cli

HEAVY = ("torch", "ale_py", "statsmodels", "pandas", "scipy", "numba", "av", "celery")


def said(*arguments, status=0):
    """What a command prints in this process, and what it warns of or fails with."""
    out, err, ended = io.StringIO(), io.StringIO(), 0
    try:
        call_command(*map(str, arguments), stdout=out, stderr=err)
    except SystemExit as end:
        ended = end.code
    except CommandError as error:
        ended = error.returncode
        err.write(str(error))
    assert ended == status, err.getvalue()
    return out.getvalue(), err.getvalue()


def test_new_writes_a_valid_study_named_after_its_folder_and_overwrites_nothing(cli, tmp_path):
    file = cli.json("new", "predict-action", tmp_path / "My Study")["file"]
    summary = cli.json("validate", file)
    assert (summary["slug"], summary["per_group"], summary["trials"], summary["stimuli"]) == ("my-study", 60, 42, 84)
    assert "is not empty" in cli.refusal("new", "predict-action", tmp_path / "My Study")
    assert "Did you mean 'predict-action'?" in cli.refusal("new", "predict", tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_a_study_that_cannot_be_rendered_leaves_nothing_half_made(cli, tmp_path):
    file = kit.write_study(tmp_path / "study", items=2)
    (file.parent / "c1plain.mp4").write_bytes(b"no video")
    assert "c1plain.mp4 is damaged" in cli.refusal("publish", file)
    assert cli.json("study", "list") == {"studies": []}
    assert "there is no study 'small'" in cli.refusal("export", "small", "--out", tmp_path / "out")
    assert "No such file" in cli.refusal("publish", tmp_path / "nothing.yaml")
    assert not (tmp_path / "out").exists()


def test_commands_that_change_or_hand_out_a_study_are_in_its_log(cli, tmp_path):
    protocol = cli.json("publish", kit.write_study(tmp_path / "study", items=2))["protocol"]
    cli.json("study", "close", "small")
    cli.json("export", "small", "--out", tmp_path / "out")
    cli.json("erase", "small", "--recruiter-ids")
    with closing(sqlite3.connect(cli.home / "secondguess.sqlite3")) as database:
        events = database.execute("SELECT text FROM studies_event WHERE slug = 'small' ORDER BY id").fetchall()
    assert [text for (text,) in events] == [
        f"Published protocol {protocol[:12]}.",
        "Closed the study.",
        "Exported 0 real participants.",
        "Erased the recruiter's IDs of 0 people.",
    ]


def test_a_real_celery_worker_renders_a_study_on_postgres(postgres, tmp_path):
    levels = {"plain": None, "saliency": {"explain": "perturbation"}}
    clips = {"main": {"agent": "breakout", "count": 2, "seconds": 1}}
    file = kit.write_study(tmp_path / "study", items=0, conditions={"levels": levels}, clips=clips)
    with Redis() as redis:
        urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        # `publish` could not score anything itself on this device, so the clips are the worker's.
        cli = Cli(tmp_path / "home", SECONDGUESS_DEVICE="none", **urls)
        with Running(Cli(cli.home, **urls), "worker", "--concurrency", 1) as worker:
            assert worker.printed == {"broker": True}
            assert cli.json("publish", file)["state"] == "open"
    assert cli.json("simulate", "small", "--participants", 4)["completed"] == 4
    assert cli.json("export", "small", "--simulated", "--out", tmp_path / "out")["trials"] == 8


def test_the_web_process_and_the_quick_commands_load_nothing_heavy(cli, tmp_path):
    file = kit.write_study(tmp_path / "study", items=2)
    cli.json("publish", file)
    script = f"""
import sys
from secondguess.cli import main
import secondguess.wsgi, secondguess.urls, studies.operating.serving.server
for arguments in (["--help"], ["new", "predict-action", "n"], ["validate", "n"],
                  ["simulate", "small", "--participants", "1"], ["export", "small", "--simulated", "--out", "o"]):
    sys.argv[1:] = arguments
    main()
    print("loaded:", [name for name in {HEAVY} if name in sys.modules])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=cli.environment, cwd=tmp_path, capture_output=True, text=True
    )
    loaded = [line.removeprefix("loaded: ") for line in done.stdout.splitlines() if line.startswith("loaded: ")]
    assert loaded == [*["[]"] * 4, "['av']"], done.stderr  # an export takes stills from the clips


def test_publish_prints_the_address_that_serve_listens_on(cli, tmp_path):
    with Running(cli, "serve", "--port", 0) as server:
        link = cli.json("publish", kit.write_study(tmp_path / "study", items=2))["link"]
        assert link.startswith(server.printed["address"])
        assert b"May we?" in urlopen(link).read()
        assert "Try another --port" in cli.refusal("serve", "--port", server.printed["address"].rpartition(":")[2])


def test_publish_prints_a_preview_link_for_each_group(real_workers, tmp_path, capsys):
    call_command("publish", kit.write_study(tmp_path, **kit.one_page(["a", "b", "c"], count=30)))
    previews = re.findall(r"Preview: +\S+(\?\S+) +\((\w)\)", capsys.readouterr().out)
    assert [group for _, group in previews] == ["a", "b", "c"]
    for query, group in previews * 2:
        assert kit.Person(Study.objects.get(), query).start().row.condition == group


def test_the_version_a_mistyped_command_and_a_foreign_database(cli):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert cli.run("--version").stdout == project["version"] + "\n"
    assert "there is no command 'pubish'. Did you mean publish?" in cli.refusal("pubish")
    assert "starts with postgres://" in Cli(cli.home, DATABASE_URL="sqlite:///a").refusal("study", "list")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("analyze a.csv --chance 50", "50 is not a share between 0 and 1"),
        ("analyze a.csv --chance nan", "nan is not a share between 0 and 1"),
        ("analyze a.csv --chance 0.5", "a.csv"),
        ("power a.yaml --accuracy 60", "60 is not a number from 0.01 to 0.99"),
        ("power a.yaml --accuracy high", "invalid number value: 'high'"),
        ("power a.yaml --accuracy 0.99", "a.yaml"),
        ("power a.yaml --runs 99", "'99' is not a whole number from 100 to 100,000"),
        ("agent evaluate breakout --save", "breakout is bundled, so --save cannot"),
        ("coding sheets a --out b --range 1 5", "give it a name with --code"),
        (f"experiment sham{' --agent pong' * 13}", "at most 12 agents, not 13"),
        ("experiment sham --out a.jpg", "must end in .png, and 'a.jpg' does not"),
        ("explain --sgf a.sgf --out a.png", "must end in .svg, and 'a.png' does not"),
        ("explain --fen a --move-number 3", "--move-number goes with --sgf"),
        ("explain --fen a --agent pong", "a position is explained by its engine"),
        ("explain --agent pong --out a.mp4 --move e2e4", "--move and --move-number go with --fen or --sgf"),
        ("explain --agent pong --out a.mp4 --layout stills", "must end in .png, and 'a.mp4' does not"),
        ("explain --agent pong --out a.mp4 --set power", "--set takes KEY=VALUE, such as --set power=2, not 'power'"),
        ("explain --agent pong --out a.mp4 --set explain=sarfa", "--set cannot set explain"),
        ("prolific draft small --reward 2,50", "'2,50' is no amount"),
        ("quality --agent pong --out a.pdf", "must end in .html, and 'a.pdf' does not"),
        ("reproduce huber-2021 --out a", "huber-2021 writes no files"),
        ("reproduce greydanus-2018 a.csv", "takes no file"),
        ("restore", "name a file from `secondguess backup`"),
        ("supplement a.yaml --out paper.pdf", "as in --out paper.html"),
        ("surrogate --agent pong --out a.png", "must end in .svg, and 'a.png' does not"),
        ("surrogate --agent lunar-lander --play 1", "LunarLander"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause_and_nothing_is_written(db, monkeypatch, tmp_path, line, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in said(*line.split(), status=1)[1]
    assert not any(tmp_path.iterdir())


def test_each_personal_link_lets_one_person_in_whose_answers_can_be_erased(small):
    study = small(**kit.one_page("ab", count=4, recruiter="personal"))
    assert "say how many links" in said("invite", "small", status=1)[1]
    assert "--dropout one from 0 to 1" in said("simulate", "small", "--participants", 1, "--dropout", 20, status=1)[1]
    links = said("invite", "small", "--count", 3)[0].split()
    rows = [kit.Person(study, "?" + link.partition("?")[2]).start().finish().row for link in links]
    assert len({row.pk for row in rows}) == 3
    erased = f"Erased the answers of {rows[0].pseudonym}."
    assert said("erase", "small", "--participant", rows[0].pseudonym)[0].startswith(erased)
    assert set(study.participants.filter(state="completed")) == set(rows[1:])
    assert {"Made 3 personal links.", erased} <= set(Event.objects.values_list("text", flat=True))


def test_an_account_is_disabled_and_a_reset_lets_it_in_with_the_new_password_only(database, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    said("user", "add", "ada")
    old = json.loads(said("user", "add", "bob", "--json")[0])["password"]
    assert said("user", "disable", "bob")[0] == "Disabled bob.\n" and not User.objects.get(username="bob").is_active
    new, bob = json.loads(said("user", "reset", "bob", "--json")[0])["password"], User.objects.get(username="bob")
    assert bob.is_active and bob.check_password(new) and not bob.check_password(old)
    assert "'a/b' cannot name an account" in said("user", "add", "a/b", status=1)[1]
    assert "'ada' is an administrator" in said("user", "forbid-prolific", "ada", status=1)[1]


def test_an_amendment_says_that_it_neither_resizes_nor_opens_a_study(real_workers, small, tmp_path):
    keys = kit.one_page("ab", count=4)
    kit.Person(small(**keys)).start().finish()
    said("study", "cap", "small", 10), said("study", "pause", "small")
    warned = said("publish", kit.write_study(tmp_path / "study", title="Other", **keys), "--amend")[1]
    assert "keeps the 10 places" in warned and "stays paused. `secondguess study open` opens it" in warned


def test_a_backup_of_nothing_asks_whether_this_is_the_site(database, tmp_path):
    assert "there is no study here" in said("backup", tmp_path / "backup.zip")[1]


@pytest.mark.parametrize(("kind", "named"), [(HTTPChannel, True), (Channel, False)])
def test_what_the_server_logs_of_a_broken_connection_has_no_address(kind, named):
    server, (ours, theirs) = create_server(print, host="127.0.0.1", port=0, threads=0), socket.socketpair()
    with closing(server), ours, theirs:
        assert ("127.0.0.9" in repr(kind(server, ours, ("127.0.0.9", 4000), server.adj, map={}))) == named


@pytest.mark.parametrize(("predicts", "subject"), [("action", "balancer"), ("move", "the next action of balancer")])
def test_a_tree_on_features_names_the_one_feature_that_the_agent_reads(tmp_path, predicts, subject):
    balancer(tmp_path, weights=np.array([0, 0, 0, 1], np.float32))
    line = ["surrogate", "--agent", tmp_path / "balancer.safetensors", "--depth", 1, "--steps", 200]
    text, found = said(*line, "--predicts", predicts)[0], json.loads(said(*line, "--predicts", predicts, "--json")[0])
    assert text.startswith(f"A tree of depth 1 for {subject}, fitted on 200 steps")
    assert re.search(r"Pole turning speed +100.0% of the steps", text) and found["features"] == {
        "Pole turning speed": 1
    }
    taken = found["fidelity"]["taken"]
    move = {"accuracy": taken["tree"], "majority": taken["majority"], "leaves": 2}
    assert found["move"] == (move if predicts == "move" else None)


def test_a_tree_that_plays_pong_gets_its_share_counted_from_minus_21():
    text = said("surrogate", "--agent", "pong", "--predicts", "move", "--steps", 200, "--leaves", 4, "--play", 1)[0]
    [(tree, agent, share)] = re.findall(r"play scores (\S+) where the agent scores (\S+), in one game\..* (\d+)%", text)
    assert int(share) == round(100 * (float(tree) + 21) / (float(agent) + 21)) and float(agent) > float(tree)


def test_a_score_with_random_hints_is_saved_beside_the_agents_own(settings, tmp_path):
    settings.AGENTS_FOLDER, overfit = tmp_path, agents.load("pong-overfit")
    save(overfit, tmp_path / "mine.safetensors", catalog.About(score=21))
    line = ["agent", "evaluate", "mine", "--episodes", 1, "--save", "--random-hints", "--json"]
    [score], card = json.loads(said(*line)[0])["scores"], catalog.find("mine", tmp_path)
    assert (card.score, card.random_hints_score) == (21, score) and score < 0
