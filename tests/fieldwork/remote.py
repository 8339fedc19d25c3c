"""Studies and participants of a real server in another process."""

import json
import secrets
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode, urlsplit

import psycopg2
from PIL import Image

from tests import kit


class Remote:
    """One participant. Each request has a connection of its own, and follows no redirect."""

    def __init__(self, address, published, query="", visitor=""):
        self.port, self.link, self.query = urlsplit(address).port, urlsplit(published["link"]).path, query
        self.form = urlencode({"visitor": visitor or secrets.token_hex(16), "protocol": published["protocol"]})

    def request(self, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def knock(self):
        """200, or why they are turned away."""
        status, body = self.request(f"{self.link}start{self.query}", self.form)
        return json.loads(body).get("reason", status)

    def start(self):
        status, body = self.request(f"{self.link}start{self.query}", self.form)
        assert status == 200, body
        self.base = json.loads(body)["url"]
        return self.resume()

    def resume(self):
        self.stage = json.loads(self.request(self.base + "resume", "")[1])["stage"]
        return self

    def answer(self, **answer):
        """Whether the server acknowledged it. Its rt_ms names the position, so that exports can be checked."""
        position = self.stage["position"]
        place = {"position": position, "attempt": self.stage.get("attempt", 0)}
        sent = kit.as_form(place | {"choice": 0, "rt_ms": 1000 + position} | answer)
        try:
            status, body = self.request(self.base + "answer", json.dumps(sent))
        except (OSError, HTTPException):
            return False
        if status == 200:
            self.stage = json.loads(body)["stage"]
        return status == 200

    def finish(self):
        while self.stage["kind"] != "end":
            assert self.answer()
        return self


def at_once(function, values):
    values = list(values)
    barrier = threading.Barrier(len(values))

    def run(value):
        barrier.wait()
        return function(value)

    with ThreadPoolExecutor(len(values)) as threads:
        return list(threads.map(run, values))


def exported(cli, slug, folder):
    printed = cli.json("export", slug, "--out", folder)
    return {name: kit.read_csv(printed[f"{name}_file"]) for name in ("trials", "participants")}


def write_pictures(folder, items, **keys):
    """A study whose many trials all show one picture, so that publishing it is a single small job."""
    rows = "".join(f"c{item},picture.png,{('left', 'right')[item % 2]}\n" for item in range(items))
    file = kit.write_study(folder, items=0, files={"clips.csv": "clip,file,answer\n" + rows}, **keys)
    Image.new("RGB", (60, 60), "teal").save(folder / "picture.png")
    return file


def query(cli, statement):
    """Looks into an installation's database from outside."""
    url = cli.environment.get("DATABASE_URL")
    with closing(psycopg2.connect(url) if url else sqlite3.connect(cli.home / "secondguess.sqlite3")) as connection:
        cursor = connection.cursor()
        cursor.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
        return rows


def stored(cli, person):
    """The data of a person's responses, in order."""
    rows = query(
        cli,
        "SELECT CAST(r.data AS text) FROM studies_response r JOIN studies_stage s ON s.id = r.stage_id JOIN "
        f"studies_participant p ON p.id = s.participant_id WHERE p.token = '{person.base.split('/')[2]}' ORDER BY r.id",
    )
    return [json.loads(data) for (data,) in rows]
