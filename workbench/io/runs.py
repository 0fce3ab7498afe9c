"""Group and sort rows by their runs of equal labels, of which a table has far fewer than rows."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd


def changes(values: Any) -> np.ndarray:
    """Whether each value of an array differs from the one before it. The first does."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def starts_of(keys: Sequence[Any]) -> np.ndarray:
    """The rows at which any of these arrays changes."""
    return np.flatnonzero(reduce(np.logical_or, map(changes, keys)))


def lengths_of(starts: np.ndarray, rows: int) -> np.ndarray:
    """How many of the rows each run has."""
    return np.concatenate([starts[1:], [rows]]) - starts


def spread(of_runs: np.ndarray, starts: np.ndarray, rows: int) -> np.ndarray:
    """Each run's value for each of its rows."""
    return of_runs.repeat(lengths_of(starts, rows))


def numbered(keys: Sequence[Any]) -> np.ndarray:
    """A number for each combination of these arrays' values, by first appearance."""
    starts = starts_of(keys)
    numbers = np.zeros(len(starts), np.int64)
    for key in keys:
        codes, values = pd.factorize(key.take(starts))  # a missing value has the code -1
        numbers, _ = pd.factorize(numbers * (len(values) + 1) + codes)
    return spread(numbers, starts, len(keys[0]))


def ranked(keys: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each combination of these numbers, in their order. The first key counts most."""
    starts = starts_of(keys)
    order = np.lexsort([key[starts] for key in reversed(keys)])
    is_new = reduce(np.logical_or, (changes(key[starts[order]]) for key in keys))
    ranks = np.empty(len(starts), np.int64)
    ranks[order] = np.cumsum(is_new) - 1
    return spread(ranks, starts, len(keys[0]))


def first_rows(group: np.ndarray) -> np.ndarray:
    """Where each group first appears, if they are `numbered` in that order."""
    starts = starts_of([group])
    return starts[changes(np.maximum.accumulate(group[starts]))]


def in_order(group: np.ndarray, *times: np.ndarray) -> np.ndarray | slice:
    """The index that sorts rows by group and then by each of the times, keeping ties as they are.

    It is a slice if they are in order already, so that using it copies nothing.
    """
    starts = starts_of([group])
    order: np.ndarray | slice = slice(None)
    if (np.diff(group[starts]) < 0).any():
        by_group = np.argsort(group[starts], kind="stable")
        lengths = lengths_of(starts, len(group))[by_group]
        moves = starts[by_group] - (np.cumsum(lengths) - lengths)
        order = np.arange(len(group)) + moves.repeat(lengths)
    is_first = changes(group[order])[1:]
    in_turn = (time[order] for time in times)
    if all((is_first | (time[1:] >= time[:-1])).all() for time in in_turn):
        return order
    return np.lexsort([*times[::-1], group])  # it sorts by its last key first


def steps_within(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value less the one before it in its group, or NaN for a group's first."""
    order = in_order(group)
    in_turn = np.diff(values[order], prepend=np.nan)
    in_turn[changes(group[order])] = np.nan
    steps = np.empty(len(values))
    steps[order] = in_turn
    return steps


def extremes(which: np.ufunc, group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each numbered group's least or greatest value, by ``np.fmin`` or ``np.fmax``."""
    starts = starts_of([group])
    result = np.full(group[starts].max() + 1, np.nan)
    which.at(result, group[starts], which.reduceat(values, starts))
    return result
