"""Exports, reports and the study pack."""

from tempfile import TemporaryFile

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from studies.console.access import Visit, action, member
from studies.errors import StudyError
from studies.fieldwork import outcomes
from studies.jobs.queue import UNFINISHED
from studies.models import Pool, Protocol, Role, Study
from studies.outputs import packs
from studies.protocols import history, waves
from studies.services import drafts, reports

TITLES = {Pool.REAL: "main study", Pool.PILOT: "pilot", Pool.SIMULATED: "rehearsal"}
# A report is one file, with its styles and pictures inside, and no script.
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


@member(Role.ANALYST)
def results(visit: Visit) -> HttpResponse:
    study, jobs, protocol = visit.study, reports.latest(visit.study), drafts.candidate(visit.study)
    sections = [
        {
            "pool": pool,
            "title": title,
            "job": jobs.get(pool),
            "outdated": reports.outdated(study, jobs[pool], protocol) if pool in jobs else [],
            "people": study.participants.filter(pool=pool).count(),
        }
        for pool, title in TITLES.items()
    ]
    return visit.page(
        "results",
        sections=sections,
        packs=_packs(study),
        hidden=outcomes.hidden(study),
        busy=any(job.state in UNFINISHED for job in jobs.values()),
        ready=protocol and protocol.state == Protocol.State.READY,
    )


@action(Role.ANALYST, "results")
def make(visit: Visit) -> HttpResponseBase:
    if (asked := visit.request.POST.get("pool")) not in TITLES:
        raise StudyError("choose whose answers to report on")
    if (pool := Pool(asked)) == Pool.SIMULATED:
        reports.rehearse(visit.study, visit.user, _ready(drafts.candidate(visit.study)))
    else:
        reports.request(visit.study, visit.user, pool)
    visit.record(f"Asked for the export and report of the {TITLES[pool]}.")
    return redirect("console:results", visit.study.slug)


@member(Role.ANALYST)
def download(visit: Visit, pool: str, name: str) -> HttpResponseBase:
    job = reports.latest(visit.study).get(pool)
    stored = job.result["stored"].get(name) if job and job.result else None
    if not (job and job.result and stored and default_storage.exists(stored)):
        raise Http404
    for wave in (visit.study, *waves.earlier(visit.study)) if pool == Pool.REAL else ():
        history.look(wave, history.Look.RESULTS, visit.user.username)
    inline, filename = name == "report.html", f"{job.result['stem']}-{name}"
    visit.record(f"{'Opened' if inline else 'Downloaded'} {filename}.")
    response = FileResponse(default_storage.open(stored), as_attachment=not inline, filename=filename)
    if inline:
        response["Content-Security-Policy"], response["Content-Type"] = REPORT_POLICY, "text/html; charset=utf-8"
    return response


@action(Role.COLLABORATOR, "results")
def pack(visit: Visit) -> HttpResponseBase:
    offered = {one.hash: one for one, _ in _packs(visit.study)}
    if not offered:
        raise StudyError("the stimuli are not ready yet")
    if (protocol := offered.get(visit.request.POST.get("protocol") or next(iter(offered)))) is None:
        raise StudyError("the study has changed since you opened this page. Please look again")
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    packs.pack(protocol, file, with_codes=(with_codes := "with_codes" in visit.request.POST))
    file.seek(0)
    visit.record(f"Downloaded the study pack of protocol {protocol.hash[:12]}{', with its codes' * with_codes}.")
    return FileResponse(file, as_attachment=True, filename=f"{visit.study.slug}-pack.zip")


def _packs(study: Study) -> list[tuple[Protocol, str]]:
    """Each with what it is. Once the main study is launched its protocol comes first, and until then the newest."""
    main, candidate = history.now(study).pool == Pool.REAL, drafts.candidate(study)
    given = [(study.protocol, "which the main study has" if main else "which the pilot had")] if study.protocol else []
    ready = candidate and candidate != study.protocol and candidate.state == Protocol.State.READY
    newer = [(candidate, "which is under review")] if candidate and ready else []
    return given + newer if main else newer + given


def _ready(protocol: Protocol | None) -> Protocol:
    if protocol is None or protocol.state != Protocol.State.READY:
        raise StudyError("the stimuli are not ready yet")
    return protocol
