"""Jobs' payloads: those that releases stored, and those of a plugin's source."""

import json
import sqlite3
from contextlib import closing

import pytest
from django.utils.module_loading import import_string

from studies import sources, tasks
from studies.jobs.payloads import Payload
from studies.models import Job
from studies.protocols.content import Content, Panel, Side
from tests.support import ROOT


class Card(Payload, frozen=True):
    kind = "test card"
    text: str
    mark: str = "!"


def shout(job, progress, payload: Card):
    return {"text": payload.text + payload.mark}


def whisper(job, progress):
    return {"text": job.payload["text"].lower()}


def cards(rendering, blocks):
    [item] = rendering.drafts(blocks[0])
    results = rendering.work.result_of(Card(text="Up")), rendering.work.result("test note", text="Up")
    item.stimuli[()] = Content(sides=(Side(panels=tuple(Panel(kind="text", **one) for one in results)),), look={})
    return [item]


def test_a_source_computes_its_stimuli_with_a_model_or_without(small, registering):
    @sources.register
    class Cards(sources.Source):
        key, words, plan = "card", "a `card`", f"{__name__}.cards"
        jobs = {"Writing": {"test card": f"{__name__}.shout", "test note": f"{__name__}.whisper"}}
        card: str

        def scenes(self, deck):
            return [tasks.Scene()]

    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    study = small(conditions=[], flow=flow, clips={"main": {"card": "Up"}})
    [side] = Content.model_validate(study.protocol.items.get().stimuli.get().content).sides
    assert [panel.text for panel in side.panels] == ["Up!", "up"]
    assert Job.objects.get(kind="test card").payload == {"text": "Up"}


@pytest.mark.parametrize("release", ["0.1.0", "e695fc9", "dda3036"])
def test_every_payload_that_a_release_stored_is_read(release):
    functions, file = sources.job_kinds(), ROOT / "tests/fixtures" / release / "home/secondguess.sqlite3"
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
        stored = [row for row in database.execute("SELECT kind, payload FROM studies_job") if row[0] in functions]
    assert stored
    for kind, text in stored:
        model = import_string(functions[kind]).__annotations__["payload"]
        assert model.kind == kind
        payload = json.loads(text)
        unread = payload.keys() - model.model_validate(payload).stored().keys()
        assert unread <= ({"unlike"} if kind == "moments" else set())  # Named moments avoid no others.
