"""The dashboard's page and jobs: a run, its replay, a sweep of splits and a grid of settings.

Each job receives the page's form values, and sends `panels` events that hold HTML by panel name.
"""

import time
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response

from ganeum.i18n import _
from ganeum.options.training import TEST_SHARE, TrainOptions
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import to_json_value
from ganeum.tables.writers import OutputBlock
from ganeum.training.plan import TrainingPlan, build_plan
from ganeum.training.replay import replay_run
from ganeum.training.single import LossCurves, SingleRunResult, run_single
from ganeum.training.sweep import SweepResult, run_sweep
from ganeum.web.dashboard import panels
from ganeum.web.dashboard.axes import SurfaceAxes, choose_axes
from ganeum.web.dashboard.form import THRESHOLD_CONTROLS, build_axis_controls, build_dashboard_form
from ganeum.web.dashboard.history import RunHistory, get_history
from ganeum.web.dataset_form import resolve_target
from ganeum.web.forms import FormValues, parse_form
from ganeum.web.jobs import JobContext, JobFunction, job_route
from ganeum.web.responses import DownloadFormat, build_table_download, render_page, replace_suffix
from ganeum.web.session_store import Session, get_session
from ganeum.web.table_sources import build_source_controls, resolve_source

MAX_JOB_MINUTES = 5  # of estimated processor time
SWEEP_SPLIT_SEEDS = range(1, 201)
GRID_HIDDEN_COUNTS = {"classic": (1, 2, 3, 5, 8), "modern": (2, 4, 8, 16, 32)}
GRID_RATES = {"classic": (0.05, 0.2, 0.5, 2, 10), "modern": (0.0003, 0.001, 0.003, 0.01, 0.1)}
REPLAY_FRAME_SECONDS = 1 / 12

router = APIRouter(prefix="/dashboard")


class DashboardRequest:
    """The validated form values of one request. Creating it may read a file, so use a job."""

    def __init__(self, session: Session, values: FormValues, job: JobContext) -> None:
        self.values, self.job = values, job
        self.source = resolve_source(session, values)
        self.form = build_dashboard_form(self.source, resolve_target(self.source, values), values)
        self.option_values = parse_form(self.form.controls, values)
        self.history_key, self.history = get_history(session, self.source)

    def train_network(
        self, on_curves: Callable[[LossCurves], None] | None = None
    ) -> SingleRunResult:
        return self.history.get_cached_result(self.option_values) or run_single(
            self._build_plan(), progress=self.job.report_progress, on_curves=on_curves
        )

    def train_sweep(self, **overrides: Any) -> SweepResult:
        return run_sweep(self._build_plan(**overrides), progress=self.job.report_progress)

    def choose_axes(self, result: SingleRunResult) -> SurfaceAxes:
        return choose_axes(result, **parse_form(build_axis_controls(self.source), self.values))

    def find_previous_curves(self) -> LossCurves | None:
        """`recent_runs` holds the numbers of the runs that the page displayed, the latest first."""
        entries = {str(entry.number): entry for entry in self.history.entries}
        for number in self.values.get("recent_runs", "").split(",")[:2]:
            if number in entries and entries[number].option_values != self.option_values:
                return self.history.curves.get(entries[number].number)
        return None

    def _build_plan(self, **overrides: Any) -> TrainingPlan:
        option_values = self.source.option_values | self.option_values | overrides
        options = TrainOptions(**option_values, jobs=self.job.core_count)
        plan = build_plan(self.history.get_problem(options), options)
        if (minutes := plan.estimated_seconds / 60) > MAX_JOB_MINUTES:
            message = _(
                "This would take about {minutes:,.0f} minutes, and the dashboard's limit is "
                "{limit}. Use fewer epochs or hidden units, or run it with ganeum train."
            )
            raise UserError(message.format(minutes=minutes, limit=MAX_JOB_MINUTES))
        return plan


