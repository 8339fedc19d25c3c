"""Which steps a study may take next."""

from studies.models import HistoryStep, Pool, Study
from studies.protocols.history import reading

Kind = HistoryStep.Kind
Look = HistoryStep.Look
State = Study.State


def allowed(study: Study) -> set[Kind]:
    last, begun = reading.now(study), reading.begun(study)
    return {kind for kind in Kind if not refusal(kind, last, begun)}


def refusal(kind: Kind, last: HistoryStep, begun: bool) -> str:
    """Why this step cannot follow the last, or nothing if it can. `begun`: someone has started the main study."""
    if kind == Kind.LOOK:
        return "" if begun else "nobody has taken part in the main study yet"
    if last.state == State.DRAFT:
        return "" if kind in (Kind.PILOT, Kind.LAUNCH) else "the study has not been published yet"
    if last.state == State.CLOSED and begun:  # its results are open, and could sway what comes next
        return "the study is closed for good, since people have taken part. To go on, publish it under another slug"
    match kind:
        case Kind.PILOT if begun:
            return "the main study has begun, so it is too late for a pilot"
        case Kind.LAUNCH if last.pool == Pool.REAL:
            return "the main study has been launched already"
        case Kind.AMEND if last.pool == Pool.PILOT:
            return "a pilot is not amended. Launch another pilot, or the main study"
        case Kind.PAUSE if last.state not in (State.OPEN, State.PILOT):
            return "only an open study can be paused"
        case Kind.RESUME if last.state in (State.OPEN, State.PILOT):
            return "only a paused study can be resumed"
        case Kind.CLOSE if last.state == State.CLOSED:
            return "the study is closed already"
    return ""
