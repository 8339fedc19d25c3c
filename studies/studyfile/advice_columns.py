"""The columns that advice and requests add. Only a study that uses them has them."""

from analysis.reliance import COLUMNS
from studies.studyfile.advice import all_advice
from studies.studyfile.conditions import asks_why_not
from studies.studyfile.study import StudyFile

FIRST_ONLY = "Only under `when: after`."
OF_PANELS = {
    "requests": "How often the person asked for this panel, as the server logged it. Empty unless it was covered.",
    "first_request_ms": "When they first did, on the clock of rt_ms.",
}


def advice_meanings(study: StudyFile) -> dict[str, str]:
    blocks = [trials for trials in study.blocks if trials.advised_in_parts]
    times = {advice.when for trials in blocks for advice in all_advice(study, trials).values()}
    found = {}
    if "after" in times:
        found["first_response"] = f"The answer before the advice. Empty if its time ran out. {FIRST_ONLY}"
        found["first_rt_ms"] = f"As rt_ms, for the first answer. {FIRST_ONLY}"
    if "after" in times and any(trials.main.confidence for trials in blocks):
        found["first_confidence"] = f"As confidence, for the first answer. {FIRST_ONLY}"
    if blocks:
        found["advice"] = "The advised answer. People with `advice: none` are dealt it too, and never see it."
        for name, column in COLUMNS.items():
            if name != "correct":
                found[name] = f"{column.label.capitalize()}: {column.meaning}. Empty unless {column.defined}."
    if "asked" in times:
        found["asked"] = "1 if the person opened the advice before their answer. Only under `when: asked`."
    if "asked" in times or has_requests(study):
        found["panel_requests"] = (
            "How often the person asked for something that was covered, as the server logged it. Empty where there was "
            "nothing to ask for. A clip that is asked for plays, which counts as a viewing."
        )
    return found


def has_requests(study: StudyFile) -> bool:
    return any(study.on_request(cell) or asks_why_not(study.changes(cell)) for cell in study.cells())
