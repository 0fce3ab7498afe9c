"""A column's cells as Arrow's text, which needs no Python object for each of millions."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.io import runs

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_PART_ROWS = 2**16
_MANY_ROWS = 1000  # from which finding their runs pays


def in_parts(column: pd.Series) -> Iterator[pa.LargeStringArray]:
    """The cells as they are written, or null, in parts that fit the processor's cache."""
    for chunk in column.array.astype(TEXT, copy=False).__arrow_array__().chunks:
        for start in range(0, len(chunk), _PART_ROWS):
            yield chunk.slice(start, _PART_ROWS)


def characters(part: pa.LargeStringArray) -> tuple[bytes, np.ndarray]:
    """The cells' UTF-8 end to end, and where in it each starts, followed by the last one's end."""
    _, offsets, content = part.buffers()
    edges = np.frombuffer(offsets, np.int64)[part.offset : part.offset + len(part) + 1]
    return content[edges[0] : edges[-1]].to_pybytes(), edges - edges[0]


def holds(column: pd.Series, text: str = "") -> bool:
    """Whether the cells, end to end, hold this text, or any at all. Numbers hold none."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    contents = (characters(part)[0] for part in in_parts(column))
    return any(content and text.encode() in content for content in contents)


def comparable(column: pd.Series) -> Any:
    """An array that is quick to compare, and whose values are equal where the cells are."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes
    if column.dtype == TEXT:
        return column.array
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return column.to_numpy()
    return pd.factorize(column)[0]


def factorize(column: pd.Series) -> tuple[np.ndarray, list]:
    """As ``pd.factorize``. Labels come in runs, and a comparison costs less than a hash."""
    if len(column) < _MANY_ROWS:
        codes, values = pd.factorize(column.to_numpy(object))
        return codes, values.tolist()
    starts = runs.starts_of([comparable(column)])
    codes, values = pd.factorize(column.iloc[starts])
    return runs.spread(codes.astype(np.int32), starts, len(column)), values.tolist()


def groups_of(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A number for each combination of those of the columns that it has, by first appearance."""
    keys = [comparable(table[name]) for name in names if name in table]
    return runs.numbered(keys) if keys else np.zeros(len(table), np.int64)


def as_text(values: Any) -> Any:
    """Coded labels as pandas' usual text, converting each label once. Other arrays stay as they are."""
    if isinstance(values, pd.Categorical):
        return pd.Series(values.categories.tolist()).array.take(values.codes)
    return values
