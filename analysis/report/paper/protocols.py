"""What an amendment can change for later participants: recruitment, pay, the groups, and what they saw."""

import re
from collections import Counter
from collections.abc import Iterator

from analysis.data.amendments import Cohort
from analysis.data.description import ProtocolTerms, StudyDescription, named
from analysis.data.waves import assignment_sentences
from analysis.design import value_column
from analysis.phrases import counted, listed, rounded
from analysis.results.analysing import Results

AMOUNT = re.compile(r"([£$€])(\d+(?:\.\d\d)?)")
UNKNOWN = ProtocolTerms(
    recruitment="[Say how participants were recruited.]",
    differences=("ways that this export does not record",),
)


def recruitment(results: Results, study: StudyDescription | None) -> Iterator[str]:
    started: Counter[str] = Counter()
    for cohort, terms in _cohorts(results, study):
        started[terms.recruitment] += cohort.started
    if len(started) > 1:
        yield from (f"{sentence.removesuffix('.')} (n = {count:,})." for sentence, count in started.items())
    else:
        yield next(iter(started), UNKNOWN.recruitment)


def pay(results: Results, study: StudyDescription | None) -> Iterator[str]:
    """The export knows what each protocol offered, and not what was then paid."""
    finishers = [(cohort, terms) for cohort, terms in _cohorts(results, study) if cohort.finished]
    rewards, bonuses = Counter[str](), Counter[str]()
    for cohort, terms in finishers:
        rewards[terms.pay.removesuffix(".")] += cohort.finished
        if terms is not UNKNOWN:
            bonuses[terms.bonus] += cohort.finished
    if not any(rewards):
        yield "[Say what participants were paid.]"
    elif len(rewards) == 1:
        yield f"The reward for finishing was {(reward := next(iter(rewards)))}{_hourly(results, reward)}."
    else:
        each = (f"{reward or '[say what]'} for {counted(count, 'participant')}" for reward, count in rewards.items())
        yield f"The reward for finishing was {listed(each)}."
    if unknown := rewards.total() - bonuses.total():
        yield f"[For {unknown:,} who finished, this export does not say whether there was a bonus.]"
    for bonus, count in bonuses.items() if any(bonuses) else ():
        who = f"Of those who finished, {count:,}" if count < rewards.total() else "Those who finished"
        yield f"{who} could earn {f'a bonus of {bonus}, outside practice' if bonus else 'no bonus'}."


def assignment(results: Results) -> Iterator[str]:
    factors = [factor for factor in results.data.design.varied if factor.assign == "between"]
    if not factors:
        return
    if results.data.manifest is None:
        yield "[Say how participants were assigned to groups.]"
        return
    if (wave := results.data.manifest.earlier_wave) and wave.kept:
        yield from assignment_sentences(wave, [factor.name for factor in factors])
    else:
        yield "Participants were assigned to groups in randomly permuted blocks. Dropouts' places were reopened."
    lacking = results.data.manifest.lacking_levels
    if results.data.manifest.amended and lacking is None:
        yield "[The study was amended. Say whether every group was recruited throughout.]"
    everyone = sum(cohort.started for cohort in results.cohorts)
    for level in (level for factor in factors for level in factor.levels):
        if barred := sum(c.started for c in results.cohorts if level in (lacking or {}).get(c.protocol, ())):
            yield (
                f"The level {named(level)} was not recruited throughout: {barred:,} of the {everyone:,} who started "
                "could not be assigned to it, and are left out of its comparisons."
            )


def departures(results: Results, study: StudyDescription) -> Iterator[str]:
    """Whom Materials and Procedure do not describe."""
    others = [(cohort, terms) for cohort, terms in _cohorts(results, study) if terms.differences]
    if others:
        yield f"What follows describes protocol {study.protocol[:12]}."
    for cohort, terms in others:
        yield (
            f"Protocol {cohort.protocol[:12]}, under which {cohort.started:,} started and {cohort.analysed:,} of the "
            f"analysed sample took part, differed in {listed(terms.differences)}. [Say how.]"
        )


def _cohorts(results: Results, study: StudyDescription | None) -> list[tuple[Cohort, ProtocolTerms]]:
    terms = study.terms if study else {}
    return [(cohort, terms.get(cohort.protocol, UNKNOWN)) for cohort in results.cohorts if cohort.started]


def _hourly(results: Results, reward: str) -> str:
    assert results.data.people is not None
    people = results.data.people
    seconds = people[value_column("duration_s")][people.finished].median()
    if (amount := AMOUNT.fullmatch(reward)) and seconds >= 60 and not results.data.simulated:
        return f", which is {amount[1]}{rounded(float(amount[2]) * 3600 / seconds, '.2f')} an hour at that median"
    return ""
