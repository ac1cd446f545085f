"""Seeded synthetic tables of several shapes, for the timing benchmarks. The target is `y`.

python benchmarks/table_shapes.py SHAPE FILE [ROW_COUNT]
"""

import sys
from functools import partial

import numpy as np
import polars as pl


def generate_mixed(generator, row_count, number_count=15, category_count=4, level_count=8):
    """Return columns and logits. A few columns are relevant, and 5% of `x0` is missing."""
    x = generator.normal(size=(number_count, row_count)).round(3)
    codes = generator.integers(level_count, size=(category_count, row_count))
    effects = generator.normal(size=level_count)
    logits = x[0] - x[1] + x[2] * x[3] + effects[codes[:2]].sum(axis=0)
    x[0, generator.random(row_count) < 0.05] = np.nan
    levels = pl.Series([f"kind {level}" for level in range(level_count)])
    numbers = {f"x{index}": pl.Series(values, nan_to_null=True) for index, values in enumerate(x)}
    categories = {f"c{index}": levels.gather(values) for index, values in enumerate(codes)}
    return numbers | categories, logits


def generate_text(generator, row_count, word_count=25, vocabulary_size=8_000):
    """Return columns and logits. Word frequencies follow Zipf's law, and each word has a weight."""
    letters = generator.choice(list("abcdefghijklmnopqrstuvwxyz"), size=(vocabulary_size, 6))
    words = np.array(["".join(word) for word in letters])
    weights = 1 / np.arange(1, vocabulary_size + 1)
    indices = generator.choice(vocabulary_size, (row_count, word_count), p=weights / weights.sum())
    logits = generator.normal(size=vocabulary_size)[indices].sum(axis=1) / 2
    return {"message": [" ".join(row) for row in words[indices]]}, logits


SHAPES = {  # (generator function, default row count)
    "small": (partial(generate_mixed, number_count=5, category_count=2), 300),
    "tall": (generate_mixed, 100_000),
    "wide": (partial(generate_mixed, number_count=1_997, category_count=2), 500),
    "categories": (
        partial(generate_mixed, number_count=4, category_count=15, level_count=500),
        10_000,
    ),
    "text": (generate_text, 5_000),
}


def generate_table(shape, row_count=None):
    generator = np.random.default_rng(0)
    generate_columns, default_row_count = SHAPES[shape]
    columns, logits = generate_columns(generator, int(row_count or default_row_count))
    is_positive = logits - logits.mean() + generator.logistic(size=len(logits)) > 0
    return pl.DataFrame(columns | {"y": np.where(is_positive, "yes", "no")})


if __name__ == "__main__":
    shape, path, *row_count = sys.argv[1:]
    generate_table(shape, *row_count).write_csv(path)
