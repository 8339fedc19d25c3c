"""The audit log."""

from studies.models import Event, Study

COMMAND_LINE = "(command line)"
PARTICIPANT = "(participant)"
RESTORE = "(restore)"


def record_command(text: str, study: Study | None = None) -> None:
    record(COMMAND_LINE, text, study)


def record(actor: str, text: str, study: Study | None = None, *, slug: str = "") -> None:
    """`slug` names a study that is gone."""
    Event.objects.create(actor=actor, text=text, study=study, slug=study.slug if study else slug)
