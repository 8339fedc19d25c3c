"""What an export holds besides the answers: its description, the protocols, and how each stimulus was made."""

import json
import shutil
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage

from studies.models import Pool, Protocol, Stimulus
from studies.models.protocols import ON_PAGES
from studies.outputs.export.codebook import Codebook
from studies.outputs.export.rows import ItemNames, Row
from studies.outputs.export.writers import Table
from studies.protocols.content import Content
from studies.protocols.frozen import FrozenProtocol
from studies.studyfile import yamltext
from studies.studyfile.participants import SECRETS


def describe(root: Path, title: str, pool: Pool, book: Codebook) -> None:
    """The codebook, for people as a table and for programs as Psych-DS asks."""
    table = Table(root, "codebook.csv", ("table", "column", "description"), {})
    meanings: dict[str, str] = {}
    for name, columns in book.tables.items():
        for column, meaning in columns.items():
            table.add({"table": name, "column": column, "description": meaning})
            meanings.setdefault(column, meaning)
    table.close()
    who = {
        Pool.SIMULATED: "SIMULATED participants, who are no evidence about people",
        Pool.PILOT: "a pilot's participants",
    }
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": title + (" (simulated)" if pool == Pool.SIMULATED else ""),
        "description": f"Answers of {who.get(pool, 'participants')}, collected with Secondguess.",
        "variableMeasured": [{"@type": "PropertyValue", "name": k, "description": v} for k, v in meanings.items()],
    }
    write_json(root / "dataset_description.json", description)


def write_protocol(root: Path, protocol: FrozenProtocol, names: ItemNames) -> None:
    stored = Protocol.objects.get(pk=protocol.pk)
    study = yamltext.parse(stored.source).data
    if isinstance(study["participants"], dict):
        study["participants"] |= dict.fromkeys(study["participants"].keys() & SECRETS, "(withheld)")
    stimuli = Stimulus.objects.filter(item__protocol=stored).select_related("item").order_by("pk")
    head = {"hash": stored.hash, "frozen_at": stored.created_at.isoformat(timespec="seconds"), "study": study}
    document = {
        "defaults": stored.defaults,
        "texts": stored.texts,
        "agents": stored.agents,
        "uploads": stored.uploads,
        "rejected": stored.rejected,
        "rendered_with": stored.findings["software"],
        "stimuli": [
            {
                "item": names[protocol.pk, s.item.deck, s.item.name],
                "condition": s.condition,
                **({"variant": s.variant} if s.variant else {}),
                **s.item.recipe,
                **s.content,
            }
            for s in stimuli
            if not s.item.deck.startswith(ON_PAGES)
        ],
    }
    if protocol.on_pages:
        document["pages"] = [_on_page(root, s) for s in stimuli if s.item.deck.startswith(ON_PAGES)]
    write_json(root / "materials" / f"protocol-{stored.hash[:12]}.json", head | in_order(document))


def _on_page(root: Path, stimulus: Stimulus) -> dict[str, Any]:
    """A page's picture, video or example, whose files are copied into the export as people got them."""
    copies = []
    for name in filter(default_storage.exists, Content.model_validate(stimulus.content).files):
        copies.append(f"materials/pages/{Path(name).name}")
        (root / copies[-1]).parent.mkdir(exist_ok=True)
        with default_storage.open(name) as file, (root / copies[-1]).open("wb") as copy:
            shutil.copyfileobj(file, copy)
    what = {"item": stimulus.item.name, "condition": stimulus.condition, "copies": copies}
    return {**what, **stimulus.item.recipe, **stimulus.content}


def in_order(value: Any) -> Any:
    """Postgres stores JSON keys in an order of its own. Sorting them makes an export the same on either database."""
    return json.loads(json.dumps(value, sort_keys=True))


def copy_thumbnail(root: Path, item: Row) -> Row:
    """The item's row, with its thumbnail now inside the export."""
    if not item["thumbnail"] or not default_storage.exists(item["thumbnail"]):
        return item | {"thumbnail": None}
    path = f"materials/thumbnails/{Path(item['thumbnail']).name[:16]}.png"
    with default_storage.open(item["thumbnail"]) as file:
        (root / path).write_bytes(file.read())
    return item | {"thumbnail": path}


def write_json(path: Path, document: Any) -> None:
    path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
