import os
import socket
from contextlib import ExitStack, closing, suppress
from hashlib import sha256
from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from benchmarks.load.visitors import SlowDownload
from studies.protocols.frozen import frozen
from tests import kit
from tests.fieldwork.remote import query
from tests.servers import wait_until
from tests.support import ROOT


def test_ranges_are_served_as_safari_asks_for_them(small):
    study = small(items=2, conditions=None, flow=[{"trials": kit.TRIALS | {"shuffle": False}}])
    person = kit.Person(study).start()
    shown = frozen(study.protocol_id).find("predict-action/main", 0, ())
    whole = Path(default_storage.path(shown.content.sides[0].panels[0].file)).read_bytes()
    size, address = len(whole), person.base + "media/0/0"

    for asked, (first, last) in {
        "0-1": (0, 1),
        "100-": (100, size - 1),
        "-10": (size - 10, size - 1),
        f"5-{size + 9}": (5, size - 1),
        f"-{size + 9}": (0, size - 1),
    }.items():
        reply = person.client.get(address, HTTP_RANGE=f"bytes={asked}")
        assert (reply.status_code, reply["Content-Range"]) == (206, f"bytes {first}-{last}/{size}")
        assert (reply.getvalue(), int(reply["Content-Length"])) == (whole[first : last + 1], last + 1 - first)
    for asked in (f"{size}-", "-0"):
        reply = person.client.get(address, HTTP_RANGE=f"bytes={asked}")
        assert (reply.status_code, reply["Content-Range"]) == (416, f"bytes */{size}")
    for ignored in ("", "bytes=9-1", "bytes=0-1,5-6", "lines=1-2"):
        reply = person.client.get(address, HTTP_RANGE=ignored)
        assert (reply.status_code, reply["Content-Type"], reply.getvalue()) == (200, "video/mp4", whole)


@pytest.fixture
def large_file(on_sqlite):
    """Swaps the study's picture for a file that no socket's buffer holds."""
    person = on_sqlite.person("watcher").start()
    original = person.request(person.base + "media/0/0")[1]
    files = [file for file in (on_sqlite.cli.home / "files/stimuli").iterdir() if file.read_bytes() == original]
    content = os.urandom(8_000_000)

    def swap(data):
        for file in files:
            file.write_bytes(data)
            record = f"size = {len(data)}, sha256 = '{sha256(data).hexdigest()}'"
            query(on_sqlite.cli, f"UPDATE studies_storedfile SET {record} WHERE name = 'stimuli/{file.name}'")

    swap(content)
    yield person, content
    swap(original)


def test_the_real_server_sends_ranges_and_answers_during_fifty_stalled_downloads(on_sqlite, large_file):
    person, content = large_file
    address = person.base + "media/0/0"
    with ExitStack() as stack:
        for _ in range(50):
            stack.enter_context(closing(SlowDownload(person.port, address)))
        assert ">DONE<" in on_sqlite.person("unhindered").start().finish().stage["html"]
        assert person.request(address, Range="bytes=0-1") == (206, content[:2])
        assert person.request(address, Range="bytes=1000-7000000") == (206, content[1000:7000001])


def test_the_real_server_sends_a_static_file_whole_and_in_part(on_sqlite):
    person, content = on_sqlite.person("prober"), (ROOT / "studies/static/participant/probe.mp4").read_bytes()
    assert person.request("/static/participant/probe.mp4") == (200, content)
    assert person.request("/static/participant/probe.mp4", Range="bytes=5-99") == (206, content[5:100])


def test_the_workers_that_the_server_starts_get_every_core_though_it_keeps_to_one(on_sqlite):
    server, everything = on_sqlite.server.process.pid, os.sched_getaffinity(0)
    if len(everything) == 1:
        pytest.skip("this needs two cores")
    columns = "kind, key, game, payload, state, attempts, holder, progress, error, created_at"
    job = "'unknown', 'x', '', '{}', 'queued', 0, '', 0, '', '2020-01-01'"
    query(on_sqlite.cli, f"INSERT INTO studies_job ({columns}) VALUES ({job})")

    def child():
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"\nPPid:\t{server}\n" in (process / "status").read_text():
                    return process.name
        return None

    worker = wait_until(child, "a worker")
    assert (len(os.sched_getaffinity(server)), os.sched_getaffinity(int(worker))) == (1, everything)


def test_head_gets_no_body(on_sqlite):
    person = on_sqlite.person("header").start()
    with socket.create_connection(("127.0.0.1", person.port)) as connection, connection.makefile("rb") as reply:
        connection.sendall(f"HEAD {person.base}media/0/0 HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n".encode())
        head, _, body = reply.read().partition(b"\r\n\r\n")
    assert (head[9:12], body) == (b"200", b"")
