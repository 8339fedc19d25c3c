"""Stimulus review: every item with all its conditions and its answer key, and the rejection of clips."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from studies.errors import StudyError
from studies.models import Item, Pool, Protocol, Stimulus, Study
from studies.models.protocols import ON_PAGES
from studies.protocols.content import SEQUEL, Content, Provenance, Span, Swatch
from studies.protocols.frozen import frozen, thaw
from studies.protocols.views import BARE, parted
from studies.questions import AskedQuestion
from studies.services import drafts, publish
from studies.sources.games.rejections import Rejections, replaced
from studies.storage.files import scratch
from studies.studyfile.conditions import cell_name
from studies.studyfile.forms import written_questions
from studies.tasks import Scene, Task
from studies.tasks.choosing import OptionTask


@dataclass(frozen=True)
class Reviewed:
    pk: int
    name: str
    clips: str
    question: str
    answers: list[str]  # all that are right in any block that shows it; none where nothing is right or wrong
    stability: float | None
    stimuli: list[tuple[int, str, Content]]  # with their key and caption
    spans: tuple[Span, ...]  # those that can be replaced
    questions: Sequence[tuple[str, tuple[str, ...]]] = ()  # those of its blocks, each with its keys for this item
    sides: tuple[str, ...] = ()  # what to call each, if it has several

    @property
    def moving(self) -> bool:
        return any(content.seconds for _, _, content in self.stimuli)


@dataclass(frozen=True)
class Rejection:
    clips: str
    key: str
    reason: str
    span: Span | None
    was: Item | None  # in the protocol that it was rejected from
    by: Item | None
    page: int  # of Review, on which `by` stands
    idle: bool  # whether it is known to change nothing


def rejections(protocol: Protocol, page_items: int) -> list[Rejection]:
    if not protocol.rejected:
        return []
    places, noted, now = (
        Rejections.of(protocol).places,
        replaced(protocol),
        list(items(protocol).prefetch_related(None)),
    )
    every = _by_moment(Item.objects.filter(protocol__study=protocol.study_id).order_by("-pk"))
    earlier = {key: item for (_, key), item in every.items()}  # for a set that has been renamed since
    current, found = _by_moment(now), []
    for clips, reasons in protocol.rejected.items():
        for key, reason in reasons.items():
            note = noted.get(clips, {}).get(key)
            by, span = current.get((clips, (note or {}).get("by", ""))), places[key].was if key in places else None
            page = now.index(by) // page_items + 1 if by else 1
            was = every.get((clips, key), earlier.get(key))
            found.append(Rejection(clips, key, reason, span, was, by, page, note is None))
    return found


def moments(protocol: Protocol) -> list[tuple[str, str]]:
    """Each one's clip set and key."""
    return list(_by_moment(items(protocol).prefetch_related(None)))


def _by_moment(some: Iterable[Item]) -> dict[tuple[str, str], Item]:
    spans = ((item, span) for item in some for span in Provenance.model_validate(item.recipe).spans)
    return {(item.deck.rpartition("/")[2], span.key): item for item, span in reversed(list(spans))}


def items(protocol: Protocol) -> QuerySet[Item]:
    return protocol.items.exclude(deck__startswith=ON_PAGES).order_by("pk").prefetch_related("stimuli")


def describe(item: Item) -> Reviewed:
    study, scene = frozen(item.protocol_id).study, Scene.model_validate(item.scene)
    blocks, recipe = (
        [trials for trials in study.blocks if trials.deck == item.deck],
        Provenance.model_validate(item.recipe),
    )
    task, clips = blocks[0].asking, study.clips[blocks[0].clips]
    answers = [answer for trials in blocks for answer in trials.asking.reviewed_answers(scene)]
    order = {cell_name(cell): place for place, cell in enumerate(study.cells())}
    stimuli = sorted(item.stimuli.all(), key=lambda one: _place(one, order))
    forms = [written_questions(study, one, cell, item.name, scene) for one in blocks for cell in study.cells()]
    return Reviewed(
        pk=item.pk,
        name=item.name,
        clips=blocks[0].clips,
        question=scene.ask or blocks[0].main.ask or task.question(scene),
        answers=list(dict.fromkeys(answers)),
        stability=recipe.stability,
        stimuli=[(one.pk, _caption(one, task, scene), Content.model_validate(one.content)) for one in stimuli],
        spans=recipe.spans if clips.replaceable else (),
        sides=scene.options if task.flips else task.titles,  # participants' letters change sides
        questions=list(dict.fromkeys((asked.ask, tuple(_keys(asked))) for form in forms for asked in form)),
    )


