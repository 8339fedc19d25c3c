"""The job that it takes to choose a `matched` clip set: one for all its agents, since their games must agree."""

from agents.selection import MomentSet
from studies.rendering.work import Work
from studies.sources import AgentClips
from studies.studyfile import StudyFile
from studies.studyfile.conditions import Cell


def matched_sets(
    study: StudyFile,
    name: str,
    clips: AgentClips,
    cell: Cell,
    players: dict[str, dict[str, str]],
    work: Work,
    rejected: list[str],
) -> list[MomentSet]:
    """`players` has each agent as a job's payload, by its label."""
    result = work.result(
        "matched",
        agents=list(players.values()),
        selection=clips.selection(name, study.changes(cell)),
        foils=any(block.asking.arrangement == "match" for block in study.blocks if block.clips == name),
        rejected=rejected,
    )
    return list(map(MomentSet.model_validate, result["sets"]))
