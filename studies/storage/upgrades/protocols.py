"""Protocols from before migration 0011 and pack format 2, which left things unsaid that their release's code knew."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from studies.errors import InvalidStudy
from studies.studyfile import yamltext

Json = dict[str, Any]


def first_defaults() -> dict[str, Json]:
    """Those of the first release, which stored none. The file is never edited."""
    table: dict[str, Json] = json.loads(Path(__file__).with_name("first_defaults.json").read_text(encoding="utf-8"))
    return table


def written_out(holder: Json) -> Json:
    """A stimulus's `look` or a job's payload, with all the keys of its explanation."""
    explanation = holder.get("explanation")
    if not isinstance(explanation, dict):
        return holder
    return holder | {"explanation": _unwritten(explanation) | explanation}


def defaults(source: str, stored: Mapping[str, Json]) -> dict[str, Json]:
    """With the keys that came later, and with those whose default depended on the file's `format`."""
    study, found = _parsed(source), {path: dict(keys) for path, keys in stored.items()}
    found.setdefault("/clips/*", {})["lasts"] = 0
    if _first_format(study):
        found["/clips/*"]["still_gap"] = None
        for path, level in _levels(study):
            found[path] = found.get(path, {}) | _unwritten(level)
    return found


def findings(source: str, stored: Json, rejected: Mapping[str, Json], items: Iterable[Json]) -> Json:
    """With the flaws of its clip sets. `items` have their `deck`, `scene` and `recipe`."""
    study, flaws = _parsed(source), dict[str, list[str]]()
    for item in items:
        name, scene = item["deck"].rpartition("/")[2], item["scene"]
        predicted = item["recipe"].get("spans") and scene.get("answer") and scene.get("options")
        if not predicted or item["deck"].startswith("(page)"):
            continue
        if not scene.get("subject"):  # which only a question about a move has
            flaws[name] = ["late key"]
        elif _first_format(study) and "at" not in _mapping(_mapping(study.get("clips")).get(name)):
            flaws[name] = ["named rules"]
    # The first release did not note which rejections had changed a set, so all of them count.
    replaced = stored.get("replaced")
    replaced = {name: {key: {} for key in keys} for name, keys in rejected.items()} if replaced is None else replaced
    kept = {key: value for key, value in stored.items() if key != "rules_fitted"}
    return kept | {"flaws": flaws, "replaced": replaced}


def own_strings(source: str, texts: Mapping[str, str]) -> list[str]:
    """Those for which the study's wording file has words."""
    words = _parsed(texts.get(str(_parsed(source).get("wording")), ""))
    return [ours for ours, own in words.items() if str(own or "").strip()]


def _unwritten(keys: Json) -> Json:
    """What an explanation with these keys meant by leaving others out."""
    brightness = {"match_brightness": False} if keys.get("sham") == "motion" else {}
    return brightness | ({"shapes": "boxes"} if keys.get("style") == "grey" else {})


def _first_format(study: Json) -> bool:
    return str(study.get("format", 1)) == "1"


def _levels(study: Json) -> Iterator[tuple[str, Json]]:
    factors = study.get("conditions")
    for place, factor in enumerate(factors if isinstance(factors, list) else [factors]):
        for name, level in _mapping(_mapping(factor).get("levels")).items():
            yield f"/conditions/{place}/levels/{name}", _mapping(level)


def _parsed(source: str) -> Json:
    """A pack's study file is checked only afterwards, so it may be anything."""
    try:
        return _mapping(yamltext.parse(source).data)
    except InvalidStudy:
        return {}


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}
