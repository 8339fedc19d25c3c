"""What every recruiter provides."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from urllib.parse import urljoin

from studies.kinds.registry import Registry

ID = re.compile(r"[A-Za-z0-9_.@-]{1,100}")  # which an unfilled placeholder, with its braces and % signs, is not
UNBEGUN = ("no_consent", "incompatible")  # these endings need a code only where a site may ask for one


class Recruiting(Protocol):
    """What a recruiter may read of a study's `participants`."""

    @property
    def parameter(self) -> str | None: ...

    @property
    def credit_url(self) -> str | None: ...

    @property
    def codes(self) -> Mapping[Any, str]: ...

    @property
    def exits(self) -> Mapping[Any, str]: ...


@dataclass(frozen=True)
class Checks:
    """How a study tests its people, on which a recruiter may have rules."""

    minutes: float
    attention_failures: int | None  # that end the study for a person
    comprehension_tries: int | None  # of the strictest check
    late_comprehension: bool  # a check follows trials that count
    late_screening: tuple[str, ...]  # questions that can screen out someone who has begun the work


class Recruiter:
    name: str  # in the study file
    title = ""  # the site that people go back to
    parameter: str | None = None  # the link's parameter with a person's ID; without one, the browser is the person
    placeholder = ""  # what the recruiter replaces by that ID
    invited = False  # only IDs that we issued may enter
    lasting_ids = False  # a person has the same ID in every study, and is known by it in a later wave
    lists_submissions = False  # it offers a file in Prolific's form, from which `payments` makes its lists
    shared_computers = False  # a browser forgets a person once they have finished
    replaces_leavers = False  # it counts places itself, and sends another person as soon as one gives up
    has_api = False  # it is Prolific's, through which we draft a study and follow its submissions
    sends_on: frozenset[str] = frozenset()  # the endings after which the browser goes to `exit_url` by itself
    takes_exits = False  # it reads `exits`

    def site(self, settings: Recruiting) -> str:
        return self.title

    def shows_code(self, settings: Recruiting, ending: str) -> bool:
        return ending not in UNBEGUN or bool(self.site(settings))

    @property
    def recruitment(self) -> str:
        """The first sentence of a paper's Method."""
        return (
            f"Participants were recruited on {self.title}." if self.title else "[Say how participants were recruited.]"
        )

    def link(self, settings: Recruiting, address: str) -> str:
        """The link to give to the recruiter."""
        return f"{address}?{settings.parameter or self.parameter}={self.placeholder}" if self.placeholder else address

    def identify(self, settings: Recruiting, query: Mapping[str, object]) -> str | None:
        """The person's ID, if the link carries a usable one."""
        wanted = (settings.parameter or self.parameter or "").casefold()
        found = next((str(query[name]).strip() for name in query if name.casefold() == wanted), "")
        return found if ID.fullmatch(found) else None

    def exit_url(self, settings: Recruiting, ending: str, code: str, person: str) -> str | None:
        """Where a person goes with this ending and its code."""
        return None

    def front_page(self, settings: Recruiting) -> str | None:
        """For someone whom no ending's address fits."""
        url = self.exit_url(settings, "completed", "code", "person")
        return url and urljoin(url, "/")

    def problems(self, settings: Recruiting) -> list[str]:
        return ["`credit_url` is for `recruiter: sona`"] if settings.credit_url else []

    def warnings(self, settings: Recruiting) -> list[str]:
        return []

    def broken_rules(self, checks: Checks) -> list[str]:
        return []


RECRUITERS: Registry[Recruiter] = Registry("recruiter")
Kind = TypeVar("Kind", bound=type[Recruiter])


def register(recruiter: Kind) -> Kind:
    """A class decorator. Study files can then name the recruiter."""
    RECRUITERS.add(recruiter.name, recruiter())
    return recruiter
