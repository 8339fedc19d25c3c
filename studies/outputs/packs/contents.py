"""`pack.json`. Every other file of a pack is named by its own hash, so none can stand in for a file that a site has."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from agents.catalog import Card
from agents.recording import Recording
from analysis.data.flaws import Flaw
from studies.protocols.content import Content, Provenance, Replaced
from studies.storage.upgrades import protocols as upgrade
from studies.storage.upgrades.words import Reader
from studies.studyfile.defaults import Defaults
from studies.tasks import Scene

INDEX = "pack.json"
MAX_BYTES = 5_000_000_000  # unpacked, in all
MAX_INDEX_BYTES = 50_000_000
MAX_FILES = 50_000
FILE = r"^(stimuli/[0-9a-f]{64}\.(mp4|png|svg)|uploads/[0-9a-f]{64}|agents/[0-9a-f]{64}\.safetensors)$"


def named_hash(name: str) -> str:
    return re.split(r"[/.]", name)[1]


def stimulus_key(condition: str, variant: str) -> str:
    return f"{condition}/{variant}" if variant else condition


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class PackedItem(Record):
    deck: str = Field(max_length=100)
    position: int = Field(ge=0, le=100_000)
    name: Annotated[str, StringConstraints(pattern=r"^[^\W_][\w .+-]*$", max_length=400)]
    scene: Scene
    recipe: Provenance
    thumbnail: str
    stimuli: dict[str, Content]  # by `stimulus_key`


class PackedAgent(Record):
    card: Card
    file: str


class PackedFindings(Record):
    blind_scores: dict[str, dict[str, float]]
    warnings: list[Annotated[str, StringConstraints(pattern=r"\S")]]
    software: dict[str, str]
    flaws: dict[str, list[Flaw]] = {}
    replaced: dict[str, dict[str, Replaced]] = {}


class Index(Record):
    format: Literal[1, 2, 3] = 3
    hash: str
    source: str
    texts: dict[str, str]
    agents: dict[str, PackedAgent]  # by the name that the study file gives them
    uploads: dict[str, str]
    rejected: dict[str, dict[str, str]]
    defaults: Defaults = Field(default_factory=upgrade.first_defaults)
    findings: PackedFindings
    items: list[PackedItem]
    games: list[Recording] = []

    def upgraded(self) -> "Index":
        if self.format == 3:
            return self
        keys, reader = self.model_dump(mode="json"), Reader(upgrade.own_strings(self.source, self.texts))
        contents = [content for item in keys["items"] for content in item["stimuli"].values()]
        for content in contents:
            reader.upgrade(content)
        if self.format == 1:
            stored = self.findings.model_dump(mode="json", exclude_unset=True)
            for content in contents:
                content["look"] = upgrade.written_out(content["look"])
            keys["findings"] = upgrade.findings(self.source, stored, self.rejected, keys["items"])
            keys["defaults"] = upgrade.defaults(self.source, self.defaults)
        return Index.model_validate(keys | {"format": 3})

    @property
    def shown(self) -> set[str]:
        contents = [content for item in self.items for content in item.stimuli.values()]
        panels = {file for content in contents for file in content.files}
        return panels | {item.thumbnail for item in self.items if item.thumbnail}

    @property
    def files(self) -> set[str]:
        return self.shown | set(self.uploads.values()) | {agent.file for agent in self.agents.values()}
