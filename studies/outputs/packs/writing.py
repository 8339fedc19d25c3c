"""Writes a pack."""

import hashlib
import shutil
from collections.abc import Callable
from functools import cache, partial
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage

from agents import catalog
from studies.errors import StudyError
from studies.models import Item, Protocol
from studies.outputs.packs.contents import INDEX, MAX_BYTES, Index, stimulus_key
from studies.outputs.packs.withholding import without_secrets
from studies.protocols.frozen import thaw
from studies.storage import hashes
from studies.storage.files import agent_file


def pack(protocol: Protocol, out: IO[bytes], *, with_codes: bool = False) -> Index:
    """Only `with_codes` does it hold the completion codes and the recruiter's addresses, which grant credit or pay."""
    if protocol.state != Protocol.State.READY:
        raise StudyError("the stimuli are not ready yet")
    with ZipFile(out, "w") as archive:
        written: set[str] = set()

        def add(folder: str, suffix: str, opened: Callable[[], Any]) -> str:
            with opened() as source:
                name = f"{folder}/{hashlib.file_digest(source, 'sha256').hexdigest()}{suffix}"
                if name not in written:
                    written.add(name)
                    source.seek(0)
                    with archive.open(name, "w") as target:
                        shutil.copyfileobj(source, target)
            if out.tell() > MAX_BYTES:
                raise StudyError(f"the study is larger than the {MAX_BYTES // 10**9} GB that a pack may hold")
            return name

        @cache
        def stored(name: str) -> str:
            if fault := hashes.check(name).fault:
                raise StudyError(
                    f"the stored file {name} is {fault}, so the pack would not be whole. "
                    "Run `secondguess doctor --mend`"
                )
            path = PurePosixPath(name)
            return add(path.parts[0], path.suffix, partial(default_storage.open, name))

        def weights(card: catalog.Card) -> str:
            if default_storage.exists(agent_file(card.fingerprint)):
                return stored(agent_file(card.fingerprint))
            here = catalog.find(card.name, settings.AGENTS_FOLDER)
            if here.fingerprint != card.fingerprint or not here.path:
                raise StudyError(f"the agent {card.name!r} is no longer the one that the study was published with")
            return add("agents", catalog.SUFFIX, partial(here.path.open, "rb"))

        contents = {
            key: getattr(protocol, key) for key in ("hash", "source", "texts", "rejected", "defaults", "findings")
        } | {
            "agents": {name: {"card": card, "file": weights(card)} for name, card in thaw(protocol).cards.items()},
            "uploads": {name: stored(file) for name, file in protocol.uploads.items()},
            "items": [_item(item, stored) for item in protocol.items.order_by("pk").prefetch_related("stimuli")],
            "games": list(protocol.games.order_by("pk").values_list("recording", flat=True)),
        }
        index = Index.model_validate(contents)
        index = index if with_codes else without_secrets(index, protocol)
        archive.writestr(INDEX, index.model_dump_json(indent=1), ZIP_DEFLATED)
    return index


def _item(item: Item, stored: Callable[[str], str]) -> dict[str, Any]:
    rows = sorted(item.stimuli.all(), key=lambda one: one.pk)
    stimuli = {stimulus_key(one.condition, one.variant): one.content for one in rows}
    for panel in (panel for content in stimuli.values() for side in content["sides"] for panel in side["panels"]):
        panel |= {key: stored(panel[key]) for key in ("file", "after") if panel.get(key)}
    fields = {key: getattr(item, key) for key in ("deck", "position", "name", "scene", "recipe")}
    return fields | {"thumbnail": item.thumbnail and stored(item.thumbnail), "stimuli": stimuli}
