import subprocess
import sys

import pytest

from analysis.design import Design
from analysis.plan import Plan
from analysis.plan.questions import questions
from analysis.results.preregistration import preregistration

DESIGN = Design(
    participants=120,
    factors=[
        {"name": "moments", "assign": "between", "levels": ["random", "highlights"]},
        {"name": "overlay", "assign": "within", "levels": ["plain", "saliency"]},
    ],
    blocks=[
        {"name": "warmup", "task": "predict-action", "items": 2, "practice": True, "outcomes": ["correct"]},
        {"name": "main", "task": "predict-action", "items": 12, "chance": 0.5, "outcomes": ["correct", "rt_ms"]},
        {"name": "cue", "task": "name-object", "items": 2, "responses": ["ball", "paddle"], "outcomes": ["reason"]},
    ],
    measures=["age"],
)
WITHIN, BETWEEN = ["saliency", "plain"], ["highlights", "random"]


def test_a_plan_that_fits_has_no_problems_and_survives_json():
    plan = Plan(
        outcomes=["correct", "insight"],
        compare=[WITHIN, {"levels": WITHIN, "block": "cue", "item": "overfit", "response": "ball", "test": "mcnemar"}],
        tests=["chance", {"test": "anova", "by": "item"}],
        codes={"insight": {"high": 3}},
        covariates="age",
    )
    assert plan.problems(DESIGN) == Plan().problems(DESIGN) == []
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


def test_the_default_compares_each_factor_with_its_first_level():
    assert [(q.outcome, *q.levels) for q in questions(Plan(), DESIGN)] == [("correct", *BETWEEN), ("correct", *WITHIN)]


@pytest.mark.parametrize(
    ("plan", "path", "message"),
    [
        ({"compare": [["salency", "plain"]]}, ("compare", 0), "Did you mean 'saliency'"),
        ({"compare": [["saliency", "random"]]}, ("compare", 0), "not levels of the same factor"),
        ({"compare": [["plain", "plain"]]}, ("compare", 0), "with itself"),
        ({"compare": [{"levels": WITHIN, "test": "mann-whitney"}]}, ("compare", 0), "use wilcoxon"),
        ({"compare": [{"levels": BETWEEN, "test": "wilcoxon"}]}, ("compare", 0), "use mann-whitney"),
        ({"compare": [{"levels": WITHIN, "test": "mcnemar"}]}, ("compare", 0), "one answer a person"),
        ({"compare": [{"levels": WITHIN, "test": "tost"}]}, ("compare", 0), "needs a `smallest_effect`"),
        ({"compare": [{"levels": WITHIN, "block": "warmup"}]}, ("compare", 0), "no scored block 'warmup'"),
        ({"compare": [{"levels": WITHIN, "block": "cue"}]}, ("compare", 0), "does not record correct"),
        ({"compare": [{"levels": WITHIN, "block": "cue", "response": "bal"}]}, ("compare", 0), "Did you mean 'ball'"),
        ({"compare": [{"levels": WITHIN, "outcome": "age"}]}, ("compare", 0), "once a person"),
        ({"tests": [{"test": "chance", "by": "item"}]}, ("tests", 0), "`anova` only"),
        ({"outcomes": ["rating"]}, ("outcomes", 0), "no outcome 'rating'"),
        ({"covariates": ["agee"]}, ("covariates", 0), "Did you mean 'age'"),
        ({"codes": {"x": {"text": "why"}}}, ("codes", "x", "text"), "no free text 'why'"),
        ({"smallest_effect": 10}, ("smallest_effect",), "0.10 for ten points"),
        ({"exclude": {"min_rt_ms": 500, "max_rt_ms": 60}}, ("exclude", "max_rt_ms"), "no trial is left"),
    ],
)
def test_a_plan_that_could_not_be_carried_out_is_caught_beforehand(plan, path, message):
    ((where, text),) = Plan(**plan).problems(DESIGN)
    assert where == path
    assert message in text


def test_the_plan_and_the_manifest_load_without_the_scientific_libraries():
    code = "import sys, analysis.data.manifest, analysis.plan.request; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "analysis.plan" in loaded
    assert not {"pandas", "scipy", "numpy", "statsmodels"} & set(loaded)


def test_the_preregistration_states_the_whole_plan():
    compare = [{"levels": WITHIN, "alternative": "greater"}]
    plan = Plan(compare=compare, tests=["chance"], smallest_effect=0.08, exclude={"attention_failed": 2})
    draft = preregistration("Maps", DESIGN, plan)
    for phrase in (
        "1. Accuracy in saliency is above that in plain.",
        "one-sided",
        "2. Accuracy differs from chance in each condition.",
        "smallest effect of interest is 8 percentage points",
        "failed at least 2 attention checks",
        "120 participants",
        "Holm",
    ):
        assert phrase in draft
