"""A study that follows another."""

import re
from collections import Counter
from contextlib import closing
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import F
from scipy import stats

import analysis
from analysis.report.paper.sections import method_section
from studies.errors import StudyError
from studies.fieldwork import invitations, links
from studies.fieldwork.enrol import pass_path
from studies.fieldwork.pay.drafting import draft
from studies.models import Event, Identity, Membership, Participant, Pool, Response, Role, Study
from studies.operating.backup import backup, restore
from studies.participant.simulation import Crowd, simulate
from studies.protocols import history
from studies.services import drafts, reports, withdraw
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.fieldwork.remote import at_once
from tests.studies.console import lab
from tests.studies.test_commands import said

FLOW = [{"consent": "consent.md"}, {"survey": {"questions": [{"name": "note", "ask": "Anything?", "type": "text"}]}}]


def keys(slug, levels="xy", conditions=None, **people):
    made = kit.one_page(levels, **{"count": 100, "recruiter": "prolific"} | people) | {"slug": slug, "flow": FLOW}
    return made | ({} if conditions is None else {"conditions": conditions})


@pytest.fixture
def wave(database, tmp_path):
    def publish(slug, *more, amend=False, pilot=None, **people):
        return kit.publish(kit.write_study(tmp_path / slug, **keys(slug, *more, **people)), amend, pilot)

    return publish


def prolific_id(number):
    return f"{number:024x}"


def person(study, number, like=None):
    """In the browser of `like`, or in a new one."""
    made = kit.Person(study, f"?PROLIFIC_PID={prolific_id(number)}" if isinstance(number, int) else number)
    made.visitor = like.visitor if like else made.visitor
    return made


def finish(someone, words="words"):
    return someone.start().finish(fields={"q0": [words]})


def reason(someone):
    return someone.knock().json().get("reason")


def notes():
    return sorted(data["note"] for data in Response.objects.values_list("data", flat=True))


def age(people, hours):
    people.update(finished_at=F("finished_at") - timedelta(hours=hours))


def test_people_keep_their_pseudonym_and_group_in_any_order_and_whatever_the_order_of_levels(wave):
    first, second = wave("one", "xyz"), wave("two", "zxy", follows="one", seed=7)
    before = {number: finish(person(first, number)) for number in range(9)}
    for number in sorted(before, key=lambda number: before[number].row.condition):
        was, now = before[number].row, finish(person(second, number, before[number])).row
        assert (now.pseudonym, now.condition, now.counts) == (was.pseudonym, was.condition, {})
    assert sorted(second.participants.values_list("slot_number", flat=True)) == list(range(9))


def test_only_who_completed_may_come_and_no_sooner_than_the_hours_say(wave):
    first, second = wave("one"), wave("two", follows="one", after_hours=120)
    done, _, gone = finish(person(first, 1)), person(first, 2).start(), finish(person(first, 3))
    withdraw.withdraw(gone.row)
    assert [reason(person(second, number)) for number in (2, 3, 4)] == ["not_expected"] * 3
    age(first.participants, 119.9)
    early = person(second, 1, done).find().json()
    due = done.row.finished_at + timedelta(hours=120, minutes=1)
    assert (early["reason"], reason(person(second, 1))) == ("too_early", "too_early")
    assert f"{due:%Y-%m-%d %H:%M} UTC" in early["html"] and not second.participants.exists()
    age(first.participants, 0.1)
    assert finish(person(second, 1, done)).row.state == "completed"


def test_a_new_factor_is_balanced_within_each_kept_group_and_a_third_wave_remembers_the_first(wave):
    crossed = [{"name": "old", "levels": dict.fromkeys("xy")}, {"name": "new", "levels": dict.fromkeys("ab")}]
    first, second = wave("one"), wave("two", "", [], follows="one")
    third = wave("three", "", crossed, follows="two")
    groups = {number: finish(person(first, number)).row.condition for number in range(8)}
    for number in sorted(groups, key=groups.get):
        finish(person(second, number))
        assert finish(person(third, number)).row.condition.startswith(groups[number])
    assert set(Counter(third.participants.values_list("condition", flat=True)).values()) == {2}


def test_a_replacement_keeps_their_own_group(wave):
    first, second = wave("one"), wave("two", follows="one", count=1)
    a, b = (finish(person(first, number)) for number in (1, 2))
    person(second, 1).start()
    assert person(second, 2).start().row.condition == b.row.condition != a.row.condition


