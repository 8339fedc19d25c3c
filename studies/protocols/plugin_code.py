"""Holds a protocol to the code of the plugins' tasks and question types with which its first participant started."""

from collections.abc import Iterable
from pathlib import Path

from agents import plugins
from studies.errors import MissingPlugin
from studies.models import Pool, Protocol
from studies.protocols.frozen import FrozenProtocol


def unchanged(protocol: FrozenProtocol) -> dict[str, str]:
    """The hash of each one's code. Raises if one is missing, or people began the main study with other code."""
    now = _hashes(protocol)
    begun = Protocol.objects.filter(pk=protocol.pk, participants__pool=Pool.REAL)
    then = begun[0].findings["software"] if now and begun.exists() else {}
    for name in (name for name in now if then.get(name, now[name]) != now[name]):
        raise MissingPlugin(
            f"the plugin with the {name} is not the one with which people have taken part in {protocol.study.slug!r}, "
            "so nobody new can start. Put it back, or change anything in the study and publish an amendment. Then "
            "restart the server"
        )
    return now


def record(protocol: FrozenProtocol, hashes: dict[str, str]) -> None:
    """Among the versions of its software, which the export lists."""
    if hashes:
        stored = Protocol.objects.only("findings").get(pk=protocol.pk)
        stored.findings["software"] |= hashes
        stored.save(update_fields=["findings"])


def _hashes(protocol: FrozenProtocol) -> dict[str, str]:
    study = protocol.study
    study.require_plugins()
    tasks = (trials.asking for trials in study.blocks)
    files: dict[tuple[str, str], Iterable[Path]] = {("task", one.name): one.widget.folder.glob("*.*") for one in tasks}
    for _, question in (placed for entry in study.entries for placed in entry.step.placed_questions):
        files["question type", question.kind] = [question.controls] if isinstance(question.controls, Path) else []
    found = {f"{kind} {name}": plugins.code_hash(kind, name, its)[:12] for (kind, name), its in files.items()}
    return {name: code for name, code in found.items() if code}
