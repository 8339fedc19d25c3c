"""A throwaway installation: its studies, its server, its exports, and a way to fill it quickly."""

import csv
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Max

from saliency.drawing.video import write_video
from studies.jobs.workers.worker import work_once
from studies.models import Participant, Response, Slot, Stage, Study
from studies.services import publish as publishing
from studies.studyfile import load

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "secondguess"]
LEVELS = ("plain", "saliency", "sham", "objects")
# A child starts with its parent's peak memory, so the export is started by a small process in between.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


def publish(folder: Path, slug: str, people: int, trials: int, noise: int = 24) -> Study:
    """Four conditions between people. All trials show one clip, whose size grows with its square of `noise`."""
    (folder := folder / slug).mkdir()
    frames = np.zeros((20, 480, 480, 3), np.uint8)
    frames[:, :noise, :noise] = np.random.default_rng(0).integers(0, 256, (20, noise, noise, 3), np.uint8)
    write_video(frames, 20, folder / "clip.mp4")
    rows = [f"c{number},clip.mp4,{('left', 'right')[number % 2]}\n" for number in range(trials)]
    (folder / "clips.csv").write_text("clip,file,answer\n" + "".join(rows))
    (folder / "consent.md").write_text("A benchmark. Its participants are scripts.")
    study = {
        "slug": slug,
        "title": "Benchmark",
        "participants": {"count": people, "time_limit_minutes": 60},
        "conditions": {"assign": "between", "levels": dict.fromkeys(LEVELS)},
        "clips": {"main": {"table": "clips.csv"}},
        "flow": [
            {"consent": "consent.md"},
            {"trials": {"task": "predict-action", "clips": "main", "confidence": True}},
        ],
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    protocol = publishing.freeze(load(folder / "study.yaml", settings.AGENTS_FOLDER))
    while work_once():
        pass
    protocol.refresh_from_db()
    return publishing.launch(protocol)


@dataclass(frozen=True)
class Serving:
    port: int
    pid: int

    def cpu_seconds(self) -> float:
        """Zero where there is no /proc."""
        stat = Path(f"/proc/{self.pid}/stat")
        ticks = stat.read_text().rpartition(")")[2].split()[11:13] if stat.exists() else []
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(*, empty: bool = False) -> Iterator[Serving]:
    command = [*COMMAND, "serve", "--port", "0", "--json"]
    command = [sys.executable, "-m", "benchmarks.load.empty_view"] if empty else command
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            address = json.loads("".join(process.stdout.readline() for _ in range(3)))["address"]
            yield Serving(int(address.rpartition(":")[2]), process.pid)
        finally:
            process.terminate()


@dataclass(frozen=True)
class Exported:
    serials: Counter[int]  # how often each answer's serial number is in it
    completed: Counter[str]  # by condition
    trials: int
    seconds: float
    peak_mb: int


def export(study: Study, out: Path) -> Exported:
    began = time.perf_counter()
    command = [sys.executable, "-c", MEASURE, *COMMAND, "export", study.slug, "--out", str(out), "--json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    printed, seconds = json.loads(done.stdout), time.perf_counter() - began
    with Path(printed["trials_file"]).open(newline="") as file:
        rows = csv.reader(file)
        column = next(rows).index("rt_ms")
        serials = Counter(round(float(row[column])) for row in rows)
    with Path(printed["participants_file"]).open(newline="") as file:
        completed = Counter(row["condition"] for row in csv.DictReader(file) if row["state"] == "completed")
    peak = int(done.stderr.split()[-1]) // (2**20 if sys.platform == "darwin" else 2**10)
    return Exported(serials, completed, printed["trials"], seconds, peak)


def grow(study: Study, responses: int) -> None:
    """Copies one finished person, with their place, stages and answers, until that many responses are stored."""
    model = study.participants.filter(state="completed").order_by("pk")[0]
    copies = -(-(responses - Response.objects.filter(stage__participant__study=study).count()) // model.length)
    if copies <= 0:
        return
    person, stage = (table.objects.aggregate(last=Max("pk"))["last"] for table in (Participant, Stage))
    slot = study.slots.aggregate(last=Max("number"))["last"]
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {copies})"
    stage_id = f"{stage} + (n - 1) * {model.length} + s.position + 1"
    data = json.dumps(Response.objects.filter(stage__participant=model)[0].data | {"rt_ms": 0})
    identity = {
        "id": f"{person} + n",
        "token": f"'t' || ({person} + n)",
        "pseudonym": f"'c' || ({person} + n)",
        "slot_number": f"{slot} + n",
    }
    with transaction.atomic(), connection.cursor() as cursor:
        for table, source, changed in (
            (Participant, f"WHERE s.id = {model.pk}", identity),
            (Slot, f"WHERE s.participant_id = {model.pk}", {"number": f"{slot} + n", "participant_id": identity["id"]}),
            (Stage, f"WHERE s.participant_id = {model.pk}", {"id": stage_id, "participant_id": identity["id"]}),
        ):
            columns = [f.column for f in table._meta.concrete_fields if f.column != "id" or "id" in changed]
            names = ", ".join(f'"{column}"' for column in columns)
            values = ", ".join(changed.get(column, f's."{column}"') for column in columns)
            name = table._meta.db_table
            cursor.execute(f"{numbers} INSERT INTO {name} ({names}) SELECT {values} FROM numbers, {name} s {source}")
        cursor.execute(
            "INSERT INTO studies_response (stage_id, attempt, status, correct, data, created_at) "
            f"SELECT id, 0, 'answered', true, '{data}', CURRENT_TIMESTAMP FROM studies_stage WHERE id > {stage}"
        )
        if connection.vendor == "postgresql":
            for name in ("studies_participant", "studies_stage"):
                cursor.execute(f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), MAX(id)) FROM {name}")
            cursor.execute("ANALYZE")
