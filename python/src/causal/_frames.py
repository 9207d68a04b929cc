"""Data frames, as the Arrow files that the program reads."""

import numbers
import os
import re
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from ._errors import InputError


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...  # noqa: ANN401


class LazyFrame(Protocol):
    def collect(self) -> object: ...


Location: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = pd.DataFrame | ArrowStream | LazyFrame | Location

ROWS_IN_A_BATCH = 1 << 16


def is_frame(value: object) -> bool:
    """Tell a table from a column, which can also be a stream of Arrow's, and may hold a list of names."""
    if isinstance(value, pd.DataFrame) or hasattr(type(value), "collect_schema"):
        return True
    return hasattr(type(value), "__arrow_c_stream__") and not (hasattr(value, "dtype") or hasattr(value, "type"))


def index_of(value: object) -> "pd.Index[Any] | None":
    return value.index if isinstance(value, pd.DataFrame) else None


def write(frame: Any, path: Path, mentions: str) -> None:  # noqa: ANN401
    """Write a table. A level of a pandas index becomes a column if `mentions` has its name."""
    if isinstance(frame, pd.DataFrame):
        table = from_pandas(frame, mentions)
    else:
        table = pa.table(frame.collect() if hasattr(frame, "collect") else frame)
    table = pa.Table.from_arrays([with_levels(column) for column in table.columns], names=table.column_names)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table.unify_dictionaries(), max_chunksize=ROWS_IN_A_BATCH)


def name_of(label: object) -> str:
    if isinstance(label, tuple):
        return "_".join(str(part) for part in label if part != "")
    return str(label)


def from_pandas(frame: pd.DataFrame, mentions: str) -> pa.Table:
    columns = [(name_of(label), column) for label, column in frame.items()]
    taken = {name for name, _ in columns}
    for level, label in enumerate(frame.index.names):
        name = name_of(label)
        # Otherwise a glob would take an identifier for a covariate.
        if label is not None and name not in taken and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", mentions):
            columns.append((name, pd.Series(frame.index.get_level_values(level))))
    if not columns:
        raise InputError("the data frame has no columns")
    return pa.Table.from_arrays([to_arrow(column) for _, column in columns], names=[name for name, _ in columns])


def to_arrow(column: "pd.Series[Any]") -> pa.Array:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(codes, flat(to_arrow(pd.Series(dtype.categories))), mask=codes < 0)
    if isinstance(dtype, pd.SparseDtype):
        return to_arrow(pd.Series(np.asarray(column)))
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        return as_text(column)
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return from_mixture(column)


def flat(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return array.dictionary_decode() if isinstance(array, pa.DictionaryArray) else array


def as_text(column: "pd.Series[Any]") -> pa.Array:
    codes, values = pd.factorize(column)
    return pa.DictionaryArray.from_arrays(codes, pa.array([str(v) for v in values], pa.string()), mask=codes < 0)


def from_mixture(column: "pd.Series[Any]") -> pa.Array:
    """Convert a column of several types. The program judges text as it does any file's."""
    types = set(map(type, column.dropna()))
    if any(issubclass(t, list | tuple | dict | set | np.ndarray | complex | np.complexfloating) for t in types):
        return pa.array([[]] * len(column), pa.list_(pa.null()))  # It is an error only if the study uses it.
    if all(issubclass(t, numbers.Number | np.bool_) for t in types) and types != {int}:
        return pa.array([None if pd.isna(v) else float(v) for v in column], pa.float64())
    return as_text(column)


def with_levels(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Keep a categorical of numbers from being read as amounts. With two levels, that makes no difference."""
    kind = column.type
    if not pa.types.is_dictionary(kind):
        return column
    if pa.types.is_string_view(kind.value_type):  # Arrow cannot unify these.
        return retyped(column, pa.large_string())
    if pa.types.is_integer(kind.value_type) or pa.types.is_floating(kind.value_type):
        return retyped(column, pa.string()) if len(column.drop_null().unique()) > 2 else column
    return column


def retyped(column: pa.ChunkedArray, text: pa.DataType) -> pa.ChunkedArray:
    chunks = [pa.DictionaryArray.from_arrays(chunk.indices, chunk.dictionary.cast(text)) for chunk in column.chunks]
    return pa.chunked_array(chunks, pa.dictionary(column.type.index_type, text))
