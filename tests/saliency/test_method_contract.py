"""What holds for every method on every kind of agent."""

from dataclasses import replace
from functools import cache
from itertools import product

import av
import numpy as np
import pytest

import agents
import saliency
from saliency import Explanation, Scores, Shot
from saliency.clip import Clip
from saliency.registry.table import METHODS as EVERY
from saliency.scoring import score_clip
from saliency.shot import frames
from tests.saliency.players import SPECS, cache_for, linear, untrained

METHODS = [name for name, method in EVERY.items() if method.targets or method.wraps]
START, STOP = 30, 34
EXPLANATIONS = {name: Explanation(explain=name) for name in METHODS} | {
    "motion": Explanation(explain="sham", sham="motion"),
    "grey": Explanation(explain="object", style="grey"),
}
every_method = pytest.mark.parametrize("explanation", EXPLANATIONS.values(), ids=EXPLANATIONS)


@cache
def recording(kind):
    return agents.record(untrained(kind), 3, STOP)


@every_method
@pytest.mark.parametrize("kind", SPECS)
def test_a_method_gives_a_row_a_step_that_survives_storage_and_shows_in_a_clip(kind, explanation, tmp_path):
    agent, reports = untrained(kind), []
    assert explanation.problems(agent.spec) == []
    options = {"cache": cache_for(explanation, agent, tmp_path), "progress": lambda *report: reports.append(report)}
    scores = saliency.score(agent, recording(kind), START, STOP, explanation.scoring, **options)
    assert reports == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert {len(array) for array in scores.arrays.values()} == {STOP - START}
    assert all(np.isfinite(scores[name]).all() and scores[name].any() for name in explanation.targets)

    scores.save(tmp_path / "scores")
    loaded = Scores.load(tmp_path / "scores")
    assert (loaded.start, loaded.scoring) == (START, explanation.scoring)
    np.testing.assert_equal(dict(loaded.arrays), dict(scores.arrays))

    shot = Shot(agent, recording(kind), START, STOP, loaded)
    rendered = saliency.render([shot], explanation, saliency.colour_scale(explanation, [loaded]), tmp_path / "a.mp4")
    with av.open(tmp_path / "a.mp4") as video:
        decoded = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert (
        (len(decoded), *decoded[0].shape) == (rendered.frames, rendered.height, rendered.width, 3) == (4, 840, 640, 3)
    )
    plain = np.asarray(saliency.render_stills(shot, Explanation(), None, 1)[0], int)
    assert (np.abs(decoded[-1] - plain).max(axis=2) > 40).sum() > 100
    assert bool(rendered.caption) == (explanation.explain == "surrogate")
    assert explanation.legend("pong")


@every_method
def test_scores_repeat_and_know_nothing_of_later_steps(explanation, tmp_path):
    agent, played = untrained("recurrent"), recording("recurrent")
    other_future = played.model_copy(update={"actions": (*played.actions[:-1], (played.actions[-1] + 1) % 6, 2, 2)})
    first, second = (
        saliency.score(agent, game, STOP - 2, STOP, explanation.scoring, cache=cache_for(explanation, agent, tmp_path))
        for game in (played, other_future)
    )
    np.testing.assert_equal(dict(first.arrays), dict(second.arrays))


@pytest.mark.parametrize("name", [*EXPLANATIONS, "action-values", "what-if"])
def test_at_the_decision_the_lead_up_is_plain_and_the_last_frame_is_explained_as_ever(name, tmp_path):
    agent, played, whole = (
        untrained("recurrent"),
        recording("recurrent"),
        EXPLANATIONS.get(name) or Explanation(explain=name),
    )
    scores = saliency.score(agent, played, START, STOP, whole.scoring, cache=cache_for(whole, agent, tmp_path))
    shot = Shot(agent, played, START, STOP, scores)
    late = whole.model_copy(update={"at_decision": True})
    plain, always, at_last = (np.array(list(frames(shot, each, None))) for each in (Explanation(), whole, late))
    fine = shot.fineness(whole)
    np.testing.assert_array_equal(at_last[:-1, ::fine, : 160 * fine : fine], plain[:-1])
    np.testing.assert_array_equal(at_last[-1], always[-1])
    beside = at_last[:-1, :, 160 * fine :]
    assert (beside == beside[0]).all() and (at_last[0] != always[0]).any()


def _weights(actions, size):
    return np.random.default_rng(0).normal(size=(actions, 1, 80, 80)) * size


DEGENERATE = {
    "flat map": linear(_weights(6, 0), np.zeros((1, 80, 80))),
    "single action": linear(_weights(1, 1)),
    "huge logits": linear(_weights(6, 1e25), _weights(1, 1e25)[0]),
    "empty frame": linear(_weights(6, 1)),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("case", "name"),
    # A surrogate names the game's own moves, and no game has a single one.
    [pair for pair in product(DEGENERATE, EXPLANATIONS) if pair != ("single action", "surrogate")],
)
def test_degenerate_cases_have_a_defined_result(case, name, tmp_path):
    agent, explanation = DEGENERATE[case], EXPLANATIONS[name]
    played = agents.record(agent, 0, 22)
    steps = list(agents.replay(agent, played, 20))
    if case == "empty frame":
        black = np.zeros((210, 160, 3), np.uint8)
        view = replace(steps[0].view, screens=(black,), observation=np.zeros((1, 80, 80), np.float32))
        dark = replace(steps[0].frames, last=black, previous=black)
        steps = [replace(step, view=view, frames=dark, logits=np.zeros(6, np.float32)) for step in steps]
    scores = score_clip(Clip(agent, 0, 20, iter(steps), cache_for(explanation, agent, tmp_path)), explanation.scoring)
    assert all(np.isfinite(scores[name]).all() for name in explanation.targets)

    shot = Shot(agent, played, 20, 22, scores)
    (still,), (plain,) = (saliency.render_stills(shot, each, None, 1) for each in (explanation, Explanation()))
    if case == "flat map" and name in METHODS:
        assert still == plain
