"""The commands as users run them, each in a process of its own."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.request import urlopen

from django.core.management import call_command

from studies.models import Study
from tests import kit
from tests.servers import Redis, Running
from tests.support import Cli

HEAVY = ("torch", "ale_py", "statsmodels", "pandas", "scipy", "numba", "av", "celery")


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
