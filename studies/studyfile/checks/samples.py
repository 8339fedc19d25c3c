"""Mistakes and warnings about a block's `sample`, `strata` and share of a `split`, and about its stimuli's variants."""

from collections import Counter
from collections.abc import Iterator

from analysis.plan.untestable import untestable
from studies.errors import unknown
from studies.kinds.keys import Path, Problem
from studies.studyfile.bundle import Bundle
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import Trials


def sample_problems(bundle: Bundle, trials: Trials, path: Path) -> Iterator[Problem]:
    items, columns = len(bundle.scenes(trials)), bundle.columns(trials)
    if shares := len(bundle.study.clips[trials.clips].split):
        if any(len(bundle.scenes(other)) != items for other in bundle.study.blocks if other.clips == trials.clips):
            yield ("clips", trials.clips, "split"), "its blocks' tasks make different items of it, so it has no shares"
        elif items % shares:
            yield ("clips", trials.clips, "split"), f"{items} items cannot be divided equally among {shares} blocks"
    if trials.sample is None:
        if trials.strata is not None:
            yield (*path, "strata"), "`strata` needs `sample`, the number of items that one person gets"
    elif trials.sample > items:
        yield (*path, "sample"), f"the clip set {trials.clips!r} has {items} items, so nobody can get {trials.sample}"
    elif trials.strata is None:
        return
    elif not columns:
        yield (*path, "strata"), f"the items of {trials.clips!r} have no {trials.strata!r}, nor any other column"
    elif trials.strata not in columns:
        yield (*path, "strata"), unknown("column", trials.strata, columns)
    elif "" in (values := columns[trials.strata]):
        name = bundle.study.clips[trials.clips].item_names(bundle.deck(trials), bundle.condition(trials, ()))
        yield (*path, "strata"), f"the item {name[values.index('')]!r} has no {trials.strata}"
    else:
        sizes = Counter(values)
        (each, left), (smallest, count) = divmod(trials.sample, len(sizes)), sizes.most_common()[-1]
        if left:
            yield (*path, "sample"), f"{trials.strata} has {len(sizes)} values, so `sample` must be a multiple of that"
        elif each > count:
            yield (*path, "sample"), f"this takes {each} items of each {trials.strata}, and {smallest!r} has {count}"


def variant_problems(bundle: Bundle, trials: Trials, path: Path) -> Iterator[Problem]:
    study, variants = bundle.study, bundle.variants(trials)
    if any(any(names) for names in variants.values()):
        for place, factor in enumerate(study.conditions):
            if factor.name == "variant":
                yield ("conditions", place, "name"), "'variant' is a column of the export where clips have variants"
    clips, deck = study.clips[trials.clips], bundle.deck(trials)
    names = {condition.levels: clips.item_names(deck, condition) for condition in deck.conditions}
    for place, part in enumerate(trials.all_parts):
        key = ("parts", place) if place < len(trials.parts) else ("reveal",)
        for position, cell in () if part.sequel else variants:
            cells = [study.shown(one, cell) for one in (part, trials)]
            (here, main), shown = (variants.get((position, one), []) for one in cells), [*map(cell_name, cells)]
            if any(here) and main and here != main:
                problem = f"shows the variant that was just seen, so {shown[0]!r} needs those of {shown[1]!r}, or none"
            elif here and main and clips.finds_answers(deck) and names[cells[0]] != names[cells[1]]:
                problem = f"shows one moment throughout a trial, and {shown[0]!r} has other moments than {shown[1]!r}"
            else:
                continue
            yield (*path, *key), f"`{key[0]}` {problem}"
            return


def sample_warnings(bundle: Bundle, trials: Trials) -> Iterator[str]:
    if trials.practice:
        return
    study, strata = bundle.study, Counter(bundle.strata(trials))
    people = study.participants.count // len(study.cells("between" if trials.repeat else None))
    if shares := len(study.clips[trials.clips].split):
        if study.participants.count % (cycle := shares * len(study.cells())):
            yield (
                f"the items of {trials.clips!r} fall equally often in each block and condition only if the number of "
                f"participants is a multiple of {cycle}"
            )
        if people < 2 * shares:
            yield (
                f"an item of {trials.block!r} is seen by {people / shares:.1f} people under each condition. The "
                "default test needs 2 to treat items as random. Raise `participants`"
            )
    if trials.sample:
        if len(set(strata.values())) > 1:
            yield (
                f"the strata of {trials.block!r} have {min(strata.values())} to {max(strata.values())} items, so "
                "those of a small one are seen more often"
            )
        if (views := people * trials.sample / len(strata) / max(strata.values())) < 2:
            yield (
                f"an item of {trials.block!r} is seen by {views:.1f} people under each condition. The default test "
                "needs 2 to treat items as random. Raise `sample` or `participants`, or use fewer items"
            )
    elif (most := max(map(len, bundle.variants(trials).values()), default=0)) > max(people, 1):
        yield f"{trials.block!r} has {most} variants of a clip that {people} people see, so nobody gets some of them"


def untestable_warnings(bundle: Bundle) -> Iterator[str]:
    study, counts = bundle.study, {}
    for trials in study.blocks:
        variants, items = bundle.variants(trials), range(len(bundle.scenes(trials)))
        for cell in study.cells():
            shown = study.shown(trials, cell)
            counts[trials.block, cell_name(cell)] = [len(variants.get((item, shown), ())) for item in items]
    yield from untestable(study.analysis, bundle.outline(), counts)
