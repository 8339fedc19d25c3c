"""Makes a study of a pack. It is checked like any study file, and its stimuli are used as they are."""

import shutil
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

import agents
from agents import catalog
from studies.errors import StudyError
from studies.models import Item, Membership, PlayedGame, Protocol, Role, Stimulus, Study
from studies.models.protocols import ON_PAGES
from studies.outputs.packs.archive import extract
from studies.outputs.packs.contents import Index, stimulus_key
from studies.protocols.content import SEQUEL
from studies.protocols.history import audit
from studies.protocols.views import MARK
from studies.services.folders import place
from studies.services.publish import protocol_hash
from studies.storage import hashes
from studies.storage.files import agent_file, scratch
from studies.studyfile import Bundle, check, packed_agents
from studies.studyfile.conditions import cell_name
from studies.studyfile.loading import FILE_NAME


def unpack(path: Path, owner: User | None = None) -> Protocol:
    """The new study's protocol, which is ready and not launched."""
    with scratch() as folder:
        index = extract(path, folder)
        bundle = _checked(index, folder)
        _check_items(index, bundle)
        _refuse_taken(bundle.slug)
        files = {name: name for name in index.shown | set(index.uploads.values())}
        files |= {agent_file(agent.card.fingerprint): agent.file for agent in index.agents.values()}
        for name, packed in files.items():
            hashes.keep(name, folder / packed)
    with transaction.atomic():
        _refuse_taken(bundle.slug)
        protocol = _write(index, Study.objects.create(slug=bundle.slug))
        if owner:
            Membership.objects.create(study=protocol.study, user=owner, role=Role.OWNER)
        actor = owner.username if owner else audit.COMMAND_LINE
        audit.record(actor, f"Imported protocol {protocol.hash[:12]} from a study pack.", protocol.study)
    return protocol


def _checked(index: Index, folder: Path) -> Bundle:
    study, named = folder / "study", folder / "named"
    named.mkdir()
    try:
        for name, text in index.texts.items():
            if name not in index.uploads:  # a workbook is both
                _prepared(study, name).write_text(text, encoding="utf-8")
        for name, packed in index.uploads.items():
            _prepared(study, name).hardlink_to(folder / packed)
    except (FileExistsError, NotADirectoryError, IsADirectoryError):
        raise StudyError("the pack is damaged: two of its study's files share a name") from None
    for agent in index.agents.values():
        if not catalog.NAME.fullmatch(agent.card.name.lower()):
            raise StudyError(f"the pack is damaged: {agent.card.name[:60]!r} cannot name an agent")
        # Loading proves the fingerprint, under which the file will be stored for all studies.
        loaded = agents.load(Path(shutil.copy(folder / agent.file, named / f"{agent.card.name}{catalog.SUFFIX}")))
        if (loaded.fingerprint, loaded.spec) != (agent.card.fingerprint, agent.card.spec):
            raise StudyError(f"the pack is damaged: its agent {agent.card.name!r} is not the one on its card")
    bundle = check(index.source, study / FILE_NAME, named, defaults=index.defaults, frozen=True)
    needed = (bundle.texts, set(bundle.cards), set(bundle.own_files))
    if (
        needed != (index.texts, set(index.agents), set(index.uploads))
        or any(not file.startswith("uploads/") for file in index.uploads.values())
        or protocol_hash(bundle, index.uploads, index.rejected) != index.hash
    ):
        raise StudyError("the pack is damaged: its protocol has been changed since it was frozen")
    return bundle


def _prepared(folder: Path, name: str) -> Path:
    if (path := place(folder, name)).parent == folder / packed_agents.FOLDER:  # its fingerprint would go unproved
        raise StudyError(f"the pack is damaged: {name[:60]} is no file of a study")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _check_items(index: Index, bundle: Bundle) -> None:
    """Every trial that anyone can be given has its one stimulus."""
    wanted = {
        (trials.deck, position, stimulus_key(cell_name(cell), variant))
        for trials in bundle.study.blocks
        for (position, cell), variants in bundle.variants(trials).items()
        for variant in variants
    }
    if bundle.page_files or any(item.deck.startswith(ON_PAGES) for item in index.items):
        wanted |= _on_pages(bundle)
    found = [(item.deck, item.position, condition) for item in index.items for condition in item.stimuli]
    # Practice has sequels unless an earlier release drew it. A part that names the sequel cannot do without.
    needed = {trials.deck for trials in bundle.study.blocks if trials.needs_sequel}
    sequels = {(deck, position) for deck, position, key in found if key.startswith(cell_name(SEQUEL))}
    found = [one for one in found if MARK not in one[2]]
    contents = [content for item in index.items for content in item.stimuli.values()]
    if (
        sorted(found) != sorted(wanted)
        or any(deck in needed and (deck, position) not in sequels for deck, position, _ in wanted)
        or len({(item.deck, item.name) for item in index.items if item.stimuli}) < len(index.items)
        or not all(content.sides and all(side.panels for side in content.sides) for content in contents)
        or not all(name.startswith("stimuli/") for name in index.shown)
    ):
        raise StudyError("the pack is damaged: its stimuli do not fit its study file")


def _on_pages(bundle: Bundle) -> set[tuple[str, int, str]]:
    """The pictures and examples of its pages."""
    return {(ON_PAGES, position, cell_name(())) for position in range(len(bundle.page_files))} | {
        (ON_PAGES + trials.deck, 0, stimulus_key(cell_name(cell), variant))
        for (_, cell), trials in bundle.examples.blocks.items()
        for variant in bundle.with_examples.variants(trials)[0, cell]
    }


def _refuse_taken(slug: str) -> None:
    if Study.objects.filter(slug=slug).exists() or (settings.STUDIES_FOLDER / slug).exists():
        raise StudyError(f"there is already a study named {slug!r} here, and a pack's study keeps its name")


def _write(index: Index, study: Study) -> Protocol:
    protocol = Protocol.objects.create(
        study=study,
        state=Protocol.State.READY,
        from_pack=True,
        agents={name: agent.card.model_dump(mode="json", exclude={"path"}) for name, agent in index.agents.items()},
        **index.model_dump(
            mode="json", include={"hash", "source", "texts", "uploads", "rejected", "defaults", "findings"}
        ),
    )
    PlayedGame.objects.bulk_create(PlayedGame(protocol=protocol, recording=game.model_dump()) for game in index.games)
    items = Item.objects.bulk_create(
        Item(protocol=protocol, **item.model_dump(mode="json", exclude={"stimuli"})) for item in index.items
    )
    Stimulus.objects.bulk_create(
        Stimulus(item=item, condition=condition, variant=variant, content=content.model_dump(mode="json"))
        for item, packed in zip(items, index.items, strict=True)
        for key, content in packed.stimuli.items()
        for condition, _, variant in [key.partition("/")]
    )
    return protocol
