"""How many people and trials there were, and how many of them the tests had."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from analysis.data.dataset import RETIRED, Dataset
from analysis.data.description import label
from analysis.data.exclusions import ALWAYS_OUT
from analysis.design import factor_column, value_column
from analysis.inference.finding import Finding
from analysis.phrases import counted, listed
from analysis.plan.methods_text import optional_exclusions
from analysis.results import wording
from analysis.results.analysing import Results

TOLD_ELSEWHERE = ("practice", "participant not analysed", RETIRED)  # reasons in `Dataset.dropped`


def loss_sentences(results: Results) -> Iterator[str]:
    manifest, flow = results.data.manifest, results.flow
    assert manifest
    left, excluded = (sum((Counter(getattr(f, part)) for f in flow), Counter[str]()) for part in ("left", "excluded"))
    yield f"Of {sum(f.started for f in flow):,} who started, {sum(f.finished for f in flow):,} finished."
    if manifest.erased_finishers is None and (withdrew := left[ALWAYS_OUT["withdrawn"]]):
        yield f"[This export counts {withdrew:,} who withdrew as unfinished, but they may have finished first.]"
    if manifest.declined:
        yield f"Consent was declined {counted(manifest.declined, 'time')}."
    if rules := optional_exclusions(results.data.plan.exclude):
        yield f"The plan was to exclude anyone who {listed(rules, 'or')}."
    parts = {"who did not finish": left, "who finished": excluded}
    if lost := [f"{reasons.total():,} {who} ({_reasons(reasons)})" for who, reasons in parts.items() if reasons]:
        yield f"We left out {listed(lost)}."


def remainder_sentences(results: Results, findings: Sequence[Finding]) -> Iterator[str]:
    data, groups = results.data, [flow for flow in results.flow if flow.analysed]
    assert data.people is not None
    sizes = [f"{flow.analysed:,} in “{label(flow.condition, data.plan.labels)}”" for flow in groups]
    shares = f" ({listed(sizes)})" if len(groups) > 1 else ""
    trials = f", with {counted(len(data.trials), 'trial')}" * bool(len(data.trials))
    practice = " outside practice" * bool(trials and "practice" in data.dropped)
    yield f"The analysed sample was N = {len(data.people):,}{shares}{trials}{practice}."
    if unfinished := int((~data.people.finished).sum()):
        yield f"It included {unfinished:,} who did not finish."
    if dropped := {why: rows for why, rows in data.dropped.items() if why not in TOLD_ELSEWHERE}:
        yield f"Another {counted(sum(dropped.values()), 'trial')} could not be used ({_reasons(dropped)})."
    if late := int(((data.trials.status == "timeout") & data.trials[value_column("correct")].notna()).sum()):
        yield f"Time ran out on {counted(late, 'trial')}, which counted as wrong."
    for found in findings:
        if found.test and 0 < found.participants < (concerned := _concerned(data, found)):
            test = ", ".join(filter(None, [wording.outcome_name(found.question), wording.subject(found)]))
            yield f"One test ({test}) had {found.participants:,} of its {concerned:,} participants."


def _reasons(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{why}: {count:,}" if len(counts) > 1 else why for why, count in counts.items())


def _concerned(data: Dataset, found: Finding) -> int:
    """How many of the analysed people are in the conditions that a finding is about."""
    assert data.people is not None
    places = [place for name in (found.a, found.b) if name and (place := data.design.locate(name))]
    members: set[str] = set()
    for place in places or [{}]:
        people = data.people
        for factor, level in place.items():
            people = people[people[factor_column(factor)] == level] if factor_column(factor) in people else people
        members.update(people.index)
    return len(members)