def test_pilots_follow_pilots_and_previews_and_simulated_people_use_up_nobody(wave):
    finish(person(wave("one", pilot=2), 1))
    finish(person(first := wave("one"), 2))
    second = wave("two", follows="one", pilot=2)
    assert reason(person(second, 2)) == "not_expected"
    assert finish(person(second, 1)).row.pool == "pilot"
    preview = kit.Person(second, "?" + pass_path(second, Pool.PREVIEW).partition("?")[2])
    assert finish(preview).row.earlier is None
    simulate(first, 2, Crowd())
    simulate(second, 3, Crowd())
    pairs = second.participants.filter(pool="simulated").order_by("pk")
    assert [one.earlier and (one.earlier.pool, one.earlier.condition == one.condition) for one in pairs] == [
        ("simulated", True),
        ("simulated", True),
        None,
    ]
    second = wave("two", follows="one")
    assert (reason(person(second, 1)), finish(person(second, 2)).row.pool) == ("piloted", "real")


def test_a_launch_refuses_what_would_deal_people_anew_or_could_not_know_them(wave, tmp_path):
    wave("one")
    for levels, people, words in (
        ("xy", {"follows": "none"}, "'none', which has not been published here"),
        ("ab", {"follows": "one"}, "with the levels x and y"),
        ("xz", {"follows": "one"}, "with the levels x and y"),
        ("xy", {"follows": "one", "recruiter": "personal"}, "Write `recruiter: prolific`"),
    ):
        with pytest.raises(StudyError, match=words):
            wave("two", levels, **people)
    flow = [FLOW[0], {"survey": "demographics"}, {"trials": kit.TRIALS}]
    late = keys("two", follows="one") | {"flow": flow, "items": 4, "clips": kit.STUDY["clips"]}
    with pytest.raises(StudyError, match="people have had theirs since 'one'"):
        kit.publish(kit.write_study(tmp_path / "late", analysis={"moderator": "age"}, **late))
    second = wave("two", follows="one")
    for slug in ("one", "two"):
        with pytest.raises(StudyError, match="cannot follow"):
            wave("one", follows=slug)
    with pytest.raises(StudyError, match="'two' follows this study"):
        drafts.delete(second.follows)
    with pytest.raises(InvalidStudy, match="Name that under `follows`"):
        load(kit.write_study(tmp_path / "bad", **keys("bad", after_hours=3)))


def test_an_amendment_changes_the_wait_but_not_the_wave_and_a_new_group_has_no_place(wave):
    first, second = wave("one"), wave("two", follows="one")
    finish(person(first, 1)), finish(person(first, 2)), finish(person(second, 1))
    with pytest.raises(StudyError, match="`follows` cannot change"):
        wave("two", amend=True)
    second = wave("two", follows="one", after_hours=1, amend=True)
    assert reason(person(second, 2)) == "too_early"
    assert finish(person(wave("one", "xyz", amend=True), 3)).row.condition == "z"
    assert (reason(person(second, 3)), invitations.expected(second).barred) == ("not_expected", 1)


@pytest.mark.parametrize("where", [0, 1])
def test_withdrawing_in_either_wave_erases_both(wave, where):
    first, second = wave("one"), wave("two", follows="one")
    visits = [early := finish(person(first, 1)), finish(person(second, 1, early))]
    finish(person(first, 2), "another's")
    someone = visits[where]
    assert "your other visits too" in lab.words(someone.client.get(someone.base + "withdraw"))
    someone.client.post(someone.base + "withdraw")
    assert notes() == ["another's"] and [visit.row.state for visit in visits] == ["withdrawn"] * 2
    assert not Identity.objects.filter(recruiter_id=prolific_id(1)).exists()


def test_an_id_alone_lets_someone_come_but_erases_nothing_of_the_earlier_wave(wave):
    first, second = wave("one"), wave("two", follows="one")
    owner, other = finish(person(first, 1), "first"), finish(person(second, 1), "second")
    assert other.row.counts == {"taken_over": 1}
    assert "does not cover your earlier visit" in lab.words(other.client.get(other.base + "withdraw"))
    for _ in range(2):
        other.client.post(other.base + "withdraw")
    assert notes() == ["first"] and owner.row.state == "completed"
    assert "does not cover your earlier visit" in other.client.post(other.base + "resume").json()["stage"]["html"]
    assert "of an earlier wave stay" in Event.objects.get(study=second, text__contains="withdrew").text
    withdraw.erase_person(second, other.row.pseudonym)
    assert notes() == []


