"""Sweeps: their runs, statistics, cancellation and option validation."""

import pickle
import threading
import time
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ganeum
from ganeum.neural.batch import NetworkBatch
from ganeum.options.spec import use_interface
from ganeum.options.training import INITIAL_SEED, TrainOptions
from ganeum.runtime.cancellation import OperationCancelled
from ganeum.stats.blocks import JackknifeBlocks
from ganeum.training import chunks
from ganeum.training.paired_tests import compare_on_many_splits, compare_on_one_split
from ganeum.training.sweep import run_sweep
from ganeum.training.variance_analysis import analyze_variance


@pytest.mark.parametrize("recipe", ["classic", "modern"])
def test_every_combination_runs_in_order_and_equals_its_single_run(train_cafeteria, recipe):
    axes = {"hidden": [3, 1], "lr": [0.5, 20], "epochs": [30, 9], "seed": [1, 2]}
    axes["split_seed"] = range(1, 10)
    sweep = train_cafeteria(**axes, recipe=recipe)
    combinations = list(product(*axes.values()))
    for values, run in list(zip(combinations, sweep.runs, strict=True))[::7]:
        assert run == train_cafeteria(**dict(zip(axes, values, strict=True)), recipe=recipe).run
    assert "curves" not in sweep.to_dict()["runs"][0]
    assert sweep.to_json() == train_cafeteria(jobs=3, **axes, recipe=recipe).to_json()


def test_chunking_for_large_tables_gives_the_same_result(train_cafeteria, monkeypatch):
    options = {"hidden": "2,3", "epochs": "20,5", "seed": "1..3", "split_seed": "1..4"}
    expected = train_cafeteria(**options).to_json()
    monkeypatch.setattr(chunks, "MAX_COPIED_CELLS", 10)
    monkeypatch.setattr(chunks, "MAX_CHUNK_VALUE_COUNT", 3000)
    assert train_cafeteria(**options).to_json() == expected


def test_grid_cells_have_verdicts_and_diagnoses(train_cafeteria):
    sweep = train_cafeteria(hidden="2,3,5,8", lr="0.05,0.5,2,100", epochs=150)
    row_axis, column_axis, cells = sweep.arrange_cells()
    assert (row_axis, column_axis) == (0, 1)
    assert [cell.verdict for cell in cells[0]] == ["worse", "best", "tie", "worse"]
    assert [[cell.unstable_count for cell in row] for row in cells[2:]] == [[0] * 4, [0, 0, 1, 0]]
    assert [row[3].saturated_count for row in cells] == [1] * 4
    codes = {diagnosis.code for diagnosis in sweep.diagnoses}
    assert {"unstable", "saturated", "small_step"} <= codes
    assert "picked on the test rows" in repr(sweep)


def test_rank_of_a_run_among_splits(train_cafeteria):
    sweep = train_cafeteria(split_seed="1..200", twins=0)
    rank, scores = sweep.place_of(train_cafeteria().run.score), sweep.scores.ravel()
    assert (rank.worse, rank.better) == ((scores < 0.8).sum(), (scores > 0.81).sum())
    assert rank.same == 200 - rank.worse - rank.better > 0
    assert sum(sweep.compute_histogram(10)[0]) == 200


def test_variance_analysis_recovers_known_components():
    generator = np.random.default_rng(0)
    seed_effects, split_effects = generator.normal(size=(300, 1)), generator.normal(size=300)
    scores = seed_effects / seed_effects.std() + split_effects / split_effects.std() * 3**0.5
    scores += generator.normal(size=(300, 300))
    analysis = analyze_variance(np.stack([scores, scores + 50]))
    fractions = analysis.initialization.fraction, analysis.split.fraction
    assert (*fractions, analysis.interaction_fraction) == pytest.approx((0.2, 0.6, 0.2), abs=0.01)


def test_paired_tests_match_scipy():
    errors = np.random.default_rng(0).random((2, 40))
    scores, blocks = errors.mean(axis=1, keepdims=True), JackknifeBlocks.from_groups(np.arange(40))
    p_values = compare_on_one_split(errors, scores, 0, blocks, is_zero_one_loss=False)
    assert p_values == pytest.approx([1, stats.ttest_rel(*errors).pvalue])
    t = stats.ttest_rel(*errors).statistic / np.sqrt(2 * (1 + 40 * 0.5))
    assert compare_on_many_splits(errors, 0, 0.5)[1] == pytest.approx(2 * stats.t.sf(abs(t), 39))


def test_equal_settings_tie_and_many_splits_detect_a_real_difference(train_cafeteria):
    cells = train_cafeteria(lr="0.5,0.5000000001", seed="1,2").cells
    assert [cell.p_value for cell in cells] == [1, 1]
    cells = train_cafeteria(hidden="1,5", split_seed="1..30", twins=0).cells
    assert [cell.verdict for cell in cells] == ["worse", "best"]


