"""A stand-in for Prolific's API on a loopback port, written from its OpenAPI description.

The description promises a list only `results`. The service adds `_links`, and the stand-in can do either."""

import json
import math
import re
import secrets
import threading
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "token-of-the-stand-in"
REQUIRED = ("name", "description", "external_study_url", "prolific_id_option", "completion_codes", "reward")
REQUIRED += ("total_available_places", "estimated_completion_time")
SCREEN_OUT = "FIXED_SCREEN_OUT_PAYMENT"
ACTIONS = {"MANUALLY_REVIEW": set(), "AUTOMATICALLY_APPROVE": set(), "REQUEST_RETURN": {"return_reason"}}
ACTIONS |= {SCREEN_OUT: {"fixed_screen_out_reward", "slots"}, "ADD_TO_PARTICIPANT_GROUP": {"participant_group"}}


def error(status, detail, **headers):
    return status, {"error": {"status": status, "error_code": 140000, "title": "Error", "detail": detail}}, headers


class StandIn(AbstractContextManager):
    def __init__(self):
        self.studies, self.submissions, self.calls = {}, [], []
        self.largest_page, self.past_the_end = 3, "404"  # or "empty", or "last" again
        self.links = True  # from each page to the next
        self.screens_out = True  # the workspace has the paid screen-out
        self.overrides = {}  # fields that it stores in place of those that it was sent
        self.faults = []  # given in place of the next replies. A function is called first, and may block
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def reply(self):
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                outer.calls.append((self.command, self.path))
                fault = outer.faults.pop(0) if outer.faults else None
                fault = fault() if callable(fault) else fault
                status, document, headers = fault or outer.answer(self, json.loads(body or "null"))
                sent = document if isinstance(document, bytes) else json.dumps(document).encode()
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(sent)}).items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(sent)

            do_GET = do_POST = do_PATCH = reply

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a client that has given up
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        self.environment = {"SECONDGUESS_PROLIFIC_API": self.address, "SECONDGUESS_PROLIFIC_TOKEN": TOKEN}
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def accept(self, study, status="ACTIVE", person=None, **more):
        """Someone takes a place. Returns their submission, which a test may change."""
        person, now = person or secrets.token_hex(12), datetime.now(UTC).isoformat()
        made = {"id": secrets.token_hex(12), "participant_id": person, "status": status, "started_at": now}
        self.submissions.append((study, made := made | {"has_siblings": False, "study_code": None} | more))
        return made

    def add(self, **fields):
        made = {"id": secrets.token_hex(12)}
        self.studies[made["id"]] = {"status": "UNPUBLISHED"} | fields | made
        return self.studies[made["id"]]

    def answer(self, request, body):
        url, method = urlsplit(request.path), request.command
        if request.headers["Authorization"] != f"Token {TOKEN}":
            return error(401, "Authentication credentials were not provided.")
        if (method, url.path) == ("GET", "/api/v1/submissions/"):
            return self._page(**dict(parse_qsl(url.query)))
        if (method, url.path) == ("POST", "/api/v1/studies/"):
            return self._mistakes(body) or (201, self.add(**body | self.overrides), {})
        if not (study := self.studies.get("".join(re.findall(r"^/api/v1/studies/(\w+)/$", url.path)))):
            return error(404, "Not found.")
        if method == "PATCH":
            if study["status"] != "UNPUBLISHED":
                return error(400, "A published study cannot be changed so.")
            if mistakes := self._mistakes(study | body):
                return mistakes
            study.update(body | self.overrides)
        return 200, study, {}

    def _page(self, study, ordering="started_at", page="1", page_size="20"):
        if study not in self.studies:
            return error(404, "Not found.")
        listed = sorted((one for its, one in self.submissions if its == study), key=lambda one: one[ordering])
        size = min(int(page_size), self.largest_page)
        page, pages = int(page), max(1, math.ceil(len(listed) / size))
        if page > pages and self.past_the_end == "404":
            return error(404, "Invalid page.")
        page = min(page, pages) if self.past_the_end == "last" else page
        reply = {"results": listed[(page - 1) * size : page * size]}
        if self.links:
            query = urlencode({"study": study, "ordering": ordering, "page": page + 1, "page_size": page_size})
            href = f"{self.address}/api/v1/submissions/?{query}" if page < pages else None
            reply |= {"_links": {"next": {"href": href, "title": "Next"}}, "meta": {"count": len(listed)}}
        return 200, reply, {}

    def _mistakes(self, study):
        found = {name: ["This field is required."] for name in REQUIRED if not study.get(name)}
        codes, minutes = study.get("completion_codes", []), study.get("estimated_completion_time", 0)
        if len({one["code"] for one in codes}) < len(codes):
            found["completion_codes"] = ["Each code must be unique."]
        if any(one.keys() - {"action"} != ACTIONS[one["action"]] for code in codes for one in code["actions"]):
            found["completion_codes"] = ["An action is incomplete."]
        if study.get("maximum_allowed_time", math.inf) < 2 + 2 * minutes + 2 * math.sqrt(minutes):
            found["maximum_allowed_time"] = ["It is too short."]
        paid = [one["fixed_screen_out_reward"] for code in codes for one in code["actions"] if "slots" in one]
        if paid and not self.screens_out:
            found["completion_codes"] = ["This workspace has no fixed screen-out."]
        elif len(paid) > 1 or any(not 10 <= reward < study["reward"] for reward in paid):
            found["completion_codes"] = ["One screen-out may pay from 10 up to less than the reward."]
        if any(not (one.get("selected_values") or one.get("selected_range")) for one in study.get("filters", [])):
            found["filters"] = ["A filter selects nothing."]
        return found and error(400, found)