def test_a_researcher_erases_all_waves_by_an_id_in_any_that_the_person_started(wave):
    waves = [wave("one"), wave("two", follows="one"), wave("three", follows="two")]
    for study in waves:
        visits = [finish(person(study, number), f"of {number}") for number in range(4)]
    finish(person(waves[0], 4), "of 4")
    visits[3].client.post(visits[3].base + "withdraw")
    for number, slug in enumerate(["one", "two", "three", "three"]):
        assert f"of {number}" in notes()
        said("erase", slug, "--participant", prolific_id(number))
        assert f"of {number}" not in notes()
    assert "try there too: one, three" in said("erase", "two", "--participant", prolific_id(4), status=1)[1]
    assert notes() == ["of 4"]


def test_guessing_ids_is_limited_and_holds_up_no_first_browser(wave):
    first, second = wave("one"), wave("two", follows="one")
    owner = finish(person(first, 1))
    assert [reason(person(second, number)) for number in range(2, 23)] == ["not_expected"] * 20 + ["guessing"]
    assert (reason(person(second, 1)), reason(person(second, 1, owner))) == ("guessing", None)


def test_without_lasting_ids_people_come_by_browser_own_link_or_pseudonym(wave):
    first, second = wave("one", recruiter="open"), wave("two", follows="one", recruiter="open")
    a, b, c = (finish(person(first, "")) for _ in range(3))
    assert reason(person(second, "")) == reason(person(second, "?earlier=p0")) == "unrecognised"
    back = [person(second, "", a), person(second, f"?earlier=https://x{b.base}")]
    back.append(person(second, f"?earlier={c.row.pseudonym.upper()}"))
    rows = [finish(one).row for one in back]
    assert [(row.earlier, row.proven) for row in rows] == [(a.row, True), (b.row, True), (c.row, False)]
    assert reason(person(second, f"?earlier={a.row.pseudonym}")) == "came_back"


def test_a_personal_link_keeps_its_secret(wave):
    first, second = wave("one", recruiter="personal"), wave("two", follows="one", recruiter="personal")
    used, unused = ("?" + link.partition("?")[2] for link in links.invite(first, 2))
    finish(person(first, used))
    assert invitations.invite_back(second, invitations.expected(second)) == [links.link(second) + used]
    assert reason(person(second, unused)) == "not_expected" and finish(person(second, used)).row.proven


def test_the_ids_of_all_waves_are_erased_together(wave):
    first, second = wave("one"), wave("two", follows="one")
    finish(person(first, 1)), finish(person(second, 1))
    history.close(first, "me")
    with pytest.raises(StudyError, match="close the wave 'two' first"):
        withdraw.erase_identities(first)
    history.close(second, "me")
    assert withdraw.erase_identities(first) == 1 and not Identity.objects.exists()


@pytest.mark.parametrize("where", ["sqlite", "postgres"])
def test_a_backup_keeps_the_waves_and_a_restore_erases_both_again(sites, settings, tmp_path, where):
    sites.open(where)
    first = kit.publish(kit.write_study(tmp_path / "one", **keys("one")))
    second = kit.publish(kit.write_study(tmp_path / "two", **keys("two", follows="one")))
    early = [finish(person(first, number), f"first {number}") for number in range(3)]
    late = [finish(person(second, number, early[number]), f"second {number}") for number in range(2)]
    backup(tmp_path / "backup.zip")
    late.append(finish(person(second, 2, early[2])))
    for one in late[1:]:
        withdraw.withdraw(one.row)
    sites.open(where, settings.HOME)
    restore(tmp_path / "backup.zip")
    assert notes() == ["first 0", "second 0"]
    assert Participant.objects.get(study__follows__slug="one", state="completed").earlier == Participant.objects.get(
        study__slug="one", state="completed"
    )


def test_one_person_in_ten_browsers_at_once_comes_back_once(wave):
    first, second = wave("one", recruiter="open"), wave("two", follows="one", recruiter="open")
    query = f"?earlier={finish(person(first, '')).row.pseudonym}"

    def knock(_):
        with closing(connection):
            return reason(person(second, query))

    assert Counter(at_once(knock, range(10))) == {None: 1, "came_back": 9}


