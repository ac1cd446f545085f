"""Time and memory measurement of whole processes on Linux and macOS, and Markdown table output."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

GANEUM_COMMAND = (sys.executable, "-m", "ganeum")
# An installed package has cached bytecode, so a checkout must be allowed to cache its own.
ENVIRONMENT = {name: text for name, text in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class ProcessMeasurement(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # including the process's children
    peak_megabytes: float  # never below the caller's size at the fork, so keep the caller small
    output: str

    def __str__(self):
        return f"{self.wall_seconds:.2f} ({self.cpu_seconds:.2f})"


def measure_process(*command, **environment):
    """Run `command` with extra `environment` variables. Raise RuntimeError if it fails."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start_time = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=stdout, stderr=stderr, env=ENVIRONMENT | environment
        )
        _pid, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start_time
        process.returncode = os.waitstatus_to_exitcode(status)
        stream = stderr if process.returncode else stdout
        stream.seek(0)
        output = stream.read().decode(errors="replace")
    if process.returncode:
        raise RuntimeError(f"{process.args} exited with code {process.returncode}:\n{output}")
    peak_megabytes = usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6
    return ProcessMeasurement(wall_seconds, usage.ru_utime + usage.ru_stime, peak_megabytes, output)


def measure_median(run_count, *command):
    """Return the measurement with the median wall time of `run_count` runs."""
    measurements = sorted(measure_process(*command) for _ in range(run_count))
    return measurements[run_count // 2]


def print_header(*column_names):
    print_row(*column_names)
    print_row(*["---"] * len(column_names))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
