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
        ({"outcomes": "age", "covariates": "age"}, ("covariates", 0), "cannot be a covariate too"),
        ({"codes": {"x": {"low": 3, "high": 3}}}, ("codes", "x"), "`high` must be above `low`"),
        ({"codes": {"overlay": {}}}, ("codes", "overlay"), "already the name of a column"),
        ({"smallest_effect": {"corect": 0.1}}, ("smallest_effect", "corect"), "Did you mean 'correct'"),
        ({"smallest_effect": {"rt_ms": 200}}, ("smallest_effect",), "not milliseconds"),
        ({"baseline": "cue"}, ("baseline",), "no right answers, ratings or scores"),
        ({"compare": [{"levels": WITHIN, "outcome": "correct", "response": "ball"}]}, ("compare", 0), "not both"),
        ({"compare": [{"levels": WITHIN, "test": "anova"}]}, ("compare", 0), "anova belongs under `tests`"),
        ({"tests": ["wilcoxon"]}, ("tests", 0), "wilcoxon belongs under `compare`"),
        ({"tests": ["yuen"]}, ("tests", 0), "install the plugin"),
        ({"tests": ["curve"]}, ("tests", 0), "a key of its own"),
        ({"tests": [{"test": "roc", "outcome": "rt_ms"}]}, ("tests", 0), "roc always looks at correct"),
        ({"tests": ["pearson"]}, ("tests", 0), "needs `against`"),
        ({"tests": [{"test": "chance", "against": "age"}]}, ("tests", 0), "takes no `against`"),
        ({"tests": [{"test": "pearson", "against": "agee"}]}, ("tests", 0), "Did you mean 'age'"),
        ({"tests": [{"test": "pearson", "against": "correct"}]}, ("tests", 0), "correlated with itself"),
        ({"tests": [{"test": "anova", "levels": WITHIN}]}, ("tests", 0), "leave `levels` out"),
        (
            {"tests": [{"test": "pearson", "block": "cue", "response": "ball", "against": "rt_ms"}]},
            ("tests", 0),
            "does not record rt_ms",
        ),
    ],
)
def test_a_plan_that_could_not_be_carried_out_is_caught_beforehand(plan, path, message):
    ((where, text),) = Plan(**plan).problems(DESIGN)
    assert where == path
    assert message in text


@pytest.mark.parametrize(
    ("design", "plan", "message"),
    [
        ({"factors": DESIGN.factors[:1]}, {"tests": ["interaction"]}, "an interaction needs two factors."),
        ({"factors": DESIGN.factors[:1]}, {"tests": ["friedman"]}, "varies within participants. Use kruskal-wallis"),
        ({"factors": DESIGN.factors[1:]}, {"tests": ["kruskal-wallis"]}, "varies between participants. Use friedman"),
        ({"factors": ()}, {"tests": ["anova"]}, "an ANOVA needs a factor, or `by`."),
        ({"factors": ()}, {"moderator": "age"}, "and this study has none"),
        ({"choices": ("job",), "options": {"job": tuple("abcdefg")}}, {"moderator": "job"}, "up to 6"),
        ({"blocks": DESIGN.blocks[2:]}, {"compare": [WITHIN]}, "name an `outcome` or a `response`"),
    ],
)
def test_a_plan_that_the_design_is_too_small_for_is_caught_beforehand(design, plan, message):
    ((_, text),) = Plan(**plan).problems(DESIGN.model_copy(update=design))
    assert message in text


def test_nobody_can_watch_more_than_all_of_a_panel():
    with pytest.raises(ValueError, match="`watched` is a share"):
        Plan(exclude={"panel_use": [{"measure": "watched", "at_least": 80}]})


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


def test_the_preregistration_tells_of_covariates_and_coders_only_where_they_are_planned():
    plan = Plan(outcomes="insight", codes={"insight": {"high": 3}}, covariates="age")
    for phrase in ("covariate is entered linearly", "Krippendorff's alpha", "the mean score, from 0 to 3, that coders"):
        assert phrase in preregistration("", DESIGN, plan)
        assert phrase not in preregistration("", DESIGN, Plan())


def test_a_plan_that_only_describes_has_no_significance_level():
    assert "significance level" in preregistration("", DESIGN, Plan())
    assert "significance level" not in preregistration("", DESIGN, Plan(tests=["response-times"]))
