"""Researchers who use the console through its views."""

import html
import json
import re

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from studies.jobs.workers.worker import work_once
from studies.models import Membership, Study
from studies.services import drafts, folders
from studies.studyfile import yamltext
from tests import kit

PROLIFIC = {"count": 4, "recruiter": "prolific", "codes": {"completed": "DONE42"}}


def isolate(overrides, folder):
    """Gives a test its own studies, agents and stored files, and passwords that are quick to check."""
    folder.mkdir(parents=True, exist_ok=True)
    overrides.STUDIES_FOLDER, overrides.AGENTS_FOLDER = folder / "studies", folder / "agents"
    stored = {"BACKEND": "studies.storage.files.AtomicStorage", "OPTIONS": {"location": folder / "files"}}
    overrides.STORAGES = overrides.STORAGES | {"default": stored}
    overrides.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def work():
    while work_once():
        pass


def words(response):
    """A page's text, on one line."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.content.decode())).split())


def body(response):
    return b"".join(response.streaming_content) if response.streaming else response.content


def file(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


class Researcher:
    def __init__(self, name, study=None, role=None, admin=False):
        self.user, self.client, self.slug = User.objects.create(username=name, is_superuser=admin), Client(), "small"
        self.client.force_login(self.user, "django.contrib.auth.backends.ModelBackend")
        if study:
            Membership.objects.create(study=study, user=self.user, role=role)

    def url(self, route, *arguments):
        return reverse(f"console:{route}", args=[self.slug, *arguments])

    def get(self, route, *arguments, **query):
        return self.client.get(self.url(route, *arguments), query)

    def read(self, route, **query):
        return words(self.get(route, **query))

    def do(self, route, **form):
        """Sends a form about the protocol under review, and returns the text of the page that follows."""
        if protocol := drafts.candidate(Study.objects.get(slug=self.slug)):
            form.setdefault("protocol", protocol.hash)
        return words(self.client.post(self.url(route), form, follow=True))

    def save(self, name, text, **form):
        opened = self.get("editor", file=name).context["version"]
        return self.do("editor", **{"name": name, "text": text, "version": opened} | form)

    def send(self, route, **sent):
        """As the editor's and the builder's scripts do."""
        return self.client.post(self.url(route), {"sent": json.dumps(sent)}).json()

    def draft(self, **keys):
        """A study of this researcher's, with the files of `kit.STUDY`."""
        study = drafts.create("own-videos", self.slug, self.user)
        kit.write_study(settings.STUDIES_FOLDER / self.slug, **keys)
        return study

    def render(self):
        self.do("render")
        work()
        return drafts.candidate(Study.objects.get(slug=self.slug))

    def source(self):
        return folders.read(Study.objects.get(slug=self.slug), "study.yaml")


class Forms:
    """One tab with the builder."""

    def __init__(self, researcher):
        self.researcher, self.files, self.aside = researcher, {}, {}

    def open(self, at="", **sent):
        self.reply = self.researcher.send("edit", files=self.files, aside=self.aside, at=at, **sent)
        self.files, self.aside, self.html = self.reply["files"], self.reply["aside"], self.reply["html"]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", self.html)).split())

    def do(self, action, address, value="", **where):
        return self.open(address, edits=[{"action": action, "address": address, "value": value, **where}])

    def text(self, name="study.yaml"):
        return self.files[name]["text"]

    def data(self, name="study.yaml"):
        return yamltext.parse(self.text(name)).data

    def offered(self, address):
        [menu] = re.findall(f'(?s)<select id="at-{address}".*?</select>', self.html)
        return re.findall('value="([^"]+)"', menu)
