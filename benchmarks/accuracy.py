"""Test error of the default model and of skrub's default pipeline, on real tables.

    python benchmarks/accuracy.py [--half aside|tuning] [--folds 1..5]

Each table is split into five folds. For each test fold, both tools train on the other four with
default settings. The error is the error rate for classification and the RMSE for regression.
"""

import argparse
import warnings

import numpy as np
from accuracy_tables import load_half
from joblib import Parallel, delayed
from sklearn.model_selection import KFold, StratifiedKFold
from skrub import tabular_pipeline

import ganeum


def measure_errors(table, fold_count):
    """Return ganeum's error and skrub's, over the rows of the first `fold_count` folds."""
    warnings.simplefilter("ignore")  # Both tools warn about unseen categories.
    _source, x, y, is_classification = table
    splitter = (StratifiedKFold if is_classification else KFold)(5, shuffle=True, random_state=0)
    task, dtype = ("multiclass", str) if is_classification else ("regression", float)
    actual, predicted = [], []
    for training_indices, test_indices in list(splitter.split(x, y))[:fold_count]:
        training_x, training_y = x.iloc[training_indices], y.iloc[training_indices]
        result = ganeum.evaluate(training_x.assign(target=training_y), "target", task=task, jobs=1)
        peer = tabular_pipeline("classifier" if is_classification else "regressor")
        models = (result.model, peer.fit(training_x, training_y))
        predicted.append([model.predict(x.iloc[test_indices]).astype(dtype) for model in models])
        actual.append(y.iloc[test_indices].to_numpy(dtype))
    actual, predicted = np.concatenate(actual), np.concatenate(predicted, axis=1)
    if is_classification:  # Half an error is added, so that a perfect score has a finite ratio.
        return ((predicted != actual).sum(axis=1) + 0.5) / len(actual)
    return np.sqrt(((predicted - actual) ** 2).mean(axis=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--half", choices=["aside", "tuning"], default="aside")
    parser.add_argument("--folds", type=int, choices=range(1, 6), default=1, help="folds to test")
    options = parser.parse_args()
    tables = load_half(options.half)
    errors = Parallel(-1)(delayed(measure_errors)(table, options.folds) for table in tables)

    print("| Table | Rows | Columns | Error | ganeum | skrub | Ratio |")
    print("| --- | ---: | ---: | --- | ---: | ---: | ---: |")
    for (source, x, _y, is_classification), (error, peer_error) in zip(tables, errors, strict=True):
        size = f"{len(x):,} | {x.shape[1]} | {'rate' if is_classification else 'RMSE'}"
        print(f"| {source} | {size} | {error:.4g} | {peer_error:.4g} | {error / peer_error:.3f} |")

    ratios = np.array([error / peer_error for error, peer_error in errors])
    is_classification = np.array([table.is_classification for table in tables])
    print("\n| Tables | Count | Geometric mean | 95% interval | Median | Lower error on |")
    print("| --- | ---: | ---: | --- | ---: | ---: |")
    subsets = {
        "All": ratios,
        "Labels": ratios[is_classification],
        "Numbers": ratios[~is_classification],
    }
    for name, subset in subsets.items():
        log_ratios = np.log(subset)
        resampled = (
            np.random.default_rng(0).choice(log_ratios, (10_000, len(log_ratios))).mean(axis=1)
        )
        low, high = np.exp(np.quantile(resampled, [0.025, 0.975]))
        mean = f"{np.exp(log_ratios.mean()):.3f} | {low:.2f} to {high:.2f}"
        median, win_count = np.median(subset), (subset < 1).sum()
        print(f"| {name} | {len(subset)} | {mean} | {median:.3f} | {win_count} |")


if __name__ == "__main__":
    main()
