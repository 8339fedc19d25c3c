"""Finds columns whose values repeat as people's codes do, whatever their names.

Ages, countries and ratings repeat too, but at random. So each sign of people is weighed by the chance that it would
appear in a table of one row a person.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import bdtrc, gammaln

CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_])[\w@.-]+|[^\W\d]+ \d+")  # p07, 5f3a9c, Person 7
NUMBER = re.compile(r"\d+")
NAME = re.compile(r"[^\W\d][\w@.'-]*( [\w.'-]+)?")
FEWEST, MANY = 4, 8  # fewer than MANY different values may be a rating scale or another factor
STRONG, WEAK = 0.001, 0.02  # the chances below which a sign counts alone, and beside another


def like_people(columns: Mapping[str, pd.Series], cells: pd.Series, rows_have_ids: bool) -> list[str]:
    """The likeliest first. `columns` are categorical, and `cells` numbers each row's condition."""
    table = np.column_stack([cells, *(values.cat.codes for values in columns.values())])
    ties = np.array([_tie(column) for column in table.T])
    found = {}
    for name, values in columns.items():
        given, counts = values.notna().to_numpy(), values.value_counts()
        if not FEWEST <= len(counts) < given.sum() or given.mean() < 0.5 or not (look := _look(counts.index)):
            continue
        # Screen sizes are written like codes too, but a few of them fill most rows.
        obvious = look == "codes" and len(counts) >= 12 and counts.max() <= 3 * counts.median()
        if not obvious and (counts > 1).mean() < 0.6:
            continue
        who, rows = values.cat.codes.to_numpy(int)[given], table[given]
        if _decides(rows[:, 0], who):  # another spelling of the conditions
            continue
        nested, together = _nested(who, rows[:, 0]), _together(who)
        first, second, *_ = sorted([nested, together, _even(counts), _numbered(who, rows, ties)])
        if look == "codes" and len(counts) > FEWEST:
            enough = obvious or first < STRONG or second < WEAK
        elif len(counts) >= MANY:
            enough = first < STRONG and (look == "serial numbers" or second < WEAK)
        else:
            enough = together < STRONG and second < WEAK and not rows_have_ids
        if enough:
            found[name] = (nested < WEAK, look == "codes", together < WEAK, len(counts))
    return sorted(found, key=found.__getitem__, reverse=True)


def _look(values: pd.Index) -> str:
    """Empty for what names nobody: decimals, negative numbers, dates and sentences."""
    codes, numbers, names = (np.mean([bool(kind.fullmatch(v)) for v in values]) for kind in (CODE, NUMBER, NAME))
    if max(codes + numbers, names) < 0.9:
        return ""
    if codes > 0.5:
        return "codes"
    # People are numbered from 1, or with long numbers. Ages and sums of ratings start in between.
    return (
        "serial numbers"
        if numbers > 0.5 and not 1 < min(map(float, filter(NUMBER.fullmatch, values))) < 100
        else "other"
    )


def _decides(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether rows that agree in the one always agree in the other."""
    return len(np.unique(one * (other.max() + 1) + other)) == len(np.unique(one))


def _tie(codes: np.ndarray) -> float:
    """The chance that two rows have the same value."""
    counts = np.unique(codes, return_counts=True)[1]
    return float((counts * (counts - 1)).sum() / max(len(codes) * (len(codes) - 1), 1))


# The signs. Each gives its chance, or 1 where it is absent.


def _nested(who: np.ndarray, cells: np.ndarray) -> float:
    """Each value has only one condition."""
    shares = np.bincount(cells) / len(cells)
    return float((shares ** np.bincount(who)[:, None]).sum(axis=1).prod()) if _decides(who, cells) else 1


def _together(who: np.ndarray) -> float:
    """The rows of a value mostly follow each other."""
    same = int((who[1:] == who[:-1]).sum())
    return float(bdtrc(same - 1, len(who) - 1, _tie(who))) if same >= 0.6 * (len(who) - who.max() - 1) else 1


def _even(counts: pd.Series) -> float:
    """Most values have the same number of rows. By chance, a value's further rows would follow Poisson's law."""
    further = counts[counts > 1].mode().max() - 1
    alike = int((counts == further + 1).sum())
    hit = np.exp(further * np.log(further) - further - gammaln(further + 1))
    return float(bdtrc(alike - 2, len(counts) - 1, hit)) if 2 * alike > len(counts) else 1


def _numbered(who: np.ndarray, table: np.ndarray, ties: np.ndarray) -> float:
    """Among the rows of one value, the condition or another column, such as the trial, is never the same twice."""
    counts = np.bincount(who)
    chances = np.exp(-(counts * (counts - 1) / 2).sum() * ties)
    chances[1:] *= 10 * len(ties)  # any of them would do
    # The rows of one value rule most columns out quickly.
    possible = np.diff(np.sort(table[who == counts.argmax()], axis=0), axis=0).all(axis=0) & (chances < WEAK)
    fitting = (at for at in np.flatnonzero(possible) if len(np.unique(table[:, at] * len(counts) + who)) == len(who))
    return min((float(chances[at]) for at in fitting), default=1)
