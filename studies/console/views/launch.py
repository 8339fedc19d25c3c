"""The checklist, the launch, and the study's door."""

from django.http import HttpResponse

from analysis.phrases import counted
from studies.console import forms
from studies.console.access import Visit, action, member
from studies.console.views.review import shown_protocol
from studies.errors import StudyError
from studies.fieldwork import endings, invitations, links, returning
from studies.fieldwork.pay import drafting, listings
from studies.models import HistoryStep, Pool, Protocol, Role, Study
from studies.protocols import history, waves
from studies.protocols.frozen import frozen
from studies.recruiters import RECRUITERS
from studies.services import accounts, checklist, drafts, forecasts, members
from studies.studyfile.screening import screens

Kind = history.Kind


@member(Role.COLLABORATOR)
def launch(visit: Visit) -> HttpResponse:
    study, protocol, last = visit.study, drafts.candidate(visit.study), history.now(visit.study)
    may = _offered(study, protocol)
    context: dict[str, object] = {"protocol": protocol, "last": last, "may": may, "begun": history.begun(study)}
    if study.protocol_id:
        running = frozen(study.protocol_id)
        context |= {
            "link": links.link(study),
            "invited": RECRUITERS[running.study.participants.recruiter].invited,
            "codes": [(ending.replace("_", " "), endings.code(study, running, ending)) for ending in endings.ENDINGS],
        }
        if study.follows:
            context["expected"] = invitations.expected(study)
        if listings.offered(running):
            followed = list(listings.current(last))
            context |= {"prolific": True, "listings": followed, "published": any(one.published for one in followed)}
            context |= {"may_draft": accounts.may_draft(visit.user), "screens": screens(running.study)}
        if last.places != running.study.participants.count and Kind.RESIZE in may:
            context["power"] = checklist.power(running.bundle, last.places)
    if protocol and protocol.state == Protocol.State.READY and may & {Kind.PILOT, Kind.LAUNCH, Kind.AMEND}:
        checks = _checks(visit, protocol)
        states = {check.state for check in checks}
        context |= {"checks": checks, "busy": "waiting" in states, "doubts": states != {"fine"}}
        context["forecast"] = forecasts.status(frozen(protocol.pk).bundle)
        context["planned"] = history.places_with(protocol, last)
    return visit.page("launch", **context)


@action(Role.COLLABORATOR, "launch")
def start(visit: Visit) -> str:
    study, asked, protocol = visit.study, forms.sent(forms.Launch, visit.request), shown_protocol(visit)
    if protocol.state != Protocol.State.READY:
        raise StudyError("the stimuli are not ready yet")
    members.check_follower(visit.user, frozen(protocol.pk).study.participants.follows)
    doubts = list(dict.fromkeys(c.topic.lower() for c in _checks(visit, protocol) if c.state != "fine"))
    if doubts and not asked["anyway"]:
        raise StudyError("the checklist has open points. Mend them, or tick the box to launch anyway")
    if history.begun(study) and protocol != study.protocol and not asked["amend"]:
        raise StudyError("people have taken part already. Tick the box to amend the study")
    if asked["wave"] == "pilot" and not asked["people"]:
        raise StudyError("say how many people the pilot is for")
    pilot = asked["people"] if asked["wave"] == "pilot" else None
    if pilot and Kind.PILOT in history.allowed(study) - _offered(study, protocol):
        raise StudyError("the main study is open. Pause it before you launch another pilot")
    step = history.launch(protocol, visit.user.username, amend=asked["amend"], pilot=pilot, after=asked["after"])
    said = _said(step, f"newcomers get this protocol already, and the study is {study.state}")
    return said + (f" Open points: {', '.join(doubts)}." if doubts else "")


@action(Role.COLLABORATOR, "launch")
def forecast(visit: Visit) -> str:
    if (protocol := shown_protocol(visit)).state != Protocol.State.READY:
        raise StudyError("the stimuli are not ready yet")
    forecasts.start(frozen(protocol.pk).bundle)
    return "Started a forecast by model observers."


@action(Role.COLLABORATOR, "launch")
def pause(visit: Visit) -> str:
    return _said(history.pause(visit.study, visit.user.username), "the study is paused already")


@action(Role.COLLABORATOR, "launch")
def resume(visit: Visit) -> str:
    return history.describe(history.resume(visit.study, visit.user.username))


@action(Role.OWNER, "launch")
def close(visit: Visit) -> str:
    after = forms.sent(forms.NextStep, visit.request)["after"]
    return _said(history.close(visit.study, visit.user.username, after=after), "the study is closed already")


@action(Role.COLLABORATOR, "launch")
def cap(visit: Visit) -> str:
    count = forms.sent(forms.Count, visit.request)["count"]
    return _said(history.resize(visit.study, count, visit.user.username), f"the study is for {count:,} already")


@action(Role.COLLABORATOR, "launch")
def invite(visit: Visit) -> HttpResponse:
    if not visit.study.protocol_id:
        raise StudyError("launch the study first")
    if visit.study.follows:
        made, what = invitations.invite_back(visit.study, invitations.expected(visit.study)), "people"
        visit.record(f"Listed the {counted(len(made), 'person')} who may come back.")
    else:
        made, what = links.invite(visit.study, forms.sent(forms.Count, visit.request)["count"]), "links"
        visit.record(f"Made {counted(len(made), 'personal link')}.")
    attachment = {"Content-Disposition": f'attachment; filename="{visit.study.slug}-{what}.txt"'}
    return HttpResponse("\n".join(made) + "\n", "text/plain; charset=utf-8", headers=attachment)


@action(Role.COLLABORATOR, "launch")
def draft_on_prolific(visit: Visit) -> str:
    if not accounts.may_draft(visit.user):
        raise StudyError("an administrator has to allow you to make drafts in this site's account on Prolific")
    return drafting.draft(visit.study, **forms.sent(forms.ProlificDraft, visit.request)).text


def _checks(visit: Visit, protocol: Protocol) -> list[checklist.Check]:
    """Whether the study can follow another depends on who asks."""
    checks, file = checklist.checklist(visit.study, protocol), frozen(protocol.pk).study
    try:
        members.check_follower(visit.user, file.participants.follows)
        followed = waves.followed_by(file)
    except StudyError as error:
        return [checklist.Check("Earlier wave", "warning", f"It cannot be launched: {error}."), *checks]
    if followed is None:
        return checks
    people = returning.expected(visit.study, file, followed, Pool.REAL)
    more = (f"A pilot takes only those who completed a pilot of {followed.slug}.",)
    return [checklist.Check("Earlier wave", "warning" if people.barred else "fine", people.text, more), *checks]


def _offered(study: Study, protocol: Protocol | None) -> set[Kind]:
    """The allowed steps, less an amendment that changes nothing, and a pilot while people may be on their way."""
    idle = {Kind.AMEND} if protocol == study.protocol else set()
    return history.allowed(study) - idle - ({Kind.PILOT} if study.state == Study.State.OPEN else set())


def _said(step: HistoryStep | None, otherwise: str) -> str:
    if step is None:
        raise StudyError(otherwise)
    return history.describe(step)
