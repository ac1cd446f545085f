"""The labs' pages. One template serves every lab, with controls generated from its options."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.registry import LABS, Lab
from ganeum.labs.runner import iterate_results
from ganeum.labs.settings import TABLE_EXPERIMENT, LabOptionSpec
from ganeum.options.dashboard import DATA
from ganeum.options.dataset import TARGET
from ganeum.options.types import Integer, Text
from ganeum.reporting.display import build_private_report
from ganeum.runtime.errors import UserError
from ganeum.runtime.progress import ProgressEvent
from ganeum.web.dataset_form import build_column_controls
from ganeum.web.forms import FormControl, FormValues, parse_form
from ganeum.web.jobs import JobContext, JobFunction, job_route
from ganeum.web.responses import render_document, render_page
from ganeum.web.session_store import Session, get_session
from ganeum.web.table_sources import TableSource, build_source_controls, resolve_source

SLIDER_STOP_COUNT = 101
CHECKPOINT_BYTES = 8_000_000  # an upper bound on the size of a grokking result
SINGLE_COLUMN_LAB = "normal"  # It studies one numeric column, and has no inputs.

router = APIRouter(prefix="/labs")


@router.get("")
async def list_labs(request: Request) -> Response:
    return render_page(request, "labs.html", labs=LABS)


@router.get("/{name}")
def show_lab(request: Request, name: str) -> Response:
    lab, session, query = _get_lab(name), get_session(request), dict(request.query_params)
    values = {key.replace("-", "_"): text for key, text in query.items()}
    settings = {key: text for key, text in values.items() if key in lab.setting_specs}
    experiment = lab.select_experiment(settings, DATA.name in values and lab.accepts_table)
    if experiment != lab.settings_type.experiment.default:
        values["experiment"] = experiment
    if values != query:  # The canonical URL names the experiment, so that no control changes it.
        return RedirectResponse(f"?{urlencode(values)}")

    controls = [
        _build_control(spec, experiment)
        for spec in lab.setting_specs.values()
        if spec.applies_to(experiment) and (spec.name != "experiment" or len(lab.experiments) > 1)
    ]
    for control in controls:
        if control.name in settings:
            with suppress(UserError):  # The job reports an invalid value beside the controls.
                values[control.name] = control.format_value(control.parse(values))  # 5% -> 0.05
    dataset_controls = []
    if experiment == TABLE_EXPERIMENT:
        source = _resolve_lab_source(lab, session, values)
        controls[1:1] = build_source_controls(session, source)
        dataset_controls = _build_dataset_controls(lab, source)
    return render_page(
        request,
        "lab.html",
        lab=lab,
        controls=controls,
        dataset_controls=dataset_controls,
        values=values,
        has_table=experiment == TABLE_EXPERIMENT,
    )


@job_route(router, "/{name}")
async def run_experiment(request: Request, name: str, values: FormValues) -> JobFunction:
    """Events: `html` for each partial result, after `checkpoint` if the lab is resumable.

    `resume` is the key of a checkpoint to continue from.
    """
    lab, session = _get_lab(name), get_session(request)

    def run_job(job: JobContext) -> None:
        option_values: dict[str, object] = {
            key: text for key, text in values.items() if key in lab.setting_specs and text.strip()
        }
        previous_result = session.get_all(LabResult).get(values.get("resume", ""))
        checkpoint_key = None if previous_result is None else values["resume"]
        context = LabContext(
            job_count=job.core_count, progress=job.report_progress, previous_result=previous_result
        )
        if lab.select_experiment(option_values) == TABLE_EXPERIMENT:
            source = _resolve_lab_source(lab, session, values)
            option_values |= source.option_values
            option_values |= parse_form(_build_dataset_controls(lab, source), values)
            context = replace(context, table=source.table, source_name=source.file_name)
        settings = lab.parse_settings(option_values, has_table=context.table is not None)
        for result in iterate_results(name, settings, context):
            if lab.is_resumable:
                checkpoint_key = session.put(result, CHECKPOINT_BYTES, key=checkpoint_key)
                checkpoint = {"key": checkpoint_key, "canExtend": result.is_budget_exhausted}
                job.send_event("checkpoint", checkpoint)
            job.send_event("html", render_document(build_private_report(result)))
            progress = ProgressEvent(lab.title(), result.completed_count, result.total_count)
            job.report_progress(progress)

    return run_job


def _get_lab(name: str) -> Lab:
    if name not in LABS:
        raise HTTPException(404)
    return LABS[name]


def _resolve_lab_source(lab: Lab, session: Session, values: Mapping[str, str]) -> TableSource:
    source = resolve_source(session, values)
    if lab.name == SINGLE_COLUMN_LAB and not values.get(TARGET.name):
        numeric_names = (column.name for column in source.table.columns if column.kind == "number")
        return replace(source, target=next(numeric_names, source.target))
    return source


def _build_dataset_controls(lab: Lab, source: TableSource) -> list[FormControl]:
    if lab.name == SINGLE_COLUMN_LAB:
        return []
    return [control for control in build_column_controls(source) if control.name in lab.table_specs]


def _build_control(spec: LabOptionSpec[Any], experiment: str) -> FormControl:
    spec = replace(spec, default=spec.get_default(experiment))
    return FormControl(
        spec,
        slider_stops=_compute_slider_stops(spec),
        reloads_page=spec.name == "experiment",
        is_private=isinstance(spec.value_type, Text) and experiment == TABLE_EXPERIMENT,
    )


def _compute_slider_stops(spec: LabOptionSpec[Any]) -> list[float]:
    """Return rounded values across the slider's range, including the default."""
    if spec.slider is None:
        return []
    spacing = (spec.slider.minimum, spec.slider.maximum, SLIDER_STOP_COUNT)
    if spec.slider.is_logarithmic:
        stops = [float(f"{stop:.2g}") for stop in np.geomspace(*spacing)]
    else:
        stops = np.linspace(*spacing).round(2).tolist()
    is_integer = isinstance(spec.value_type, Integer)
    return sorted({round(stop) if is_integer else stop for stop in (*stops, spec.default)})
