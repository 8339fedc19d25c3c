"""What to put right before people take part. Nothing here forbids a launch, and nothing contacts another machine."""

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from agents import plugins
from studies.errors import sentence
from studies.fieldwork import endings, links
from studies.jobs import queue
from studies.jobs.console_payloads import Power
from studies.models import Job, Protocol, Study
from studies.protocols import history
from studies.protocols.frozen import frozen
from studies.protocols.trial_flow import trial_flow
from studies.recruiters import RECRUITERS
from studies.services import drafts
from studies.studyfile import Bundle
from studies.studyfile.checks import advice

ENOUGH_POWER = 0.8
LOCAL_ENDINGS = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".test", ".invalid")


@dataclass(frozen=True)
class Check:
    topic: str
    state: Literal["fine", "warning", "waiting"]
    text: str
    more: tuple[str, ...] = ()


def checklist(study: Study, protocol: Protocol) -> list[Check]:
    """For a protocol that is ready. The first call starts the simulation of its power."""
    bundle = frozen(protocol.pk).bundle
    recruiter = bundle.study.participants.recruiter
    return [
        _consent(bundle),
        _code(study, protocol),
        power(bundle, history.places_with(protocol, history.now(study))),
        judge_address(links.address(), in_a_lab=recruiter == "lab"),
        *_others(study, protocol, bundle),
    ]


def judge_address(address: str, *, in_a_lab: bool = False) -> Check:
    """By its spelling alone."""
    url = urlsplit(address)
    host = (url.hostname or "").removesuffix(".")
    try:
        private = not ipaddress.ip_address(host).is_global
    except ValueError:
        private = "." not in host or host.endswith(LOCAL_ENDINGS)
    if private and in_a_lab:
        return Check("Address", "fine", f"{address} works on this computer or network only, as suits a lab.")
    if private:
        text = f"{address} cannot be reached from outside this computer or network."
        return Check("Address", "warning", text, ("Whoever runs the site sets its public address, SECONDGUESS_URL.",))
    if url.scheme != "https":
        return Check("Address", "warning", f"{address} has no HTTPS, so answers would travel unencrypted.")
    return Check("Address", "fine", f"{address} looks public. To be sure, open a preview from another network.")


def _consent(bundle: Bundle) -> Check:
    if not (page := bundle.study.entries[0].step.consent):
        return Check("Consent", "warning", "The flow has no consent step.")
    if left := advice.PLACEHOLDER.findall(bundle.texts[page]):
        return Check("Consent", "warning", f"{page} still has placeholders.", tuple(left))
    return Check("Consent", "fine", f"{page} has no placeholders left.")


def _code(study: Study, protocol: Protocol) -> Check:
    settings, code = frozen(protocol.pk).study.participants, endings.code(study, frozen(protocol.pk), "completed")
    text = f"Those who finish get the code {code}."
    if problems := RECRUITERS[settings.recruiter].warnings(settings):
        return Check("Completion code", "warning", sentence(problems[0]), (text,))
    return Check("Completion code", "fine", text)


def power(bundle: Bundle, places: int) -> Check:
    """With this many people, who after a resize are not the study file's `count`."""
    design = bundle.outline().model_copy(update={"participants": places})
    sources = [plugin.source for plugin in plugins.described()]
    more = {"plugins": {"sources": sources}} if sources else {}
    asked = Power(design=design, plan=bundle.analysis, flow=trial_flow(bundle), **more).stored()
    job = queue.enqueue(Power.kind, queue.digest(Power.kind, asked), asked)
    if job.state == Job.State.FAILED:
        return Check("Power", "warning", f"It could not be simulated: {job.error}")
    if job.result is None:
        return Check("Power", "waiting", "The study is being simulated.")
    state: Literal["fine", "warning"] = "fine" if job.result["power"] >= ENOUGH_POWER else "warning"
    return Check("Power", state, job.result["advice"], tuple(job.result["assumptions"]))


def _others(study: Study, protocol: Protocol, bundle: Bundle) -> Iterator[Check]:
    if drafts.differs(study, protocol):
        yield Check("Edits", "warning", "The editor's files differ from what was rendered, and would not be used.")
    settings, consent = bundle.study.participants, bundle.study.entries[0].step.consent
    said = (*RECRUITERS[settings.recruiter].warnings(settings), "the flow has no consent", f"{consent} still has")
    for warning in (*advice.warnings(bundle), *protocol.findings["warnings"]):
        if not warning.startswith(said):
            yield Check("Design", "warning", sentence(warning))
