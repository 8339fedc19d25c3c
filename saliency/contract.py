"""`saliency.check_method`: what every method has to do, tried on a few steps."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import ValidationError

from agents.agent import Agent
from agents.errors import describe
from agents.playing.replaying import record
from agents.storage import load
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.rendering import render, render_stills
from saliency.scores import Scores
from saliency.scoring import score
from saliency.shot import Shot, check

START, STOP = 30, 34


def check_method(method: str | Callable[..., Any], agent: Agent | None = None, /, **parameters: Any) -> None:
    """Raises a SaliencyError that says how the method breaks its contract, if it does. `method` is its name, or what
    `@saliency.method` decorated. The agent is by default the bundled one for Pong."""
    if not isinstance(name := getattr(method, "method_name", method), str):
        raise SaliencyError(f"{method!r} is no method. Decorate it with @saliency.method.")
    agent = agent or load("pong")
    try:
        explanation = Explanation(explain=name, **parameters)
    except ValidationError as error:
        raise SaliencyError(describe(error)) from None
    check(agent, explanation)
    assert explanation.method
    recording = record(agent, 0, STOP)
    stop = len(recording)
    start = max(stop - (STOP - START), 0)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def scored(first: int) -> Scores:
            return score(agent, recording, first, stop, explanation.scoring, cache=folder)

        scores = scored(start)
        if not _same(scores, scored(start)):
            raise SaliencyError(f"the method {name!r} gives other scores each time. Seed its chance with step.index.")
        alone = not any(each.whole_clip or each.run_up for each in explanation.methods)
        if alone and not _same(scores.span(stop - 1, stop), scored(stop - 1)):
            raise SaliencyError(
                f"the method {name!r} scores step {stop - 1} differently after other steps. "
                "One that remembers earlier steps must be a generator over the clip, or a class with `explain_clip`."
            )
        if Agent(agent.name, agent.spec, agent.network).fingerprint != agent.fingerprint:
            raise SaliencyError(f"the method {name!r} changes the agent's weights. Let it work on a copy.")
        scores.save(folder / "scores.npz")
        shot = Shot(agent, recording, start, stop, Scores.load(folder / "scores.npz"))
        render([shot], explanation, None, folder / "clip.mp4")
        render_stills(shot, explanation, None)
    if not any(entry.text.strip() for entry in explanation.legend(agent.spec.game)):
        raise SaliencyError(f"the method {name!r} has an empty legend.")


def _same(first: Scores, second: Scores) -> bool:
    """But for rounding, and for the padding of rows that vary in length."""
    for name, array in first.arrays.items():
        shared = tuple(slice(min(sizes)) for sizes in zip(array.shape, second[name].shape, strict=True))
        ours, theirs = array[shared], second[name][shared]
        if array.dtype.kind == "f":
            if not np.allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(ours).max(initial=0)):
                return False
        elif not np.array_equal(ours, theirs):
            return False
    return True
