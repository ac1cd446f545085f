"""The error of an average of networks on a user's table, against the number averaged."""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, compute_in_rounds, split_range
from ganeum.labs.generalisation.bootstrap_trainer import NETWORKS_PER_BATCH, BootstrapTrainer
from ganeum.labs.generalisation.forecast_averaging import AveragingResult, build_averaging_points
from ganeum.labs.generalisation.holdout import prepare_holdout
from ganeum.labs.generalisation.settings import AveragingSettings
from ganeum.runtime.arrays import FloatArray

PERMUTATION_COUNT = 20


def run_experiment(settings: AveragingSettings, context: LabContext) -> Iterator[AveragingResult]:
    holdout = prepare_holdout(context.get_table(), settings, settings.max_training_row_count)
    trainer = BootstrapTrainer(
        holdout, [settings.hidden_count], settings.epoch_count, settings.seed, context.progress
    )
    batches = split_range(settings.model_count, NETWORKS_PER_BATCH)
    test_targets = holdout.encode_target(holdout.test_indices)

    def compute_residuals(batch_index: int) -> FloatArray:
        resample = settings.variation_source == "rows"
        predictions = trainer.predict_test_rows(batches[batch_index], resample)
        return (predictions[:, 0] - test_targets).reshape(len(predictions), -1)

    residuals = np.empty((0, test_targets.size))  # (networks, test rows × outputs)
    for new_residuals in compute_in_rounds(compute_residuals, len(batches), context.job_count):
        residuals = np.concatenate([residuals, *new_residuals])
        products = residuals @ residuals.T / len(test_targets)  # (networks, networks)
        # The mean product of two different networks' residuals is the error that averaging keeps.
        shared_error = float(products[~np.eye(len(residuals), dtype=bool)].mean())
        independent_error = max(float(products.diagonal().mean()) - shared_error, 0.0)
        measured_errors = _compute_ensemble_errors(products, settings.seed)
        points = build_averaging_points(shared_error, independent_error, measured_errors)
        yield AveragingResult(
            settings,
            measure=holdout.measure,
            shared_error=shared_error,
            independent_error=independent_error,
            points=points,
            last=points[-1],
            completed_count=len(residuals),
            total_count=settings.model_count,
            notes=holdout.notes,
        )


def _compute_ensemble_errors(products: FloatArray, seed: int) -> FloatArray:
    """Return the test error of the mean of the first K networks, averaged over random orders."""
    rng, network_count = np.random.default_rng(seed), len(products)
    sums = np.zeros(network_count)
    for _permutation in range(PERMUTATION_COUNT):
        order = rng.permutation(network_count)
        permuted = products[np.ix_(order, order)]
        sums += (2 * np.tril(permuted, -1).sum(axis=1) + permuted.diagonal()).cumsum()
    return np.asarray(sums / PERMUTATION_COUNT / np.arange(1, network_count + 1) ** 2)
