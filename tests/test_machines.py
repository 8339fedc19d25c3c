"""Machines that are unlike a developer's: a locked-down service, and Python behind a launcher as on Windows."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from configparser import ConfigParser

import pytest
from packaging.requirements import Requirement

from tests import kit
from tests.servers import wait_until
from tests.support import ROOT, Cli, program

PARTS = ("secondguess", "agents", "saliency", "studies", "analysis", "templates")


@pytest.fixture
def locked_down(tmp_path):
    """The command from a copy that cannot be written to, for a user whose home does not exist and cannot be made."""
    copy = tmp_path / "installation"
    for part in PARTS:
        shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
    folders = [copy, *(path for path in copy.rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    cli = Cli(tmp_path / "data", HOME=str(copy / "nobody"), PYTHONPATH=str(copy))
    cli.environment = {k: v for k, v in cli.environment.items() if not k.startswith(("XDG_", "NUMBA_", "MPL"))}
    # Without its capabilities, root is bound by a folder's mode like anyone.
    plain_user = [program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    assert subprocess.run([*plain_user, "mkdir", copy / "nobody"], capture_output=True).returncode
    one_worker = [program("taskset"), "--cpu-list", str(min(os.sched_getaffinity(0)))]  # each would compile anew
    cli.command = [*plain_user, *one_worker, sys.executable, "-P", "-m", "secondguess"]
    yield cli
    for folder in folders:
        folder.chmod(0o755)


def test_a_user_with_no_home_runs_a_whole_study_from_a_read_only_installation(locked_down, tmp_path):
    levels = {"plain": {}, "objects": {"explain": "object"}}
    at = [{"seed": 1, "step": 30}, {"seed": 1, "step": 60}]
    clips = {"main": {"agent": "breakout", "at": at, "seconds": 0.5, "stability": 0}}
    flow = [{"trials": {"task": "rate-clip", "clips": "main", "ask": "How well does it play?"}}]
    file = kit.write_study(tmp_path / "study", items=0, conditions={"levels": levels}, clips=clips, flow=flow)
    locked_down.json("publish", file)
    assert locked_down.json("simulate", "small", "--participants", 8)["completed"] == 8
    assert locked_down.json("export", "small", "--simulated", "--out", tmp_path / "out")["trials"] == 16
    assert locked_down.json("analyze", tmp_path / "out", "--out", tmp_path / "report")["comparisons"]
    assert locked_down.home.stat().st_mode & 0o777 == 0o700


def test_the_unit_keeps_its_data_to_itself_and_has_a_home_that_it_may_write_to():
    (unit := ConfigParser(strict=False, interpolation=None)).read(ROOT / "deploy/secondguess@.service")
    service = unit["Service"]
    assert (service["StateDirectoryMode"], service["UMask"]) == ("0700", "0077")
    assert service["Environment"] == f"HOME=/var/lib/{service['StateDirectory']}"


def test_the_unit_never_gives_up_on_a_late_database():
    (unit := ConfigParser(strict=False, interpolation=None)).read(ROOT / "deploy/secondguess@.service")
    assert (unit["Unit"]["StartLimitIntervalSec"], unit["Service"]["Restart"]) == ("0", "always")


def test_linux_on_arm_installs_nothing_that_has_no_wheel_there():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    asked = [Requirement(line) for line in (*project["dependencies"], *project["optional-dependencies"]["lander"])]

    def compiled(machine):
        taken = (str(one) for one in asked if not one.marker or one.marker.evaluate({"platform_machine": machine}))
        return re.findall("gpboost|box2d", " ".join(taken))

    assert (compiled("aarch64"), compiled("x86_64"), compiled("arm64")) == ([], *[["gpboost", "box2d"]] * 2)


def test_without_openmp_the_default_analysis_runs_and_doctor_names_what_is_missing(tmp_path):
    (tmp_path / "gpboost.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    cli = Cli(tmp_path / "home", PYTHONPATH=str(tmp_path))
    rows = (ROOT / "tests/analysis/data/between.csv").read_text().splitlines()
    (tmp_path / "table.csv").write_text("\n".join(rows[:-1]))
    columns = ("--outcome", "correct", "--condition", "condition", "--participant", "participant", "--item", "item")
    assert (
        0 < cli.json("analyze", tmp_path / "table.csv", *columns, "--out", tmp_path / "out")["comparisons"][0]["p"] < 1
    )
    checks = {check["name"]: check for check in cli.json("doctor")["checks"]}
    assert checks["analysis"]["ok"] and not checks["gpboost"]["ok"] and "libgomp1" in checks["gpboost"]["detail"]


def test_postgres_keeps_watch_on_our_connections(postgres, tmp_path):
    cli = Cli(tmp_path, DATABASE_URL=postgres.new_database())
    asked = "select current_setting('tcp_keepalives_idle'), current_setting('tcp_keepalives_count')"
    code = f"from django.db import connection as c; k = c.cursor(); k.execute({asked!r}); print(k.fetchone())"
    assert "('10', '3')" in cli.run("shell", "-c", code).stdout


def test_doctor_fails_where_only_rendering_does(settings):
    from studies.operating.serving import doctor

    assert "rendered" in doctor._clip()
    settings.DEVICE = "nonesuch"
    assert "plays" in doctor._emulator()
    with pytest.raises(Exception, match="nonesuch"):
        doctor._clip()


LAUNCHER = """#!/bin/sh
# The worker is its child, as under python.exe of a virtual environment. It never ends for want of work.
'{python}' -c "
import sys, django; django.setup()
from studies.jobs.workers import embedded; embedded.IDLE_SECONDS = 1e9
from secondguess.cli import main; sys.argv[1:] = sys.argv[4:]; main()" "$@"
echo $? > '{folder}/ended'
"""
PARENT = """
import sys, time
from studies.database import ensure_migrated
from studies.models import Job
from studies.jobs.workers.embedded import Children
ensure_migrated()
sys.executable = {launcher!r}
job, children = Job.objects.create(kind="unheard-of", key="k", payload={{}}), Children(1)
children.tend()
for _ in range(1200):
    if Job.objects.filter(attempts__gt=0).exists():
        print("taken", flush=True)
        break
    time.sleep(0.1)
import os; os._exit(0)  # as in a crash, it stops no child
"""


def test_a_worker_behind_a_launcher_works_and_ends_with_its_parent(cli, tmp_path):
    (launcher := tmp_path / "python").write_text(LAUNCHER.format(python=sys.executable, folder=tmp_path))
    launcher.chmod(0o755)
    done = cli.run("shell", "--no-imports", "--command", PARENT.format(launcher=str(launcher)), cwd=ROOT)
    assert done.stdout == "taken\n", done.stderr
    assert wait_until(lambda: (tmp_path / "ended").read_text(), "the worker's end") == "0\n"
