"""The figures published for the cafeteria and the classic recipe, to the last digit shown."""

import numpy as np
import pytest

from ganeum.options.training import SWEEP_SPECS

# SWEEP_SPECS; running and test loss; training and test percent; the best test epoch if published.
STABLE_RUNS = [
    (3, 0.5, 300, 1, 150, 0.0958, 0.119, 86.9, 80.6, 235),
    (1, 0.5, 300, 1, 150, 0.1727, 0.2077, 76.2, 68.1, None),
    (2, 0.05, 150, 1, 150, 0.1754, 0.1932, 76.2, 68.1, None),
    (2, 0.5, 150, 1, 150, 0.1242, 0.1178, 84.5, 86.1, None),
    (2, 2.0, 150, 1, 150, 0.1298, 0.1455, 82.7, 80.6, None),
    (3, 0.05, 150, 1, 150, 0.1747, 0.1938, 76.2, 68.1, None),
    (3, 0.5, 150, 1, 150, 0.1072, 0.1248, 85.7, 83.3, None),
    (3, 2.0, 150, 1, 150, 0.1002, 0.1211, 83.9, 83.3, None),
    (5, 0.05, 150, 1, 150, 0.1749, 0.1915, 76.2, 68.1, None),
    (5, 0.5, 150, 1, 150, 0.1021, 0.1194, 85.1, 83.3, None),
    (5, 2.0, 150, 1, 150, 0.1, 0.1479, 84.5, 77.8, None),
    (8, 0.05, 150, 1, 150, 0.1761, 0.194, 76.2, 68.1, None),
    (8, 0.5, 150, 1, 150, 0.1069, 0.1192, 85.1, 83.3, None),
    (5, 0.5, 100, 1, 150, 0.1141, 0.131, 84.5, 83.3, None),
    (5, 0.5, 400, 1, 150, 0.0778, 0.1086, 91.1, 84.7, None),
    (5, 0.5, 1200, 1, 150, 0.0647, 0.1326, 91.7, 83.3, 491),
    (2, 0.5, 1200, 1, 150, 0.0928, 0.1095, 89.9, 86.1, 183),
    (3, 0.5, 1200, 1, 150, 0.0846, 0.1447, 87.5, 80.6, 386),
    (3, 0.5, 300, 1, 1, 0.1453, 0.2371, 79.2, 61.1, None),
    (3, 0.5, 300, 1, 2, 0.1567, 0.2041, 78.0, 70.8, None),
    (3, 0.5, 300, 1, 3, 0.0889, 0.1476, 89.3, 81.9, None),
    (3, 0.5, 300, 1, 7, 0.1695, 0.1796, 74.4, 75.0, None),
    (3, 0.5, 300, 1, None, 0.1106, 0.122, 88.1, 83.3, None),
    (3, 0.5, 300, 2, 150, 0.101, 0.1244, 83.9, 81.9, None),
    (3, 0.5, 300, 3, 150, 0.0959, 0.1178, 85.1, 84.7, None),
    (3, 0.5, 300, 4, 150, 0.1116, 0.126, 86.9, 83.3, None),
    (3, 0.5, 300, 5, 150, 0.1078, 0.1178, 84.5, 84.7, None),
    (3, 100.0, 150, 1, 150, 0.5714, 0.6528, 42.9, 34.7, None),
]
UNSTABLE_OPTIONS = [
    {"hidden": 8, "lr": 2, "epochs": 150},
    {"lr": 5, "epochs": 150},
    {"lr": 20, "epochs": 150},
    {"scale": "none"},
]


def to_percent(fraction):
    return round(100 * fraction, 1)


def get_counts(scores):
    return scores.tp, scores.fp, scores.fn, scores.tn


def get_codes(result):
    return [diagnosis.code for diagnosis in result.diagnoses]


@pytest.mark.parametrize("expected", STABLE_RUNS, ids=lambda row: "-".join(map(str, row[:5])))
def test_stable_runs(train_cafeteria, expected):
    options = {spec.name: value for spec, value in zip(SWEEP_SPECS, expected[:5], strict=True)}
    run = train_cafeteria(**options).run
    losses = round(run.loss, 4), round(run.test.loss, 4)
    assert (*losses, to_percent(run.train.accuracy), to_percent(run.test.accuracy)) == expected[5:9]
    assert expected[9] in (None, run.best_test_epoch)
    assert (run.is_stable, run.ranges, run.is_saturated) == (True, None, run.learning_rate == 100)


