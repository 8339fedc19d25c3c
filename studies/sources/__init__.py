"""Sources of items: the kinds of clip set. docs/extending/sources.md shows how to add one."""

from studies.clip_sets import (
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
from studies.errors import InvalidStudy, Mistake
from studies.sources.agent.clips import AgentClips
from studies.sources.agent.starts import Starts
from studies.sources.own_files.clips import OwnClips
from studies.sources.puzzles.clips import PuzzleClips
from studies.sources.recordings.clips import RecordedClips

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
    "Starts",
    "job_kinds",
    "phases",
    "register",
]
