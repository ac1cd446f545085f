"""Time the labs against PyTorch, JAX and mlxtend, and check the published grokking steps.

    pip install ".[benchmarks]" torch
    python benchmarks/labs.py [--seeds 5] [steps] [nets] [pictures] [grokking]

The comparisons pin this process to one core (Linux) and measure CPU time. `pictures` is the wall
time, through a warm server on loopback, until the page receives its first result.
"""

import argparse
import os
import statistics
import sys
import time
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ganeum import example, labs
from ganeum.labs.generalisation.holdout import prepare_holdout
from ganeum.labs.generalisation.modular_network import ModularNetwork, build_modular_dataset
from ganeum.labs.generalisation.settings import BiasVarianceSettings, GrokkingSettings
from ganeum.labs.registry import LABS
from ganeum.tables.reading import read_table

PUBLISHED_STEPS_BY_DECAY = {1.0: 1_800, 0.3: 6_000, 0.1: 19_900}
MODULUS, LEARNING_RATE, STEP_COUNT = 59, 0.008, 200


@contextmanager
def pin_to_one_core():
    original_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(original_cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, original_cores)


def measure_cpu_seconds(function, repeat_count):
    """Return the minimum CPU time of `repeat_count` calls, and the last call's result."""
    durations = []
    for _ in range(repeat_count):
        start_time = time.process_time()
        result = function()
        durations.append(time.process_time() - start_time)
    return min(durations), result


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def build_torch_trainer(embedding, output_weights, pairs, is_fused):
    import torch

    torch.set_num_threads(1)
    a, b, labels = (torch.tensor(column) for column in pairs.T)

    def train_network():
        embed = torch.nn.Embedding.from_pretrained(torch.tensor(embedding), freeze=False)
        weights = torch.nn.Parameter(torch.tensor(output_weights))
        optimizer = torch.optim.AdamW(
            [embed.weight, weights], LEARNING_RATE, (0.9, 0.98), weight_decay=1.0, fused=is_fused
        )
        for _ in range(STEP_COUNT):
            optimizer.zero_grad()
            logits = torch.relu(embed(a) + embed(b)) @ weights.T
            torch.nn.functional.cross_entropy(logits, labels).backward()
            optimizer.step()
        return np.vstack([embed.weight.detach().numpy(), weights.detach().numpy()])

    return train_network


def build_jax_trainer(embedding, output_weights, pairs):
    import jax
    import jax.numpy as jnp

    a, b, labels = pairs.T

    def compute_loss(weights):
        logits = jax.nn.relu(weights[a] + weights[b]) @ weights[2 * MODULUS :].T
        return -jax.nn.log_softmax(logits)[np.arange(len(a)), labels].mean()

    def apply_adamw_step(state, step):
        weights, first_moment, second_moment = state
        gradient = jax.grad(compute_loss)(weights)
        first_moment = 0.9 * first_moment + 0.1 * gradient
        second_moment = 0.98 * second_moment + 0.02 * gradient**2
        denominator = jnp.sqrt(second_moment / (1 - 0.98**step)) + 1e-8
        update = first_moment / (1 - 0.9**step) / denominator
        return (weights - LEARNING_RATE * (update + weights), first_moment, second_moment), None

    @jax.jit
    def train_network(weights):
        state = (weights, jnp.zeros_like(weights), jnp.zeros_like(weights))
        return jax.lax.scan(apply_adamw_step, state, jnp.arange(1.0, STEP_COUNT + 1))[0][0]

    return lambda: np.asarray(train_network(np.vstack([embedding, output_weights])))


def benchmark_grokking_steps():
    """Every trainer starts from the same weights, and should end with the same norm."""
    pairs = build_modular_dataset(GrokkingSettings()).training_pairs
    network = ModularNetwork.initialize(MODULUS, seed=0)
    embedding, output_weights, _padding = np.split(network.weights, [2 * MODULUS, 3 * MODULUS])
    problem = embedding, output_weights, pairs
    with pin_to_one_core():
        trainers = {
            "ganeum": lambda: network.train_steps(STEP_COUNT, pairs, LEARNING_RATE, 1.0).weights,
            "JAX, `jit` and `scan`": build_jax_trainer(*problem),
            "PyTorch, embeddings": build_torch_trainer(*problem, is_fused=False),
            "PyTorch, embeddings and fused AdamW": build_torch_trainer(*problem, is_fused=True),
        }
        timings = {name: measure_cpu_seconds(trainer, 5) for name, trainer in trainers.items()}
    rows = [
        [
            name,
            f"{1000 * seconds / STEP_COUNT:.2f} ms",
            f"{seconds / timings['ganeum'][0]:.1f}",
            f"{np.linalg.norm(weights):.1f}",
        ]
        for name, (seconds, weights) in timings.items()
    ]
    header = ["One grokking step, one core", "CPU time", "× ganeum", f"Norm at step {STEP_COUNT}"]
    print_table(header, rows)


