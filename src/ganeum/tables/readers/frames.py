"""The readers for data frames, Python containers and Parquet, which need no layout detection."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, time, timedelta
from numbers import Real
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from ganeum.i18n import _
from ganeum.i18n.text import replace_surrogates
from ganeum.runtime.errors import UserError
from ganeum.tables.dates import format_with_offsets
from ganeum.tables.limits import check_table_size
from ganeum.tables.raw import RawTable, deduplicate_names
from ganeum.tables.table import Table

# With the numeric types, these are the types that type inference handles.
SUPPORTED_DTYPES = (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Categorical, pl.Enum)


def read_parquet(file: BinaryIO, block_row_count: int | None) -> Iterator[RawTable]:
    """Yield blocks of `block_row_count` rows, or the whole table if that is None."""
    try:
        scan = pl.scan_parquet(file)
        row_count = scan.select(pl.len()).collect().item()
        check_table_size(row_count, len(scan.collect_schema()))
        stop = max(row_count, 1)  # An empty file must also reach `read_frame`, which rejects it.
        step = block_row_count or stop
        for start in range(0, stop, step):
            block = read_frame(scan.slice(start, step).collect())
            yield replace(block, line_numbers=block.line_numbers + start)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise UserError(_("The Parquet file is corrupt. Export it again.")) from error


def read_frame(source: object) -> RawTable:
    """Read a data frame, 2-D NumPy array, `Table`, dict (one row, or columns) or list of dicts."""
    if isinstance(source, Table):
        columns = tuple(
            column.values if column.raw_text is None else column.get_labels()
            for column in source.columns
        )
        return RawTable(source.column_names, columns, source.line_numbers)
    source_names, columns = _extract_columns(source)
    if not columns or not len(columns[0]):
        raise UserError(_("The table has no rows."))
    if len(lengths := set(map(len, columns))) > 1:
        message = _("The columns differ in length, from {minimum:,} to {maximum:,} values.")
        raise UserError(message.format(minimum=min(lengths), maximum=max(lengths)))
    names, notes = deduplicate_names(source_names)
    line_numbers = np.arange(1, len(columns[0]) + 1)
    columns = tuple(map(_cast_unsupported_dtype, columns))
    has_header = not isinstance(source, np.ndarray)
    return RawTable(names, columns, line_numbers, tuple(notes), has_header=has_header)


def format_cell(value: object) -> str | None:
    """Format a cell of a workbook or frame as text that parses to the same value."""
    if isinstance(value, float):
        if value != value:
            return None
        text = str(value).removesuffix(".0")
        # Pad three decimals to four, so that 1.234 cannot be parsed as 1234.
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(value, timedelta) and value >= timedelta():
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return str(value.date())
    return None if value is None else replace_surrogates(value) or None


def _extract_columns(source: Any) -> tuple[list[str], tuple[pl.Series, ...]]:
    """Return the column names, which may be empty or repeated, and the columns."""
    if isinstance(source, np.ndarray) and source.ndim == 2:
        source = {position: column.tolist() for position, column in enumerate(source.T, 1)}
    elif isinstance(source, list) and all(isinstance(row, Mapping) for row in source):
        keys = dict.fromkeys(key for row in source for key in row)
        source = {key: [row.get(key) for row in source] for key in keys}
    if isinstance(source, Mapping):
        return list(map(replace_surrogates, source)), tuple(map(_build_series, source.values()))
    if isinstance(source, pl.DataFrame):
        check_table_size(*source.shape)
        return source.columns, tuple(source.get_columns())

    import narwhals as nw

    names = None
    if nw.dependencies.is_pandas_dataframe(source):  # Narwhals requires unique names.
        source = _move_index_to_columns(source)
        levels = (name if isinstance(name, tuple) else (name,) for name in source.columns)
        names = [" ".join(map(replace_surrogates, parts)).strip() for parts in levels]
        source = source.set_axis([str(index) for index in range(len(names))], axis=1)
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        message = _("Expected a file path or a pandas or Polars data frame, not {type}.")
        raise UserError(message.format(type=type(source).__name__))
    check_table_size(*frame.shape)
    return names or frame.columns, tuple(map(_convert_narwhals_series, frame.iter_columns()))


def _move_index_to_columns(frame: Any) -> Any:
    """Prepend the levels of a pandas index that are named or hold dates."""
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        if hasattr(index, "to_timestamp"):  # periods
            index = index.to_timestamp()
        name = index.name
        if name is None and index.inferred_type in ("datetime64", "datetime", "date"):
            name = "index" if "date" in frame.columns else "date"
        if name is not None and name not in frame.columns:
            frame = frame.copy(deep=False)
            frame.insert(0, name, index.array)
    return frame


def _build_series(values: Any) -> pl.Series:
    """Convert a scalar or a sequence. Numbers stay numeric, so no decimal mark applies to them."""
    values = list(values) if np.ndim(values) else [values]
    if all(isinstance(value, Real | None) and not isinstance(value, bool) for value in values):
        return pl.Series(values, strict=False)
    return pl.Series([format_cell(value) for value in values], dtype=pl.String)


def _convert_narwhals_series(column: Any) -> pl.Series:
    """Convert through NumPy or a list, because Narwhals' `to_polars` needs pyarrow for pandas."""
    import narwhals as nw

    if isinstance(native := column.to_native(), pl.Series):
        return native
    null_mask = pl.Series(column.is_null().to_numpy(), dtype=pl.Boolean)
    if column.dtype.is_numeric() and column.dtype != nw.Decimal:
        return pl.Series(column.fill_null(0).to_numpy()).set(null_mask, None)
    if column.dtype == nw.Datetime:
        utc_times = pl.Series(column.to_numpy().astype("datetime64[us]"))
        if column.dtype.time_zone is None:
            return utc_times
        local_times = column.dt.replace_time_zone(None).to_numpy().astype("datetime64[us]")
        return format_with_offsets(pl.Series(local_times), utc_times)
    cells = [
        None if is_null else format_cell(value)
        for value, is_null in zip(column.to_list(), null_mask, strict=True)
    ]
    text = pl.Series(cells, dtype=pl.String)
    return text.cast(pl.Categorical) if column.dtype in (nw.Categorical, nw.Enum) else text


def _cast_unsupported_dtype(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype in SUPPORTED_DTYPES:
        return cells
    return pl.Series([format_cell(value) for value in cells.to_list()], dtype=pl.String)
