"""Scaling of time and memory with the row count.

The targets are at most 12 times the time for 10 times the rows, and 3 GB for a million rows.

Each figure is a whole process on every core: wall seconds, then processor seconds in brackets.
The table has 15 numbers, 4 categories and the target. `--save` adds a last fit on every row.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import GANEUM_COMMAND, measure_process, print_header, print_row

# Tables are generated in a subprocess, because this process's size is a floor for peak memory.
GENERATOR_COMMAND = (sys.executable, Path(__file__).with_name("table_shapes.py"))


def measure_commands(row_count, directory):
    """Yield each command's name and measurement."""
    table, model, output = (Path(directory, name) for name in ("in.csv", "m.ganeum", "out.csv"))
    measure_process(*GENERATOR_COMMAND, "tall", table, row_count)
    evaluate_command = (*GANEUM_COMMAND, "evaluate", table, "--target", "y")
    yield "evaluate", measure_process(*evaluate_command)
    yield "evaluate --save", measure_process(*evaluate_command, "--save", model)
    yield "predict", measure_process(*GANEUM_COMMAND, "predict", model, table, "-o", output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row_counts", nargs="*", type=int, default=[10**4, 10**5, 10**6])
    row_counts, previous_seconds = parser.parse_args().row_counts, {}
    print_header("Rows", "Command", "Seconds", "Times the size before", "Peak MB")
    with tempfile.TemporaryDirectory() as directory:
        list(measure_commands(300, directory))  # Fill the compile cache.
        for row_count in row_counts:
            for command, measurement in measure_commands(row_count, directory):
                seconds, previous = measurement.wall_seconds, previous_seconds.get(command)
                ratio = f"{seconds / previous:.1f}" if previous else ""
                megabytes = f"{measurement.peak_megabytes:,.0f}"
                print_row(f"{row_count:,}", f"`{command}`", measurement, ratio, megabytes)
                previous_seconds[command] = seconds


if __name__ == "__main__":
    main()