def benchmark_bootstrap_networks():
    """Both use the same rows and hyperparameters. ganeum's time includes reading the table."""
    from mlxtend.evaluate import bias_variance_decomp
    from sklearn.neural_network import MLPRegressor

    frame = example("diabetes")
    options = {"target": "progression", "hidden": 16, "epochs": 100, "draws": 200}
    holdout = prepare_holdout(read_table(frame), BiasVarianceSettings(**options), 1_000)
    x, y = holdout.encode_features(), holdout.dataset.y
    training, test = holdout.training_indices, holdout.test_indices
    target_sd = y[training].std()
    y = (y - y[training].mean()) / target_sd
    estimator = MLPRegressor(
        hidden_layer_sizes=(16,),
        alpha=0,
        batch_size=32,
        learning_rate_init=0.01,
        max_iter=100,
        n_iter_no_change=100,
    )

    def decompose_with_mlxtend():
        with warnings.catch_warnings(action="ignore"):  # ConvergenceWarning at 100 epochs
            components = bias_variance_decomp(
                estimator, x[training], y[training], x[test], y[test], "mse", options["draws"], 0
            )
        return np.array(components) * target_sd**2

    def decompose_with_ganeum():
        [point] = labs.bias_variance(frame, jobs=1, **options).points
        return point.total, point.squared_bias, point.variance

    with pin_to_one_core():
        timings = {
            "ganeum": measure_cpu_seconds(decompose_with_ganeum, 3),
            "mlxtend with MLPRegressor": measure_cpu_seconds(decompose_with_mlxtend, 1),
        }
    rows = [
        [
            name,
            f"{seconds:.2f} s",
            f"{seconds / timings['ganeum'][0]:.0f}",
            *(f"{component:,.0f}" for component in components),
        ]
        for name, (seconds, components) in timings.items()
    ]
    component_names = ["Squared error", "Bias² + noise", "Variance"]
    header = ["200 nets on `diabetes`, one core", "CPU time", "× ganeum", *component_names]
    print_table(header, rows)


def measure_result_latency(client, name, values):
    """Return the seconds until the first and the last partial result, and their count."""
    start_time, latencies = time.perf_counter(), []
    with client.stream("POST", f"/labs/{name}", json=values) as response:
        for line in response.iter_lines():
            if line == "event: error":
                raise RuntimeError(f"Lab {name} failed with {values}.")
            if line == "event: html":
                latencies.append(time.perf_counter() - start_time)
    return latencies[0], latencies[-1], len(latencies)


def benchmark_page_latency():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from web.helpers import create_client, serve_app

    from ganeum.web.app import create_app

    rows = []
    with serve_app(create_app("en")) as base_url, create_client(base_url) as client:
        for name, lab in LABS.items():
            for experiment in lab.experiments:
                # No example table has a text column.
                if lab.is_resumable or (name, experiment) == ("spam", "table"):
                    continue
                values = {"experiment": experiment, "data": "diabetes"}
                _cold, *warm = (measure_result_latency(client, name, values) for _ in range(4))
                first, last, result_count = map(statistics.median, zip(*warm, strict=True))
                latencies = (f"{1000 * seconds:,.0f} ms" for seconds in (first, last))
                rows.append([f"`{name}`, {experiment}", *latencies, result_count])
    print_table(["Lab and experiment", "First picture", "Finished", "Pictures"], rows)


def check_grokking_steps(seed_count):
    results = [
        labs.grokking(weight_decay=list(PUBLISHED_STEPS_BY_DECAY), steps=40_000, seed=seed)
        for seed in range(seed_count)
    ]
    rows = []
    for index, (weight_decay, published_step) in enumerate(PUBLISHED_STEPS_BY_DECAY.items()):
        runs = [result.runs[index] for result in results]
        is_close = all(
            (run.memorised_step or np.inf) <= 200
            and published_step / 1.5 <= (run.generalised_step or np.inf) <= published_step * 1.5
            for run in runs
        )
        memorised = ", ".join(str(run.memorised_step) for run in runs)
        generalised = ", ".join(str(run.generalised_step) for run in runs)
        agreement = "yes" if is_close else "NO"
        rows.append([weight_decay, memorised, generalised, published_step, agreement])
    header = ["Weight decay", "Memorised", "Generalised", "Published", "Within a factor of 1.5"]
    print_table(header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    benchmarks = {
        "pictures": benchmark_page_latency,
        "grokking": partial(check_grokking_steps, arguments.seeds),
        "nets": benchmark_bootstrap_networks,
        "steps": benchmark_grokking_steps,
    }
    for name in arguments.parts or benchmarks:
        benchmarks[name]()


if __name__ == "__main__":
    main()
