import io
import re
import zipfile
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from analysis import analyze_export
from studies.fieldwork import outcomes, watch
from studies.models import Participant, Pool, Role, Stimulus, Study
from studies.protocols import history
from studies.services.checklist import judge_address
from tests import kit
from tests.studies.console import lab
from tests.studies.test_advice import cards
from tests.studies.test_commands import said

ANALYSED = {"analysis": {"compare": [["saliency", "plain"]]}}


def launched(owner, wave="main", people="", **keys):
    owner.draft(**keys)
    owner.render()
    owner.do("start", wave=wave, people=people, anyway="on")
    return Study.objects.get()


def checks(owner):
    owner.get("launch")
    lab.work()
    return {check.topic: check for check in owner.get("launch").context["checks"]}


def test_a_failure_shows_its_reason_and_rendering_goes_on_after_a_retry(owner, settings):
    owner.draft()
    assert "The next job is waiting for a worker." in owner.do("render")
    upload = next((settings.STUDIES_FOLDER.parent / "files/uploads").iterdir())
    whole = upload.read_bytes()
    upload.write_bytes(b"not a video")
    for copy in settings.STUDIES_FOLDER.rglob("*.mp4"):  # or the upload would be mended from it
        copy.write_bytes(b"not a video")
    lab.work()
    assert ".mp4, which is lost" in owner.read("review")
    assert "not ready" in owner.do("start", wave="main", anyway="on")
    upload.write_bytes(whole)
    owner.do("retry")
    lab.work()
    assert "c0 Answer: Left" in owner.read("review") and "c1 Answer: Right" in owner.read("review")


def test_a_preview_works_in_each_condition_before_the_launch_and_counts_for_nothing(owner):
    owner.draft()
    protocol = owner.render()
    for name, path in owner.get("review").context["previews"][::-1]:
        form = {"visitor": name.encode().hex().ljust(32, "0"), "protocol": protocol.hash}
        owner.client.post(path.replace("?", "start?"), form)
    assert list(Participant.objects.values_list("condition", "pool")) == [("saliency", "preview"), ("plain", "preview")]


def test_the_checklist_names_each_fault_and_a_launch_despite_them_is_logged(owner):
    files = {"consent.md": "Run by [FILL IN: your name]."}
    owner.draft(participants={"count": 8, "recruiter": "prolific"}, files=files, **ANALYSED)
    owner.render()
    found = checks(owner)
    assert {topic: check.state for topic, check in found.items()} == dict.fromkeys(
        ["Consent", "Completion code", "Power", "Address"], "warning"
    )
    assert found["Consent"].more == ("[FILL IN: your name]",) and "% power" in found["Power"].text
    assert "open points" in owner.do("start", wave="main")
    assert "has changed since" in owner.do("start", wave="main", anyway="on", protocol="0" * 64)
    assert Study.objects.get().state == "draft"
    assert "?PROLIFIC_PID=" in owner.do("start", wave="main", anyway="on")
    assert "Open points: consent, completion code, power, address." in owner.read("log")


def test_a_sound_study_passes_the_checklist(owner, settings):
    settings.PUBLIC_URL = "https://studies.example.org"
    owner.draft(participants=lab.PROLIFIC | {"count": 100}, analysis=ANALYSED["analysis"] | {"smallest_effect": 0.3})
    owner.render()
    assert {check.state for check in checks(owner).values()} == {"fine"}
    assert "The study is open" in owner.do("start", wave="main")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        *((f"http://{host}:8000", "cannot be reached") for host in ("127.0.0.1", "localhost", "[::1]", "labpc")),
        *((f"https://{host}", "cannot be reached") for host in ("192.168.1.5", "10.0.0.2", "100.64.0.1", "pc.local.")),
        ("http://studies.example.org", "no HTTPS"),
        ("https://studies.example.org", "looks public"),
    ],
)
def test_an_address_is_judged_by_its_spelling(address, words):
    assert words in judge_address(address).text
    assert (judge_address(address, in_a_lab=True).state == "fine") == (words != "no HTTPS")


def test_a_pilot_shows_its_items_stays_out_of_the_data_and_bars_its_people(owner, tmp_path):
    flow = [
        {"consent": "consent.md"},
        {"trials": kit.TRIALS | {"name": "warmup", "practice": True}},
        kit.STUDY["flow"][1],
    ]
    study = launched(owner, "pilot", 3, items=2, participants=lab.PROLIFIC, flow=flow)
    for person, choice in (("aa", 0), ("bb", 0), ("cc", 1)):
        kit.Person(study, f"?PROLIFIC_PID={person}").start().finish(choice=choice)
    Participant.objects.update(finished_at=F("started_at") + timedelta(seconds=150))
    assert kit.Person(study, "?PROLIFIC_PID=dd").knock().json()["reason"] == "full"
    page = owner.read("monitor")
    assert "c1 1 of 3 right c0 2 of 3 right" in page and "2.5 min" in page
    owner.do("start", wave="main", anyway="on")
    assert kit.Person(study, "?PROLIFIC_PID=aa").knock().json()["reason"] == "piloted"
    kit.Person(study, "?PROLIFIC_PID=dd").start().finish()
    assert len(kit.exported(Study.objects.get(), tmp_path / "out")["participants"]) == 1


