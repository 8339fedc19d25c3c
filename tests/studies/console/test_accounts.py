import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from studies.models import Event, Membership, Role, Study
from studies.services import accounts
from tests import kit
from tests.studies.console import lab

ADDRESS = "203.0.113.77"  # from a range kept for documentation; only written into the request


@pytest.fixture
def password(database):
    return accounts.add("Ada", "test")[1]


def log_in(name, password, **more):
    return Client().post("/console/login/", {"username": name, "password": password, **more}, REMOTE_ADDR=ADDRESS)


def test_five_wrong_passwords_lock_a_name_however_it_is_spelt_and_no_address_is_kept(password):
    other = accounts.add("bo", "test")[1]
    statuses = [log_in(name, "wrong").status_code for name in ("ada", "ADA", " Ada ", "ａｄａ", "adA")]
    assert statuses == [200, 200, 200, 200, 429]
    assert "Too many attempts" in lab.words(log_in("ada", password))
    assert log_in("bo", other).status_code == 302
    assert ADDRESS not in str(list(AccessAttempt.objects.values()))
    assert "wrong" not in str(list(AccessAttempt.objects.values()))
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert log_in("ADA", password).url == "/console/"


def test_a_new_password_lifts_the_lock(password):
    for _ in range(5):
        log_in("ada", "wrong")
    assert log_in("ada", accounts.reset(accounts.find("ada"), "test")).status_code == 302
    assert log_in("ada", password).status_code == 200


@pytest.mark.parametrize("name", ["", "a\0b", "x" * 5000])
def test_an_impossible_name_is_only_a_wrong_one(password, name):
    assert "do not go together" in lab.words(log_in(name, password))


def test_the_login_s_cookie_stays_in_the_console_and_it_leads_nowhere_else(password):
    response = log_in("ada", password, next="https://elsewhere.invalid/")
    assert (response.url, response.cookies["sessionid"]["path"]) == ("/console/", "/console/")


def test_an_administrator_adds_and_disables_an_account(database):
    admin = lab.Researcher("admin", admin=True)
    page = lab.words(admin.client.post("/console/accounts/", {"name": "New@Example.org"}))
    password, client = re.search(r"new@example.org is (\S+)", page)[1], Client()
    client.post("/console/login/", {"username": "new@example.org", "password": password})
    assert client.get("/console/accounts/").status_code == 403
    admin.client.post("/console/accounts/", {"name": "new@example.org", "disable": ""})
    assert client.get("/console/").url.startswith("/console/login/")
    assert "own account" in lab.words(admin.client.post("/console/accounts/", {"name": "admin", "disable": ""}))
    log = lab.words(admin.client.get("/console/log/"))
    assert "Disabled the account new@example.org" in log and password not in log


def test_a_researcher_changes_their_password_and_logs_out(password):
    client, new = Client(), "a much longer phrase"
    client.post("/console/login/", {"username": "ada", "password": password})
    form = {"old_password": password, "new_password1": "short", "new_password2": "short"}
    assert "too short" in lab.words(client.post("/console/password/", form))
    client.post("/console/password/", form | {"new_password1": new, "new_password2": new})
    assert User.objects.get().check_password(new) and client.get("/console/").status_code == 200
    client.post("/console/logout/")
    assert client.get("/console/").status_code == 302


def test_an_owner_chooses_the_team_and_a_study_keeps_an_owner(owner):
    study, colleague = owner.draft(), lab.Researcher("colleague")
    assert "There is no account 'nobody'" in owner.do("set_role", name="nobody", role=1)
    assert "only owner" in owner.do("set_role", name="owner", remove="")
    owner.do("set_role", name="Colleague", role=3)
    assert "No study yet" in owner.do("set_role", name="owner", role=3, remove="")
    assert list(study.memberships.values_list("user__username", "role")) == [("colleague", Role.OWNER)]
    assert "owner Gave colleague the role owner." in colleague.read("log")


def test_a_disabled_owner_does_not_count_as_the_one_who_stays(owner):
    accounts.disable(lab.Researcher("gone", owner.draft(), Role.OWNER).user, "test")
    assert "only owner" in owner.do("set_role", name="owner", remove="")
    assert "Took gone off" in owner.do("set_role", name="gone", remove="")


