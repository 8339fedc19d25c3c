import pytest

from tests.studies.console import lab


@pytest.fixture(autouse=True)
def _isolated(settings, tmp_path):
    lab.isolate(settings, tmp_path / "site")


@pytest.fixture
def owner(database):
    return lab.Researcher("owner")


@pytest.fixture
def forms(owner):
    return lab.Forms(owner)
