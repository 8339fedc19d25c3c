"""The keys of a condition as flags, for `explain` and `quality`. Their meaning and limits are the study file's."""

from argparse import _ActionsContainer
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from saliency.explanation import FILLED_IN, Explanation
from saliency.registry.table import METHODS, OUR_PARAMETERS
from studies.errors import StudyError

# Those of our methods that explain a game.
PARAMETERS = [key for key in OUR_PARAMETERS if any(key in its.keys and not its.from_files for its in METHODS.values())]


def flag(key: str) -> str:
    return "--method" if key == "explain" else "--" + key.replace("_", "-")


def add_flags(parser: _ActionsContainer, keys: Iterable[str]) -> None:
    for key in keys:
        field = OUR_PARAMETERS.get(key) or Explanation.model_fields[key]
        parser.add_argument(flag(key), help=f"{field.description} Default: {field.default}.")


def add_set_flag(parser: _ActionsContainer) -> None:
    text = "a method's own parameter; repeat it for more"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=text)


def set_keys(options: Mapping[str, Any]) -> dict[str, str]:
    pairs = [each.partition("=") for each in options["set"]]
    for key, equals, _ in pairs:
        if not equals or not key.strip():
            raise StudyError(f"--set takes KEY=VALUE, such as --set power=2, not {key[:60]!r}.")
        if key.strip() in ("explain", *FILLED_IN):
            raise StudyError(f"--set cannot set {key}. Name the method with --method.")
    return {key.strip(): value.strip() for key, _, value in pairs}


def explanation_from(keys: Mapping[str, Any]) -> Explanation:
    try:
        return Explanation.model_validate(keys)
    except ValidationError as error:
        raise StudyError("; ".join(map(_cause, error.errors())) + ".") from None


def _cause(detail: Mapping[str, Any]) -> str:
    words = detail["msg"].removeprefix("Value error, ")
    if (key := words.partition(" must be ")[0]) in PARAMETERS:
        return flag(key) + words.removeprefix(key)
    return f"{flag(str(detail['loc'][0]))}: {words}" if detail["loc"] else words