def test_only_a_study_without_participants_is_deleted_and_its_log_stays(owner, settings):
    owner.draft()
    owner.render()
    owner.do("start", wave="pilot", people=1, anyway="on")
    person = kit.Person(Study.objects.get()).start()
    assert "cannot be deleted" in owner.do("delete_study", name="small")
    person.row.delete()
    assert "Type 'small'" in owner.do("delete_study", name="smal")
    owner.do("delete_study", name="small")
    assert not (Study.objects.exists() or Membership.objects.exists() or (settings.STUDIES_FOLDER / "small").exists())
    assert Event.objects.filter(slug="small").last().text == "Deleted the study."


def test_the_command_makes_the_first_account_an_administrator(cli):
    first = cli.json("user", "add", "Ada")
    assert (first["name"], first["admin"], len(first["password"])) == ("ada", True, 19)
    assert "already an account 'ada'" in cli.refusal("user", "add", "ADA")


def test_nobody_s_role_changes_by_accident(owner):
    study = owner.draft()
    lab.Researcher("bo", study, Role.COLLABORATOR), lab.Researcher("admin", study, Role.ANALYST, admin=True)
    assert "is on the team already, as collaborator" in owner.do("set_role", name="bo", role=1)
    assert study.memberships.get(user__username="bo").role == Role.COLLABORATOR
    assert "Gave bo the role analyst" in owner.do("set_role", name="bo", role=1, change="")
    page = owner.do("set_role", name="admin", remove="")
    assert "stays an owner of every study" in page and "admin Owner, as an administrator" in page
    assert "Took" not in owner.read("log")


@pytest.mark.parametrize("how", ["removed", "disabled"])
def test_previews_end_with_their_researcher_s_access(owner, how):
    study = owner.draft(items=2, conditions=None)
    protocol, colleague = owner.render(), lab.Researcher("bo", study, Role.ANALYST)
    theirs, ours = (one.get("review").context["previews"][0][1] for one in (colleague, owner))
    begun = Client().post(theirs.replace("?", "start?"), {"visitor": "a" * 32, "protocol": protocol.hash}).json()["url"]
    assert [Client().get(link).status_code for link in (theirs, begun, ours)] == [200, 200, 200]
    owner.do("set_role", name="bo", remove="") if how == "removed" else accounts.disable(colleague.user, "test")
    assert [Client().get(link).status_code for link in (theirs, begun, ours)] == [404, 404, 200]
    assert Client().post(ours.replace("?", "start?"), {"visitor": "a" * 32, "protocol": protocol.hash}).json()["url"]


def test_a_form_sent_after_the_login_ended_leads_back_to_its_page(owner):
    owner.draft()
    password, client = accounts.reset(owner.user, "test"), Client()
    for headers, back in (
        ({"Referer": f"http://testserver{owner.url('team')}?a=1"}, owner.url("team") + "?a=1"),
        ({}, "/console/"),
    ):
        client.logout()
        login = client.post(owner.url("set_role"), {"name": "owner", "remove": ""}, headers=headers, follow=True)
        assert "Your login had ended, so nothing was changed" in lab.words(login)
        form = {"username": "owner", "password": password, "next": login.context["next"]}
        assert client.post("/console/login/", form, follow=True).redirect_chain == [(back, 302)]


def test_accounts_show_a_lock_and_change_only_what_was_asked(password):
    admin = lab.Researcher("admin", admin=True)

    def ask(**form):
        return lab.words(admin.client.post("/console/accounts/", {"name": "ada"} | form))

    seen = re.search(r'name="seen" value="(\w+)"', admin.client.get("/console/accounts/").content.decode())[1]
    issued = re.search(r"of ada is (\S+)", ask(reset="", seen=seen))[1]
    assert "and it stays" in ask(reset="", seen=seen) and accounts.find("ada").check_password(issued)

    for _ in range(5):
        assert "locked" not in lab.words(admin.client.get("/console/accounts/"))
        log_in("Ada", "wrong")
    assert "ada administrator, locked" in lab.words(admin.client.get("/console/accounts/"))
    assert "locked" not in ask(let_in="") and log_in("ada", issued).status_code == 302

    ask(disable="")
    issued = re.search(r"of ada is (\S+) .* stays disabled", ask(reset=""))[1]
    assert log_in("ada", issued).status_code == 200
    ask(let_in="")
    assert log_in("ada", issued).status_code == 302
