"""The home page, uploads, and the page that previews a table and selects its target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from fastapi import APIRouter, Request, Response

from ganeum.datasets.examples import list_examples
from ganeum.i18n import _
from ganeum.options.dashboard import DATA
from ganeum.options.reading import COLUMN_KINDS, KINDS, ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.runtime.progress import ProgressEvent
from ganeum.tables.table import Column, cast_to_text
from ganeum.web.dataset_form import resolve_target
from ganeum.web.forms import FormControl, FormValues
from ganeum.web.jobs import JobContext, JobFunction, job_route
from ganeum.web.middleware import UPLOAD_PATH
from ganeum.web.reading_form import build_reading_controls, format_read_options, parse_read_options
from ganeum.web.responses import render_page
from ganeum.web.routes.evaluation import build_evaluation_controls
from ganeum.web.routes.prediction import StoredModel
from ganeum.web.session_store import EXPIRY_HOURS, EntryNotFoundError, get_session
from ganeum.web.table_sources import (
    Upload,
    build_target_control,
    get_upload_limit,
    read_upload,
    resolve_source,
    store_upload,
)

PREVIEW_ROW_COUNT, MAX_PREVIEW_CELL_LENGTH = 6, 60
MAX_FILE_NAME_LENGTH = 120

router = APIRouter()


@dataclass(frozen=True)
class ColumnPreview:
    column: Column
    cells: list[str | None]  # the first parsed values, not the file's text
    missing_count: int


@router.get("/")
async def show_home(request: Request) -> Response:
    session = get_session(request)
    return render_page(
        request,
        "home.html",
        examples=list_examples(),
        upload_limit=get_upload_limit(),
        uploads=session.get_all(Upload),
        models=session.get_all(StoredModel),
        expiry_hours=EXPIRY_HOURS,
    )


@router.post(UPLOAD_PATH)
async def create_upload(request: Request, name: str = "table") -> dict[str, str]:
    """The body is the file's content. An identical earlier upload keeps its key."""
    session, upload = (
        get_session(request),
        Upload(name[-MAX_FILE_NAME_LENGTH:], await request.body()),
    )
    key = session.find_key(
        Upload, lambda other: (other.name, other.content) == (upload.name, upload.content)
    )
    return {"key": key or store_upload(session, upload)}


@router.delete("/entries/{key}", status_code=204)
async def delete_entry(request: Request, key: str) -> None:
    get_session(request).remove(key)


@router.get("/table")
def show_table(request: Request) -> Response:
    session, query = get_session(request), request.query_params
    key = FormControl(DATA).parse(query)
    upload = None if key in list_examples() else session.get(key, Upload)
    render = partial(
        render_page,
        request,
        source_key=key,
        name=upload.name if upload else key,
        is_upload=upload is not None,
        reading_controls=build_reading_controls(),
        reading_values=format_read_options(upload.read_options) if upload else {},
    )
    try:
        if upload is not None:
            read_upload(session, key, upload.read_options)
    except EntryNotFoundError:
        raise
    except UserError as error:
        return render("unreadable_table.html", 400, error=str(error))
    source = resolve_source(session, query)
    try:
        target, target_error = resolve_target(source, query), ""
    except UserError as error:
        target, target_error = None, str(error)
    return render(
        "table.html",
        source=source,
        previews=[_preview_column(column) for column in source.table.columns],
        column_kinds=COLUMN_KINDS,
        target_control=build_target_control(source),
        target=target,
        target_error=target_error,
        option_controls=build_evaluation_controls(source, target),
    )


@job_route(router, "/table")
async def reread_table(request: Request, values: FormValues) -> JobFunction:
    """Read the upload `data` with new options. If that fails, the previous options remain."""
    session, key = get_session(request), values.get(DATA.name, "")
    upload = session.get(key, Upload)

    def run_job(job: JobContext) -> None:
        job.report_progress(ProgressEvent(_("Reading the table")))
        read_upload(session, key, _add_column_kinds(parse_read_options(values), upload, values))

    return run_job


def _add_column_kinds(
    options: ReadOptions, upload: Upload, values: Mapping[str, str]
) -> ReadOptions:
    """Add the `kind_N` values, unless another option changed, which may rename the columns."""
    if upload.table is None or options != upload.read_options.replace(kinds=None):
        return options
    kinds = dict(upload.read_options.kinds or {})
    for number, column in enumerate(upload.table.columns, start=1):
        spec = replace(KINDS, name=f"kind_{number}", value_type=COLUMN_KINDS)
        if (kind := FormControl(spec).parse(values)) not in (None, column.kind):
            kinds[column.name] = kind
    return options.replace(kinds=kinds or None)


def _preview_column(column: Column) -> ColumnPreview:
    texts = cast_to_text(column.values.head(PREVIEW_ROW_COUNT))
    cells = texts.str.slice(0, MAX_PREVIEW_CELL_LENGTH).to_list()
    return ColumnPreview(column, cells, column.values.null_count())
