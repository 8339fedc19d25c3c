"""What an export says of its study in words and pictures, for a Method section. Readable without pandas."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from analysis.design import ExportedModel
from analysis.inference.question import ResearchQuestion

DESCRIPTION_NAME = "materials/method.json"
NAMED = re.compile(r"⟦([\w .+-]+)⟧")
STIMULI = "its stimuli"  # one of `ProtocolTerms.differences`
UNCHECKED = (
    "[An earlier version of Secondguess described the materials and the procedure, partly in fixed sentences. "
    "Check them, or export the study again.]"
)


def supplement_name(protocol: str) -> str:
    return f"materials/supplement-{protocol[:12]}.html"


def named(name: str) -> str:
    """Marks the name of a factor, a condition or an outcome in a sentence, since its label may be given later."""
    return f"⟦{name}⟧"


def label(name: str, labels: Mapping[str, str]) -> str:
    return ResearchQuestion("", "", labels=labels).label(name)


def labelled(text: str, labels: Mapping[str, str]) -> str:
    """With each marked name as readers know it, in quotation marks."""
    return NAMED.sub(lambda found: f"“{label(found[1], labels)}”", text)


class StillPanel(ExportedModel):
    heading: str = ""
    picture: str = Field("", description="A PNG file, relative to the export folder. Of a clip it is the last frame.")
    text: str = ""
    bars: tuple[tuple[str, float], ...] = Field((), description="Labels, each with its share of the set's longest bar.")
    bar_colours: tuple[str, str] = Field(("#999999", "#999999"), description="Above zero and below.")
    signed: bool = Field(False, description="Whether the bars' zero lies in the middle.")


class ItemFigure(ExportedModel):
    """One item of a clip set under every condition."""

    caption: str
    conditions: dict[str, tuple[StillPanel, ...]]
    legends: dict[str, tuple[tuple[str, str], ...]] = Field({}, description="By condition: colours, with their words.")


class ProtocolTerms(ExportedModel):
    """What held for the people who took part under one protocol."""

    recruitment: str = Field(description="A sentence.")
    pay: str = Field("", description="What finishing paid, in the study file's words.")
    bonus: str = Field("", description="Such as: £0.05 for each right answer.")
    differences: tuple[str, ...] = Field((), description="The parts in which it differs from the described protocol.")


class StudyDescription(ExportedModel):
    """Paragraphs in the past tense. What only the researcher knows is asked for in square brackets. The names of
    conditions and outcomes stand between ⟦ and ⟧."""

    protocol: str = Field("", description="The hash of the described protocol. Empty stands for the one in force.")
    terms: dict[str, ProtocolTerms] = Field(description="By protocol.")
    dealing: tuple[str, ...] = Field((), description="Sentences on how items met the conditions within participants.")
    materials: tuple[str, ...]
    procedure: tuple[str, ...]
    figures: tuple[ItemFigure, ...] = Field((), max_length=50)
    options: dict[str, dict[str, str]] = Field({}, description="Of surveys' single choices: column, value and label.")
    meanings: dict[str, str] = Field({}, description="By column, what surveys and tasks record.")
    citations: tuple[str, ...] = Field((), description="Those of plugins, as their authors wrote them.")

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, keys: Any) -> Any:
        """An export without `terms` has those of the protocol in force only, and a bonus without its currency."""
        if not isinstance(keys, dict) or "terms" in keys or not isinstance(keys.get("materials"), list):
            return keys
        rates = re.fullmatch("They could earn a bonus of (.*) outside practice.", str(keys.get("bonus")))
        terms = {"recruitment": keys.get("recruitment"), "pay": keys.get("pay", "")}
        terms["bonus"] = f"{rates[1]} [give the currency]" if rates else ""
        return keys | {"terms": {"": terms}, "materials": [UNCHECKED, *keys["materials"]]}
