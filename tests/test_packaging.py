"""The whole job from an installation outside the checkout."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

from tests.servers import Running
from tests.sizes import NAMED_MOMENTS, resize
from tests.support import ROOT, Cli, program


def install(source, folder):
    """Into a new environment, which borrows the dependencies of this one but not its link to the checkout."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [folder / "bin/python", "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([*pip, "--no-index", "--quiet", source], cwd=folder, check=True)
    return packages


def wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    program("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the source is no git checkout")
    return f"git+{ROOT.as_uri()}"


def installed(source, tmp_path):
    packages = install(source(tmp_path / "dist"), tmp_path / "environment")
    assert {path.name for path in packages.iterdir() if path.suffix not in (".dist-info", ".pth")} == {
        "agents",
        "analysis",
        "saliency",
        "secondguess",
        "studies",
    }
    # The console's manual starts at the README, and looks for it beside the pages.
    assert {path.name for path in (packages / "secondguess/manual").iterdir()} == {
        "README.md",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "docs",
    }
    cli = Cli(tmp_path / "home")
    cli.command = [str(tmp_path / "environment/bin/secondguess")]
    return cli


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_a_study_from_template_to_report(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli = installed(source, tmp_path)
    file = resize(Path(cli.json("new", "predict-action", "mine")["file"]), NAMED_MOMENTS)
    with Running(cli, "serve", "--port", 0):
        link = cli.json("publish", file)["link"]
        assets = re.findall(r'"(/static/[^"]+)"', urlopen(link).read().decode())
        assert len([urlopen(urljoin(link, asset)).read() for asset in assets]) >= 4
    assert cli.json("simulate", "mine", "--participants", 10)["completed"] == 10
    assert cli.json("export", "mine", "--simulated", "--out", "data")["trials"] == 30
    [comparison] = cli.json("analyze", "data", "--out", "report")["comparisons"]
    assert (comparison["a"], comparison["b"]) == ("saliency", "plain")
    assert "<svg" in (text := Path("report/report.html").read_text(encoding="utf-8")) or "data:image" in text
