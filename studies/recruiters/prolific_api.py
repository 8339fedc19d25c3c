"""The calls to Prolific's API that we make. None of them publishes a study, pays anyone or changes a submission."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.client import HTTPException
from typing import Annotated, Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from studies.errors import StudyError
from studies.recruiters.prolific import ProlificSubmission, plain_status

OBJECT_ID = re.compile("^[0-9a-f]{24}$")  # of studies and of people
SAFE_ADDRESS = re.compile(r"https://[\w.-]+(:\d+)?|http://127\.0\.0\.1:\d+")
ROOT = "/api/v1/"
PAGE_SIZE, MAX_PAGES, MAX_BYTES = 500, 1000, 20_000_000
Reply = TypeVar("Reply", bound=BaseModel)


class ProlificError(StudyError):
    def __init__(self, message: str, status: int = 0, wait: float = 0) -> None:
        super().__init__(message)
        self.status = status  # 0 if no usable reply came
        self.wait = wait  # the seconds for which Prolific asks to be left alone


class RemoteStudy(BaseModel):
    model_config = ConfigDict(extra="allow")  # so that a draft can be compared with all that we asked for

    id: Annotated[str, StringConstraints(pattern=OBJECT_ID.pattern)]
    status: str
    external_study_url: str | None = None
    total_available_places: float = 0
    maximum_allowed_time: float | None = Field(None, ge=0, le=10**7)  # minutes
    filters: list[dict[str, Any]] | None = None
    completion_codes: list[dict[str, Any]] | None = None

    @property
    def published(self) -> bool:
        return self.status not in ("UNPUBLISHED", "SCHEDULED")


class RemoteSubmission(BaseModel):
    id: str
    participant_id: str
    status: str
    started_at: datetime | None = None
    study_code: str | None = None


class Link(BaseModel):
    href: str | None = None


class Links(BaseModel):
    next: Link | None = None


class SubmissionPage(BaseModel):
    results: list[RemoteSubmission]
    links: Links | None = Field(None, alias="_links")


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """The token would go along to wherever the reply points."""


@dataclass(frozen=True)
class ProlificApi:
    address: str
    token: str = field(repr=False)
    seconds: float = 120  # for all calls together
    tries: int = 4  # of each call, where repeating it is safe
    since: float = field(default_factory=time.monotonic)

    def study(self, study_id: str) -> RemoteStudy:
        return self._call(RemoteStudy, "GET", f"studies/{study_id}/")

    def save_draft(self, before: RemoteStudy | None, fields: dict[str, Any]) -> RemoteStudy:
        if before:
            return self._call(RemoteStudy, "PATCH", f"studies/{before.id}/", fields)
        return self._call(RemoteStudy, "POST", "studies/", fields)

    def submissions(self, study_id: str) -> Iterator[ProlificSubmission]:
        for one in self._pages(study_id):
            started = one.started_at and one.started_at.replace(tzinfo=one.started_at.tzinfo or UTC)
            yield ProlificSubmission(
                one.participant_id.lower(), plain_status(one.status), one.study_code or "", started
            )

    def _pages(self, study_id: str) -> Iterator[RemoteSubmission]:
        """Each page links to the next. The description does not promise that, so without links we count pages,
        until one is shorter than the first, is not found, or has nothing new. Newcomers join at the end."""
        seen: set[str] = set()
        size, linked = 0, ""
        for number in range(1, MAX_PAGES + 1):
            query = urlencode({"study": study_id, "ordering": "started_at", "page_size": PAGE_SIZE, "page": number})
            try:
                page = self._call(SubmissionPage, "GET", path := linked or f"submissions/?{query}")
            except ProlificError as error:
                if error.status == 404 and number > 1 and not linked:
                    return
                raise
            new, size = [one for one in page.results if one.id not in seen], size or len(page.results)
            yield from new
            seen.update(one.id for one in new)
            if page.links and page.links.next and page.links.next.href:
                if page.results and not new:
                    raise ProlificError("Prolific's pages of submissions lead in a circle")
                linked = _path(path, page.links.next.href)
            elif page.links or linked or not new or len(page.results) < size:
                return
        raise ProlificError(f"Prolific lists more than {MAX_PAGES:,} pages of submissions")

    def _call(self, kind: type[Reply], method: str, path: str, body: object = None, attempt: int = 1) -> Reply:
        try:
            return kind.model_validate_json(self._send(method, path, body))
        except ValidationError:
            raise ProlificError("Prolific's reply is not of the form that its description gives") from None
        except ProlificError as error:
            # A POST that failed on its way back may have made a draft already.
            passing = error.status == 429 or (method != "POST" and not 300 <= error.status < 500)
            wait = error.wait or 2 ** (attempt - 2)
            if not passing or attempt >= self.tries or wait >= self._left():
                raise
        time.sleep(wait)
        return self._call(kind, method, path, body, attempt + 1)

    def _send(self, method: str, path: str, body: object) -> bytes:
        if not SAFE_ADDRESS.fullmatch(self.address):
            raise ProlificError("SECONDGUESS_PROLIFIC_API is no https:// address, so the token was not sent", 400)
        if not re.fullmatch("[!-~]+", self.token):
            raise ProlificError("this needs an API token from Prolific's settings in SECONDGUESS_PROLIFIC_TOKEN", 401)
        headers = {"Authorization": f"Token {self.token}", "Content-Type": "application/json"}
        headers |= {"Accept": "application/json", "User-Agent": "Secondguess"}
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.address + ROOT + path, data, headers, method=method)
        try:
            if (left := self._left()) <= 0:
                raise TimeoutError("timed out")
            try:
                with build_opener(NoRedirects).open(request, timeout=min(30, left)) as reply:
                    return reply.read(MAX_BYTES)
            except HTTPError as error:
                with error:
                    raise self._refusal(error) from None
        except (OSError, HTTPException) as error:
            raise ProlificError(f"Prolific cannot be reached: {getattr(error, 'reason', error)}") from None

    def _refusal(self, error: HTTPError) -> ProlificError:
        if error.code == 401:
            return ProlificError("Prolific does not accept the token in SECONDGUESS_PROLIFIC_TOKEN", 401)
        try:
            said = json.loads(error.read(MAX_BYTES))
            said = said.get("error", said)  # the description has it both with this wrapping and without
            why = _flat(said.get("detail") or said["title"])
        except (ValueError, AttributeError, KeyError):
            why = str(error.reason)
        wait = error.headers.get("Retry-After", "")
        message = f"Prolific answered {error.code}: {why.replace(self.token, '…')[:500]}"
        return ProlificError(message, error.code, min(int(wait[:9]), 3600) if wait.isdecimal() else 0)

    def _left(self) -> float:
        return self.since + self.seconds - time.monotonic()


def _path(current: str, link: str) -> str:
    """Where in the API a link leads. Its host is ignored, since the token goes only to the address that was set."""
    with suppress(ValueError):
        parts = urlsplit(urljoin(ROOT + current, link))
        if re.fullmatch(f"{ROOT}[!-~]+", path := f"{parts.path}?{parts.query}"):
            return path.removeprefix(ROOT)
    raise ProlificError("Prolific's link to the next page of submissions leads out of its API")


def _flat(detail: object) -> str:
    """An error's detail is a text, a list of texts, or such a list for each field."""
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_flat(inner)}" for name, inner in detail.items())
    return " ".join(map(_flat, detail)) if isinstance(detail, list) else " ".join(str(detail).split())
