"""Questions: all that a participant answers, on a survey or a trial. docs/extending/questions.md shows how to add a
type."""

from studies.errors import BadAnswer
from studies.questions import likert, numbers, picking, text  # noqa: F401
from studies.questions.base import QUESTION_TYPES, AskedQuestion, Column, Question, register
from studies.questions.keys import AnswerKey

__all__ = ["QUESTION_TYPES", "AnswerKey", "AskedQuestion", "BadAnswer", "Column", "Question", "register"]
