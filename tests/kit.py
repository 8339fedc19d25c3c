"""Small studies that publish in a moment, since their clips are tiny videos and need no agent."""

import csv
import json
import secrets
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.conf import settings
from django.db.models import F, Q
from django.test import Client
from ruamel.yaml import YAML

from saliency.drawing.video import write_video
from studies.fieldwork.links import entry_path
from studies.jobs.workers.worker import work_once
from studies.models import Participant, Pool
from studies.outputs.export import export
from studies.protocols.frozen import frozen
from studies.protocols.published import as_published
from studies.services import publish as publishing
from studies.studyfile import load
from studies.studyfile.loading import check

LEVELS = ("plain", "saliency")
TRIALS = {"task": "predict-action", "clips": "main"}
STUDY = {
    "slug": "small",
    "title": "A small study",
    "participants": 100,
    "conditions": {"assign": "between", "levels": dict.fromkeys(LEVELS)},
    "clips": {"main": {"table": "clips.csv"}},
    "flow": [{"consent": "consent.md"}, {"trials": TRIALS}],
}


@cache
def video(shade, seconds=0.5):
    """The bytes of an MP4 in which a square crosses a grey field."""
    rate = 20 if seconds > 0.5 else 4  # hundreds of tests convert the short ones
    frames = np.full((round(rate * seconds), 120, 120, 3), shade % 200, np.uint8)
    for index, frame in enumerate(frames):
        frame[50:60, index % 110 : index % 110 + 10] = 255
    with TemporaryDirectory() as folder:
        write_video(frames, rate, Path(folder) / "clip.mp4")
        return (Path(folder) / "clip.mp4").read_bytes()


def write_listed_videos(folder):
    """A different video for each row of the own-videos template's table."""
    (folder / "videos").mkdir()
    for shade, row in enumerate(read_csv(folder / "clips.csv")):
        (folder / row["file"]).write_bytes(video(40 * shade))


def write_study(folder, items=4, seconds=0.5, files=None, **keys):
    """Writes STUDY, with `keys` replacing its top-level keys. Clips c0, c2, ... go left, and the others right."""
    folder.mkdir(parents=True, exist_ok=True)
    study, rows = STUDY | keys, ["clip,condition,file,answer"]
    named = [level for level in LEVELS if f"'{level}'" in str(study["conditions"])] or [""]
    for item in range(items):
        for index, level in enumerate(named):
            (folder / f"c{item}{level}.mp4").write_bytes(video(20 * item + 10 * index, seconds))
            rows.append(f"c{item},{level},c{item}{level}.mp4,{('left', 'right')[item % 2]}")
    pages = {"consent.md": "# Consent\n\nMay we?", "page.md": "# A page\n\nRead this.", "clips.csv": "\n".join(rows)}
    for name, text in (pages | (files or {})).items():
        (folder / name).write_text(text, encoding="utf-8")
    YAML().dump(study, folder / "study.yaml")
    return folder / "study.yaml"


def one_page(levels, **participants):
    """The keys of a study that is quick to go through and needs no clips, with a cell for each of `levels`."""
    conditions, flow = {"levels": dict.fromkeys(levels)}, [{"consent": "consent.md"}, {"page": "page.md"}]
    return {"items": 0, "participants": participants, "conditions": conditions, "clips": {}, "flow": flow}


def render(file, **options):
    """Freezes a study file, and does its jobs in this process."""
    protocol = publishing.freeze(load(file, settings.AGENTS_FOLDER, as_published), **options)
    while work_once():
        pass
    protocol.refresh_from_db()
    return protocol


def publish(file, amend=False, pilot=None):
    protocol = render(file, amend=amend)
    assert protocol.state == "ready", protocol.error
    return publishing.launch(protocol, amend=amend, pilot=pilot)


def publish_unchecked(file):
    """As an earlier release did, which lacked the checks that only new studies face."""
    protocol = publishing.freeze(check(file.read_text(encoding="utf-8"), file, settings.AGENTS_FOLDER, frozen=True))
    while work_once():
        pass
    protocol.refresh_from_db()
    return publishing.launch(protocol)


def explanation(bundle, trials, cell):
    """How a block shows an agent's clips under these levels."""
    return bundle.study.clips[trials.clips].explanation(bundle.deck(trials), bundle.condition(trials, cell))


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def exported(study, folder, pool=Pool.REAL):
    """The export's tables by name, as lists of rows."""
    return {name: read_csv(folder / file.path) for name, file in export(study, folder, pool).files.items()}


def as_form(answer):
    """An answer as the page sends it, with its `choice`, its `confidence` from 1 and its `reason` as fields."""
    texts = {"choice": json.dumps, "confidence": lambda point: str(point - 1), "reason": str}
    fields = {name: [text(answer[name])] for name, text in texts.items() if answer.get(name) is not None}
    return {key: answer[key] for key in answer.keys() - texts} | {"fields": fields | answer.get("fields", {})}


class Person:
    """Takes part through the views, as the page's script does."""

    def __init__(self, study, query=""):
        self.client, self.study, self.query, self.visitor = Client(), study, query, secrets.token_hex(16)

    def knock(self):
        form = {"visitor": self.visitor, "protocol": frozen(self.study.protocol_id).hash}
        return self.client.post(f"{entry_path(self.study)}start{self.query}", form)

    def find(self):
        """What the page of a link with an ID asks first."""
        return self.client.post(f"{entry_path(self.study)}find{self.query}", {"visitor": self.visitor})

    def fall_silent(self, minutes=5):
        ago = timedelta(minutes=minutes)
        Participant.objects.filter(pk=self.row.pk).update(seen_at=F("seen_at") - ago, active_at=F("active_at") - ago)
        return self

    def start(self):
        self.base = self.knock().json()["url"]
        self.stage = self.client.post(self.base + "resume").json()["stage"]
        return self

    def send(self, **answer):
        place = {"position": self.stage["position"], "attempt": self.stage.get("attempt", 0)}
        return self.client.post(self.base + "answer", as_form(place | answer), content_type="application/json")

    def answer(self, **answer):
        response = self.send(**{"choice": 0, "confidence": 3, "rt_ms": 900} | answer)
        assert response.status_code == 200, response.content
        self.stage = response.json()["stage"]
        return response.json()

    def past_feedback(self, **answer):
        """Answers a trial, and returns the HTML of the parts that follow the answer."""
        position, pages = self.stage["position"], []
        while self.answer(**answer)["stage"]["position"] == position:
            pages, answer = [*pages, self.stage["html"]], {}
        return "".join(pages)

    def finish(self, **answer):
        while self.stage["kind"] != "end":
            self.answer(**answer)
        return self

    @property
    def row(self):
        token = self.base.split("/")[-2]
        return Participant.objects.filter(Q(token=token) | Q(takeovers__token=token)).distinct().get()