def test_prolifics_draft_lists_those_whose_time_has_come(wave, prolific):
    first, second = wave("one"), wave("two", follows="one", after_hours=24)
    people = [finish(person(first, number)) for number in range(4)]
    person(first, 9).start()
    with pytest.raises(StudyError, match=r"would list nobody.*Another 4 must wait"):
        draft(second, Decimal(2))
    age(first.participants.filter(pk__lt=people[3].row.pk), 24)
    assert "It lists 3 who may take part" in draft(second, Decimal(2)).text
    [remote] = prolific.studies.values()
    assert remote["filters"] == [{"filter_id": "custom_allowlist", "selected_values": list(map(prolific_id, range(3)))}]
    withdraw.withdraw(people[0].row)
    prolific.accept(remote["id"], person=prolific_id(1))
    finish(person(second, 1))
    assert draft(second, Decimal(2)).places == remote["total_available_places"] == 1
    assert remote["filters"] == [{"filter_id": "custom_allowlist", "selected_values": [prolific_id(2)]}]


def test_the_export_joins_the_waves_and_the_report_says_who_came_back(wave, tmp_path):
    first, second = wave("one"), wave("two", follows="one")
    groups = {"x": [], "y": []}
    for number in range(16):
        groups[finish(person(first, number), f"={number}").row.condition].append(number)
    age(first.participants, 72)
    for number in (*groups["x"][:7], groups["y"][0]):
        finish(person(second, number), f"again {number}")
    person(second, groups["y"][1]).start()
    rows = kit.exported(second, out := tmp_path / "out")["participants"]
    assert {(row["condition"] == row["condition@one"], row["hours_since@one"]) for row in rows} == {(True, "72.0")}
    assert all(row["note"] == "again " + row["note@one"].removeprefix("'=") for row in rows[:8])
    assert len(analysis.analyze_export(out / "earlier/one").data.people) == 16
    assert [step.look for step in history.looks(first)] == ["export"]

    results = analysis.analyze_export(out, tmp_path / "report")
    counts = [list(row.values())[:4] for row in kit.read_csv(tmp_path / "report/tables/returns.csv")]
    assert counts == [["x", "8", "7", "7"], ["y", "8", "2", "1"]]
    method = (tmp_path / "report/method/method.md").read_text(encoding="utf-8")
    assert "9 came back (56%): 7 of 8 under “x” and 2 of 8 under “y”" in method and "median of 3.0 days" in method
    assert "Participants kept the group" in method and "places were reopened" not in method
    assert stats.fisher_exact([[1, 7], [7, 1]]).pvalue < 0.05
    assert any("between one and the end of this study (13% in x, 88% in y)" in one for one in results.warnings)


def test_nobody_reaches_another_teams_data_by_following_it(wave, settings, tmp_path):
    lab.isolate(settings, tmp_path / "site")
    first, other = wave("one"), lab.Researcher("other")
    finish(person(first, 1))
    other.draft(**keys("small", "ab", follows="one"))
    other.render()
    refused = "you are no collaborator or owner of a study of that name"
    assert refused in (page := other.read("launch")) and "x and y" not in page
    membership = Membership.objects.create(study=first, user=other.user, role=Role.ANALYST)
    assert refused in other.do("start", wave="main", anyway="on", after=0)
    assert Study.objects.get(slug="small").follows is None

    Membership.objects.filter(pk=membership.pk).update(role=Role.COLLABORATOR)
    kit.write_study(settings.STUDIES_FOLDER / "small", **keys("small", follows="one"))
    other.render()
    assert "Of those who completed one, 1 may come now" in other.do("start", wave="main", anyway="on", after=0)
    assert other.client.post(other.url("invite")).content.decode() == prolific_id(1) + "\n"
    friend = lab.Researcher("friend")
    assert "Add 'friend' there first" in other.do("set_role", name="friend", role=Role.ANALYST)
    assert friend.get("results").status_code == 404
    Membership.objects.filter(pk=membership.pk).update(role=Role.ANALYST)
    assert other.get("people").status_code == 403
    membership.delete()
    assert other.get("results").status_code == 404 and "small" not in lab.words(other.client.get("/console/"))


def test_the_consoles_export_respects_the_earlier_waves_blinding_and_erasures(wave, settings, tmp_path):
    lab.isolate(settings, tmp_path / "site")
    first, second, admin = wave("one"), wave("small", follows="one"), lab.Researcher("admin", admin=True)
    finish(person(first, 1)), finish(person(second, 1))
    absent = finish(person(first, 2))
    history.close(second, "me")
    assert "'one' too, whose outcomes are hidden" in admin.do("make_report", pool="real")
    history.close(first, "me")
    admin.do("make_report", pool="real")
    lab.work()
    stored = reports.latest(second)["real"].result["stored"].values()
    assert len(stored) == 4 and all(map(default_storage.exists, stored))
    withdraw.withdraw(absent.row)
    assert not any(map(default_storage.exists, stored))


