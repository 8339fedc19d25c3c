"""A site that puts an ID into the link and has an address for each ending: CloudResearch Connect, or a panel."""

import re
from urllib.parse import quote, urlsplit

from studies.recruiters.base import Recruiter, Recruiting, register

BLANK = re.compile(r"\{[^{}]*\}")
ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?([/?#]\S*)?")


@register
class General(Recruiter):
    name = "general"
    parameter = "id"
    lasting_ids = True
    takes_exits = True
    sends_on = frozenset({"completed", "screened_out", "failed_attention", "failed_comprehension"})

    def site(self, settings: Recruiting) -> str:
        return next((urlsplit(url).hostname or "" for url in settings.exits.values()), "")

    def shows_code(self, settings: Recruiting, ending: str) -> bool:
        return ending in settings.codes

    def exit_url(self, settings: Recruiting, ending: str, code: str, person: str) -> str | None:
        url = settings.exits.get(ending)
        if not url or ("{id}" in url and not person):  # their ID has been erased
            return None
        return url.replace("{id}", quote(person, safe="")).replace("{code}", code)

    def problems(self, settings: Recruiting) -> list[str]:
        found = super().problems(settings)
        if "completed" not in {*settings.exits, *settings.codes}:
            found.append("those who finish need a way to say so: give `exits` or `codes` an entry `completed`")
        for ending, url in settings.exits.items():
            if not ADDRESS.fullmatch(url):
                found.append(f"the exit for `{ending}` is no web address. It starts with https:// and has no spaces")
            elif unknown := set(BLANK.findall(url)) - {"{id}", "{code}"}:
                found.append(f"the exit for `{ending}` has {min(unknown)}. Only {{id}} and {{code}} are filled in")
            elif ending != "completed" and "{code}" not in url and url == settings.exits.get("completed"):
                found.append(f"the exit for `completed` is used for `{ending}` too, whose people would seem to finish")
        return found
