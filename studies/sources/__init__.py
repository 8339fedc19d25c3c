"""Sources of items: the kinds of clip set. docs/extending/sources.md shows how to add one."""

from studies.errors import InvalidStudy, Mistake
from studies.sources.agent_clips import AgentClips
from studies.sources.base import (
    SOURCES,
    Condition,
    Deck,
    Materials,
    OwnPanel,
    Source,
    job_kinds,
    phases,
    register,
)
from studies.sources.own_clips import OwnClips
from studies.sources.puzzle_clips import PuzzleClips
from studies.sources.recorded_clips import RecordedClips

Ambiguity = Mistake  # what `Source.ambiguities` yields

__all__ = [
    "SOURCES",
    "AgentClips",
    "Ambiguity",
    "Condition",
    "Deck",
    "InvalidStudy",
    "Materials",
    "Mistake",
    "OwnClips",
    "OwnPanel",
    "PuzzleClips",
    "RecordedClips",
    "Source",
    "job_kinds",
    "phases",
    "register",
]
