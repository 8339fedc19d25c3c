"""Jobs are keyed by the JSON of explanations and scorings. The expected texts are those that stored jobs have."""

import json

import numpy as np
import pytest

import saliency
from saliency import Explanation, Scores
from saliency.explanation import Scoring

BLANK = json.loads(
    """{"described": null, "explain": null, "target": "actor", "stride": 5, "mask_sigma": 5.0, "blur_sigma": 3.0,
    "depth": 6, "predicts": "action", "leaves": null, "sham": "unrelated", "like": null, "match_brightness": true,
    "style": "colour", "shapes": "sprites", "layout": "overlay", "still_gap": null, "colour": "#2fb8ff",
    "second_colour": "#ffd21f", "hide_score": false, "mark_player": false, "parameters": null}"""
)
UNSCORED = json.loads(
    """{"stride": 5, "mask_sigma": 5.0, "blur_sigma": 3.0, "depth": 6, "predicts": "action", "leaves": null,
    "sham": "unrelated", "match_brightness": false, "like": null, "parameters": null, "origin": null}"""
)
COARSE = UNSCORED | {"method": "perturbation", "stride": 8}


def text(value):
    """As a key is made, where 5 and 5.0 differ."""
    return json.dumps(value, sort_keys=True)


@pytest.mark.parametrize(
    ("keys", "scoring"),
    [
        ({"explain": "sarfa", "stride": 8}, COARSE),
        ({"explain": "object", "style": "grey", "target": "critic"}, {"method": "objects"}),
        ({"explain": "surrogate", "leaves": 4}, {"method": "surrogate", "leaves": 4}),
        ({"explain": "sham", "match_brightness": False, "mask_sigma": 4.0}, {"method": "sham", "mask_sigma": 4.0}),
        ({"explain": "sham", "sham": "motion"}, {"method": "sham", "sham": "motion", "match_brightness": True}),
        ({"explain": "sham", "like": "sarfa", "stride": 8}, {"method": "sham", "stride": 8, "like": COARSE}),
    ],
)
def test_an_explanation_and_its_scoring_are_stored_as_they_were(keys, scoring):
    explanation = Explanation(**keys)
    assert text(explanation.model_dump(mode="json")) == text(BLANK | keys)
    assert text(explanation.scoring.model_dump(mode="json")) == text(UNSCORED | scoring)
    assert Explanation.model_validate(BLANK | keys) == explanation
    assert Scoring.model_validate(UNSCORED | scoring) == explanation.scoring


def test_a_parameter_is_not_mistaken_for_the_surrogate_s_key_of_that_name(switch_on):
    @saliency.method("mine", legend="Mine")
    def mine(agent, step, depth: int = 1): ...

    for keys, nested in (({}, []), ({"depth": 2}, [["depth", 2]])):
        stored = Explanation(explain="mine", show_words="every-step", **keys).model_dump(mode="json")
        assert stored == BLANK | {"explain": "mine", "parameters": nested}
        assert Explanation.model_validate(stored).arguments == {"depth": 1} | keys
    assert Explanation.model_validate(stored).show_words == "every-step"
    assert Explanation.model_validate(Explanation(explain="mine").model_dump()).show_words == "decision"


@pytest.mark.parametrize(
    ("scoring", "stride"),
    [
        (COARSE, 8),
        ({"method": "gradient"}, 1),
        ({"method": "sham", "stride": 7}, 7),
        ({"method": "sham", "like": COARSE}, 8),
    ],
)
def test_maps_of_the_first_format_get_their_stride(scoring, stride, tmp_path):
    np.savez(tmp_path / "old.npz", format=1, scoring=text(UNSCORED | scoring), start=0, actor=np.ones((2, 10, 10)))
    assert Scores.load(tmp_path / "old.npz")["stride"].tolist() == [stride, stride]


def test_scores_of_a_later_format_are_refused(tmp_path):
    np.savez(tmp_path / "new.npz", format=99, start=0)
    with pytest.raises(saliency.SaliencyError, match="scores of format 99"):
        Scores.load(tmp_path / "new.npz")


def test_maps_of_the_first_format_on_objects_get_no_stride(tmp_path):
    np.savez(tmp_path / "old.npz", format=1, scoring=text(UNSCORED | {"method": "objects"}), start=0, actor=[[1.0]])
    assert list(Scores.load(tmp_path / "old.npz").arrays) == ["actor"]


def test_a_changed_byte_among_the_scores_is_noticed(tmp_path):
    values = np.arange(10_000.0)[None]
    np.savez(file := tmp_path / "old.npz", format=1, scoring=text(COARSE), start=0, actor=values)
    file.write_bytes(file.read_bytes().replace(np.float64(5000).tobytes(), np.float64(5001).tobytes()))
    with pytest.raises(saliency.SaliencyError, match="is damaged"):
        Scores.load(file)