def _keys(asked: AskedQuestion) -> Iterator[str]:
    names = getattr(asked.question, "options", {})  # an agent goes by its label, since sides change
    if asked.answer:
        yield "Answer: " + asked.question.joiner.join(names.get(one, one) for one in asked.answer)
    if asked.points:
        yield "Points: " + ", ".join(f"{names.get(one, one)} {worth:g}" for one, worth in asked.points.items())


def _place(stimulus: Stimulus, order: Mapping[str, int]) -> tuple[int, bool, int]:
    """By condition, with what is seen first in front. The sequel comes last."""
    cell, view = parted(stimulus.condition)
    return len(order) if view == cell_name(SEQUEL) else order[cell], view != BARE, stimulus.pk


def _caption(stimulus: Stimulus, task: Task, scene: Scene) -> str:
    (cell, view), content = parted(stimulus.condition), Content.model_validate(stimulus.content)
    words = ["the sequel" if view == cell_name(SEQUEL) else cell, *["while covered"] * (view == BARE)]
    words += [f"why not {content.foil}"] if content.foil else []
    if content.advice and isinstance(task, OptionTask):
        label = next(one.label for one in task.choices(scene, False) if one.value == content.advice)
        merit = "right " if content.advice in task.right_answers(scene) else "wrong " * bool(task.key(scene))
        words.append(f"{merit}advice: {label}")
    return ", ".join([*words, *[f"variant {stimulus.variant}"] * bool(stimulus.variant)])


def legend(protocol: Protocol) -> list[Swatch]:
    return frozen(protocol.pk).legend(())


def may_reject(study: Study) -> bool:
    """The report says that clips were replaced before the study opened."""
    return not study.participants.filter(pool=Pool.REAL).exists()


def reject(study: Study, protocol: Protocol, reasons: Mapping[tuple[str, str], str]) -> list[str]:
    """Makes a protocol in which the next candidates stand in for these moments, which are named by clip set and key.
    Returns their items' names."""
    known = {(one.clips, span.key): one.name for one in map(describe, items(protocol)) for span in one.spans}
    if not reasons:
        raise StudyError("write a reason beside each clip that is to be replaced")
    if not reasons.keys() <= known.keys():
        raise StudyError("the clips have changed since you opened this page. Please look again")
    rejected = {clips: dict(keys) for clips, keys in protocol.rejected.items()}
    for (clips, key), reason in reasons.items():
        rejected.setdefault(clips, {})[key] = reason
    _refreeze(study, protocol, rejected)
    return [known[moment] for moment in reasons]


def take_back(study: Study, protocol: Protocol, clips: str, key: str) -> str:
    """Undoes a rejection, and returns the reason that had been given."""
    rejected = {name: dict(keys) for name, keys in protocol.rejected.items()}
    if (reason := rejected.get(clips, {}).pop(key, None)) is None:
        raise StudyError("that clip is no longer rejected")
    _refreeze(study, protocol, {name: keys for name, keys in rejected.items() if keys})
    return reason


def _refreeze(study: Study, protocol: Protocol, rejected: publish.Rejected) -> None:
    """From the protocol itself, so that no half-done edit slips in."""
    if not may_reject(study):
        raise StudyError("the main study has begun, so its clips can no longer be replaced")
    with scratch() as folder:
        drafts.write_out(protocol, folder)
        drafts.propose(study, replace(thaw(protocol), folder=folder.resolve()), rejected)