def test_blocking_listener_pauses_the_training(cafeteria, plan_runs, monkeypatch):
    steps, paused_step_counts, advance = [], [], NetworkBatch.advance
    monkeypatch.setattr(NetworkBatch, "advance", lambda batch: (steps.append(1), advance(batch)))

    def block_then_cancel(event):
        if (step_count := len(steps)) > 10:
            time.sleep(0.3)
            paused_step_counts.append(len(steps) - step_count)
            raise ZeroDivisionError

    plan = plan_runs(cafeteria, epochs=500_000, seed="1,2", twins=0)
    with pytest.raises(ZeroDivisionError):
        run_sweep(plan, progress=block_then_cancel)
    assert paused_step_counts[0] <= 1


def test_raising_listener_cancels_the_running_chunks(cafeteria, plan_runs, monkeypatch):
    started, cancelled, train_chunk = [], threading.Semaphore(0), chunks.train_chunk

    def record_chunk(*arguments):
        started.append(arguments)
        try:
            return train_chunk(*arguments)
        except OperationCancelled:
            cancelled.release()
            raise

    def cancel_once_started(event):
        if len(started) == 2:
            raise ZeroDivisionError

    monkeypatch.setattr(chunks, "train_chunk", record_chunk)
    plan = plan_runs(cafeteria, jobs=2, hidden=200, epochs=50_000, seed="1..128", twins=0)
    with pytest.raises(ZeroDivisionError):
        run_sweep(plan, progress=cancel_once_started)
    assert cancelled.acquire(timeout=30)  # Without cancellation, each chunk takes minutes.
    assert cancelled.acquire(timeout=30)


def test_chunk_task_and_result_can_be_pickled(cafeteria, plan_runs, train_cafeteria):
    plan, token = plan_runs(cafeteria), chunks.PausableToken()
    task = partial(
        chunks.train_chunk, cafeteria, plan.method, True, token, plan.list_run_settings()
    )
    result = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(task))()))
    assert result.runs == train_cafeteria().runs


@given(st.lists(st.integers(0, 30), min_size=1, unique=True))
def test_formatted_list_parses_to_the_same_values(values):
    assert list(INITIAL_SEED.parse(INITIAL_SEED.value_type.format(values))) == values


@pytest.mark.parametrize("value", ["2, 3..5,2", [2, "3..5"], range(2, 6), np.arange(2.0, 6)])
def test_list_forms(cafeteria, plan_runs, value):
    assert plan_runs(cafeteria, hidden=value).hidden_counts == (2, 3, 4, 5)


@pytest.mark.parametrize("options", [{"split_seed": "none"}, {"split_seed": None}, {"shuffle": 0}])
def test_no_shuffle_forms(cafeteria, plan_runs, options):
    assert plan_runs(cafeteria, **options).split_seeds == (None,)


def test_none_is_an_absent_split_seed_outside_python():
    with use_interface("cli"):
        assert TrainOptions(target="y", split_seed=None).split_seeds == (150,)


def test_only_dataset_options_invalidate_a_prepared_problem():
    options = TrainOptions(target="y")
    assert options.problem_options == options.replace(hidden=5, shuffle=False).problem_options
    assert options.problem_options != options.replace(split="rows").problem_options


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"seed": "1..1000000000"}, "`seed` cannot be.*250,000 values"),
        ({"hidden": range(1, 10**25 + 1)}, "`hidden` cannot be.*250,000 values"),
        ({"seed": "1..1000", "split_seed": "1..1000"}, "1,000,000 runs"),
        ({"seed": "1..100000", "epochs": 100_000}, "hours"),
        ({"hidden": 0}, "`hidden` cannot be.*integer from 1 to 4,096"),
        ({"hidden": 2.5}, "`hidden` cannot be.*integer"),
        ({"hidden": "5..2"}, '`hidden` cannot be "5..2"'),
        ({"epochs": "1,x"}, "`epochs` cannot be"),
        ({"epochs": []}, "`epochs` cannot be"),
        ({"seed": -1}, "`seed` cannot be"),
        ({"split_seed": "none,1"}, "`split_seed` cannot be.*Expected none, or"),
        ({"lr": "nan"}, "`lr` cannot be"),
        ({"lr": "inf"}, "`lr` cannot be"),
        ({"lr": 0}, "`lr` cannot be.*above 0"),
        ({"k": "1..1000000000"}, "`k` cannot be"),
        ({"twins": -1}, "`twins` cannot be"),
        ({"patience": 0}, "`patience` cannot be"),
        ({"test_share": 30}, "`test_share` cannot be.*below 1"),
        ({"test_share": 0.999}, "Only 0 of the 240 rows.*`test_share`"),
        ({"scale": "log"}, "`scale` cannot be.*minmax, zscore, none"),
        ({"recipe": "deep"}, "`recipe` cannot be.*classic, modern"),
        ({"cost_fp": 4}, "Give both"),
        ({"shuffle": False, "split_seed": "1..5"}, "only one split"),
        ({"true_labels": "leftovers"}, "`true_labels` cannot name the target"),
        ({"true_labels": "pe_class"}, "has none on line"),
        (
            {"ignore": ["temperature", "menu_heat", "preference", "pe_class"]},
            "no column to predict",
        ),
    ],
)
def test_invalid_options_raise_user_error(options, pattern):
    with pytest.raises(ganeum.UserError, match=pattern):
        ganeum.train(ganeum.example("cafeteria"), "leftovers", **options)