@pytest.mark.parametrize("options", UNSTABLE_OPTIONS)
def test_unstable_runs_show_a_range(train_cafeteria, options):
    result = train_cafeteria(**options)
    low, high = result.run.ranges.loss
    assert result.run.is_stable is False
    assert "unstable" in get_codes(result)
    assert low <= result.run.loss <= high > low + 1e-6
    expected = " to ".join(dict.fromkeys([f"{low:.4f}", f"{high:.4f}"]))
    assert f"Last running loss: {expected}." in repr(result)
    assert train_cafeteria(**options, twins=0).run.is_stable is None


def test_reference_run(train_cafeteria):
    result = train_cafeteria()
    run, losses = result.run, result.curves.train[[0, 49, 99, 149, 199, 249, 299]]
    assert losses.round(4).tolist() == [0.2359, 0.1726, 0.1238, 0.1072, 0.1021, 0.0986, 0.0958]
    assert (get_counts(run.train), get_counts(run.test)) == ((67, 17, 5, 79), (24, 13, 1, 34))
    assert result.confusion.test.tolist() == [[34, 13], [1, 24]]
    scores = run.test.accuracy, run.test.precision, run.test.recall, run.test.f1
    assert list(map(to_percent, scores)) == [80.6, 64.9, 96.0, 77.4]
    assert (to_percent(result.baseline.train), to_percent(result.baseline.test)) == (57.1, 65.3)
    assert (to_percent(result.ceiling.score), result.ceiling.wrong_label_count) == (94.4, 4)
    assert (result.weight_count, result.update_count) == (19, 50_400)
    differences = result.accuracy_per_row, result.gain, result.generalization_gap
    assert list(map(to_percent, differences)) == [1.4, 15.3, 6.3]
    assert result.beats_baseline
    assert get_codes(result) == []


def test_thresholds_and_costs(train_cafeteria):
    result = train_cafeteria(cost_fp=4, cost_fn=1)
    table = {entry.threshold: entry for entry in result.thresholds}
    expected = [(24, 19), (24, 17), (24, 14), (24, 13), (22, 8), (21, 5), (19, 2)]
    assert [(table[n / 10].tp, table[n / 10].fp) for n in range(2, 9)] == expected
    assert [table[threshold].cost for threshold in (0.5, 0.7, 0.8)] == [53, 24, 14]
    assert result.costs.formula == result.costs.cheapest == table[0.8]
    assert result.score_slider_thresholds()[10:91:10] == result.thresholds


def test_nearest_neighbors(train_cafeteria):
    knn = train_cafeteria().knn
    assert [scores.k for scores in knn] == [1, 3, 5, 9, 15, 25]
    assert [to_percent(scores.train) for scores in knn] == [100, 91.1, 88.1, 82.7, 79.2, 75.6]
    assert [to_percent(scores.test) for scores in knn] == [69.4, 76.4, 77.8, 77.8, 79.2, 73.6]


def test_scaling_on_all_rows_is_diagnosed_but_keeps_the_accuracy(train_cafeteria):
    result = train_cafeteria(scale_on_all_rows=True)
    assert (round(result.run.loss, 4), to_percent(result.run.score)) == (0.0957, 80.6)
    assert get_codes(result) == ["scaling_leak"]
    assert result.corrected_scores == train_cafeteria().run.test


def test_1200_epochs_overfit(train_cafeteria):
    result = train_cafeteria(epochs=1200)
    losses = result.curves.test[np.array([1, 100, 200, 300, 400, 600, 800, 1200]) - 1].round(4)
    assert losses.tolist() == [0.2437, 0.1345, 0.1195, 0.1190, 0.1185, 0.1212, 0.1246, 0.1447]
    assert get_codes(result) == ["overfit"]


def test_spans_over_split_seeds_and_starting_seeds(train_cafeteria):
    assert to_percent(train_cafeteria(split_seed="150,1,2,3,7").variance.split.span) == 20.8
    assert to_percent(train_cafeteria(seed="1..5").variance.initialization.span) == 4.2


def test_one_hidden_unit_ties_with_three(train_cafeteria):
    narrow, wide = train_cafeteria(hidden="1,3").cells
    assert (narrow.verdict, round(narrow.p_value, 2), wide.verdict) == ("tie", 0.11, "best")


def test_rate_100_saturates(train_cafeteria):
    result = train_cafeteria(lr=100, epochs=150)
    assert np.abs(result.outputs - 1).max() < 1e-8
    assert get_codes(result) == ["saturated", "no_gain"]


@pytest.mark.parametrize("hidden_count", [2, 3, 5, 8])
def test_rate_005_is_too_low(train_cafeteria, hidden_count):
    result = train_cafeteria(hidden=hidden_count, lr=0.05, epochs=150)
    assert get_codes(result) == ["small_step", "no_gain"]


def test_one_converged_unit_is_not_diagnosed_with_a_low_rate(train_cafeteria):
    assert get_codes(train_cafeteria(hidden=1)) == ["no_gain"]