def test_the_monitor_counts_cells_dropout_failures_and_flags(owner):
    study = launched(
        owner, participants=4, flow=[{"consent": "consent.md"}, {"page": "page.md"}, {"trials": kit.TRIALS}]
    )
    kit.Person(study).start().finish(pasted=True)
    unlucky, gone = kit.Person(study).start(), kit.Person(study).start()
    unlucky.answer()
    unlucky.answer(status="playback_failure")
    Participant.objects.filter(pk=gone.row.pk).update(deadline=timezone.now())
    shown = owner.get("monitor").context
    assert (shown["started"], shown["filling"].completed, shown["filling"].active) == (3, 1, 1)
    assert shown["stops"] == [watch.Stop("Page: page.md", here=0, left=1), watch.Stop("Trials: main", here=1, left=0)]
    assert [count for _, count in shown["failures"]] == [1]
    assert dict(shown["flags"]) == {"Pasted text": 1, "Answered too fast": 1}


def test_outcomes_are_hidden_until_unblinded_even_when_full_and_the_report_says_so(owner):
    study = launched(owner, items=3, participants=4, **ANALYSED)
    for _ in range(4):
        person = kit.Person(study).start()
        person.finish(choice=int(person.row.condition == "plain"))
    assert "answers right" not in owner.read("monitor") and not owner.get("monitor").context["accuracies"]
    assert "outcomes are hidden" in owner.do("make_report", pool="real")
    page = owner.do("unblind")
    assert "plain 33% of 6 answers right" in page and "saliency 67% of 6 answers right" in page
    owner.do("make_report", pool="real")
    lab.work()
    report = owner.get("download", "real", "report.html")
    assert f"first looked at on {history.unblinded_at(Study.objects.get()):%Y-%m-%d}".encode() in lab.body(report)
    assert "script-src" not in report["Content-Security-Policy"]
    with zipfile.ZipFile(io.BytesIO(lab.body(owner.get("download", "real", "data.zip")))) as archive:
        assert len(archive.read("small-data/data/study-small_table-trials_data.csv").splitlines()) == 1 + 4 * 3
    assert "Unblinded the study" in owner.read("log") and "Downloaded small-data.zip" in owner.read("log")


def test_closing_shows_outcomes_without_a_record_and_is_for_good(owner):
    study = launched(owner)
    kit.Person(study).start().finish()
    owner.do("pause")
    assert kit.Person(study).knock().json()["reason"] == "paused" and "answers right" not in owner.read("monitor")
    owner.do("close")
    assert "50% of 4 answers right" in owner.read("monitor") and history.unblinded_at(Study.objects.get()) is None
    owner.do("resume")
    assert "closed" in owner.do("start", wave="main", anyway="on") and Study.objects.get().state == "closed"


def test_a_stored_export_goes_when_someone_in_it_is_erased(owner, settings):
    study = launched(owner, participants=lab.PROLIFIC)
    kit.Person(study, "?PROLIFIC_PID=abc123").start().finish()
    owner.do("close")
    owner.do("make_report", pool="real")
    lab.work()
    assert list((stored := settings.STUDIES_FOLDER.parent / "files/reports").iterdir())
    assert "abc123" not in owner.do("erase", name="ABC123") + owner.read("log")
    assert not list(stored.iterdir()) and owner.get("download", "real", "data.zip").status_code == 404


def test_an_edit_reaches_nobody_until_it_is_launched_as_an_amendment(owner):
    study = launched(owner)
    early = kit.Person(study).start()
    owner.save("consent.md", "New terms")
    amended = owner.render()
    assert "Tick the box to amend" in owner.do("start", wave="main", anyway="on")
    assert Study.objects.get().protocol == study.protocol
    assert "Amended the study" in owner.do("start", wave="main", anyway="on", amend="on")
    assert (Study.objects.get().protocol, early.row.protocol) == (amended, study.protocol)


def test_a_rehearsal_gives_a_marked_report_before_the_launch(owner):
    study = owner.draft(participants=6, **ANALYSED)
    owner.render()
    owner.do("make_report", pool="simulated")
    assert "being made already" in owner.do("make_report", pool="simulated")
    lab.work()
    assert "6 participants and 24 trials" in owner.read("results")
    assert b"simulated" in lab.body(owner.get("download", "simulated", "report.html")).lower()
    assert Study.objects.get().protocol is None and not study.participants.exclude(pool=Pool.SIMULATED).exists()


