"""The commands `predict` and `explain`."""

from typing import Any

import click

from ganeum.cli.builder import build_command
from ganeum.cli.output import print_notice, print_result, track_progress
from ganeum.i18n import _
from ganeum.options.commands import ExplainCommandOptions, PredictCommandOptions
from ganeum.options.evaluation import PredictOptions


def build_predict_command() -> click.Command:
    description = _("Predict new rows with a saved model.")
    return build_command("predict", description, run_predict, PredictCommandOptions, PredictOptions)


def build_explain_command() -> click.Command:
    description = _("Show how the words of one message add up, for a saved model of text.")
    return build_command("explain", description, run_explain, ExplainCommandOptions)


def run_predict(options: PredictCommandOptions, **api_values: Any) -> None:
    output_path = options.output_path
    from ganeum.inference.model import load
    from ganeum.inference.prediction_block import PREDICTIONS_FILE
    from ganeum.options.output_paths import open_output_file, validate_output_paths
    from ganeum.reporting.predictions import PredictionSummary, print_csv, print_json
    from ganeum.tables.writers import get_output_format, write_table

    output_format = "csv" if output_path is None else get_output_format(output_path)
    input_paths = [options.model_path, options.source]
    validate_output_paths([(output_path, PREDICTIONS_FILE)], input_paths, force=options.force)
    model, summary = load(options.model_path), PredictionSummary()
    blocks = model.predict_blocks(options.source, **api_values)
    if output_path is not None:
        with (
            track_progress() as progress,
            open_output_file(output_path, PREDICTIONS_FILE, force=options.force) as file,
        ):
            write_table(summary.track_blocks(blocks, progress), file, output_format)
    if options.is_json:
        print_json(model, summary, None if output_path else summary.track_blocks(blocks))
    elif output_path is None:
        print_csv(summary.track_blocks(blocks))
    for message in summary.format_messages(output_path):
        print_notice(message)


def run_explain(options: ExplainCommandOptions) -> None:
    from ganeum.inference.model import load

    print_result(load(options.model_path).explain(options.text), is_json=options.is_json)
