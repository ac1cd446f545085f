"""Model upload and download, and prediction for a typed row or an uploaded file."""

import io
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl
from fastapi import APIRouter, Request, Response

from ganeum.i18n import _
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.inference.input_schema import ModelInput
from ganeum.inference.model import Model, load
from ganeum.options.dashboard import DATA
from ganeum.reporting.display import build_summary
from ganeum.reporting.document import Collapsible, Document
from ganeum.runtime.progress import ProgressEvent
from ganeum.tables.table import cast_to_text
from ganeum.tables.writers import OutputBlock
from ganeum.web.forms import FormValues
from ganeum.web.jobs import JobContext, JobFunction, job_route
from ganeum.web.reading_form import build_reading_controls, parse_read_options
from ganeum.web.responses import (
    DownloadFormat,
    build_download,
    build_table_download,
    render_document,
    render_page,
    render_template,
    replace_suffix,
)
from ganeum.web.session_store import Session, get_session
from ganeum.web.table_sources import Upload, get_upload_limit

PREVIEW_ROW_COUNT, MAX_PREVIEW_INPUTS, MAX_PREVIEW_CELL_LENGTH = 10, 30, 80
MAX_VISIBLE_LABELS = 6
MAX_SELECT_LEVELS = 200  # A category with more levels gets a text input.
SIGNIFICANT_DIGITS = 4  # of a predicted number
MODEL_COMPRESSION_RATIO = 4  # estimates a model's memory from the size of its file

router = APIRouter()


@dataclass(frozen=True, eq=False)
class StoredModel:
    name: str
    model: Model
    content: bytes = field(repr=False)  # the .ganeum file


@dataclass(frozen=True, eq=False)
class StoredPredictions:
    name: str  # of the input file
    blocks: list[OutputBlock]


def store_model(session: Session, model: Model, name: str) -> str:
    """Store `model` unless it is stored already, and return its key."""
    if key := session.find_key(StoredModel, lambda stored: stored.model is model):
        return key
    buffer = io.BytesIO()
    model.write(buffer)
    estimated_bytes = MODEL_COMPRESSION_RATIO * buffer.tell()
    return session.put(StoredModel(name, model, buffer.getvalue()), estimated_bytes)


@job_route(router, "/models")
async def load_model(request: Request, values: FormValues) -> JobFunction:
    """Replace the upload `data` with the model that it contains. Event: `model`, its key."""
    session, upload_key = get_session(request), values.get(DATA.name, "")
    upload = session.get(upload_key, Upload)
    session.remove(upload_key)

    def run_job(job: JobContext) -> None:
        model = load(upload.open())
        job.send_event("model", store_model(session, model, upload.name))

    return run_job


@router.get("/models/{key}")
async def download_model(request: Request, key: str) -> Response:
    stored = get_session(request).get(key, StoredModel)
    return build_download(stored.content, stored.name)


@router.get("/predict")
def show_prediction(request: Request) -> Response:
    key = request.query_params.get("model", "")
    stored = get_session(request).get(key, StoredModel)
    return render_page(
        request,
        "prediction.html",
        key=key,
        name=stored.name,
        model=stored.model,
        fields=[(column, _describe_training_range(column)) for column in stored.model.inputs],
        max_select_levels=MAX_SELECT_LEVELS,
        reading_controls=build_reading_controls(),
        upload_limit=get_upload_limit(),
    )


@job_route(router, "/models/{key}/row")
async def predict_row(request: Request, key: str, values: FormValues) -> JobFunction:
    """`values` holds the cells by 1-based input number. Events: `html`, then `explanation`."""
    model = get_session(request).get(key, StoredModel).model

    def run_job(job: JobContext) -> None:
        row = {
            column.name: _parse_form_cell(column, values.get(str(number), ""))
            for number, column in enumerate(model.inputs, start=1)
        }
        job.send_event("html", _render_row_prediction(model, row))
        job.send_event("explanation", _render_explanation(model, row))

    return run_job


