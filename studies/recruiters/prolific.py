"""Prolific: the ID arrives in the link, and each ending's code goes back in one."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from studies.errors import StudyError
from studies.recruiters.base import ID, Checks, Recruiter, Recruiting, register
from studies.texts.tables import read_rows

COMPLETE = "https://app.prolific.com/submissions/complete?cc="
AWAITING, APPROVED = "awaiting review", "approved"
REWARDED = (APPROVED, "partially approved", "screened out")  # Prolific pays those screened out through its own setting
LEFT = ("returned", "timed out", "rejected", "screened out")  # and Prolific has given their place to another
AT_WORK = ("reserved", "active")
SHORT_MINUTES = 5  # in a shorter study Prolific allows a rejection after one failed attention check, else after two
MANGLED = re.compile(r"\d[.,]\d+e\+?\d+")  # what a spreadsheet makes of an ID that looks like a number
EARLIEST_ZONE = timezone(timedelta(hours=14))


@register
class Prolific(Recruiter):
    name = "prolific"
    title = "Prolific"
    parameter = "PROLIFIC_PID"
    placeholder = "{{%PROLIFIC_PID%}}"
    lasting_ids = True
    lists_submissions = True
    replaces_leavers = True
    has_api = True

    def identify(self, settings: Recruiting, query: Mapping[str, object]) -> str | None:
        found = super().identify(settings, query)
        return found and found.lower()  # IDs are hexadecimal

    def exit_url(self, settings: Recruiting, ending: str, code: str, person: str) -> str:
        return COMPLETE + code

    def warnings(self, settings: Recruiting) -> list[str]:
        if "completed" in settings.codes:
            return []
        return ["there is no completion code. Copy Prolific's into `participants.codes`, or ours into Prolific"]

    def broken_rules(self, checks: Checks) -> list[str]:
        found = []
        if checks.attention_failures == 1 and checks.minutes >= SHORT_MINUTES:
            found.append(
                f"Prolific allows a rejection after one failed attention check only in a study under {SHORT_MINUTES} "
                f"minutes, and this one takes {checks.minutes:.0f}. Set `attention_failures: 2`"
            )
        if checks.comprehension_tries == 1:
            found.append("Prolific asks for two tries at a comprehension check. Set `tries: 2`")
        if checks.late_comprehension:
            found.append("Prolific allows a comprehension check only at the start. Put it before the trials that count")
        return found + [
            f"Prolific allows screening only at the very start. Ask {name!r} in the first survey, before any trials"
            for name in checks.late_screening
        ]


@dataclass(frozen=True)
class ProlificSubmission:
    id: str
    status: str  # in lower case, with spaces between its words
    code: str | None  # None if the file has no such column
    started: datetime | None = None  # None if the file does not say so in a form that can be read

    def gave(self, code: str) -> bool:
        """People type codes in any letter case, and a spreadsheet saves 007 as 7."""
        return bool(self.code) and (self.code or "").casefold().lstrip("0") == code.casefold().lstrip("0")


def read_submissions(text: str) -> list[ProlificSubmission]:
    """One for each person in Prolific's CSV file."""
    rows = read_rows(text, ("participant id", "status"))
    column = next((name for name in ("completion code", "entered code") if any(name in r.cells for r in rows)), None)
    found = []
    for row in rows:
        person, status = row["participant id"].lower(), plain_status(row["status"])
        if (person, status) in (("participant id", "status"), ("", "")):  # a second file's header, or a total
            continue
        if MANGLED.fullmatch(person) or not ID.fullmatch(person):
            raise StudyError(f"line {row.line}: {person[:40]!r} is no participant's ID. Download the file again")
        if not status:
            raise StudyError(f"line {row.line}: the status is missing. Download the file again")
        found.append(ProlificSubmission(person, status, row[column] if column else None, _time(row["started at"])))
    return one_each(found)


def one_each(submissions: Iterable[ProlificSubmission]) -> list[ProlificSubmission]:
    """Of a person's several, the last one that is or will be paid stands. Failing that, one that is under way does,
    or else the first."""
    found: dict[str, ProlificSubmission] = {}
    for sent in submissions:
        found[sent.id] = max(found.get(sent.id, sent), sent, key=_standing)
    return list(found.values())


def plain_status(text: str) -> str:
    return " ".join(re.findall("[a-z]+", text.lower()))


def shortest_limit(minutes: float) -> float:
    """The least time that Prolific gives people for a study of this length."""
    return 2 + 2 * minutes + 2 * math.sqrt(minutes)


def _standing(sent: ProlificSubmission) -> tuple[int, float, bool]:
    paid, started = sent.status in REWARDED, sent.started.timestamp() if sent.started else 0
    return (2, started, paid) if paid or sent.status == AWAITING else (sent.status in AT_WORK, -started, False)


def _time(text: str) -> datetime | None:
    """A time without a zone is taken as early as it can be, so that nobody seems to have come back who did not."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=EARLIEST_ZONE)
