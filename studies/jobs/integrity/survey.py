"""Which files the studies still need, and which of those are lost: missing or damaged."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db.models import F, Q

from studies.models import Candidate, Item, Participant, Protocol, Stimulus, StoredFile, Study
from studies.storage import hashes
from studies.storage.files import agent_file

Progress = Callable[[int, int], None]
Files = dict[tuple[str, str], str]  # what each is, by its study's slug and its stored name


@dataclass(frozen=True)
class Lost:
    study: str
    what: str  # as the researcher knows it
    file: str
    fault: str
    obstacle: str  # empty unless mending has been tried, and failed

    def __str__(self) -> str:
        return f"{self.study}: {self.what} is {self.fault} ({self.file}). {self.obstacle}".strip()


def needed(study: Study | None = None) -> Files:
    """It reads only columns that the first release had, since `backup` runs before the tables are upgraded."""
    ready = Protocol.objects.filter(state=Protocol.State.READY, **({"study": study} if study else {}))
    proposed = Candidate.objects.filter(replaces=F("study__protocol")).values("protocol")
    offered = ready.filter(Q(study__protocol=F("pk")) | Q(study__protocol=None) | Q(pk__in=proposed))
    under_way = Participant.objects.filter(state__in=[Participant.State.ACTIVE, Participant.State.DROPPED])
    shown = ready.filter(Q(pk__in=offered) | Q(pk__in=under_way.values("protocol")))
    return files_of(list(shown.values_list("pk", flat=True)), list(offered.values_list("pk", flat=True)))


def files_of(shown: list[int], packable: list[int]) -> Files:
    """The stimuli of some protocols, and the uploads and agents of others."""
    files = {}
    stimuli = Stimulus.objects.filter(item__protocol__in=shown).order_by("pk")
    for slug, item, level, content in stimuli.values_list(
        "item__protocol__study__slug", "item__name", "condition", "content"
    ):
        for panel in (panel for side in content["sides"] for panel in side["panels"]):
            for name in filter(None, (panel["file"], panel.get("after"))):
                files[slug, name] = f"the {panel['kind']} of {item} under {level}"
    items = Item.objects.filter(protocol__in=shown).exclude(thumbnail="").order_by("pk")
    for slug, item, name in items.values_list("protocol__study__slug", "name", "thumbnail"):
        files[slug, name] = f"the thumbnail of {item}"
    protocols = Protocol.objects.filter(pk__in=packable)
    for slug, uploads, agents in protocols.values_list("study__slug", "uploads", "agents"):
        files |= {(slug, name): f"the stored copy of {own}" for own, name in uploads.items()}
        added = [card for card in agents.values() if not card["bundled"]]
        files |= {(slug, agent_file(card["fingerprint"])): f"the stored agent {card['name']}" for card in added}
    return files


def inspect(
    files: Files,
    progress: Progress = lambda done, total: None,
    check: Callable[[str], StoredFile] = hashes.check,
) -> list[Lost]:
    """Reads every file, so it is for commands and jobs."""
    names, states = sorted({name for _, name in files}), []
    for name in names:
        states.append(check(name))
        progress(len(states), len(names))
    return _lost(files, states)


def noticed(study: Study | None = None) -> list[Lost]:
    """What is known to be lost. It reads no file."""
    states = list(StoredFile.objects.filter(fault__in=StoredFile.Fault.values))
    return _lost(needed(study), states) if states else []


def _lost(files: Files, states: Iterable[StoredFile]) -> list[Lost]:
    faulty = {state.name: state for state in states if state.fault}
    return [
        Lost(slug, what, name, str(state.fault), state.obstacle)
        for (slug, name), what in files.items()
        if (state := faulty.get(name))
    ]
