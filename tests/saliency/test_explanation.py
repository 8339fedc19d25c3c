import subprocess
import sys

import pytest
from pydantic import ValidationError

from agents import record
from saliency import Explanation, SaliencyError, Scale, Shot, check_quality, render, render_stills, score
from saliency.explanation import Scoring
from saliency.imported.moments import save_moment
from saliency.shot import frames
from saliency.surrogate.fitting import fitted
from tests.saliency.players import SPECS, untrained


def test_actor_critic_and_sarfa_share_a_scoring_that_no_style_changes():
    same = [
        Explanation(explain="perturbation"),
        Explanation(explain="perturbation", target="critic", colour="#FF0000", layout="beside", hide_score=True),
        Explanation(explain="sarfa"),
    ]
    assert len({each.scoring for each in same}) == 1
    assert Explanation(explain="sarfa", stride=4).scoring != same[0].scoring
    assert Explanation().scoring is None


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"explain": "Perturbaton"}, "Did you mean perturbation?"),
        ({"colour": "blue"}, "six hexadecimal digits"),
        ({"explain": "recorded", "legend": "Mine"}, "the key 'array' is missing"),
    ],
)
def test_a_mistyped_value_is_named(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        Explanation(**keys)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"explain": "gradient", "target": "critic"}, "needs a critic"),
        ({"explain": "gradient", "stride": 2}, "stride has no effect on gradient"),
        ({"explain": "sarfa", "target": "both"}, "target has no effect on sarfa"),
        ({"explain": "object", "target": "both"}, "both colours"),
        ({"explain": "sham", "sham": "motion", "target": "both"}, "one map"),
        ({"hide_score": True}, "not in enduro"),
        ({"explain": "sham", "like": "sham"}, "a sham cannot be like a sham"),
        ({"explain": "sham", "like": "action-values"}, "action-values shows none"),
        ({"explain": "gradient", "show_words": "every-step"}, "has no panel of words"),
        ({"explain": "imported", "folder": "../maps", "legend": "Mine"}, "a folder inside the study's"),
        ({"explain": "imported", "folder": "maps", "legend": " "}, "in 1 to 500 characters"),
    ],
)
def test_what_cannot_be_shown_is_known_before_any_work(keys, cause):
    assert cause in " ".join(Explanation(**keys).problems(SPECS["value-based"].model_copy(update={"game": "enduro"})))


def test_explanations_load_without_heavy_libraries():
    code = "import sys, saliency.explanation; print({'torch', 'av', 'ale_py', 'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"explain": "imported", "folder": "maps"}, "only for a study's own moments"),
        ({"explain": "recorded", "array": "attention"}, "an agent that we play has none"),
    ],
)
def test_results_from_files_cannot_be_computed(keys, cause):
    agent = untrained("recurrent")
    with pytest.raises(SaliencyError, match=cause):
        score(agent, record(agent, 0, 1), 0, 1, Explanation(legend="Mine", **keys).scoring)


VALUES, JUMP = Explanation(explain="action-values"), Explanation(explain="what-if", action="jump")
STRIDING = Explanation(explain="gradient", stride=2)


def longer(game):
    return game.model_copy(update={"actions": (0,) * 5001})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda agent, game: score(agent, game, 0, 1, None), "a plain clip has no scores"),
        (lambda agent, game: score(agent, game, 1, 3, Explanation(explain="gradient").scoring), "0 to 1, not 1 to 2"),
        (lambda agent, game: render_stills(Shot(agent, game, 0, 2), Explanation(), None, 0), "at least 1, not 0"),
        (lambda agent, game: render([], Explanation(), None, "clip.mp4"), "at least one shot"),
        (lambda agent, game: check_quality(agent, "gradient", clips=1), "2 to 100 clips"),
        (lambda agent, game: fitted(agent, steps=1), "steps, not 1"),
        (lambda agent, game: fitted(agent, predicts="score"), "the action or the move, not 'score'"),
        (lambda agent, game: fitted(agent, leaves=1), "at least 2 leaves"),
        (lambda agent, game: score(agent, game, 0, 1, Scoring(method="guess")), "no scoring 'guess'"),
        (lambda agent, game: score(agent, game, 0, 1, VALUES.scoring)["actor"], "no actor array, only bars"),
        (lambda agent, game: score(agent, game, 0, 1, JUMP.scoring), "pong has no action 'jump', only noop, fire"),
        (lambda agent, game: Scale(tops={"actor": 1}).top("critic"), "made for actor, not for critic"),
        (lambda agent, game: next(frames(Shot(agent, game, 0, 2), STRIDING, None)), "recurrent: stride has no effect"),
        (lambda agent, game: save_moment(Shot(agent, longer(game), 0, 5001), None), "5,001 steps, .* may have 5,000"),
    ],
)
def test_a_call_from_python_that_cannot_work_is_told_why(call, cause):
    agent = untrained("recurrent")
    with pytest.raises(SaliencyError, match=cause):
        call(agent, record(agent, 0, 2))


def test_an_explanation_is_a_mapping_of_keys():
    with pytest.raises(ValidationError, match="valid dictionary"):
        Explanation.model_validate("gradient")
