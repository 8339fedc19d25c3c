"""People who were dealt the same variants are alike through them, so they are not so many independent cases."""

import numpy as np

from analysis.stats.layout import CrossedLayout, Groups, distinct, lay_out, linked

NONE = -1  # in place of a variant, or of a group
MAX_GROUP = 0.75  # where one group holds more of a cell's people than this, nothing shows how groups differ


def variant_groups(
    person: np.ndarray, item: np.ndarray, variant: np.ndarray, cell: np.ndarray | None = None
) -> np.ndarray:
    """From trials to a number for each person, which those share who saw the same variant of an item. An item that
    has one variant in a cell has none there, whatever it is named."""
    stimuli = Groups(item) if cell is None else Groups(item, cell)
    dealt = (variant != NONE) & (distinct(variant - NONE, stimuli.of)[stimuli.of] > 1)
    groups = np.full(person.max() + 1, NONE)
    if dealt.any():
        groups[person[dealt]] = linked(person[dealt], Groups(item[dealt], variant[dealt]).of)
    return groups


def by_variant(layout: CrossedLayout, person: np.ndarray, group: np.ndarray, cell: np.ndarray) -> CrossedLayout | None:
    """Of the trials of `layout`: one in which each group stands for one person, so that variants are random however
    few they are. None if items are random, since their variance holds this, or if people do not fall into groups."""
    if not variants_are_the_unit(layout, group):
        return None
    dealt, arm = group != NONE, linked(cell, person)
    if np.ptp(distinct(arm[dealt], Groups(group[dealt]).of)):
        # Variants of one name are paired between different people only if every condition has the same ones.
        group = Groups(group - NONE, arm).of
    grouped = lay_out(np.where(dealt, group, group.max() + 1 + person), None, cell)
    people = distinct(person, grouped.rows.of)
    return None if (people > MAX_GROUP * np.bincount(grouped.cell, people)[grouped.cell]).any() else grouped


def variants_are_the_unit(layout: CrossedLayout, group: np.ndarray) -> bool:
    return not layout.random_items and bool((group != NONE).any())
