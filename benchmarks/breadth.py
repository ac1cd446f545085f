"""Run time of each command on each table shape, through each interface.

Wall seconds, then processor seconds in brackets; `table_shapes.py` generates the tables.

Python: one call on a file, in a process that has already run every command once.
Command: a whole process. `evaluate` does not save a model; `predict` writes a CSV file.
App: from the request to the last event, on a warm server on this machine. `evaluate` includes the
upload, the report with its details, and the final model. The app has no page for `score`.
"""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from table_shapes import SHAPES, generate_table
from timing import GANEUM_COMMAND, ProcessMeasurement, measure_process, print_header, print_row

import ganeum
from ganeum.web.app import create_app

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from web.helpers import create_client, run_job, serve_app, upload_file

COMMANDS = ("evaluate", "predict", "score", "train")


class BenchmarkFiles:
    """Writes a table, and a copy with a column of probabilities for `score`."""

    def __init__(self, shape, directory, row_count=None):
        self.frame = frame = generate_table(shape, row_count)
        names = ("in.csv", "scored.csv", "m.ganeum", "out.csv")
        self.table, self.scored, self.model, self.output = (Path(directory, name) for name in names)
        frame.write_csv(self.table)
        noise = np.random.default_rng(0).random(len(frame))
        probabilities = 0.3 * (frame["y"] == "yes") + 0.7 * noise
        frame.with_columns(predicted=probabilities.round(4)).write_csv(self.scored)


def measure_call(function):
    """Return the measurement and the result, or two Nones if `function` raises UserError."""
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    try:
        result = function()
    except ganeum.UserError:
        return None, None
    wall_seconds, cpu_seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
    return ProcessMeasurement(wall_seconds, cpu_seconds, 0, ""), result


def measure_python(files):
    measurement, result = measure_call(lambda: ganeum.evaluate(files.table, "y"))
    result.model.save(files.model)
    return {
        "evaluate": measurement,
        "predict": measure_call(lambda: ganeum.load(files.model).predict(files.table))[0],
        "score": measure_call(lambda: ganeum.score(files.scored, "y", "predicted"))[0],
        "train": measure_call(lambda: ganeum.train(files.table, "y"))[0],
    }


def measure_command_line(files, commands):
    arguments = {
        "evaluate": (files.table, "--target", "y"),
        "predict": (files.model, files.table, "-o", files.output),
        "score": (files.scored, "--actual", "y", "--predicted", "predicted"),
        "train": (files.table, "--target", "y"),
    }
    return {name: measure_process(*GANEUM_COMMAND, name, *arguments[name]) for name in commands}


def measure_app(files, client):
    def upload_and_run(path, expected_event):
        events = run_job(client, path, data=upload_file(client, files.table.read_bytes()))
        if expected_event not in events:
            raise ganeum.UserError(events)
        return events[expected_event]

    measurement, model_key = measure_call(lambda: upload_and_run("/evaluate", "model"))
    return {
        "evaluate": measurement,
        "predict": measure_call(lambda: upload_and_run(f"/models/{model_key}/file", "html"))[0],
        "train": measure_call(lambda: upload_and_run("/dashboard", "run"))[0],
    }


def measure_interfaces(files, client):
    """Return {interface: {command: measurement}}, with None for a rejected table."""
    python = measure_python(files)
    command_line = measure_command_line(files, filter(python.get, COMMANDS))
    return {
        "Python": python,
        "Command": dict.fromkeys(COMMANDS) | command_line,
        "App": measure_app(files, client),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"some of: {', '.join(SHAPES)}")
    shapes = parser.parse_args().shapes or SHAPES
    warnings.simplefilter("ignore")
    print_header("Table", "Interface", *(f"`{command}`" for command in COMMANDS))
    with (
        tempfile.TemporaryDirectory() as directory,
        serve_app(create_app()) as base_url,
        create_client(base_url, timeout=None) as client,
    ):
        client.get("/")  # Use one session throughout: with several, each job gets one core.
        measure_interfaces(BenchmarkFiles("small", directory, 60), client)  # warm-up
        for shape in shapes:
            files = BenchmarkFiles(shape, directory)
            title = f"{shape}, {files.frame.height:,} × {files.frame.width:,}"
            for interface, measurements in measure_interfaces(files, client).items():
                cells = (measurements.get(command, "none") or "refused" for command in COMMANDS)
                print_row(title, interface, *cells)


if __name__ == "__main__":
    main()
