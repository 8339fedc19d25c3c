"""`manifest.json`: what an export says about itself, so that it can be analysed without the site or the study file."""

from datetime import datetime
from operator import not_
from typing import Any, Literal

from pydantic import Field, model_validator

from analysis.data.flaws import Flaw
from analysis.data.waves import EarlierWave
from analysis.design import Block, Design, DesignFactor, ExportedModel, SurveyScale
from analysis.plan.schema import Plan

__all__ = ["MANIFEST_NAME", "Block", "Design", "DesignFactor", "ExportedStep", "Manifest", "SurveyScale", "TableFile"]

MANIFEST_NAME = "manifest.json"


class TableFile(ExportedModel):
    path: str = Field(description="The CSV file, relative to the export folder.")
    rows: int = Field(ge=0, description="Rows below the header.")
    sha256: str = Field(description="The hash of the file's bytes. The report warns if the file has changed since.")


class ExportedStep(ExportedModel):
    """One thing that was done to the study, and how the study stood afterwards."""

    kind: str = Field(description="pilot, launch, amend, resize, pause, resume, close, or a look at the results.")
    at: datetime | None
    protocol: str = Field(description="The hash of the protocol in force.")
    places: int = Field(description="The planned sample of the main study.")
    started: int = Field(description="People who had started the main study.")
    completed: int = Field(description="People who had finished it, and still held a place.")
    finished: int = Field(0, description="The same, with those whose answers had been erased.")
    pool: str = Field("real", description="Which newcomers joined: real or pilot.")
    pilot_places: int = 0
    changed: tuple[str, ...] = Field((), description="The parts of the study that an amendment changed.")
    look: str = Field("", description="Where the results were looked at: monitor, export or results.")
    repeats: int = Field(0, description="Further looks before the next step of another kind.")
    until: datetime | None = Field(None, description="The time of the last of them.")
    inferred: bool = Field(False, description="Rebuilt from what a version without histories had stored.")


class ChangedKey(ExportedModel):
    """A key that an amendment changed after people had answered under it."""

    item: str
    column: str = Field(description="Of the trial table: `correct`, or a question's NAME_correct or NAME_score.")
    was: str | None
    now: str | None
    at: datetime | None = Field(description="When it was changed.")
    after_look: bool = Field(False, exclude_if=not_, description="The results had been looked at, where `at` is None.")
    practice: bool = False
    people: int = Field(description="Those who answered under the earlier key, before any exclusion.")
    marked_differently: int = Field(description="Those of them to whom the two keys give different marks.")


class Manifest(ExportedModel):
    format: Literal[1] = 1
    slug: str
    title: str
    exported_at: datetime | None
    public: bool = Field(False, exclude_if=not_, description="It was made to be published, and has no times.")
    pool: Literal["real", "pilot", "simulated"] = Field(description="Whose answers these are.")
    protocols: tuple[str, ...] = Field(description="Hashes of the protocols that people took part under, oldest first.")
    protocol: str = Field("", description="The hash of the protocol in force. Nobody need have taken part under it.")
    history: tuple[ExportedStep, ...] = Field((), description="Oldest first. Empty for simulated people.")
    design: Design
    plan: Plan = Field(description="The analysis plan of the protocol in force.")
    plan_amended: bool = Field(False, description="The plan differs from that of the oldest of `protocols`.")
    lacking_levels: dict[str, tuple[str, ...]] | None = Field(
        None, description="By protocol, the levels in force that it did not have. None where that is not known."
    )
    changed_keys: tuple[ChangedKey, ...] = ()
    earlier_items: tuple[str, ...] = Field((), description="Items that the protocol in force no longer has.")
    files: dict[Literal["trials", "participants", "items"], TableFile]
    panels: TableFile | None = Field(None, description="The use of each panel.")
    moves: TableFile | None = Field(None, description="Each move of each game that people played.")
    declined: int = Field(0, description="People who did not consent. They have no rows.")
    erased_finishers: tuple[str, ...] | None = Field(
        None, description="Participants in the state `withdrawn` who had reached the end. None where that is not known."
    )
    unblinded_at: datetime | None = Field(None, description="When results by condition were first looked at.")
    finished_after_look: int = Field(0, exclude_if=not_, description="In a public export: who finished after that.")
    earlier_wave: EarlierWave | None = Field(None, exclude_if=not_, description="The study that this one follows.")
    rejected_clips: int = Field(0, description="Moments that the researcher replaced before publishing.")
    blind_scores: dict[str, dict[str, float]] = Field(
        default_factory=dict, description="Per clip set, the share that each rule gets right without any explanation."
    )
    flaws: dict[str, dict[str, list[Flaw]]] = Field(
        default_factory=dict, description="Per protocol and clip set, what is known to be wrong with its clips."
    )
    software: dict[str, str] = Field(default_factory=dict, description="Versions of the programs that ran the study.")

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, keys: Any) -> Any:
        """An export without `flaws` is from a release in which every key of a next action was late. Only such a set
        has the rule of doing the same again."""
        if not isinstance(keys, dict) or "flaws" in keys or not isinstance(sets := keys.get("blind_scores"), dict):
            return keys
        flaws = {
            name: ["late key"] if "does the same again" in rules else ["named rules"]
            for name, rules in sets.items()
            if isinstance(rules, dict) and ("does the same again" in rules or not keys.get("rules_fitted"))
        }
        return keys | {"flaws": {str(keys.get("protocol", "")): flaws} if flaws else {}}

    @property
    def in_force(self) -> str:
        """Whose design and plan these are. An export without `protocol` has those of the last of `protocols`."""
        return self.protocol or "".join(self.protocols[-1:])

    @property
    def amended(self) -> bool:
        """Whether anyone took part under another protocol than that."""
        return bool(set(self.protocols) - {self.in_force})
