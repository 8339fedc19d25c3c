"""Real processes are killed and real servers stopped. No acknowledged answer may be lost or doubled."""

import resource
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2

from tests.fieldwork.conftest import TRIALS
from tests.fieldwork.remote import exported, query, stored
from tests.servers import wait_until

EVERY_ANSWER_ONCE = list(range(1000, 1000 + TRIALS))


def ride_out(live, name, fault):
    """Eight people answer, and send again whatever is not acknowledged, as the page does. The fault strikes midway."""
    people, failures = [live.person(f"{name}{number}").start() for number in range(8)], []
    midway, over = threading.Event(), threading.Event()

    def take_part(person):
        deadline = time.monotonic() + 240
        while person.stage["kind"] != "end" and time.monotonic() < deadline:
            before = person.stage["position"]
            if before == 4:
                midway.set()
            if before == TRIALS - 1 and not over.is_set():  # keeps asking, so that the fault cannot come too late
                answered = person.answer(position=before - 1, choice=1, rt_ms=0)
            else:
                answered = person.answer()
            assert person.stage["position"] >= before, "an acknowledged answer was lost"
            if not answered:
                failures.append(before)
                time.sleep(0.3)

    with ThreadPoolExecutor(len(people)) as threads:
        work = [threads.submit(take_part, person) for person in people]
        try:
            assert midway.wait(120)
            fault(lambda: wait_until(lambda: failures, "the fault to be felt"))
        finally:
            over.set()
    for person, done in zip(people, work, strict=True):
        done.result()
        assert [data["rt_ms"] for data in stored(live.cli, person)] == EVERY_ANSWER_ONCE
        assert ">DONE<" in person.stage["html"]
    assert failures


def test_people_go_on_after_the_server_is_killed(live):
    ride_out(live, "crash", lambda felt: live.crash())


def test_people_go_on_after_postgres_crashes_and_the_log_names_nobody(on_postgres, postgres):
    def restart(felt):
        postgres.stop()
        try:
            felt()
            assert on_postgres.person("monitor").request("/health")[0] == 503
        finally:
            postgres.start()

    ride_out(on_postgres, "restart", restart)
    log = on_postgres.server.log()
    assert "Internal Server Error: /p/…/answer" in log
    assert not [token for (token,) in query(on_postgres.cli, "SELECT token FROM studies_participant") if token in log]


def test_no_answer_is_acknowledged_while_the_disk_is_full(on_sqlite):
    """A limit on the size of files makes every write fail, and needs no right to mount a small disk."""
    person, pid = on_sqlite.person("full").start(), on_sqlite.server.process.pid
    assert person.answer()
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        assert not person.answer()
        assert person.request("/health")[0] == 503
        assert person.request(f"{person.link}start?PROLIFIC_PID=newcomer", person.form)[0] == 500
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    assert person.request("/health")[0] == 200
    assert person.resume().stage["position"] == 1
    assert [data["rt_ms"] for data in stored(on_sqlite.cli, person.finish())] == EVERY_ANSWER_ONCE
    assert on_sqlite.person("newcomer").start().answer()


def test_health_fails_while_the_answers_are_locked(live):
    url, monitor = live.cli.environment.get("DATABASE_URL"), live.person("monitor")
    with closing(psycopg2.connect(url) if url else sqlite3.connect(live.cli.home / "secondguess.sqlite3")) as holder:
        holder.cursor().execute("LOCK studies_response IN SHARE MODE" if url else "BEGIN IMMEDIATE")
        assert monitor.request("/health")[0] == 503
    assert monitor.request("/health")[0] == 200


def test_a_large_body_is_refused_before_it_is_sent(on_sqlite):
    person = on_sqlite.person("wordy").start()
    for path in (f"{person.base}answer", f"{person.link}start"):
        with socket.create_connection(("127.0.0.1", person.port), 30) as connection, connection.makefile("rb") as reply:
            connection.sendall(f"POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: 2621440\r\n\r\n".encode())
            head, _, body = reply.read().partition(b"\r\n\r\n")
        assert (head[9:12], body) == (b"413", b'{"error": "The answer is too long. Please shorten it."}')
    assert person.answer()


def test_a_killed_export_leaves_nothing_to_download(on_sqlite, tmp_path):
    on_sqlite.person("exported").start().finish()
    script = (
        "import os, django; django.setup(); from studies.outputs.export import materials;"
        "from secondguess.cli import main;"
        "materials.describe = lambda *_: os.kill(os.getpid(), 9); main()"
    )
    command = [sys.executable, "-c", script, "export", "small", "--out", tmp_path / "out"]
    assert subprocess.run(command, env=on_sqlite.cli.environment).returncode == -9
    assert not (tmp_path / "out").exists() and not list(tmp_path.rglob("manifest.json"))
    assert len(exported(on_sqlite.cli, "small", tmp_path / "out")["trials"]) >= TRIALS
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
