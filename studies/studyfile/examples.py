"""What `{{example}}` shows: an item that no block has, planned as if a further block showed it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from studies.clip_sets import Deck, Materials, Source
from studies.errors import StudyError
from studies.kinds.keys import STORED, Problem
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import FlowStep, Trials
from studies.studyfile.study import Entry, StudyFile
from studies.texts.markup import example_lines

OWN_SET = "example"  # a clip set of this name that no block uses is the example
ANY_CLIP = "rate-clip"  # the task that asks least of its clips


@dataclass
class Examples:
    study: StudyFile  # with the further clip sets and blocks
    blocks: dict[tuple[int, Cell], Trials] = field(default_factory=dict)  # by a page's entry, and a cell that reads it
    problems: list[Problem] = field(default_factory=list)

    @property
    def decks(self) -> set[str]:
        return {trials.deck for trials in self.blocks.values()}


def find_examples(study: StudyFile, materials: Materials) -> Examples:
    """The example is of the kind that the person sees next. The study's own items stay what they were without it."""
    found, clips, steps = Examples(study), dict(study.clips), {}
    for entry in _pages(study, materials.texts):
        for cell in (cell for cell in study.cells() if study.applies(entry.step, cell)):
            try:
                name, clips[name], trials = _example(study, materials, entry, cell)
            except StudyError as error:
                found.problems.append((entry.path, str(error)))
                break
            found.blocks[entry.index, cell] = trials
            steps[trials.deck, cell] = FlowStep.model_construct(trials=trials, only=cell)
    if steps:
        parts = {key: getattr(study, key) for key in StudyFile.model_fields}
        parts.update(clips=clips, flow=(*study.flow, *steps.values()))
        found.study = StudyFile.model_construct(**parts)
    return found


def _pages(study: StudyFile, texts: Mapping[str, str]) -> list[Entry]:
    pages = (entry for entry in study.entries if not entry.step.consent)
    return [entry for entry in pages if any(example_lines(texts.get(entry.step.text_file or "", "")).values())]


def _example(study: StudyFile, materials: Materials, page: Entry, cell: Cell) -> tuple[str, Source, Trials]:
    in_turn = (*study.entries[page.index :], *reversed(study.entries[: page.index]))
    like = next((one.step.trials for one in in_turn if one.step.trials and study.applies(one.step, cell)), None)
    if OWN_SET in study.clips and all(trials.clips != OWN_SET for trials in study.blocks):
        name, source = OWN_SET, study.clips[OWN_SET]
    elif like:
        name = f"{like.clips}-{OWN_SET}"
        while name in study.clips:
            name += "-"
        source = study.clips[like.clips].example(Deck(like.clips, like.asking, (), materials), [*study.clips.values()])
        if first := study.clips[like.clips].first_named:
            source = source.model_copy(update={"first_named": f"{first}-{OWN_SET}"})
    else:
        raise StudyError(f"{{{{example}}}} needs a block of trials to go by, or a clip set named `{OWN_SET}`")
    keys = {"task": ANY_CLIP}
    fits = like and like.asking.arrangement in source.arrangements
    if like and fits and not list(source.block_problems(Deck(name, like.asking, (), materials))):
        keys = {"task": like.task, **like.parameters}
    return name, source, Trials.model_validate(keys | {"clips": name}, context=STORED)