@job_route(router, "/models/{key}/file")
async def predict_file(request: Request, key: str, values: FormValues) -> JobFunction:
    """`values` holds the upload's key as `data`, and its read options. Event: `html`."""
    session, upload_key = get_session(request), values.get(DATA.name, "")
    model, upload = session.get(key, StoredModel).model, session.get(upload_key, Upload)

    def run_job(job: JobContext) -> None:
        read_options, blocks = parse_read_options(values).to_dict(), []
        job.report_progress(ProgressEvent(_("Predicting")))
        for block in model.predict_blocks(upload.open(), jobs=job.core_count, **read_options):
            blocks.append(block.to_output_block())
            job.yield_control()
        stored = StoredPredictions(upload.name, blocks)
        byte_count = sum(block.estimate_bytes() for block in blocks)
        stored_key = session.put(stored, byte_count, parent_key=upload_key)
        job.send_event("html", _render_file_predictions(stored_key, stored))

    return run_job


@router.get("/predictions/{key}.{output_format}")
def download_predictions(request: Request, key: str, output_format: DownloadFormat) -> Response:
    stored = get_session(request).get(key, StoredPredictions)
    stem = replace_suffix(stored.name, "-predictions")
    return build_table_download(stored.blocks, stem, output_format)


def _parse_form_cell(column: ModelInput, value: str) -> str:
    """A multiple-choice field holds the comma-separated indices of its checked options."""
    if not column.option_separator:
        return value
    checked_indices = value.split(",")
    return column.option_separator.join(
        level for index, level in enumerate(column.levels) if str(index) in checked_indices
    )


def _describe_training_range(column: ModelInput) -> str:
    if column.low is None or column.high is None:
        return ""
    limits = (column.low, column.high)
    if column.kind == "date":
        low, high = (str(date(1970, 1, 1) + timedelta(days=limit)) for limit in limits)
    else:
        low, high = (f"{limit:.10g}" for limit in limits)
    return _("{low} to {high} in training").format(low=low, high=high)


def _format_prediction(value: str | float) -> str:
    return value if isinstance(value, str) else format_number(value, SIGNIFICANT_DIGITS)


def _render_row_prediction(model: Model, row: dict[str, str]) -> str:
    output = model.predict_table(row).row(0, named=True)
    ranked = sorted(((output[f"p_{label}"], label) for label in model.labels), reverse=True)
    return render_template(
        "row_prediction.html",
        target_name=model.target.name,
        prediction=_format_prediction(output["prediction"]),
        probabilities=[(label, probability) for probability, label in ranked[:MAX_VISIBLE_LABELS]],
        threshold=model.threshold,
        positive_label=model.target.positive,
        flags=output["flags"],
        format_percent=format_percent,
    )


def _render_explanation(model: Model, row: dict[str, str]) -> str:
    """Return each word's evidence, or "" unless a classifier has one non-blank text input."""
    texts = [row[column.name] for column in model.inputs if column.kind == "text"]
    if not (model.labels and len(texts) == 1 and texts[0].strip()):
        return ""
    summary = build_summary(model.explain(texts[0]))
    return render_document(Document("", [Collapsible(summary.title, summary.blocks)]))


def _render_file_predictions(key: str, stored: StoredPredictions) -> str:
    """The preview starts with the output columns, because the input's may fill the screen."""
    # The columns are the input's, `prediction`, each `p_<label>` and `flags`.
    frame = pl.concat(block.frame for block in stored.blocks)
    input_count, flagged_count = frame.columns.index("prediction"), frame["flags"].count()
    probability_names = frame.columns[input_count + 1 : -1][:MAX_VISIBLE_LABELS]
    text_names = ["flags"] if flagged_count else []
    text_names += frame.columns[: min(input_count, MAX_PREVIEW_INPUTS)]
    head = frame.head(PREVIEW_ROW_COUNT)
    columns = [
        [_format_prediction(value)[:MAX_PREVIEW_CELL_LENGTH] for value in head["prediction"]],
        *(map(format_percent, head[name]) for name in probability_names),
        *(cast_to_text(head[name]).str.slice(0, MAX_PREVIEW_CELL_LENGTH) for name in text_names),
    ]
    return render_template(
        "file_predictions.html",
        key=key,
        name=stored.name,
        column_names=["prediction", *probability_names, *text_names],
        rows=list(zip(*columns, strict=True)),
        row_count=len(frame),
        flagged_count=flagged_count,
    )
