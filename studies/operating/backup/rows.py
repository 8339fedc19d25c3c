"""A table as lines of JSON: the columns' names, then a list of values for each row."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

ROWS_AT_ONCE = 200


def dump(model: type[Model], file: IO[str]) -> int:
    columns = [field.attname for field in model._meta.concrete_fields]
    encode, count = json.JSONEncoder(default=str).encode, 0  # str keeps a time's microseconds and offset
    file.write(encode(columns) + "\n")
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator():
        file.write(encode(row) + "\n")
        count += 1
    return count


def values(lines: Iterable[str], columns: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    rows = map(json.loads, lines)
    names: list[str] = next(rows, [])
    places = [names.index(column) for column in columns]
    return (tuple(row[place] for place in places) for row in rows)


def load(model: type[Model], lines: Iterable[str]) -> int:
    """Plain INSERTs, since saving through the models would stamp the rows with the present time."""
    connection, rows = connections[DEFAULT_DB_ALIAS], map(json.loads, lines)
    known: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
    fields, quote, count = [known[name] for name in next(rows, [])], connection.ops.quote_name, 0
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(quote(f.column) for f in fields)}) VALUES "
    marks = f"({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            values = [
                field.get_db_prep_save(field.to_python(value), connection)
                for row in batch
                for field, value in zip(fields, row, strict=True)
            ]
            cursor.execute(insert + ", ".join([marks] * len(batch)), values)
            count += len(batch)
    return count
