"""Processor time per network, compared with JAX and scikit-learn taking the same steps.

Everything runs on one core, after compilation. The implementations alternate, and the minimum
time of each is reported.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

if hasattr(os, "sched_setaffinity"):  # before any library starts its threads
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import numpy as np
import peer_nets
from timing import print_header, print_row

import ganeum
from ganeum.neural.job import LabeledRows, NetworkJob, NetworkSettings
from ganeum.neural.training import train_networks
from ganeum.options.training import TrainOptions
from ganeum.training.plan import build_plan
from ganeum.training.problem import prepare_problem
from ganeum.training.splits import build_splits

ROUND_COUNT = 5
CLASSIC_SETTINGS = NetworkSettings("classic", 3, 1, learning_rate=0.5, epoch_count=300, seed=0)
MODERN_SETTINGS = NetworkSettings(
    "modern", 32, 2, learning_rate=0.001, epoch_count=100, seed=0, weight_decay=0.01, batch_size=32
)


class Workload(NamedTuple):
    train: Callable[[], object]
    network_count: int


def load_cafeteria_rows():
    options = TrainOptions(target="leftovers")
    plan = build_plan(prepare_problem(ganeum.example("cafeteria"), options), options)
    return build_splits(plan.problem, plan.method, plan.split_seeds)[0].training


def generate_rows():
    x = np.random.default_rng(0).normal(size=(1024, 32)).astype(np.float32)
    return LabeledRows(x, (x[:, 0] * x[:, 1] > 0).astype(float))


def build_ganeum_trainer(rows, network_count, settings):
    def train_all():
        jobs = [NetworkJob(replace(settings, seed=seed), rows) for seed in range(network_count)]
        train_networks(jobs, job_count=1)

    return train_all


def build_workload(build_trainer, rows, network_count, settings):
    return Workload(build_trainer(rows, network_count, settings), network_count)


def measure_cpu_seconds(function):
    start_time = time.process_time()
    function()
    return time.process_time() - start_time


def measure_network_ms(workload):
    return 1000 * measure_cpu_seconds(workload.train) / workload.network_count


def measure_workloads(workloads, round_count=ROUND_COUNT):
    """Return each workload's minimum milliseconds per network. An extra first round compiles."""
    rounds = [list(map(measure_network_ms, workloads)) for _ in range(round_count + 1)]
    return np.min(rounds, axis=0)


def select_fastest_workload(build_trainer, rows, network_counts, settings):
    workloads = [build_workload(build_trainer, rows, count, settings) for count in network_counts]
    return workloads[measure_workloads(workloads, round_count=2).argmin()]


def select_classic_jax_workload(rows):
    build_trainer = peer_nets.build_jax_classic_trainer
    return select_fastest_workload(build_trainer, rows, (1, 16, 64, 256, 1024), CLASSIC_SETTINGS)


def print_comparison(recipe, ganeum_ms, peer_name, peer_ms, target_speedup):
    speedup = f"{peer_ms / ganeum_ms:.1f}"
    print_row(recipe, f"{ganeum_ms:.3f}", peer_name, f"{peer_ms:.2f}", speedup, target_speedup)


def main():
    print_header("Recipe", "ganeum, ms a net", "Peer", "Peer, ms a net", "Times faster", "Target")

    rows = load_cafeteria_rows()
    jax = select_classic_jax_workload(rows)
    lanes = build_workload(build_ganeum_trainer, rows, 1024, CLASSIC_SETTINGS)
    ganeum_ms, jax_ms = measure_workloads([lanes, jax])
    print_comparison("Classic", ganeum_ms, f"JAX, {jax.network_count} nets at once", jax_ms, 5)

    rows, settings = generate_rows(), MODERN_SETTINGS
    jax = select_fastest_workload(
        peer_nets.build_jax_modern_trainer, rows, (1, 4, 16, 64), settings
    )
    sklearn = build_workload(peer_nets.build_sklearn_modern_trainer, rows, 1, settings)
    lanes = build_workload(build_ganeum_trainer, rows, 64, settings)
    ganeum_ms, jax_ms, sklearn_ms = measure_workloads([lanes, jax, sklearn])
    print_comparison("Modern", ganeum_ms, f"JAX, {jax.network_count} nets at once", jax_ms, 3)
    print_comparison("Modern", ganeum_ms, "scikit-learn", sklearn_ms, 100)


if __name__ == "__main__":
    main()
