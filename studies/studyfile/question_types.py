"""An entry of `questions`: a question of the type that it names."""

from typing import Annotated, Any

from pydantic import (
    ConfigDict,
    PlainValidator,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
)

from studies.errors import MissingPlugin
from studies.kinds.keys import changed_since, is_stored, schema_of_kinds
from studies.questions import QUESTION_TYPES, AskedQuestion, Question
from studies.questions.base import Situation

DEFAULT = str(Question.model_fields["type"].default)


class AbsentQuestion(Question):
    """Stands in a published study for a question whose plugin is gone, so that all that does not need it goes on."""

    model_config = ConfigDict(extra="ignore")
    holds = "options"

    why: str

    def pose(self, situation: Situation, field: str) -> AskedQuestion | None:
        raise MissingPlugin(self.why)


def type_of(keys: Any) -> type[Question] | None:
    name = (keys.get("type") if isinstance(keys, dict) else None) or DEFAULT
    return QUESTION_TYPES.get(name) if isinstance(name, str) else None


def _read(value: Any, info: ValidationInfo) -> Question:
    if isinstance(value, Question):
        return value
    if (kind := type_of(value)) is None:
        if not is_stored(info):
            raise ValueError(QUESTION_TYPES.unknown(str(value["type"])))
        return AbsentQuestion.model_validate(value | {"why": str(QUESTION_TYPES.missing(value["type"]))})
    for key in value if isinstance(value, dict) and not is_stored(info) else ():
        if key not in kind.model_fields and any(key in other.model_fields for other in QUESTION_TYPES.values()):
            raise ValueError(f"`{key}` has no meaning for a question of type {kind.kind}")
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        if not is_stored(info):
            raise
        return AbsentQuestion.model_validate(value | {"why": str(changed_since(f"question type {kind.kind!r}", error))})


AnyQuestion = Annotated[SerializeAsAny[Question], PlainValidator(_read), schema_of_kinds(Question)]
