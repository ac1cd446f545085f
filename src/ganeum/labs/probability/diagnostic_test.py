"""Bayes' rule for a diagnostic test: the posterior as a probability, as odds and as counts."""

from collections.abc import Iterator

import numpy as np

from ganeum.i18n import _
from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import BayesSettings
from ganeum.probability.bayes import odds, posterior, running_log_odds, running_posterior
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import internal_field, json_field, record


@record
class ExpectedCounts:
    """The expected confusion matrix of the population, rounded to whole people."""

    true_positives: int = json_field("tp")
    false_positives: int = json_field("fp")
    false_negatives: int = json_field("fn")
    true_negatives: int = json_field("tn")


@record
class PosteriorUpdate:
    """One test result, and the posterior after it."""

    is_positive: bool = json_field("positive")
    odds: float = json_field("odds")
    posterior: float = json_field("posterior")


@record(eq=False, repr=False)
class DiagnosticTestResult(LabResult[BayesSettings]):
    """The fields other than `updates` describe a single positive result."""

    view_module = "labs.diagnostic_test"
    posterior: float = json_field("posterior")
    prior_odds: float = json_field("prior_odds")
    likelihood_ratio: float = json_field("likelihood_ratio")
    posterior_odds: float = json_field("posterior_odds")
    counts: ExpectedCounts = json_field("counts")
    updates: tuple[PosteriorUpdate, ...] = json_field("updates")
    prevalence_curve: FloatArray = internal_field()  # (2, points): prevalence, posterior


def run_experiment(settings: BayesSettings, context: LabContext) -> Iterator[DiagnosticTestResult]:
    prior = settings.prevalence
    rates = np.array([settings.sensitivity, settings.false_positive_rate])
    first_posterior = posterior(prior, *rates.tolist())
    is_positive = [True] * settings.positive_count + [False] * settings.negative_count
    with np.errstate(all="ignore"):  # A perfect test has an infinite likelihood ratio.
        positive_ratio, negative_ratio = np.divide(*rates), np.divide(*(1 - rates))
        log_ratios = np.log(np.where(is_positive, positive_ratio, negative_ratio))
        running_odds = np.exp(running_log_odds(prior, log_ratios))[1:]
        posteriors = running_posterior(prior, log_ratios)[1:]
    if np.isnan(first_posterior) or np.isnan(posteriors).any():
        raise UserError(
            _("These test results have probability 0 at these rates. Change a rate that is 0 or 1.")
        )
    prevalences = np.geomspace(min(prior or 1, 1e-4), 0.999, 80).tolist()
    curve = [posterior(prevalence, *rates.tolist()) for prevalence in prevalences]
    yield DiagnosticTestResult(
        settings,
        first_posterior,
        prior_odds=odds(prior),
        likelihood_ratio=float(positive_ratio),
        posterior_odds=odds(first_posterior),
        counts=_compute_expected_counts(settings),
        updates=tuple(
            map(
                PosteriorUpdate,
                is_positive,
                running_odds.tolist(),
                posteriors.tolist(),
                strict=True,
            )
        ),
        prevalence_curve=np.array([prevalences, curve]),
    )


def _compute_expected_counts(settings: BayesSettings) -> ExpectedCounts:
    sick_count = round(settings.population_size * settings.prevalence)
    healthy_count = settings.population_size - sick_count
    true_positives = round(sick_count * settings.sensitivity)
    false_positives = round(healthy_count * settings.false_positive_rate)
    return ExpectedCounts(
        true_positives,
        false_positives,
        false_negatives=sick_count - true_positives,
        true_negatives=healthy_count - false_positives,
    )
