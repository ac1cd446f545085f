"""The commands `evaluate`, `score` and `train`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import click

from ganeum.cli.builder import build_command
from ganeum.cli.output import (
    output_result,
    print_notice,
    save_after_printing,
    track_progress,
    validate_result_paths,
)
from ganeum.cli.tuning import block_optional_imports
from ganeum.i18n import _
from ganeum.options.commands import (
    EvaluateCommandOptions,
    ScoreCommandOptions,
    TrainCommandOptions,
)
from ganeum.options.evaluation import DETAILS, PREDICTED, EvaluateOptions, ScoreOptions
from ganeum.options.training import TrainOptions


def build_evaluate_command() -> click.Command:
    description = _("Train models to predict a column, and say how far to trust them.")
    return build_command(
        "evaluate", description, run_evaluate, EvaluateCommandOptions, EvaluateOptions
    )


def build_score_command() -> click.Command:
    description = _("Score predictions that were made elsewhere.")
    return build_command(
        "score", description, run_score, ScoreCommandOptions, ScoreOptions, variadic_spec=PREDICTED
    )


def build_train_command() -> click.Command:
    description = _(
        "Train nets with settings that you choose, on one split. A LIST is a number, several such "
        "as 2,3,5, or a range such as 1..100; every combination is run."
    )
    return build_command("train", description, run_train, TrainCommandOptions, TrainOptions)


@block_optional_imports()
def run_evaluate(options: EvaluateCommandOptions, **api_values: Any) -> None:
    validate_result_paths(options, options.source, options.model_path)
    from ganeum.evaluation.pipeline import evaluate

    if options.report_path is not None:
        api_values[DETAILS.name] = True
    with _connect_cluster(options.scheduler_address), track_progress() as progress:
        result = evaluate(options.source, **api_values, progress=progress)

    def save_model() -> None:
        if options.model_path is not None:
            result.model.save(options.model_path, options.force)
            message = _('Saved the model "{path}".').format(path=options.model_path)
            print_notice(" ".join([message, *result.model.contains]))

    with save_after_printing(save_model):
        output_result(result, options, notes=result.notes)


def run_score(options: ScoreCommandOptions, **api_values: Any) -> None:
    validate_result_paths(options, options.source)
    from ganeum.evaluation.scoring import score

    result = score(options.source, **api_values)
    output_result(result, options, notes=result.notes)


def run_train(options: TrainCommandOptions, **api_values: Any) -> None:
    validate_result_paths(options, options.source)
    from ganeum.training.pipeline import train

    with _connect_cluster(options.scheduler_address), track_progress() as progress:
        result = train(options.source, **api_values, progress=progress)
    output_result(result, options)


def _connect_cluster(scheduler_address: str | None) -> AbstractContextManager[None]:
    if scheduler_address is None:
        return nullcontext()
    import logging

    from ganeum.runtime.cluster import cluster

    logging.disable()  # Dask logs a traceback for each failure that is reported as a UserError.
    return cluster(scheduler_address)
