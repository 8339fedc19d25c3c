"""Runs a method over a stretch of a recorded game."""

from functools import partial
from pathlib import Path

from agents.agent import Agent
from agents.playing.replaying import replay
from agents.recording import Recording
from saliency.clip import Clip, Progress, check_span, reporting, up_to
from saliency.displays.kinds import Arrays
from saliency.errors import AbsentMethod, SaliencyError
from saliency.explanation import Scoring
from saliency.registry.record import Method, Wrapped
from saliency.registry.table import METHODS, about_plugins, lookup
from saliency.scores import Scores
from saliency.scoring import calling, isolation


def score(
    agent: Agent,
    recording: Recording,
    start: int,
    stop: int,
    scoring: Scoring | None,
    *,
    cache: Path | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    fitting: Progress | None = None,
    real: Scores | None = None,
) -> Scores:
    """Scores the steps from `start` to before `stop`. `scoring` is an Explanation's, and `cache` a folder in which a
    fitted surrogate is kept. The agent may be another than the one that played: it then watches that game.
    A sham need not compute its method's scores of these steps again if it is given them as `real`."""
    if scoring is None:
        raise SaliencyError("a plain clip has no scores; name a method with `explain`.")
    check_span(recording, start, stop)
    steps = reporting(replay(agent, recording, start, stop), stop - start, progress)
    clip = Clip(agent, recording.seed, start, steps, cache, device, up_to(recording, stop), fitting=fitting, real=real)
    return score_clip(clip, scoring)


def score_clip(clip: Clip, scoring: Scoring) -> Scores:
    method = method_of(scoring)
    return Scores(scoring, clip.start, isolation.score(method, clip, scoring) if method.origin else run(clip, scoring))


def run(clip: Clip, scoring: Scoring) -> Arrays:
    """Calls the method's code in this process."""
    if not METHODS[scoring.method].wraps:
        return calling.score(clip, scoring)
    method, inner = method_of(scoring.wrapped), scoring.wrapped
    score = partial(score_clip, scoring=inner)
    return calling.wrap(
        clip, scoring, Wrapped(method, method.arguments(dict(inner.parameters)), bool(scoring.like), score)
    )


def method_of(scoring: Scoring) -> Method:
    """The method that gives these numbers. A scoring only names it: its code is found among the operator's plugins."""
    found, wanted = lookup(scoring.method), scoring.origin
    if wanted and not (found and found.origin):
        raise AbsentMethod(
            f"the method {scoring.method!r} comes from the plugin {wanted.module}, which is missing here, so nothing "
            f"new can be rendered with it. {about_plugins()}."
        )
    if not found or not found.for_clips:
        raise SaliencyError(f"there is no scoring {scoring.method!r}; use the `scoring` of an Explanation.")
    if wanted and found.origin != wanted:
        raise SaliencyError(
            f"the plugin {wanted.module} is not the one with which {scoring.method!r} was asked for: it has been "
            "edited, or is another version. Give every worker the same one, and publish again."
        )
    return found


def whole_clip(scoring: Scoring) -> bool:
    return any(method_of(each).whole_clip for each in (scoring, scoring.wrapped))
