"""The study file: its schema, and its checks with a line for each mistake. Knows nothing of the database."""

from studies.errors import InvalidStudy, Mistake
from studies.studyfile.loading import Bundle, check, load, read
from studies.studyfile.study import StudyFile

__all__ = ["Bundle", "InvalidStudy", "Mistake", "StudyFile", "check", "load", "read"]
