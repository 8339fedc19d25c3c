"""The payloads of the jobs that give failures their matches."""

from studies.jobs.payloads import Json
from studies.sources.agent.payloads import Choice, SetChoice


class MatchReplays(Choice, frozen=True):
    kind = "matches"
    shortlist: Json


class FailureChoice(SetChoice, frozen=True):
    kind = "failure set"
    matches: list[list[float | None]]  # what the replays gave, in the order in which the set asked for them
