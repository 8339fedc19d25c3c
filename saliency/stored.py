"""The JSON in which explanations and scorings are stored. A job's key is a hash of it, so it must not change.

The keys of the methods in `FLAT` stand at its top, and are always written. Those of any other method stand under
`parameters`, where they differ from their defaults.
"""

from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]
FLAT = ("perturbation", "sarfa", "object", "gradient", "surrogate", "sham")
GRID = {"stride": 5, "mask_sigma": 5.0, "blur_sigma": 3.0}
SCORING = GRID | {"depth": 6, "predicts": "action", "leaves": None, "sham": "unrelated", "match_brightness": False}
EXPLANATION = SCORING | {"match_brightness": True, "target": "actor", "style": "colour", "shapes": "sprites"}
WORDS = "every-step"  # what a stored explanation or protocol means where it has no `show_words`
RENAMED = {"object": "objects"}  # in a scoring
DESCRIBED: Json = {"scored_by": [], "styled_by": [], "array": None, "drawn_as": "yielded"}  # in a plugin's record


def flat(blank: Mapping[str, Any], values: Mapping[str, Any]) -> Json:
    return {key: values.get(key, unset) for key, unset in blank.items()}
