"""The processor time of `ganeum train` on the cafeteria table, on one core.

The marginal cost of a network is the difference between a long and a short command-line sweep, so
it includes the test loss at every epoch, the scores and the JSON. JAX only trains.
"""

import signal
import subprocess
import time
from functools import partial
from pathlib import Path

from nets import (  # Importing it pins the process to one core.
    load_cafeteria_rows,
    measure_cpu_seconds,
    measure_workloads,
    select_classic_jax_workload,
)
from timing import GANEUM_COMMAND, measure_process, print_header, print_row

from ganeum.options.training import TrainOptions
from ganeum.training.pipeline import run_plan
from ganeum.training.plan import build_plan
from ganeum.training.problem import prepare_problem

CAFETERIA_PATH = Path(__file__).parents[1] / "examples" / "cafeteria.csv"
TRAIN_COMMAND = [*GANEUM_COMMAND, "train", CAFETERIA_PATH, "--target", "leftovers", "--json"]
SHORT_RUN_COUNT, LONG_RUN_COUNT, MAX_RUN_COUNT = 64, 10_000, 100_000


def measure_sweep(flag, run_count):
    return measure_process(*TRAIN_COMMAND, flag, f"1..{run_count}", "--twins", "0")


def measure_marginal_ms(flag, jax_workload):
    """Return the milliseconds for each further network, and for one of JAX's, interleaved."""
    rounds = [
        (
            measure_sweep(flag, SHORT_RUN_COUNT).cpu_seconds,
            measure_sweep(flag, LONG_RUN_COUNT).cpu_seconds,
            measure_workloads([jax_workload], 0)[0],
        )
        for _ in range(3)
    ]
    short_seconds, long_seconds, jax_ms = map(min, zip(*rounds, strict=True))
    return 1000 * (long_seconds - short_seconds) / (LONG_RUN_COUNT - SHORT_RUN_COUNT), jax_ms


def measure_warm_ms(**values):
    options = TrainOptions(target="leftovers", **values)
    plan = build_plan(prepare_problem(CAFETERIA_PATH, options), options)
    return 1000 * min(measure_cpu_seconds(partial(run_plan, plan)) for _ in range(6))


def measure_interrupt_seconds():
    arguments = ["--seed", f"1..{MAX_RUN_COUNT}", "--epochs", "10000", "--twins", "0"]
    with subprocess.Popen([*TRAIN_COMMAND, *arguments], stderr=subprocess.DEVNULL) as process:
        time.sleep(4)
        signal_time = time.monotonic()
        process.send_signal(signal.SIGINT)
    return time.monotonic() - signal_time


def main():
    # First, because a child's peak memory starts at its parent's size.
    peak_megabytes = measure_sweep("--seed", MAX_RUN_COUNT).peak_megabytes
    print_header("Measure", "Result", "Target")
    print_row("One run with twins, warm", f"{measure_warm_ms():.1f} ms", "under 30 ms")
    sweep_ms = measure_warm_ms(split_seed="1..200", twins=0)
    print_row("200 splits, warm", f"{sweep_ms:.1f} ms", "under 500 ms")
    jax_workload = select_classic_jax_workload(load_cafeteria_rows())
    for flag in ("--seed", "--split-seed"):
        ganeum_ms, jax_ms = measure_marginal_ms(flag, jax_workload)
        result = f"{ganeum_ms:.3f} ms, {ganeum_ms / jax_ms:.2f} of JAX's {jax_ms:.2f} ms"
        print_row(f"Each further net of a `{flag}` sweep", result, "at most 0.33 of JAX's")
    print_row(
        f"Peak memory of {MAX_RUN_COUNT:,} runs", f"{peak_megabytes:.0f} MB", "under 1,000 MB"
    )
    print_row("From Ctrl-C to exit, wall time", f"{measure_interrupt_seconds():.2f} s", "under 1 s")


if __name__ == "__main__":
    main()
