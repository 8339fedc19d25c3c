"""What a plan tells the researcher about a search for moments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from agents.errors import AgentError
from agents.moments.shortfall import Shortfall, TooFew
from studies.errors import StudyError
from studies.jobs.payloads import Json


def enough(result: Json) -> Json:
    """The result of a job that composes a set, unless that found too few moments."""
    if "shortfall" in result:
        raise TooFew(Shortfall.model_validate(result["shortfall"]))
    return result


@contextmanager
def naming(clips: str) -> Iterator[None]:
    try:
        yield
    except AgentError as error:
        raise StudyError(f"The clip set {clips!r}: {error}") from None


def never_right(name: str, options: Sequence[str], answers: Sequence[str | None]) -> list[str]:
    """A warning, if a set that could have every answer lacks one."""
    if not (never := [option for option in options if option not in answers]) or len(answers) < len(options):
        return []
    return [
        f"no clip in {name} has the answer {', '.join(never)}. People may learn that, and then guess better than 1 in "
        f"{len(options)}"
    ]
