"""The report page, the job that runs an evaluation, and the report download."""

from dataclasses import dataclass, replace

from fastapi import APIRouter, Request, Response

from ganeum.evaluation.pipeline import evaluate
from ganeum.evaluation.results import EvaluationResult
from ganeum.i18n import _, get_language
from ganeum.options.evaluation import COST_FN, COST_FP, METRIC, PREVALENCE, EvaluateOptions
from ganeum.options.general import SEED
from ganeum.options.reproduction import format_command
from ganeum.reporting import html
from ganeum.reporting.display import build_private_report, build_report
from ganeum.runtime.progress import ProgressEvent
from ganeum.tasks import Target
from ganeum.web.dataset_form import build_column_controls, build_task_controls, resolve_target
from ganeum.web.forms import FormControl, FormValues, parse_form, restrict_choices
from ganeum.web.jobs import JobContext, JobFunction, job_route
from ganeum.web.responses import build_download, render_document, render_page, replace_suffix
from ganeum.web.routes.prediction import store_model
from ganeum.web.session_store import Session, get_session
from ganeum.web.table_sources import TableSource, resolve_source, save_default_target

router = APIRouter()


@dataclass(frozen=True, eq=False)
class StoredEvaluation:
    """Stored so that returning to a report does not repeat the evaluation."""

    source: TableSource
    options: EvaluateOptions
    language: str
    result: EvaluationResult


def build_evaluation_controls(source: TableSource, target: Target | None) -> list[FormControl]:
    """`target` is None if the selected column cannot be a target."""
    controls = build_task_controls(target)
    if target is not None:
        titles = {metric.name: metric.get_title() for metric in target.task.metrics}
        controls += map(FormControl, (restrict_choices(METRIC, titles), SEED))
        if target.positive is not None:
            controls += map(FormControl, (COST_FP, COST_FN, PREVALENCE))
    return controls + build_column_controls(source)


@router.get("/evaluate")
def show_evaluation(request: Request) -> Response:
    source = resolve_source(get_session(request), request.query_params)
    return render_page(request, "evaluation.html", source=source)


@job_route(router, "/evaluate")
async def evaluate_table(request: Request, values: FormValues) -> JobFunction:
    """Events: `html`, `report` (the evaluation's key), then `model` (the model's key)."""
    session = get_session(request)

    def run_job(job: JobContext) -> None:
        source = resolve_source(session, values)
        controls = build_evaluation_controls(source, resolve_target(source, values))
        options = EvaluateOptions(**source.option_values | parse_form(controls, values))
        key = _find_evaluation(session, source, options) or _evaluate(session, source, options, job)
        result = session.get(key, StoredEvaluation).result
        job.send_event("html", render_document(build_private_report(result), has_title=True))
        job.send_event("report", key)
        job.report_progress(ProgressEvent(_("Training the final model on every row")))
        model_name = replace_suffix(source.name, ".ganeum")
        job.send_event("model", store_model(session, result.model, model_name))

    return run_job


@router.get("/reports/{key}")
def download_report(request: Request, key: str) -> Response:
    stored = get_session(request).get(key, StoredEvaluation)
    content = html.render_page(build_report(stored.result)).encode()
    return build_download(content, replace_suffix(stored.source.name, ".html"), "text/html")


def _find_evaluation(session: Session, source: TableSource, options: EvaluateOptions) -> str | None:
    def is_match(stored: StoredEvaluation) -> bool:
        has_same_options = (stored.options, stored.language) == (options, get_language())
        return stored.source.table is source.table and has_same_options

    return session.find_key(StoredEvaluation, is_match)


def _evaluate(
    session: Session, source: TableSource, options: EvaluateOptions, job: JobContext
) -> str:
    """Run the evaluation, store it and return its key."""
    save_default_target(session, source)
    keywords = options.replace(details=True, jobs=job.core_count).to_dict()
    result = replace(
        evaluate(source.table, **keywords, progress=job.report_progress),
        source_name=source.file_name,
        command=format_command("evaluate", source.file_name, options),
    )
    estimated_bytes = result.held_out.values.nbytes + 8 * source.cell_count
    stored = StoredEvaluation(source, options, get_language(), result)
    return session.put(stored, estimated_bytes, parent_key=source.key)
