import subprocess
import sys

import pytest
from django.urls import reverse

from studies.errors import StudyError
from studies.models import Protocol, Study
from studies.protocols.templates import templates
from studies.services import drafts, folders
from studies.texts.folder import check_media
from tests import kit
from tests.studies.console import lab


def test_a_template_becomes_a_study_whose_name_is_taken_once(owner):
    def start(name):
        form = {"template": "puri-2020-chess", "name": name}
        return lab.words(owner.client.post(reverse("console:gallery"), form, follow=True))

    page = start("Échecs, wave 1")
    assert "slug: echecs-wave-1" in page and "No mistakes" in page
    assert "cells 4" in page and "trials a person 17" in page and "stimuli 68" in page
    assert "already a study named 'echecs-wave-1'" in start("echecs wave 1")
    assert "needs some Latin letters" in start("../")
    assert Study.objects.count() == 1


def test_every_template_has_a_moving_preview(owner):
    shown = owner.client.get(reverse("console:gallery")).context["templates"]
    assert [template.name for template, previews in shown if previews] == list(templates())


def test_a_mistake_is_shown_at_its_line_and_the_text_is_saved_all_the_same(owner):
    owner.draft()
    text = "slug: small\r\ntitle: T\r\nparticipants: 4\r\nflow:\r\n  - consent: consent.md\r\n  - page: pgae.md\r\n"
    assert "Line 6 there is no file pgae.md" in owner.do("check", name="study.yaml", text=text)
    assert owner.source() != text.replace("\r", "")
    page = owner.save("study.yaml", text, render="")
    assert "cannot be rendered until" in page and "Line 6 there is no file pgae.md" in page
    assert owner.source() == text.replace("\r", "") and not Protocol.objects.exists()
    assert "No mistakes" in owner.save("pgae.md", "# <script>alert(1)</script>")
    assert b"<script>alert" not in owner.get("editor", file="pgae.md").content


def test_a_slug_cannot_be_edited_into_another_study_s(owner, small):
    theirs, owner.slug = small(), "mine"
    owner.draft(title="Taken over")
    assert "Line 1 slug: a study keeps its name. Write 'mine' here" in owner.do("render")
    assert Protocol.objects.get().pk == theirs.protocol_id


def test_of_two_people_editing_the_second_is_warned_and_keeps_their_text(owner):
    study = owner.draft()
    opened = owner.get("editor", file="page.md").context["version"]
    owner.save("page.md", "First")
    page = owner.save("page.md", "Second thoughts", version=opened)
    assert "Someone else has changed page.md" in page and "Second thoughts" in page
    assert folders.read(study, "page.md") == "First"


@pytest.mark.parametrize(
    "name", ["../x.md", "a/../../x.md", "/x.md", ".x.md", "a\\x.md", "page.md/x.md", "é" * 200 + ".md"]
)
def test_no_file_is_written_outside_the_study_s_folder(owner, tmp_path, name):
    study = owner.draft()
    before = folders.listing(study)
    page = owner.do("editor", name=name, text="Hello", version=folders.version(""))
    assert "cannot name a file" in page or "would share a name" in page
    assert folders.listing(study) == before and not list(tmp_path.rglob("x.md"))


def test_a_refused_file_costs_no_other(owner):
    study = owner.draft(items=2, conditions=None)
    table = "\ufeffclip;file;answer\r\na;videos/a.MP4;left\r\nb;videos/b.mp4;right\r\n"
    assert "there is no file videos/a.MP4" in owner.do("upload", files=[lab.file("clips.csv", table)])
    for bad, why in ((lab.file("t.pdf", "PK"), "Save it as one"), (lab.file("t.csv", "é".encode("cp1252")), "UTF-8")):
        page = owner.do("upload", files=[bad, lab.file("a.MP4", kit.video(0))], into="videos")
        assert why in page and "Uploaded videos/a.MP4. Not stored: t." in page
        assert [file.name for file in folders.listing(study) if "videos/" in file.name] == ["videos/a.MP4"]
    videos = [lab.file("a.MP4", kit.video(0)), lab.file("b.mp4", kit.video(10))]
    assert "No mistakes" in owner.do("upload", files=videos, into="videos/")
    assert sorted(owner.render().items.values_list("name", flat=True)) == ["a", "b"]
    assert "there is no file videos/b.mp4" in owner.do("delete_file", name="videos/b.mp4")


