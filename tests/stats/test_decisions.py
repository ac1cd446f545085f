"""Decision thresholds for costs and for balanced accuracy."""

import numpy as np
import pytest
from factories.datasets import build_task
from factories.probabilities import draw_binary_outcomes
from scipy.special import expit

from ganeum.stats.decisions import Objective, find_cost_threshold
from ganeum.stats.metrics import ACCURACY, BALANCED_ACCURACY
from ganeum.stats.thresholds import Costs


def test_cost_threshold_is_theoretical_unless_probabilities_are_miscalibrated():
    logits, y = draw_binary_outcomes()
    assert find_cost_threshold(y, expit(logits), Costs(4, 1)) == 0.8
    shifted_threshold = find_cost_threshold(y, expit(logits - np.log(4)), Costs(4, 1))
    assert shifted_threshold == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(("metric", "expected_label"), [(ACCURACY, 0), (BALANCED_ACCURACY, 1)])
def test_only_balanced_accuracy_favors_a_rare_label(class_count, metric, expected_label):
    y = np.r_[np.zeros(90), np.arange(10) % (class_count - 1) + 1]
    probabilities = np.tile([0.7, 0.3, 0][:class_count], (100, 1))
    rule = build_task(class_count).fit_decision_rule(y, probabilities, Objective(metric))
    assert rule.predict_labels(probabilities)[0] == expected_label
