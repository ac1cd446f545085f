"""Inference of the task, the label order and the usable rows from a target column."""

import pytest

from ganeum import UserError
from ganeum.tables.reading import read_table
from ganeum.tasks import extract_target


def extract_values(values, **options):
    return extract_target(read_table({"x": list(range(len(values))), "y": values}), "y", **options)


@pytest.mark.parametrize(
    ("values", "options", "task_name", "labels"),
    [
        (["yes", "yes", "no"] * 4, {}, "binary", ("no", "yes")),
        (["ham", "ham", "eggs"] * 4, {}, "binary", ("ham", "eggs")),  # The rarer label is positive.
        (["yes", "no"] * 4, {"positive": "NO"}, "binary", ("yes", "no")),
        ([10, 9, 2] * 4, {}, "multiclass", ("2", "9", "10")),
        ([10, 9, 2] * 4, {"family": "regression"}, "regression", ()),
        ([0.5, 1.5, 2.5] * 4, {}, "regression", ()),
        (list(range(11)) * 3, {}, "regression", ()),
        (["a", "b"] * 4, {"family": "multiclass"}, "binary", ("a", "b")),
    ],
)
def test_task_and_label_order(values, options, task_name, labels):
    target = extract_values(values, **options).target
    assert (target.task_name, target.labels) == (task_name, labels)
    assert target.task.is_consistent()


def test_rows_with_a_missing_or_rare_label_are_dropped():
    labeled = extract_values(["no", None, "yes", "maybe", "no", "yes"], min_label_count=2)
    assert (labeled.missing_target_count, labeled.dropped_labels) == (1, ("maybe",))
    assert labeled.table.get_column("x").values.to_list() == [0, 2, 4, 5]
    assert labeled.y.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["a"] * 4, {}, "only one value"),
        (["a", "b", "c"] * 2, {"family": "binary"}, "needs two labels"),
        (["a", "b", "c"] * 2, {"family": "regression"}, "needs numbers"),
        (["a", "b", "c"] * 2, {"positive": "a"}, "`positive` applies only to a binary target"),
        (["a", "b"] * 2, {"positive": "c"}, '`positive` cannot be "c"'),
        (["a", "a", "b"], {"min_label_count": 2}, "at least 2 rows each"),
        ([1.5, 2.5, 1e200], {}, r"1e\+200"),
    ],
)
def test_an_unusable_target_raises_user_error(values, options, message):
    with pytest.raises(UserError, match=message):
        extract_values(values, **options)