def test_an_upload_says_what_it_replaces_and_keeps_the_text(owner):
    study = owner.draft()
    owner.save("page.md", "Edited here")
    page = owner.do("upload", files=[lab.file("page.md", "First"), lab.file("c0plain.mp4", kit.video(99))])
    assert "Replaced page.md (the old one is now page.old.md), c0plain.mp4." in page
    assert "Replaced" not in owner.do("upload", files=lab.file("page.md", "First"))
    assert "a second file is named" in owner.do("upload", files=[lab.file("page.md", text) for text in "AB"])
    assert [folders.read(study, f"page{mark}.md") for mark in ("", ".old2", ".old")] == ["A", "First", "Edited here"]


def test_too_many_files_are_called_so(owner):
    owner.draft()
    reply = owner.client.post(owner.url("upload"), {"files": [lab.file(f"{n}.md", "x") for n in range(501)]})
    assert reply.status_code == 400 and "upload up to 500 files at a time" in lab.words(reply)


def test_a_study_from_the_command_line_gets_its_files_and_the_same_protocol(small):
    study, admin = small(), lab.Researcher("admin", admin=True)
    assert "differ from what was last rendered" not in admin.read("editor")
    assert admin.render() == study.protocol
    assert "differ from what was last rendered" in admin.save("consent.md", "Changed")
    assert "differ from what was last rendered" not in admin.do("restore")


def test_the_protocol_under_review_is_the_one_rendered_last_by_either_way(owner, small):
    owner.draft()
    first, source = owner.render(), owner.source()
    owner.save("study.yaml", source.replace("A small study", "Second"))
    assert owner.render() != first
    owner.save("study.yaml", source + "# only a comment\n")
    assert owner.render() == first
    published = small(title="Third")
    assert drafts.candidate(published) == published.protocol != first


def test_the_console_loads_no_heavy_library(cli):
    code = "import django, sys; django.setup(); import secondguess.urls; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], env=cli.environment, capture_output=True, text=True, check=True)
    assert "studies.console.views.results" in done.stdout.split()
    assert not {"torch", "ale_py", "statsmodels", "pandas", "scipy", "av"} & set(done.stdout.split())


def test_every_kind_of_change_to_the_files_is_noticed_at_once(owner, tmp_path):
    study = owner.draft()
    protocol, folder = owner.render(), folders.folder_of(study)
    first, second = (folder / name for name in sorted(protocol.uploads)[:2])
    table = (folder / "clips.csv").read_bytes()

    def differs_with(path, content):
        before = path.read_bytes()
        path.unlink() if content is None else path.write_bytes(content)
        found = drafts.differs(study, protocol)
        path.write_bytes(before)
        assert not drafts.differs(study, protocol)
        return found

    assert differs_with(first, second.read_bytes())
    assert differs_with(first, None)
    assert differs_with(folder / "clips.csv", table.replace(b"left", b"right", 1))
    assert differs_with(folder / "clips.csv", None)
    assert differs_with(folder / "study.yaml", b"flow: [")
    assert not differs_with(folder / "study.yaml", b"# A comment\n" + (folder / "study.yaml").read_bytes())


@pytest.mark.parametrize("name", ["../outside.png", "sub/../../outside.png", "link.png", "linked/outside.png"])
def test_a_picture_outside_the_folder_is_refused_however_it_is_reached(tmp_path, name):
    (folder := tmp_path.resolve() / "study").joinpath("sub").mkdir(parents=True)
    for path in (tmp_path / "outside.png", folder / "sub/inside.png"):
        path.write_bytes(b"picture")
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "linked").symlink_to(tmp_path)
    check_media(folder, "sub/inside.png")
    check_media(folder, "linked/study/sub/inside.png")
    with pytest.raises(StudyError, match="outside the study's folder"):
        check_media(folder, name)
