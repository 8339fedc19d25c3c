import gc
import os
import shutil
import sys
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

from tests.servers import Postgres
from tests.support import Cli

# Tests run side by side, one a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(10_000)  # as the command does
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path / "home")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skip_in_ci((yield))


def _no_skip_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skipped test fails: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def postgres():
    with Postgres(fsync=False) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def either_cli(request, tmp_path):
    """The command, on each of the two databases."""
    if request.param == "sqlite":
        return Cli(tmp_path / "home")
    return Cli(tmp_path / "home", DATABASE_URL=request.getfixturevalue("postgres").new_database())


@pytest.fixture
def database(transactional_db, settings):
    """An empty database in this process, with real commits, and no study's folder."""
    from studies.protocols.frozen import frozen

    frozen.cache_clear()
    shutil.rmtree(settings.STUDIES_FOLDER, ignore_errors=True)


@pytest.fixture
def small(database, tmp_path):
    """Publishes `tests.kit.STUDY`, with the given top-level keys replaced."""
    from tests import kit

    def publish(amend=False, pilot=None, **keys):
        return kit.publish(kit.write_study(tmp_path / "study", **keys), amend, pilot)

    return publish


def pytest_collection_finish():
    gc.freeze()  # what the tests import stays, and need not be searched for garbage again


def pytest_unconfigure():
    gc.unfreeze()  # or no emulator is freed at exit, and ale-py warns of each


@pytest.fixture
def real_workers(database, monkeypatch, settings):
    """The workers that a command in this process starts find this test's database and files."""
    from django.db import connection

    name, settings.REDIS_URL = connection.settings_dict["NAME"], ""  # With a broker, it would wait for Celery.
    monkeypatch.delenv("REDIS_URL", raising=False)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "secondguess.settings")
    if connection.vendor == "sqlite":
        settings.SQLITE_FILE.unlink(missing_ok=True)
        settings.SQLITE_FILE.symlink_to(name)
    else:
        monkeypatch.setenv("DATABASE_URL", urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl())
    yield
    settings.SQLITE_FILE.unlink(missing_ok=True)


@pytest.fixture
def registering():
    """A test may register as a plugin does. Afterwards this process has forgotten it."""
    from agents.environments.registry import ENVIRONMENTS
    from agents.plugins import OURS
    from saliency.registry.table import REGISTRY
    from studies.recruiters import RECRUITERS
    from studies.sources import SOURCES
    from studies.tasks import TASKS

    before = [(registry, set(registry)) for registry in (ENVIRONMENTS, REGISTRY, RECRUITERS, SOURCES, TASKS)]
    yield
    for registry, names in before:
        for name in registry.known.keys() - names:
            if registry.owners[name].partition(".")[0] not in OURS:  # Ours are registered when first imported.
                del registry.known[name], registry.owners[name]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "database" in item.fixturenames:
            item.add_marker("in_process_database")


@pytest.fixture
def switch_on(monkeypatch):
    """Names files as plugins, as an operator does. Afterwards this process has forgotten their methods."""
    from agents import plugins
    from saliency.registry import table
    from saliency.scoring import isolation

    before, modules = set(table.METHODS), set()
    monkeypatch.setattr(sys, "path", [*sys.path])

    def forget():
        isolation.stop_all()
        for method in set(table.METHODS) - before:
            del table.METHODS[method], table.REGISTRY.owners[method]
        for module in modules:
            sys.modules.pop(module, None)

    def name(*files):
        forget()
        modules.update(file.stem for file in files)
        monkeypatch.setenv(plugins.VARIABLE, ",".join(map(str, files)))

    yield name
    forget()
