"""No string of a participant's is unmarked, untranslated or left out of the compiled catalogues."""

import re
import shutil
from html.parser import HTMLParser

import polib
import pytest
from django.core.management import call_command

from agents.messages import BLANK
from studies.texts import catalogue
from tests.support import ROOT, program

TEMPLATES = [*ROOT.glob("templates/participant/*.html"), *ROOT.glob("studies/**/*.html")]
SCRIPTS = [*ROOT.glob("studies/static/participant/*.js"), *ROOT.glob("studies/tasks/widgets/*/*.js")]
NEVER_SHOWN = {"cut short", "caption quiet", "panel text", "verdict wrong late", "Some words that take up room, "}


@pytest.mark.parametrize("language", catalogue.BUNDLED)
def test_a_catalogue_is_whole_compiled_and_marked_as_a_models(language):
    written = polib.pofile(str(catalogue.file_of(language)))
    assert "Translated by a model and not checked by native speakers" in written.header
    assert [entry.msgid for entry in written if not entry.translated()] == []
    assert catalogue.translations(language) == {entry.msgid: entry.msgstr for entry in written}, "run `make messages`"
    assert [e.msgid for e in written if sorted(BLANK.findall(e.msgid)) != sorted(BLANK.findall(e.msgstr))] == []


def test_the_catalogues_hold_every_marked_string(tmp_path, monkeypatch, settings):
    program("xgettext")
    python = (file for package in ("agents", "saliency", "studies") for file in ROOT.glob(f"{package}/**/*.py"))
    for file in (*python, *ROOT.glob("templates/**/*.html"), *TEMPLATES):
        if re.search("gettext|agents.messages|{% translate", file.read_text(encoding="utf-8")):
            shutil.copy(file, tmp_path / "-".join(file.relative_to(ROOT).parts))
    monkeypatch.chdir(tmp_path)
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    call_command("makemessages", locale=["de"], verbosity=0)
    marked = {entry.msgid for entry in polib.pofile(str(tmp_path / "locale/de/LC_MESSAGES/django.po"))}
    assert marked ^ set(catalogue.english()) == set(), "run `make messages`, and translate what it adds"


class Words(HTMLParser):
    def __init__(self, template):
        super().__init__()
        self.found = []
        self.feed(re.sub(r"\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}", "", template))

    def handle_data(self, text):
        self.found += re.findall("[A-Za-z].*", text)

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name in ("alt", "title", "aria-label", "placeholder") or (
                name[:5] == "data-" and value[:1].isupper() if value else False
            ):
                self.handle_data(value or "")


def test_no_template_script_or_refusal_has_words_of_its_own():
    assert Words('<p title="A b" data-up="Gone">{% translate "No" %}Yes</p>').found == ["A b", "Gone", "Yes"]
    texts = {file.name: file.read_text(encoding="utf-8") for file in TEMPLATES}
    assert {name: words for name, text in texts.items() if (words := Words(text).found)} == {}
    assert [name for name, text in texts.items() if re.search(r"(yesno|default|pluralize):.[A-Z]", text)] == []

    code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", "\n".join(file.read_text(encoding="utf-8") for file in SCRIPTS))
    strings = (re.sub(r"\$\{.*?\}", "", found[1:-1]) for found in re.findall(r'"[^"\n]*"|`[^`]*`', code))
    assert {
        text for text in strings if re.fullmatch(r"[A-Za-z ]*[A-Za-z] [a-z]{2,}[A-Za-z ,.?:()]*", text)
    } <= NEVER_SHOWN

    python = "\n".join(file.read_text(encoding="utf-8") for file in ROOT.glob("studies/**/*.py"))
    assert re.findall(r'BadAnswer\(\s*f?"(?!The answer could not be read).*', python) == []
