"""A small, seeded run of benchmarks/honesty.py, with two fast learners."""

import pytest
from honesty import run_simulation
from table_generators import SYNTHETIC_GENERATORS


@pytest.mark.filterwarnings("ignore:.* flagged")
def test_intervals_contain_the_true_score_of_the_final_model():
    records = [
        run_simulation(family, seed, row_count=350, models=["linear", "knn", "blend"])
        for family in SYNTHETIC_GENERATORS
        for seed in range(8)
    ]
    # At a true coverage of 95%, more than 7 misses in 56 have a probability under 1%.
    assert sum(not run["low"] <= run["true_score"] <= run["high"] for run in records) <= 7
    assert sum(run["is_false_beats"] for run in records) <= 2
    assert sum(run["is_false_worse"] for run in records) <= 2
