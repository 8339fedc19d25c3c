"""What an export says of its study for a Method section."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from analysis.data.description import DESCRIPTION_NAME, STIMULI, ProtocolTerms, StudyDescription
from analysis.files import write_text
from analysis.phrases import listed
from studies.outputs.paper.dealing import Dealt
from studies.outputs.paper.figures import figures
from studies.outputs.paper.materials import materials
from studies.outputs.paper.procedure import Procedure
from studies.outputs.paper.scores import meanings
from studies.protocols.frozen import FrozenProtocol
from studies.recruiters import RECRUITERS
from studies.recruiters.base import Recruiter
from studies.studyfile.participants import Participants
from studies.studyfile.question_columns import pages
from studies.texts.language import speaking

CURRENCY = re.compile(r"(?P<before>(?:\b[A-Z]{1,2})?[£$€¥₹] ?|\b[A-Z]{3} ?)\d|\d(?P<after> ?[£$€¥₹]| [A-Z]{3}\b)")


def write_description(root: Path, used: Sequence[FrozenProtocol], in_force: FrozenProtocol) -> None:
    """`used` are the protocols that people took part under. One that nobody saw is described only if there is none."""
    protocol = used[-1] if used and in_force.pk not in {one.pk for one in used} else in_force
    with speaking(protocol.bundle.wording):
        description = StudyDescription(
            protocol=protocol.hash,
            terms={one.hash: _terms(one, protocol) for one in (*used, in_force)},
            dealing=tuple(Dealt(protocol.bundle).sentences("saw")),
            materials=tuple(filter(None, materials(protocol))),
            procedure=tuple(Procedure(protocol).paragraphs()),
            figures=tuple(figures(root, protocol)),
            options=_options([*used, protocol]),
            meanings=meanings(in_force.study) | in_force.bundle.credit_meanings,
            citations=tuple(method.citation for method in protocol.bundle.methods.values() if method.citation),
        )
    write_text(root / DESCRIPTION_NAME, description.model_dump_json(indent=2) + "\n")


def bonus(people: Participants) -> str:
    """In the currency of `pay`, where that names just one."""
    signs = {(found["before"] or "", found["after"] or "") for found in CURRENCY.finditer(people.pay or "")}
    before, after = signs.pop() if len(signs) == 1 else ("", " [give the currency]")
    rates = {"right answer": people.bonus_per_correct, "point": people.bonus_per_point}
    each = [f"{before}{_amount(rate)}{after} for each {what}" for what, rate in rates.items() if rate]
    return listed(each) if each else ""


def _amount(rate: float) -> str:
    return f"{rate:.2f}" if round(rate, 2) == rate else f"{Decimal(str(rate)):f}"


def _terms(protocol: FrozenProtocol, described: FrozenProtocol) -> ProtocolTerms:
    people, model = protocol.study.participants, _parts(described)
    recruiter = (
        RECRUITERS[people.recruiter] if people.recruiter in RECRUITERS else Recruiter()
    )  # a plugin's may be gone
    return ProtocolTerms(
        recruitment=recruiter.recruitment,
        pay=people.pay or "",
        bonus=bonus(people),
        differences=tuple(name for name, part in _parts(protocol).items() if part != model[name]),
    )


def _parts(protocol: FrozenProtocol) -> dict[str, object]:
    """What participants meet. A corrected key is no part of that, and the report tells of it apart."""
    study, people = protocol.study, protocol.study.participants
    stimuli = {
        (one.deck, one.position, one.condition, one.variant): (one.content, one.scene.ask, one.scene.offered)
        for one in protocol.stimuli.values()
    }
    return {
        "its conditions": [(factor.assign, factor.order, list(factor.levels)) for factor in study.conditions],
        STIMULI: stimuli,
        "its procedure": ([e.step.model_dump() for e in study.entries], people.min_screen, people.attention_failures),
        "how its clips were split among blocks": [clips.split for clips in study.clips.values() if clips.split],
        "its texts": (study.language, [protocol.bundle.texts.get(e.step.text_file or "") for e in study.entries]),
    }


def _options(protocols: Sequence[FrozenProtocol]) -> dict[str, dict[str, str]]:
    """The newest label of each value. The points of a scale are options too, stored as numbers."""
    found: dict[str, dict[str, str]] = {}
    for page in (page for protocol in protocols for page in pages(protocol.study)):
        for question in (asked.question for asked in page.questions):
            if question.value_labels:
                found.setdefault(question.name + page.suffix, {}).update(question.value_labels)
    return found
