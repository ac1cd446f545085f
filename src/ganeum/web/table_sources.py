"""Resolution of a page's `data` (an example's name or an upload's key) and `target` parameters.

Forms refer to columns by 1-based number, so that a URL contains nothing from a user's table.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from ganeum.datasets.examples import example, list_examples
from ganeum.i18n import get_language
from ganeum.options.dashboard import DATA
from ganeum.options.dataset import TARGET
from ganeum.options.reading import ReadOptions
from ganeum.tables.reading import read_table
from ganeum.tables.table import Column, Table
from ganeum.tasks.classification import MAX_CLASS_COUNT
from ganeum.web.forms import FormControl, restrict_choices
from ganeum.web.middleware import MAX_UPLOAD_BYTES, describe_body_limit
from ganeum.web.session_store import Session


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes = field(repr=False)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    table: Table | None = None  # None until the file has been read without an error
    language: str | None = None  # of the table's notes
    target: str | None = None  # the last one used, which is the default on every page

    def open(self) -> io.BytesIO:
        """Return the content as a file in memory. An upload is never written to disk."""
        file = io.BytesIO(self.content)
        file.name = self.name  # for error messages
        return file


@dataclass(frozen=True, eq=False)
class TableSource:
    """An example or an upload, with its target column."""

    key: str  # the value of `data`
    name: str
    table: Table
    target: str
    read_options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def is_example(self) -> bool:
        return self.key in list_examples()

    @property
    def file_name(self) -> str:
        """The file's name in a command that reproduces a result."""
        return f"{self.name}.csv" if self.is_example else self.name

    @property
    def columns(self) -> dict[str, str]:
        """The column names by column number."""
        return {str(number): name for number, name in enumerate(self.table.column_names, start=1)}

    @property
    def input_columns(self) -> dict[str, str]:
        return {number: name for number, name in self.columns.items() if name != self.target}

    @property
    def cell_count(self) -> int:
        return len(self.table) * len(self.table.columns)

    @property
    def option_values(self) -> dict[str, object]:
        """The target and the read options, by option name."""
        return self.read_options.to_dict() | {TARGET.name: self.target}

    def get_column_number(self, name: str) -> str:
        return str(self.table.column_names.index(name) + 1)


def resolve_source(session: Session, values: Mapping[str, str]) -> TableSource:
    """Return the table and target that `values` selects. It may read a file, so use a thread."""
    key = FormControl(DATA).parse(values)
    if key in list_examples():
        source = TableSource(key, key, _read_example(key), list_examples()[key].target)
    else:
        upload = session.get(key, Upload)
        table = read_upload(session, key, upload.read_options)
        target = upload.target if upload.target in table.column_names else None
        target = target or _guess_target(table)
        source = TableSource(key, upload.name, table, target, upload.read_options)
    return replace(source, target=build_target_control(source).parse(values))


def build_source_controls(session: Session, source: TableSource) -> list[FormControl]:
    """Return the controls that select a table and its target. Uploads are listed first."""
    uploads = session.get_all(Upload)
    names = {key: upload.name for key, upload in uploads.items() if upload.table is not None}
    names |= {name: name for name in list_examples()}
    data = restrict_choices(replace(DATA, default=source.key), names)
    return [FormControl(data, reloads_page=True), build_target_control(source)]


def build_target_control(source: TableSource) -> FormControl:
    target = replace(TARGET, default=source.target)
    return FormControl(target, codes=source.columns, reloads_page=True)


def save_default_target(session: Session, source: TableSource) -> None:
    if not source.is_example:
        upload = replace(session.get(source.key, Upload), target=source.target)
        store_upload(session, upload, source.key)


def read_upload(session: Session, key: str, options: ReadOptions) -> Table:
    """Read an upload with `options`. If that succeeds, they apply on every page."""
    upload = session.get(key, Upload)
    table = upload.table if upload.read_options == options else None
    if table is not None and (upload.language == get_language() or not table.notes):
        return table
    table = read_table(upload.open(), options)
    upload = replace(upload, read_options=options, table=table, language=get_language())
    store_upload(session, upload, key)
    return table


def store_upload(session: Session, upload: Upload, key: str | None = None) -> str:
    table_bytes = sum(
        int(series.estimated_size())
        for column in (upload.table.columns if upload.table else ())
        for series in (column.values, column.raw_text)
        if series is not None
    )
    return session.put(upload, len(upload.content) + table_bytes, key=key)


def get_upload_limit() -> dict[str, object]:
    """Return the `upload_limit` argument of the drop zone macro."""
    return {"max_bytes": MAX_UPLOAD_BYTES, "message": describe_body_limit(MAX_UPLOAD_BYTES)}


def _guess_target(table: Table) -> str:
    """Return the last column of numbers or class labels that has values in most rows."""

    def is_candidate(column: Column) -> bool:
        has_classes = column.kind == "category" and column.values.n_unique() <= MAX_CLASS_COUNT
        is_mostly_filled = column.values.null_count() < len(table) / 2
        return (has_classes or column.kind == "number") and is_mostly_filled

    return next(filter(is_candidate, reversed(table.columns)), table.columns[-1]).name


@cache
def _read_example(name: str) -> Table:
    return read_table(example(name))
