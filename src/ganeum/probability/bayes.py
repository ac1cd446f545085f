"""Bayes' rule, in probability form and as odds multiplied by likelihood ratios."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ganeum.runtime.arrays import FloatArray


def posterior(prior: float, sensitivity: float, false_positive_rate: float) -> float:
    """Return P(condition | positive test), or NaN if a positive test has probability 0."""
    return conditional(prior * sensitivity, prior * sensitivity + (1 - prior) * false_positive_rate)


def conditional(both: float, given: float) -> float:
    """Return P(A | B) from counts or probabilities of "A and B" and of B. NaN if `given` is 0."""
    return both / given if given else math.nan


def odds(probability: float) -> float:
    """Return p / (1 - p), which is infinite for a `probability` of 1."""
    return probability / (1 - probability) if probability < 1 else math.inf


def running_log_odds(prior: float, log_ratios: ArrayLike) -> FloatArray:
    """Return the prior log odds, then the log odds after each independent piece of evidence.

    A sum of `log_ratios` stays finite where a product of a few hundred ratios would overflow.
    """
    return np.cumsum(np.append(logit(prior), log_ratios))


def running_posterior(prior: float, log_ratios: ArrayLike) -> FloatArray:
    """Return `prior`, then the posterior probability after each piece of evidence."""
    return np.asarray(expit(running_log_odds(prior, log_ratios)))


def at_least_once(chance: float, tries: ArrayLike) -> FloatArray:
    """Return the probability of a success in `tries` independent trials of probability `chance`."""
    return np.asarray(1 - (1.0 - chance) ** np.asarray(tries))
