import os
import signal
import sys
from argparse import SUPPRESS, ArgumentParser
from threading import Event
from typing import Any

from django.conf import settings
from django.db import connections

from studies.management import base
from studies.management.base import Result, whole_number


class Command(base.Command):
    help = "Run a job worker: Celery's with REDIS_URL, and otherwise one that watches the database"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=whole_number(1, 256), help="Celery's processes (default: one a core)")
        parser.add_argument("--child", action="store_true", help=SUPPRESS)
        parser.add_argument("--child-of", type=int, help=SUPPRESS)  # from a server that runs on through an upgrade

    def run(self, **options: Any) -> Result:
        from studies.jobs.workers import embedded

        os.environ.update(embedded.ONE_THREAD | dict(os.environ))
        if not settings.REDIS_URL:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            parent = embedded.end_of_input() if options["child"] else Event() if options["child_of"] else None
            return Result("Waiting for jobs.", {"broker": False}, then=lambda: embedded.work(parent))
        from secondguess.celery import app

        # Workers need not know each other, since the database holds the queue.
        flags = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
        flags += [f"--concurrency={options['concurrency'] or embedded.cores()}", f"--hostname={os.getpid()}@%h"]
        connections.close_all()  # forked processes must not share one
        return Result(
            "Waiting for jobs.", {"broker": True}, then=lambda: app.worker_main(["--quiet", "worker", *flags])
        )
