"""The study's mistakes, each at the field that it is about, in words that need no YAML."""

from dataclasses import dataclass

from studies.console.builder import labels
from studies.console.builder.desk import Desk
from studies.console.builder.spots import Spot
from studies.errors import MOST_SHOWN, sentence
from studies.studyfile import Mistake
from studies.studyfile.flow import KINDS, FlowStep
from studies.studyfile.loading import FILE_NAME


@dataclass(frozen=True)
class FieldError:
    """A mistake as a form shows it."""

    address: str
    where: str
    text: str

    def lies_in(self, spot: Spot) -> bool:
        return f"{self.address}/".startswith(f"{spot.address}/")


def faults_of(desk: Desk, top: Spot) -> list[FieldError]:
    return list(dict.fromkeys(_fault(mistake, top) for mistake in desk.mistakes[:MOST_SHOWN]))


def spot_of(mistake: Mistake, top: Spot) -> Spot:
    if mistake.path or mistake.file == FILE_NAME:
        return top.nearest(mistake.path)
    return next((spot for spot in top.walk() if spot.value == mistake.file), top)


def title(entry: Spot) -> str:
    """Of an entry in a list or a mapping."""
    assert entry.position is not None
    if entry.shape.model is not FlowStep:
        return f"{labels.plain(labels.label_of(entry).entry)} {entry.position + 1}"
    kind = next((part for part in entry.parts if part.name in KINDS), None)
    if kind is None:
        return "Step"
    named = (kind.written, *(kind[key].written for key in ("name", "clips", "title")))
    name = next((name for name in named if name and isinstance(name, str)), "")
    return ": ".join(filter(None, [labels.STEPS.get(kind.key.name, labels.plain(kind.key.name)), name]))


def _fault(mistake: Mistake, top: Spot) -> FieldError:
    spot = spot_of(mistake, top)
    text = mistake.text if mistake.key in (spot.key.name, spot.name) else mistake.message
    if spot.around and (spot.written == "" or (spot.written is None and spot.key.required and spot.position is None)):
        text = "please fill this in"
    elif spot.written == []:
        text = f"please add a {labels.label_of(spot).entry}"
    elif isinstance(spot.written, list) and "" in spot.written:
        text = "please fill in each, or remove those that are empty"
    elif mistake.file != FILE_NAME and not mistake.path:
        text = f"in line {mistake.line} of {mistake.file}, {text}"
    return FieldError(spot.address, " › ".join(dict.fromkeys(_trail(spot))) or "The study", sentence(text))


def _trail(spot: Spot) -> list[str]:
    if spot.around is None:
        return []
    if spot.position is not None:
        return [*_trail(spot.around), spot.name if isinstance(spot.name, str) else title(spot)]
    wordy = spot.around.around and any(part.shape.model for part in spot.parts) and spot.shape.kind != "group"
    return _trail(spot.around) + ([] if wordy or spot.key.name in KINDS else [labels.label_of(spot).text])
