"""A column that gives back the same on SQLite and on Postgres."""

import json
from typing import Any

from django.db import models


class ExactJSONField(models.JSONField):
    """JSON that is stored as text, so no query can look inside it. Postgres's own type refuses NUL and reorders keys,
    and a search whose rules come back in another order can choose other moments."""

    def get_internal_type(self) -> str:
        return "TextField"  # Migrations then cast the column back, as restoring an earlier backup needs.

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value, allow_nan=False)
