"""The `clips:` key: named sets of material, each of the source whose key it has."""

from typing import Annotated, Any

from pydantic import (
    PlainValidator,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
)

from studies.clip_sets import DEFAULT, SOURCES, Deck, Source, source_of
from studies.errors import MissingPlugin
from studies.kinds.keys import changed_since, is_stored, schema_of_kinds
from studies.tasks import Scene


class Absent(Source):
    """Stands in a published study for a set whose plugin is gone, so that all that does not need it goes on."""

    why: str

    def scenes(self, deck: Deck) -> list[Scene]:
        raise MissingPlugin(self.why)


def _read(value: Any, info: ValidationInfo) -> Source:
    if isinstance(value, Source):
        return value
    keys = value if isinstance(value, dict) else {}
    source = source_of(keys)
    try:
        return source.model_validate(value)
    except ValidationError as error:
        if not is_stored(info):
            raise
        stranger = next((key for key in keys if source.key == DEFAULT and key not in source.model_fields), None)
        return Absent(
            why=str(SOURCES.missing(stranger) if stranger else changed_since(f"source {source.key!r}", error))
        )


ClipSet = Annotated[SerializeAsAny[Source], PlainValidator(_read), schema_of_kinds(Source)]
