"""Publishing from the command line, for `publish` and `demo`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from analysis.data.flaws import flaw_sentences
from studies.errors import StudyError
from studies.management.base import progress
from studies.models import Protocol, Study
from studies.protocols import history, waves
from studies.protocols.history import audit
from studies.services import publish
from studies.services.repair import make_whole
from studies.studyfile import Bundle


@contextmanager
def job_bar() -> Iterator[Callable[[publish.Status], None]]:
    with progress("Planning", guessed=True) as report:
        yield lambda status: report(int(100 * status.share), 100, status.phase) if status.done else None


@contextmanager
def rendered(bundle: Bundle, warn: Callable[[str], None]) -> Iterator[Protocol]:
    """A protocol to look at, which nobody is given. If it is new, it is removed again, and only its stimuli stay."""
    known = set(Protocol.objects.filter(study__slug=bundle.slug).values_list("pk", flat=True))
    protocol = publish.freeze(bundle, amend=True)
    try:
        with job_bar() as watch:
            publish.wait(protocol, watch, warn)
        make_whole(protocol, warn)
        yield protocol
    finally:
        if protocol.pk not in known and not protocol.study.steps.filter(protocol=protocol).exists():
            publish.discard(protocol)


def remarks(protocol: Protocol) -> list[str]:
    return [*protocol.findings["warnings"], *flaw_sentences(protocol.findings["flaws"])]


def publish_and_wait(
    bundle: Bundle, warn: Callable[[str], None], *, amend: bool = False, pilot: int | None = None
) -> tuple[Study, Protocol]:
    waves.followed_by(bundle.study)  # which the launch would refuse, but only after rendering
    protocol = publish.freeze(bundle, amend=amend)
    with job_bar() as watch:
        try:
            publish.wait(protocol, watch, warn)
        except StudyError:
            publish.discard(protocol)
            raise
    make_whole(protocol, warn)
    for warning in remarks(protocol):
        warn(warning)
    study = publish.launch(protocol, amend=amend, pilot=pilot)
    last = history.now(study)
    if last.places != bundle.study.participants.count:
        warn(f"the study keeps the {last.places:,} places that it was resized to. `secondguess study cap` changes them")
    if study.state in (Study.State.PAUSED, Study.State.CLOSED):
        warn(
            f"the study stays {study.state}"
            + (". `secondguess study open` opens it" if history.Kind.RESUME in history.allowed(study) else "")
        )
    audit.record_command(f"Published protocol {protocol.hash[:12]}{f' as a pilot of {pilot}' if pilot else ''}.", study)
    return study, protocol
