"""Rendering finishes by itself, whatever happens to its workers."""

import errno
import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import timedelta

import av
import psycopg2
from django.utils import timezone

from studies.jobs import queue
from studies.jobs.workers.worker import work_once
from studies.models import Job
from studies.services import publish
from studies.studyfile import load
from tests import kit
from tests.fieldwork.remote import query
from tests.servers import Redis, Running, wait_until
from tests.support import Cli

SECONDS = 6


def expire_leases():
    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


def test_a_job_has_one_holder_and_a_late_worker_cannot_finish_it(database):
    queue.enqueue("convert", "key", {})
    late = queue.claim()
    assert queue.claim() is None
    expire_leases()
    second = queue.claim()
    queue.finish(late, {"by": "late"})
    queue.finish(second, {"by": "second"})
    assert Job.objects.get().result == {"by": "second"}


def test_a_job_keeps_its_kind_payload_and_result_exactly(database):
    """Postgres's jsonb would put the shorter key first, refuse the NUL, and make 1e22 an integer."""
    kind, value = "a plugin's kind with a long name", {"toward the ball": "a\0b", "away": [1e22, -0.0]}
    queue.enqueue(kind, "key", value)
    queue.finish(queue.claim(), value)
    assert repr(Job.objects.values_list("kind", "payload", "result").get()) == repr((kind, value, value))


def test_a_job_fails_with_an_error_that_quotes_a_damaged_file(database):
    queue.enqueue("convert", "key", {})
    queue.fail(queue.claim(), "no entry a\0\udc80")
    assert Job.objects.get(state="failed").error == r"no entry a\x00\udc80"


def test_a_job_that_kills_every_worker_fails_after_three(database):
    queue.enqueue("convert", "key", {})
    for _ in range(3):
        assert queue.claim()
        expire_leases()
    assert queue.claim() is None
    assert "stopped 3 times" in Job.objects.get(state="failed").error


def test_a_full_disk_leaves_no_half_written_clip_and_uses_up_no_attempts(database, tmp_path, monkeypatch, settings):
    storage = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    protocol = publish.freeze(load(kit.write_study(tmp_path / "study", items=2, conditions=None), tmp_path))

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("studies.storage.files.os.fsync", no_space)
        for _ in range(4):
            assert work_once()
            expire_leases()
    assert list((tmp_path / "files/stimuli").iterdir()) == []
    assert publish.status(protocol.jobs.all(), publish.Status()).trouble == "the disk is full"
    while work_once():
        pass
    protocol.refresh_from_db()
    assert protocol.state == "ready"


def jobs(cli, where):
    with suppress(sqlite3.OperationalError, psycopg2.ProgrammingError):  # not migrated yet, or locked
        return query(cli, f"SELECT id FROM studies_job WHERE {where}")
    return []


@contextmanager
def caught_rendering(cli, process, but=()):
    """Holds a process and its children still while one of them is in the middle of a job."""
    deadline = time.monotonic() + 240
    while True:
        assert time.monotonic() < deadline, "no job was started"
        if set(jobs(cli, "state = 'running'")) - set(but):
            os.killpg(process.pid, signal.SIGSTOP)
            time.sleep(0.2)
            if running := set(jobs(cli, "state = 'running'")) - set(but):
                break
            os.killpg(process.pid, signal.SIGCONT)
        time.sleep(0.05)
    try:
        yield running
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGCONT)


@contextmanager
def publishing(cli, folder, items):
    file = kit.write_study(folder, items=items, seconds=SECONDS, conditions=None)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*cli.command, "publish", file], env=cli.environment, start_new_session=True, **quiet) as run:
        try:
            yield run
        finally:
            os.killpg(run.pid, signal.SIGKILL)


def assert_finishes_whole(cli, items):
    wait_until(lambda: query(cli, "SELECT state FROM studies_protocol") != [("rendering",)], "the rendering", 300)
    contents = [json.loads(text) for (text,) in query(cli, "SELECT CAST(content AS text) FROM studies_stimulus")]
    assert len(contents) == items
    for content in contents:
        with av.open(cli.home / "files" / content["sides"][0]["panels"][0]["file"]) as clip:
            assert sum(1 for _ in clip.decode(video=0)) == 20 * SECONDS
    assert jobs(cli, "attempts > 1")


def test_the_server_finishes_what_a_killed_worker_began(tmp_path):
    cli = Cli(tmp_path / "home", SECONDGUESS_JOB_LEASE="3")
    with publishing(cli, tmp_path / "study", 2) as run, caught_rendering(cli, run):
        os.killpg(run.pid, signal.SIGKILL)
    with Running(cli, "serve", "--port", 0):
        assert_finishes_whole(cli, 2)


def test_celery_finishes_despite_a_killed_worker_a_flushed_redis_and_a_postgres_crash(tmp_path, postgres):
    with Redis() as redis:
        urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        cli = Cli(tmp_path / "home", SECONDGUESS_JOB_LEASE="3", **urls)
        with publishing(cli, tmp_path / "study", 5):
            wait_until(lambda: len(jobs(cli, "true")) == 5, "the jobs")
        with Running(cli, "worker", "--concurrency", 1) as worker, caught_rendering(cli, worker.process) as orphans:
            worker.kill()
        with Running(cli, "worker", "--concurrency", 1) as worker:
            with caught_rendering(cli, worker.process, but=orphans):
                redis.stop()
                postgres.stop()
                postgres.start()
            wait_until(lambda: "the broker cannot be reached" in worker.log(), "the worker to miss Redis")
            redis.start()
            assert_finishes_whole(cli, 5)


def test_a_small_study_does_not_wait_for_all_of_a_large_one(database, tmp_path):
    """It needs four turns. Losing 36 of 39 lots has a chance of two in a hundred million."""
    large, small = (
        publish.freeze(load(kit.write_study(tmp_path / slug, items, slug=slug, seconds=seconds)))
        for slug, items, seconds in (("large", 20, 0.5), ("small", 2, 0.75))
    )
    assert [protocol.jobs.count() for protocol in (large, small)] == [40, 4]
    claimed = {queue.claim().pk for _ in range(39)}
    assert {job.pk for job in small.jobs.all()} <= claimed


def test_a_worker_takes_the_jobs_of_its_own_games_first_and_then_any(database, tmp_path):
    clips = {"main": {"agent": "breakout", "at": [{"seed": seed, "step": 20} for seed in (3, 4, 5)], "seconds": 0.25}}
    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    publish.freeze(load(kit.write_study(tmp_path, 0, clips=clips, flow=flow)))
    work_once()  # finds the moments
    assert [queue.claim(["5"]).payload["shots"][0]["recording"]["seed"] for _ in range(3)] == [5, 3, 4]