def test_the_commands_say_who_may_come_who_came_and_whose_answers_went(wave, tmp_path):
    file = kit.write_study(tmp_path / "two", **keys("two", follows="one", after_hours=24))
    assert "cannot be published here as things stand" in said("validate", file)[1]
    first, second = wave("one"), wave("two", follows="one", after_hours=24)
    assert "cannot be published" not in said("validate", file)[1]
    people = [finish(person(first, number)) for number in range(4)]
    age(first.participants.exclude(pk=people[3].row.pk), 30)
    finish(person(second, 0))
    listed, warned = said("invite", "two")
    waiting = "Of those who completed one, 2 may come now. Another 1 must wait"
    assert listed.split() == [prolific_id(1), prolific_id(2)] and waiting in warned
    assert waiting in said("study", "status", "two")[0]
    wrote = said("export", "two", "--out", tmp_path / "out")[0]
    assert "Wrote 1 real participant and 0 trials" in wrote and "the study “one”, 1 came back (25%)" in wrote
    assert "in every wave" in said("erase", "two", "--participant", prolific_id(0))[0] and len(notes()) == 3
    history.close(first, "me"), history.close(second, "me")
    assert "other waves are erased too: one." in said("erase", "two", "--recruiter-ids")[0]


def test_only_an_owner_of_every_wave_erases_their_ids_in_the_console(wave):
    first, second = wave("one"), wave("small", follows="one")
    finish(person(first, 1)), finish(person(second, 1))
    history.close(first, "me"), history.close(second, "me")
    owner = lab.Researcher("owner", second, Role.OWNER)
    membership = Membership.objects.create(study=first, user=owner.user, role=Role.COLLABORATOR)
    assert "'one' would lose its IDs too" in owner.do("erase_ids", sure="on") and Identity.objects.count() == 2
    Membership.objects.filter(pk=membership.pk).update(role=Role.OWNER)
    assert (
        "Erased the recruiter's IDs of 1 person." in owner.do("erase_ids", sure="on") and not Identity.objects.exists()
    )


def test_a_pack_that_comes_before_its_earlier_wave_can_be_imported_after_it(wave, tmp_path):
    first, second = wave("one"), wave("two", follows="one")
    for study in (second, first):
        said("pack", "export", study.slug, "--out", tmp_path / f"{study.slug}.zip")
        study.delete()
    assert "'one'" in said("pack", "import", tmp_path / "two.zip", status=1)[1] and not Study.objects.exists()
    said("pack", "import", tmp_path / "one.zip"), said("pack", "import", tmp_path / "two.zip")
    assert Study.objects.get(slug="two").follows.slug == "one"


def test_the_method_tells_the_factor_that_people_kept_from_the_one_that_was_dealt_anew(wave, tmp_path):
    crossed = [{"name": "old", "levels": dict.fromkeys("xy")}, {"name": "new", "levels": dict.fromkeys("ab")}]
    first, second = wave("one"), wave("two", "", crossed, follows="one")
    finish(person(first, 1)), finish(person(second, 1))
    kit.exported(second, tmp_path / "out")
    parts = method_section(analysis.analyze_export(tmp_path / "out")).parts
    text = " ".join(paragraph for part in parts for paragraph in part.paragraphs)
    assert re.search(
        r"kept the level of \W*old\W* to which .* assigned to the levels of \W*new\W* in such blocks", text
    )


def test_the_commands_and_the_log_count_one_person_in_the_singular(wave, tmp_path):
    first, _ = wave("one"), wave("two", follows="one")
    finish(person(first, 1))
    said("invite", "two"), said("export", "one", "--out", tmp_path / "out")
    for study in Study.objects.all():
        history.close(study, "me")
    assert "Erased the IDs of 0 people." in said("erase", "two", "--recruiter-ids")[0]
    wave("lab", recruiter="personal"), said("invite", "lab", "--count", 1)
    finish(person(alone := wave("alone"), 2)), history.close(alone, "me")
    assert "Erased the IDs of 1 person." in said("erase", "alone", "--recruiter-ids")[0]
    assert set(Event.objects.values_list("text", flat=True)) >= {
        "Listed the 1 person who may come back.",
        "Exported 1 real participant.",
        "Erased the recruiter's IDs of 1 person, with those of two.",
        "Made 1 personal link.",
        "Erased the recruiter's IDs of 1 person.",
    }
