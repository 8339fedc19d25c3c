"""The benchmarks still start. Nothing here is timed."""

import importlib
import subprocess
import sys

import pytest

import agents
from tests.support import ROOT, public_data


@pytest.mark.parametrize(
    "words",
    [
        *(f"benchmarks/{name}.py" for name in ("rendering", "serving", "styles")),
        *(
            f"-m benchmarks.{name}"
            for name in (
                "publishing",
                "lander",
                "lander_observer",
                "summaries",
                "playing",
                "pendulum_observer",
                "onnx_agents",
            )
        ),
    ],
)
def test_a_benchmark_starts_as_the_manual_says(words, monkeypatch):
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    done = subprocess.run([sys.executable, *words.split(), "--help"], cwd=ROOT, capture_output=True, text=True)
    assert "--json" in done.stdout, done.stderr


def test_the_rendering_benchmark_uses_the_public_checkpoints_and_not_the_bundled_agents(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    importlib.import_module("rendering_contenders").prepare(public_data("checkpoints"), tmp_path)
    for name in ("breakout", "pong"):
        assert agents.load(name, tmp_path).fingerprint != agents.load(name).fingerprint