def test_prolific_s_submissions_become_lists(owner):
    study = launched(owner, participants=lab.PROLIFIC | {"bonus_per_correct": 0.25})
    good, unknown = "a" * 24, "b" * 24
    kit.Person(study, f"?PROLIFIC_PID={good}").start().finish()
    table = f"Participant id,Status,Completion code\n{good},AWAITING REVIEW,DONE42\n{unknown},AWAITING REVIEW,X\n"
    page = owner.do("payments", file=lab.file("prolific.csv", table))
    assert "Approve (1)" in page and f"{good},0.50" in page and f"{unknown} Never started this study" in page
    assert "needs a header line" in owner.do("payments", file=lab.file("other.csv", "a,b\n1,2\n"))


def test_personal_links_are_downloaded_and_let_people_in(owner):
    study = launched(owner, participants={"count": 2, "recruiter": "personal"})
    links = owner.client.post(owner.url("invite"), {"count": 2}).content.decode().split()
    assert len(set(links)) == 2
    assert kit.Person(study, "?" + links[0].partition("?")[2]).start().row.pool == Pool.REAL


@pytest.mark.parametrize(("test", "mean"), [("crossed", "items"), ("t-test", "participants")])
def test_the_monitor_averages_as_the_planned_test_does(small, tmp_path, test, mean):
    study = small(items=6, participants=6, analysis={"compare": [{"levels": ["saliency", "plain"], "test": test}]})
    for number in range(6):
        person = kit.Person(study).start()
        for _ in range(number // 2):
            person.answer(status="playback_failure")
        person.finish(choice=number % 3 % 2)
    history.look(study, history.Look.MONITOR, "ann")
    shown = outcomes.by_condition(study)
    kit.exported(study, tmp_path / "out")
    reported = {row.condition: row.mean.value for row in analyze_export(tmp_path / "out").summaries}
    assert {one.name: one.share for one in shown} == pytest.approx(reported)
    assert f"the mean of {mean}' means" in lab.words(lab.Researcher("eve", study, Role.ANALYST).get("monitor"))


def test_before_anything_is_rendered_each_page_opens_and_each_action_says_what_is_lacking(owner):
    owner.draft(items=2)
    assert owner.get("review").status_code == owner.get("monitor").status_code == 200
    assert owner.get("study").url == owner.url("builder") and owner.get("supplement").status_code == 404
    lab.Researcher("stranger")
    for route, form, cause in [
        ("restore", {}, "Nothing has been rendered yet"),
        ("pack", {}, "The stimuli are not ready yet"),
        ("make_report", {"pool": "simulated"}, "The stimuli are not ready yet"),
        ("make_report", {"pool": "real"}, "Nobody has taken part yet"),
        ("invite", {}, "Launch the study first"),
        ("delete_file", {"name": "study.yaml"}, "A study needs its study.yaml"),
        ("delete_file", {"name": "gone.md"}, "There is no file gone.md"),
        ("editor", {"name": "run.py", "text": "1", "version": ""}, "The editor opens files that end in"),
        ("set_role", {"name": "stranger", "role": ""}, "'stranger' is not on this study's team"),
    ]:
        assert cause in owner.do(route, **form), route


def test_a_rendered_study_refuses_what_it_cannot_do_and_warns_of_later_edits(owner):
    owner.draft(items=2)
    owner.do("render")
    assert "The stimuli are not ready yet" in owner.do("forecast")
    lab.work()
    assert owner.get("study").url == owner.url("review")
    assert "no block that can be forecast" in owner.do("forecast")
    assert "No moments were written" in owner.do("moments")
    assert "Say how many people the pilot is for" in owner.do("start", wave="pilot", anyway="on")
    owner.save("consent.md", "# Consent\n\nOther words")
    assert "The editor's files differ from what was rendered" in owner.read("launch")


def test_the_review_says_of_each_advice_whether_it_is_right(owner, settings):
    owner.draft(items=0)
    cards(settings.STUDIES_FOLDER / "small", levels={"advised": None})
    owner.render()
    shown = re.findall(r"(right|wrong) advice: (\w+)", owner.read("review"))
    black, red = {("right", "black"), ("wrong", "red")}, {("right", "red"), ("wrong", "black")}
    assert [set(shown[at : at + 2]) for at in range(0, len(shown), 2)] == [black, red, black, red]


def test_a_pack_from_the_command_line_says_that_a_newer_protocol_is_under_review(owner, tmp_path):
    owner.draft(items=2)
    kit.publishing.launch(owner.render())
    owner.save("consent.md", "# Consent\n\nOther words")
    newer = owner.render()
    assert f"packs the newer {newer.hash[:12]}" in said("pack", "export", "small", "--out", tmp_path / "pack.zip")[1]


def test_a_side_that_a_stimulus_lacks_is_not_found_and_a_study_being_rendered_cannot_start(owner):
    owner.draft(items=2)
    owner.do("render")
    assert "The stimuli are not ready yet" in owner.do("start", wave="main", anyway="on")
    lab.work()
    pk = Stimulus.objects.first().pk
    assert [owner.get("stimulus", pk, *place).status_code for place in [(0, 0), (1, 0), (0, 1)]] == [200, 404, 404]
