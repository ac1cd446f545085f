"""Coverage of the confidence intervals, and the rate of false verdicts.

    python benchmarks/honesty.py [--runs 120] [--log runs.jsonl] [FAMILY ...]

Each run passes one table to `ganeum.evaluate` with default settings, then scores the final model
on thousands of new rows. Half the tables are synthetic and half are samples of real ones. A run
takes a second or two, and `--log` lets an interrupted simulation resume.
"""

import argparse
import json
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from table_generators import REAL_GENERATORS, SYNTHETIC_GENERATORS
from timing import print_header, print_row

import ganeum
from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import build_features
from ganeum.ensemble.fitting import FitJob, fit_and_predict_jobs
from ganeum.evaluation.pipeline import fit_final_model
from ganeum.learners.portfolio import build_portfolio
from ganeum.learners.registry import BASELINE
from ganeum.splitters.assignment import assign_folds
from ganeum.tables.reading import read_table
from ganeum.tasks import extract_target

# The length is odd, so that every size is paired with every generator.
ROW_COUNTS = (100, 200, 200, 500, 1_000, 100, 200, 2_000, 500)
FOLD_COUNT = 5  # of plain cross-validation


def compute_true_score(predicted, y):
    """Return the accuracy, or for numbers the mean absolute error."""
    if y.dtype.is_numeric():
        return float(np.abs(predicted - y.to_numpy()).mean())
    return float((predicted == y.to_numpy()).mean())


def run_simulation(family, seed, row_count=None, models=None):
    """Return one run's record. With `row_count`, the table is always synthetic."""
    generator = np.random.default_rng([seed, *family.encode()])
    is_real = family in REAL_GENERATORS and seed % 2 == 1 and row_count is None
    generate = REAL_GENERATORS[family][seed // 2 % 2] if is_real else SYNTHETIC_GENERATORS[family]
    row_count = row_count or ROW_COUNTS[seed % len(ROW_COUNTS)]
    table, new_rows = generate(row_count, generator)
    record = {"family": family, "seed": seed, "row_count": row_count, "is_real": is_real}
    try:
        result = ganeum.evaluate(table, "y", models=models, jobs=1)
    except ganeum.UserError:  # A small sample may have only one label.
        return record
    estimate, sign = result.metrics[result.headline], result.headline_metric.sign
    true_score = compute_true_score(result.model.predict(new_rows), new_rows["y"])
    constant = result.baseline_answer if result.labels else np.median(table["y"])
    true_advantage = sign * (true_score - compute_true_score(constant, new_rows["y"]))
    worse_scores = _score_worse_models(result, new_rows)
    return record | {
        "split": result.split.kind,
        "is_accuracy": result.labels is not None,
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "true_score": true_score,
        "is_false_beats": result.beats_baseline and true_advantage <= 0,
        "is_false_worse": any(sign * (score - true_score) > 0 for score in worse_scores),
        "is_covered_by_plain_folds": _is_covered_by_plain_folds(table, new_rows, result, models),
    }


def _score_worse_models(result, new_rows):
    """Yield the true score of each model with the verdict `worse`, fitted on all rows."""
    *arguments, _selection = result.fit_final_model.args
    for row in result.models:
        if row.verdict == "worse" and row.name != BASELINE:
            selection = result.held_out.selections[row.name]
            model = fit_final_model(*arguments, selection, {}, seed=result.seed, job_count=1)
            yield compute_true_score(model.predict(new_rows), new_rows["y"])


def _is_covered_by_plain_folds(table, new_rows, result, models):
    """Test the usual practice: the best cross-validated mean, within 1.96 standard errors."""
    labeled = extract_target(read_table(pl.concat([table, new_rows[:4_000]])), "y", result.task)
    dataset = Dataset(build_features(labeled.table.columns), labeled.y, labeled.target.task)
    table_indices, new_indices = np.split(np.arange(len(dataset)), [len(table)])
    strata = dataset.task.get_strata(dataset.y[table_indices])
    folds = assign_folds(strata, None, FOLD_COUNT, np.random.default_rng(0))
    learners = build_portfolio(dataset.take(table_indices), models).learners[1:]

    def score_variants(learners, jobs):
        """Return each (learner name, variant index)'s score in each job; higher is better."""
        scores = defaultdict(list)
        job_outputs = fit_and_predict_jobs(dataset, learners, jobs, job_count=1)
        for job, outputs in zip(jobs, job_outputs, strict=True):
            y = dataset.y[job.predicted_indices]
            for name, variants in outputs.items():
                for index, values in enumerate(variants):
                    if result.labels:
                        scores[name, index].append((values.argmax(axis=1) == y).mean())
                    else:
                        scores[name, index].append(-np.abs(values[:, 0] - y).mean())
        return scores

    jobs = [
        FitJob(table_indices[folds != fold], table_indices[folds == fold], fold)
        for fold in range(FOLD_COUNT)
    ]
    fold_scores = score_variants(learners, jobs)
    best_key = max(fold_scores, key=lambda key: np.mean(fold_scores[key]))
    best_learners = [learner for learner in learners if learner.name == best_key[0]]
    (true_score,) = score_variants(best_learners, [FitJob(table_indices, new_indices, 0)])[best_key]
    standard_error = np.std(fold_scores[best_key], ddof=1) / FOLD_COUNT**0.5
    return bool(abs(true_score - np.mean(fold_scores[best_key])) <= 1.96 * standard_error)


def summarize_runs(records):
    is_covered = pl.col("true_score").is_between("low", "high")
    width = pl.col("high") - pl.col("low")
    statistics = {
        "Coverage": is_covered,
        "synthetic": is_covered.filter(~pl.col("is_real")),
        "real": is_covered.filter(pl.col("is_real")),
        "Coverage of plain folds": pl.col("is_covered_by_plain_folds"),
        "Width at 200 rows": width.filter(pl.col("is_accuracy") & (pl.col("row_count") == 200)),
        'False "beats"': pl.col("is_false_beats"),
        'False "worse"': pl.col("is_false_worse"),
    }
    frame = pl.from_dicts([record for record in records if "true_score" in record])
    means = (values.mean().alias(name) for name, values in statistics.items())
    return frame.group_by(Family="family", maintain_order=True).agg(pl.len().alias("Runs"), *means)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(SYNTHETIC_GENERATORS))
    parser.add_argument("--runs", type=int, default=120, help="for each family")
    parser.add_argument("--start", type=int, default=0, help="the first run's seed")
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".* flagged")  # New rows exceed a small sample's range.
    lines = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    records = [json.loads(line) for line in lines]
    completed = {(record["family"], record["seed"]) for record in records}
    for seed in range(options.start, options.start + options.runs):
        for family in options.families:
            if (family, seed) not in completed:
                records.append(run_simulation(family, seed))
                if options.log:
                    with options.log.open("a") as log_file:
                        print(json.dumps(records[-1]), file=log_file)
    summary = summarize_runs(records)
    print_header(*summary.columns)
    for family, run_count, *rates in summary.rows():
        print_row(family, run_count, *("" if rate is None else f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    main()
