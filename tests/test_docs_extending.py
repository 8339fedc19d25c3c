"""Every page on extending: its examples become a plugin, and its last example and its commands are run with that."""

import json
import subprocess
import sys

from tests import kit
from tests.manual import commands, examples
from tests.support import ROOT, Cli

FOLDER = ROOT / "docs/extending"
KINDS = ("methods", "environments", "sources", "tests", "recruiters", "tasks", "questions")


def test_the_examples_are_plugins_that_pass_their_checks_and_serve_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = {kind: examples(FOLDER / f"{kind}.md") for kind in KINDS}
    assert pages["tasks"][0] == (FOLDER / "click-place/click_place/task.py").read_text(encoding="utf-8")
    (tmp_path / "widget").symlink_to(FOLDER / "click-place/click_place/widget")
    (tmp_path / "lab_plugin.py").write_text("\n".join(part for *plugin, _ in pages.values() for part in plugin))
    cli = Cli(tmp_path / "home", SECONDGUESS_PLUGINS="lab_plugin.py")
    study = {"clips": {"main": {"videos": ["c0.mp4"]}}, "flow": [{"trials": {"task": "rate-clip", "clips": "main"}}]}
    kit.write_study(tmp_path / "my-study", conditions=None, **study)

    checks = "\n".join(["import lab_plugin", *(check for *_, check in pages.values())])
    done = subprocess.run([sys.executable, "-c", checks], env=cli.environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for command in (command for kind in KINDS for command in commands(FOLDER / f"{kind}.md")):
        command.check(lambda *arguments: json.dumps(cli.json(*arguments)))
