"""The answer that a person gives to a task before they get advice."""

from collections.abc import Mapping
from typing import Any

from studies.questions.base import AskedQuestion, Fields
from studies.questions.of_trials import TaskQuestion
from studies.tasks import Cells

FIRST = "first_"  # starts the names of its columns


class FirstAnswer(TaskQuestion):
    """Whether it is right is worked out for the export, by the key in force."""

    def mark(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        return {FIRST + "response": super().mark(asked, fields, late).get("response")}

    def feedback(self, asked: AskedQuestion, cells: Mapping[str, Any]) -> None:
        return None
