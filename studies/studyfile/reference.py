"""The study file's JSON Schema and its reference page, both made from the model that checks it."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel

from studies.questions import Question
from studies.studyfile.advice_keys import When
from studies.studyfile.flow import Trials
from studies.studyfile.mistakes import models_in
from studies.studyfile.study import StudyFile
from studies.studyfile.surveys import BUILT_IN
from studies.tasks import TASKS

WORDS = {"string": "text", "integer": "whole number", "boolean": "true or false", "number": "number"}
TEXTS = {"type": "array", "items": {"type": "string"}}
SURVEY_FILE = {"type": "string", "pattern": r"\.ya?ml$"}
# The short spellings that validators expand, which pydantic's schema cannot know of.
SHORT_MODELS: dict[str, dict[str, Any]] = {
    "Participants": {"type": "integer"},
    "Level": {"type": "null"},
    "Survey": {"anyOf": [{"enum": list(BUILT_IN)}, SURVEY_FILE]},
    "Comprehension": SURVEY_FILE,
    "Statement": {"type": "string"},
    "Advice": {"enum": list(get_args(When))},
    "LevelAdvice": {"enum": list(get_args(When))},
    "Rule": {"type": ["string", "number", "array"]},
    "Comparison": TEXTS,
    "Procedure": {"type": "string"},
}
SHORT_KEYS: dict[str, dict[str, Any]] = {
    "conditions": {"$ref": "#/$defs/Factor"},
    "agents": TEXTS,
    "recordings": TEXTS,
    "options": TEXTS,
    **{key: {"type": "string"} for key in ("outcome", "outcomes", "block", "item", "covariates", "baseline")},
}


def json_schema() -> dict[str, Any]:
    """For editors. `validate` checks more, such as whether names refer to anything."""
    schema = StudyFile.model_json_schema()
    schema["$defs"]["Level"]["additionalProperties"] = True  # a method's own parameters
    block = schema["$defs"]["Trials"]["properties"]
    for own in (task.model_json_schema() for task in TASKS.values()):
        schema["$defs"] |= own.get("$defs", {})
        for key, field in own["properties"].items():
            block[key] = field if block.get(key, field) == field else {"anyOf": [block[key], field]}
    for name, model in [("StudyFile", schema), *schema["$defs"].items()]:
        for key in model.get("properties", {}).keys() & SHORT_KEYS.keys():
            long = model["properties"][key]
            model["properties"][key] = {"anyOf": [long, SHORT_KEYS[key]], "description": long.get("description", "")}
        if name in SHORT_MODELS:
            schema["$defs"][name] = {"anyOf": [model, SHORT_MODELS[name]]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def reference_page() -> str:
    lines = [
        "# Study file reference",
        "",
        "Every key of `study.yaml`. [The study file](../guides/designing/study-file.md) explains how they work",
        "together.",
        "`secondguess schema --markdown` writes this page, and `secondguess schema` the JSON Schema for editors.",
    ]
    for model, key in _models(StudyFile, "", {}).items():
        schema = model.model_json_schema()
        schema = schema["$defs"][model.__name__] if "$ref" in schema else schema
        about = " ".join(schema.get("description", "").split("\n\n")[0].split())
        lines += ["", f"## {model.__name__}", "", f"Under `{key}`. {about}".strip() if key else about, ""]
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
        common = Question.key_names() if issubclass(model, Question) and model is not Question else {}
        for name, field in (pair for pair in schema["properties"].items() if pair[0] not in common):
            default = "required" if name in schema.get("required", ()) else _default(field.get("default"))
            lines.append(f"| `{name}` | {' or '.join(_kinds(field))} | {default} | {field.get('description', '')} |")
    return "\n".join(lines)


def _models(model: type[BaseModel], key: str, found: dict[type[BaseModel], str]) -> dict[type[BaseModel], str]:
    if model not in found:
        found[model] = key
        for name, field in model.model_fields.items():
            for inner in models_in(field.annotation):
                typed = f"` with `type: {inner.kind}" if issubclass(inner, Question) else ""
                if typed:
                    found.setdefault(Question, "questions")
                _models(inner, f"questions{typed}" if typed else f"{key}.{field.alias or name}".lstrip("."), found)
        for task in TASKS.values() if model is Trials else ():
            if task.model_fields:
                _models(task, f"{key}` with `task: {task.name}", found)
    return found


def _default(value: Any) -> str:
    return (
        ""
        if value is None or isinstance(value, list | dict) or value == ""
        else "`" + json.dumps(value).strip('"') + "`"
    )


def _kinds(field: dict[str, Any]) -> Iterator[str]:
    kind = field.get("type")
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        yield f"[{name}](#{name.lower()})"
    elif choices := field.get("anyOf") or field.get("oneOf"):
        yield from (word for choice in choices for word in _kinds(choice))
    elif "enum" in field:
        yield ", ".join(f"`{value}`" for value in field["enum"])
    elif kind == "array":
        yield "list of " + " or ".join(_kinds(field.get("items") or field["prefixItems"][0]))
    elif kind == "object":
        values = field.get("additionalProperties") or next(iter(field["patternProperties"].values()))
        yield "names with " + " or ".join(_kinds(values))
    elif kind in WORDS:
        low, high = field.get("minimum", field.get("exclusiveMinimum")), field.get("maximum")
        yield WORDS[kind] + (f", {low:,} to {high:,}" if low is not None and high is not None else "")
