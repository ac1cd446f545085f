"""Interpretation of one prediction column's values, as labels or as probabilities."""

import numpy as np

from ganeum.runtime.arrays import FloatArray
from ganeum.tables.table import Column
from ganeum.tasks import BinaryTask, ClassificationTask, Task
from ganeum.tasks.binary import parse_boolean_labels
from ganeum.tasks.classification import MAX_CLASS_COUNT
from ganeum.tasks.regression import MAX_INTEGER_LABEL_COUNT

PROBABILITY_TOLERANCE = 1e-6  # how far floating-point error may take a value outside [0, 1]


def parse_probabilities(column: Column) -> FloatArray | None:
    """Return the values if they are all probabilities or percentages."""
    if column.kind != "number":
        return None
    return clip_probabilities(column.values.to_numpy() / (100 if column.format.unit == "%" else 1))


def clip_probabilities(values: FloatArray) -> FloatArray | None:
    """Return `values` within [0, 1], or None if any is missing or clearly outside that range."""
    clipped: FloatArray = np.clip(values, 0, 1)
    return clipped if np.allclose(values, clipped, rtol=0, atol=PROBABILITY_TOLERANCE) else None


def has_fractions(column: Column) -> bool:
    return column.kind == "number" and bool((column.values % 1 != 0).any())


def encode_predictions(column: Column, task: Task) -> FloatArray:
    """Encode like `y`. For two labels, one tool's True also matches another's 1 or yes."""
    codes = task.encode_column(column)
    if not isinstance(task, BinaryTask) or not np.isnan(codes).any():
        return codes
    spellings = column.get_labels().unique().head(3).to_list()
    predicted, actual = parse_boolean_labels(spellings), parse_boolean_labels(task.labels)
    if predicted is None or actual is None:
        return codes
    replacements = [float(actual.index(value)) for value in predicted]
    return column.get_labels().replace_strict(spellings, replacements).to_numpy()


def find_extra_labels(column: Column, task: ClassificationTask) -> list[str] | None:
    """Return the predicted labels that `task` lacks, or None if `column` does not hold labels."""
    # Scores have too many distinct values to be labels, and are slow to convert to text.
    if column.values.null_count() or column.values.head(10_000).n_unique() >= 2 * MAX_CLASS_COUNT:
        return None
    codes = encode_predictions(column, task)
    if not (is_extra := np.isnan(codes)).any():
        return []
    extra_labels = column.get_labels().filter(is_extra).unique().sort().to_list()
    max_count = MAX_CLASS_COUNT
    if isinstance(task, BinaryTask):
        # If an actual label is never predicted, the extra one is probably a respelling of it.
        if len(np.unique(codes[~is_extra])) < 2:
            return None
        if column.kind == "number":
            if has_fractions(column) or parse_probabilities(column) is not None:
                return None
            max_count = MAX_INTEGER_LABEL_COUNT
    return extra_labels if is_extra.mean() < 0.5 and len(extra_labels) < max_count else None
