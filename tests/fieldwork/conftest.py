from contextlib import AbstractContextManager

import pytest

from tests import kit
from tests.fieldwork.prolific import TOKEN, StandIn
from tests.fieldwork.remote import Remote, write_pictures
from tests.fieldwork.sites import Sites
from tests.servers import Redis, Running
from tests.support import Cli

TRIALS = 12


class Live(AbstractContextManager):
    """An installation whose real `serve` runs a Prolific study."""

    def __init__(self, folder, **environment):
        self.cli = Cli(folder / "home", **environment)
        flow = [{"consent": "consent.md"}, {"trials": kit.TRIALS | {"reason": True}}]
        people = {"count": 1000, "recruiter": "prolific", "codes": {"completed": "DONE"}, "time_limit_minutes": 600}
        self.published = self.cli.json(
            "publish", write_pictures(folder / "study", TRIALS, flow=flow, participants=people)
        )
        self.serving = Cli(folder / "home", **environment)
        if environment:
            with Redis() as redis:  # and stopped again: participants need none
                self.serving.environment["REDIS_URL"] = redis.url
        self.server = Running(self.serving, "serve", "--port", 0)
        self.address = self.server.printed["address"]

    def person(self, name, visitor=""):
        """In a new browser, unless `visitor` is the number that one keeps."""
        return Remote(self.address, self.published, f"?PROLIFIC_PID={name}", visitor)

    def crash(self):
        """kill -9, and a new start on the same port."""
        self.server.__exit__()
        self.server = Running(self.serving, "serve", "--port", self.address.rpartition(":")[2])

    def __exit__(self, *_):
        self.server.__exit__()


@pytest.fixture
def prolific(settings):
    with StandIn() as stand_in:
        settings.PROLIFIC_API, settings.PROLIFIC_TOKEN = stand_in.address, TOKEN
        yield stand_in


@pytest.fixture(scope="package")
def on_sqlite(tmp_path_factory):
    with Live(tmp_path_factory.mktemp("sqlite")) as live:
        yield live


@pytest.fixture(scope="package")
def on_postgres(tmp_path_factory, postgres):
    with Live(tmp_path_factory.mktemp("postgres"), DATABASE_URL=postgres.new_database()) as live:
        yield live


@pytest.fixture(params=["sqlite", "postgres"])
def live(request):
    """Tests share it, so each looks only at the people it has sent."""
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture(scope="package")
def empty_databases(tmp_path_factory, postgres, django_db_blocker):
    places = tmp_path_factory.mktemp("sites"), postgres.new_database()
    with django_db_blocker.unblock(), Sites(*places) as made:
        made.prepare()
    return places


@pytest.fixture
def sites(empty_databases, django_db_blocker):
    with django_db_blocker.unblock(), Sites(*empty_databases) as made:
        yield made