@router.get("")
def show_dashboard(request: Request) -> Response:
    session, query = get_session(request), request.query_params
    source = resolve_source(session, query)
    try:
        target = resolve_target(source, query)
    except UserError:
        target = None  # The first job reports the error, and the page offers the other columns.
    return render_page(
        request,
        "dashboard/page.html",
        source_controls=build_source_controls(session, source),
        form=build_dashboard_form(source, target, query),
        is_binary=target is not None and target.positive is not None,
        axis_controls=build_axis_controls(source),
        threshold_controls=THRESHOLD_CONTROLS,
    )


@router.get("/runs/{key}.{output_format}")
def download_runs(request: Request, key: str, output_format: DownloadFormat) -> Response:
    history = get_session(request).get(key, RunHistory)
    stem = replace_suffix(history.source.name, "-runs")
    return build_table_download([OutputBlock.from_frame(history.to_frame())], stem, output_format)


type DashboardJob = Callable[[DashboardRequest, JobContext], None]


def _dashboard_route(path: str) -> Callable[[DashboardJob], None]:
    def register(run_job: DashboardJob) -> None:
        @job_route(router, path)
        async def create_job(request: Request, values: FormValues) -> JobFunction:
            session = get_session(request)
            return lambda job: run_job(DashboardRequest(session, values, job), job)

    return register


@_dashboard_route("")
def run_training(request: DashboardRequest, job: JobContext) -> None:
    """The last event, `run`, holds the run's number, its axes' column numbers and its scores."""
    previous_curves, epoch_count = request.find_previous_curves(), request.option_values["epochs"]
    explorer_state = parse_form(THRESHOLD_CONTROLS, request.values)

    def send_curves(curves: LossCurves) -> None:
        job.send_event("panels", panels.render_loss_panels(curves, epoch_count, previous_curves))

    result = request.train_network(send_curves)
    axes = request.choose_axes(result)
    form_values = request.form.select_values(request.values)
    entry = request.history.record_run(request.option_values, form_values, result)
    html_by_panel = (
        panels.render_result_panels(result, previous_curves, explorer_state)
        | panels.render_network_panels(result, axes)
        | panels.render_runs_panel(request.history_key, request.history.entries, entry)
        | (panels.render_weights_panel(result) if "weights" in request.values else {})
    )
    job.send_event("panels", html_by_panel)
    axis_numbers = [request.source.get_column_number(name) for name in axes or ()]
    figures = to_json_value(result.run)
    job.send_event("run", {"number": entry.number, "axes": axis_numbers, "figures": figures})


@_dashboard_route("/replay")
def replay_training(request: DashboardRequest, job: JobContext) -> None:
    result = request.train_network()
    axes, previous_curves = request.choose_axes(result), request.find_previous_curves()
    epoch_count, next_frame_time = len(result.curves.train), time.monotonic()
    for frame in replay_run(result, lambda _event: job.yield_control()):
        html_by_panel = panels.render_loss_panels(frame.curves, epoch_count, previous_curves)
        html_by_panel |= panels.render_network_panels(frame, axes)
        job.sleep(next_frame_time - time.monotonic())
        next_frame_time = time.monotonic() + REPLAY_FRAME_SECONDS
        job.send_event("panels", html_by_panel)


@_dashboard_route("/splits")
def sweep_splits(request: DashboardRequest, job: JobContext) -> None:
    if not request.option_values[TEST_SHARE.name]:
        message = _("There is nothing to split while {option} is 0.")
        raise UserError(message.format(option=TEST_SHARE))
    sweep = request.train_sweep(split_seed=SWEEP_SPLIT_SEEDS, shuffle=True, twins=0)
    job.send_event("panels", panels.render_splits_panel(sweep, request.train_network()))


@_dashboard_route("/grid")
def sweep_grid(request: DashboardRequest, job: JobContext) -> None:
    """The grid includes the page's own setting. The last event, `cells`, holds its two axes."""
    values = request.option_values
    grid = {
        "hidden": sorted({*GRID_HIDDEN_COUNTS[values["recipe"]], values["hidden"]}),
        "lr": sorted({*GRID_RATES[values["recipe"]], values["lr"]}),
    }
    job.send_event("panels", panels.render_grid_panel(request.train_sweep(**grid)))
    job.send_event("cells", grid)
