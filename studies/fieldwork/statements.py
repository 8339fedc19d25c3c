"""The statements that a crowd runs most, written out: the ORM spends longer composing them than all the rest takes.
With the ORM, the rate of answers was 0.59 of this, and 0.72 with `Model.objects.raw` for the reads."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeAlias, TypeVar

from django.db import connection
from django.db.models import Field, JSONField, Model
from django.utils import timezone

from studies.models import Participant, Response, Stage

Row = TypeVar("Row", bound=Model)
AnyField: TypeAlias = "Field[Any, Any]"


@dataclass(frozen=True)
class Places:
    opened: int
    vacancies: bool  # one of them is free, or is held by someone whose time has run out


def places(study: int, pool: str) -> Places:
    with connection.cursor() as cursor:
        here, now = "WHERE study_id = %s AND pool = %s", _when(timezone.now())
        cursor.execute(
            f"SELECT (SELECT COALESCE(MAX(number), -1) + 1 FROM studies_slot {here}), "
            f"EXISTS (SELECT 1 FROM studies_slot {here} AND participant_id IS NULL) "
            f"OR EXISTS (SELECT 1 FROM studies_participant {here} AND state = 'active' AND deadline < %s)",
            [study, pool, study, pool, study, pool, now],
        )
        opened, vacancies = cursor.fetchone()
    return Places(opened, bool(vacancies))


def participant_by(token: str, *, lock: bool = False) -> Participant:
    """The person whose link this is, unless it has been closed."""
    locking = " FOR NO KEY UPDATE" if lock and connection.vendor == "postgresql" else ""
    for participant in _select(Participant, "token = %s AND NOT handed_over" + locking, [token]):
        return participant
    raise Participant.DoesNotExist


def stages_from(participant: Participant, position: int, count: int) -> dict[int, Stage]:
    where, values = "participant_id = %s AND position >= %s AND position < %s", [position, position + count]
    return {stage.position: stage for stage in _select(Stage, where, [participant.pk, *values])}


def _select(model: type[Row], where: str, values: list[Any]) -> list[Row]:
    """As `raw` does, but without working out the way from columns to fields for each query."""
    start, names, fields = _columns(model)
    with connection.cursor() as cursor:
        cursor.execute(start + where, values)
        rows = cursor.fetchall()
    return [model.from_db(connection.alias, names, list(map(_read, fields, row))) for row in rows]


@cache
def _columns(model: type[Model]) -> tuple[str, list[str], list[AnyField]]:
    fields = [field for field in model._meta.get_fields() if isinstance(field, Field) and field.concrete]
    listed = ", ".join(f'"{field.column}"' for field in fields)
    return f"SELECT {listed} FROM {model._meta.db_table} WHERE ", [field.attname for field in fields], fields


def _read(field: AnyField, value: Any) -> Any:
    if isinstance(field, JSONField):
        return None if value is None else json.loads(value)
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value  # SQLite keeps no zone


def _when(moment: datetime | None) -> Any:
    return Response._meta.get_field("created_at").get_db_prep_value(moment, connection)


def record(response: Response, participant: Participant) -> None:
    """Writes the response, and all that an answer can change about its participant."""
    if response.pk:  # a later part of its trial
        response.save()
    else:
        _insert(response)
    progress: list[Any] = [participant.position, participant.part, str(participant.state), participant.late]
    progress += [json.dumps(participant.counts), json.dumps(participant.viewings)]
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE studies_participant SET position = %s, part = %s, state = %s, late = %s, counts = %s, "
            "viewings = %s, seen_at = %s, finished_at = %s WHERE id = %s",
            [*progress, _when(participant.seen_at), _when(participant.finished_at), participant.pk],
        )


def _insert(response: Response) -> None:
    data, others = json.dumps(response.data), response.other_parts and json.dumps(response.other_parts)
    answer: list[Any] = [response.stage_id, response.attempt, str(response.status), response.correct, data, others]
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO studies_response (stage_id, attempt, status, correct, data, other_parts, created_at) "
            "VALUES (%s, %s, %s, %s, %s, %s, %s)",
            [*answer, _when(response.created_at)],
        )


def save_viewings(participant: Participant) -> None:
    with connection.cursor() as cursor:
        values: list[Any] = [json.dumps(participant.viewings), participant.pk]
        cursor.execute("UPDATE studies_participant SET viewings = %s WHERE id = %s", values)
