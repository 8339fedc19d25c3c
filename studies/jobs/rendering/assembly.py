"""Takes a protocol from `rendering` to `ready`: queues the jobs that can start, and at last writes its items."""

import logging
from dataclasses import asdict
from functools import partial
from importlib.metadata import version

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from agents.errors import AgentError
from agents.recording import Recording
from studies.errors import StudyError, unknown
from studies.jobs.queue import UNFINISHED
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.keeping import Inputs, Kept
from studies.jobs.rendering.page_plan import page_items, set_apart
from studies.jobs.rendering.timing import time_items
from studies.jobs.rendering.work import FilesAwaited, Waiting, Work, each
from studies.models import Item, Job, PlayedGame, Protocol, Stimulus
from studies.protocols.content import DraftItem, Remarks
from studies.protocols.frozen import thaw
from studies.protocols.published import published
from studies.studyfile import StudyFile
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import Trials
from studies.studyfile.parts import CLIP

log = logging.getLogger(__name__)
SOFTWARE = ("secondguess", "ale-py", "torch", "av", "numpy", "Django")


def unfinished() -> QuerySet[Protocol]:
    return Protocol.objects.filter(state=Protocol.State.RENDERING)


def advance_all() -> None:
    for protocol in unfinished().only("pk"):
        # Planning reads every job, so it waits for the last of a batch.
        if (
            protocol.jobs.filter(state=Job.State.FAILED).exists()
            or not protocol.jobs.filter(state__in=UNFINISHED).exists()
        ):
            advance(protocol.pk)


def advance(pk: int) -> None:
    if (protocol := unfinished().filter(pk=pk).first()) is None:
        return
    rendering = Protocol.objects.filter(pk=pk, state=Protocol.State.RENDERING)
    if failed := protocol.jobs.filter(state=Job.State.FAILED).first():
        rendering.update(state=Protocol.State.FAILED, error=failed.error)
        Job.objects.filter(protocols=pk, state=Job.State.QUEUED).exclude(protocols__state="rendering").delete()
        return
    findings = Remarks()
    try:
        items = _plan(protocol, findings)
        _check_headings(thaw(protocol).study, items)
    except Waiting:
        return
    except FilesAwaited as error:
        rendering.update(state=Protocol.State.FAILED, error=str(error), findings={"awaited": error.awaited})
        return
    except (StudyError, AgentError) as error:
        rendering.update(state=Protocol.State.FAILED, error=str(error))
        return
    except DatabaseError:
        raise
    except Exception as error:  # left to rise, it would end one worker after another, and nobody would be told
        log.exception("planning protocol %s failed", pk)
        rendering.update(state=Protocol.State.FAILED, error=f"{type(error).__name__}: {error}")
        return
    with transaction.atomic():
        # Of two workers that got this far, only one finds the protocol still rendering.
        if rendering.update(state=Protocol.State.READY, findings=asdict(findings)):
            _write(protocol, items)


def _plan(protocol: Protocol, findings: Remarks) -> list[DraftItem]:
    """An amendment that changes nothing that is shown keeps every stimulus. Any other gets all of them from today's
    code, so that its conditions look alike. Each source plans all its decks at once, since they may share jobs."""
    inputs, before = Inputs.of(protocol), published(protocol.study)
    kept = Kept(before, inputs)
    if before and (items := kept.everything(findings)) is not None:
        protocol.jobs.add(*before.jobs.filter(state=Job.State.DONE).values_list("pk", flat=True))
        return items
    rendering, study = Rendering(inputs.bundle, protocol, Work(protocol), findings, kept), inputs.bundle.study
    findings.software = {name: version(name) for name in SOFTWARE}
    plans: dict[str, list[Trials]] = {}
    for trials in list({trials.deck: trials for trials in reversed(study.blocks)}.values())[::-1]:
        plans.setdefault(study.clips[trials.clips].plan, []).append(trials)
    parts = [partial(import_string(plan), rendering, blocks) for plan, blocks in plans.items()]
    planned = each(lambda part: part(), [*parts, partial(page_items, rendering)])
    items = set_apart(rendering.bundle.example_decks, [item for some in planned for item in some])
    time_items(rendering, items)
    return items


def _check_headings(study: StudyFile, items: list[DraftItem]) -> None:
    """Only rendering tells the headings of a method's panels."""
    for trials in (trials for trials in study.blocks if any(part.panels for part in trials.parts)):
        contents = (content for item in items if item.deck == trials.deck for content in item.stimuli.values())
        known = {str(panel.heading) or CLIP for one in contents for side in one.sides for panel in side.panels}
        for heading in (heading for part in trials.parts for heading in part.panels):
            if heading.casefold() not in map(str.casefold, known):
                raise StudyError(f"`panels` in the block {trials.block!r}: {unknown('panel', heading, sorted(known))}")


def _write(protocol: Protocol, drafts: list[DraftItem]) -> None:
    united: dict[tuple[str, str], list[DraftItem]] = {}
    for draft in drafts:
        united.setdefault((draft.deck, draft.name), []).append(draft)
    items = Item.objects.bulk_create(_item(protocol, variants) for variants in united.values())
    Stimulus.objects.bulk_create(
        Stimulus(item=item, condition=cell_name(cell), variant=draft.variant, content=content.model_dump(mode="json"))
        for item, variants in zip(items, united.values(), strict=True)
        for draft in variants
        for cell, content in draft.stimuli.items()
    )
    games = _longest({game for draft in drafts for game in draft.games})
    PlayedGame.objects.bulk_create(PlayedGame(protocol=protocol, recording=game.model_dump()) for game in games)


def _longest(games: set[Recording]) -> list[Recording]:
    """Without those that are only the beginning of another."""
    kept: list[Recording] = []
    for game in sorted(games, key=lambda one: (-len(one), one.key(len(one)))):
        if not any(other.seed == game.seed and other.key(len(game)) == game.key(len(game)) for other in kept):
            kept.append(game)
    return kept


def _item(protocol: Protocol, variants: list[DraftItem]) -> Item:
    first, spans = variants[0], dict.fromkeys(span for draft in variants for span in draft.recipe.spans)
    return Item(
        protocol=protocol,
        deck=first.deck,
        position=first.position,
        name=first.name,
        scene=first.scene.model_dump(mode="json"),
        recipe=first.recipe.model_copy(update={"spans": tuple(spans)}).model_dump(mode="json"),
        thumbnail=next(filter(None, (draft.thumbnail for draft in variants)), ""),
    )
