"""Every route, as every role and as a stranger."""

import io
import zipfile

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from studies.console import urls
from studies.fieldwork.links import entry_path
from studies.models import Item, Role, Stimulus, Study
from tests import kit
from tests.studies.console import lab

PERSON = "5f1e2d3c4b5a69788796a5b4"
STRANGER, OUTSIDER, ADMIN = -1, 0, 4
# For each route, the least that someone has to be. Names that end in "!" only take a POST.
NEEDS = {
    STRANGER: "login",
    OUTSIDER: "home password gallery manual manual_key manual_page agents import_pack! dismiss!",
    Role.ANALYST: "study review supplement stimulus thumbnail monitor results download team log make_report! games",
    Role.COLLABORATOR: "builder edit! power! try_moment! upload_in_forms! check_all! complete! save_all! "
    "editor launch people check! upload! delete_file! restore! render! retry! reject! take_back! "
    "start! forecast! pause! resume! cap! invite! unblind! payments! erase! pack! mend_files! file "
    "moments! import_results! draft_on_prolific! mark_paid!",
    Role.OWNER: "erase_ids! set_role! delete_study! close!",
    ADMIN: "accounts site_log",
}
ROUTES = [(name.rstrip("!"), name.endswith("!"), least) for least, names in NEEDS.items() for name in names.split()]
OF_A_STUDY = {route.name for route in urls.STUDY}


def everything():
    rows = {model: list(model.objects.order_by("pk").values()) for model in apps.get_app_config("studies").get_models()}
    return rows, {path: path.stat().st_mtime_ns for path in settings.STUDIES_FOLDER.rglob("*")}


@pytest.fixture
def running(owner):
    """An unblinded study with one participant from Prolific, and a report."""
    owner.draft(participants=lab.PROLIFIC)
    owner.render()
    owner.do("start", wave="main", anyway="on")
    study = Study.objects.get()
    kit.Person(study, f"?PROLIFIC_PID={PERSON}").start().finish()
    owner.do("unblind")
    owner.do("make_report", pool="real")
    lab.work()
    return study


def test_the_walk_covers_every_route():
    named = {route.name for route in urls.urlpatterns if hasattr(route, "name")} | OF_A_STUDY
    assert named == {name for name, _, _ in ROUTES} | {"logout", "replay"}  # which needs a game: see tests/play


def test_each_route_lets_in_exactly_those_with_its_role_and_no_analyst_sees_an_id(owner, running):
    arguments = {
        "stimulus": [Stimulus.objects.first().pk, 0, 0],
        "thumbnail": [Item.objects.first().pk],
        "file": ["c0plain.mp4"],
        "download": ["real", "data.zip"],
        "manual_key": ["Plan.alpha"],
        "manual_page": ["docs/guides/designing/console.md"],
    }
    clients = {
        STRANGER: Client(),
        OUTSIDER: lab.Researcher("outsider").client,
        Role.ANALYST: lab.Researcher("analyst", running, Role.ANALYST).client,
        Role.COLLABORATOR: lab.Researcher("collaborator", running, Role.COLLABORATOR).client,
        Role.OWNER: owner.client,
        ADMIN: lab.Researcher("admin", admin=True).client,
    }
    seen = dict.fromkeys(clients, b"")
    for name, posted, least in ROUTES:
        url = reverse(f"console:{name}", args=[*["small"] * (name in OF_A_STUDY), *arguments.get(name, ())])
        for rank, client in clients.items():
            if rank >= least:
                response = (client.post if posted else client.get)(url, follow=True)
                assert response.status_code == (400 if name == "check" else 200), (name, rank)
                assert name == "login" or "login" not in response.request["PATH_INFO"]
                seen[rank] += (content := lab.body(response))
                if name == "download":
                    with zipfile.ZipFile(io.BytesIO(content)) as archive:
                        seen[rank] += b"".join(map(archive.read, archive.namelist()))
                continue
            before = everything()
            for response in [client.post(url)] + ([] if posted else [client.get(url)]):
                if rank == STRANGER:
                    sent = response.request["REQUEST_METHOD"] == "POST"
                    assert response.url == "/console/login/?" + ("ended=1&next=/console/" if sent else f"next={url}")
                else:
                    hidden = rank == OUTSIDER and name in OF_A_STUDY
                    assert response.status_code == (404 if hidden else 403), (name, rank)
                seen[rank] += response.content
            assert everything() == before, (name, rank)
        if posted:
            assert owner.client.get(url).status_code == 405, name
    for secret in (PERSON, "DONE42"):
        assert {rank for rank in seen if secret.encode() in seen[rank]} == {Role.COLLABORATOR, Role.OWNER, ADMIN}
    assert b"A small study" not in seen[STRANGER] + seen[OUTSIDER]


def test_one_study_s_address_gives_no_clip_of_another(owner):
    owner.draft()
    owner.render()
    other = lab.Researcher("other")
    other.slug = "theirs"
    other.draft(slug="theirs")
    assert owner.get("stimulus", Stimulus.objects.first().pk, 0, 0).status_code == 200
    assert other.get("stimulus", Stimulus.objects.first().pk, 0, 0).status_code == 404
    assert other.get("thumbnail", Item.objects.first().pk).status_code == 404


def test_a_form_without_its_token_changes_nothing(owner):
    client = Client(enforce_csrf_checks=True)
    client.cookies = owner.client.cookies
    response = client.post(reverse("console:gallery"), {"template": "own-videos", "name": "mine"})
    assert response.status_code == 403 and "This form has expired" in lab.words(response)
    assert not Study.objects.exists()


def test_taking_part_sets_no_cookie_and_reads_no_session_even_for_someone_logged_in(owner, small):
    person = kit.Person(small())
    person.client.cookies.load({"sessionid": owner.client.cookies["sessionid"].value})
    with CaptureQueriesContext(connection) as queries:
        responses = [person.client.get("/"), person.client.get(entry_path(person.study)), person.start().send(choice=0)]
    assert not any(response.cookies for response in responses)
    assert not [query for query in queries if "django_session" in query["sql"] or "auth_user" in query["sql"]]
    assert b'href="/console/"' in responses[0].content
