"""SONA: credit is granted by sending the browser to the study's completion URL with the person's survey code."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from studies.recruiters.base import Recruiter, Recruiting, register


@register
class Sona(Recruiter):
    name = "sona"
    title = "SONA"
    parameter = "id"
    placeholder = "%SURVEY_CODE%"
    sends_on = frozenset({"completed"})

    def shows_code(self, settings: Recruiting, ending: str) -> bool:
        return False

    def exit_url(self, settings: Recruiting, ending: str, code: str, person: str) -> str | None:
        if ending != "completed":  # no credit, but they can cancel their sign-up there
            return self.front_page(settings)
        if not person:
            return None
        url = urlsplit(settings.credit_url or "")
        return url._replace(query=urlencode(dict(parse_qsl(url.query)) | {"survey_code": person})).geturl()

    def problems(self, settings: Recruiting) -> list[str]:
        url = settings.credit_url or ""
        if url.startswith(("https://", "http://")) and "experiment_id=" in url and "credit_token=" in url:
            return []
        return ["SONA needs `credit_url`: the study's client-side completion URL, with experiment_id and credit_token"]
