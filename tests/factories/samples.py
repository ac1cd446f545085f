"""Writes the samples of the current format: `PYTHONPATH=tests python -m factories.samples`.

Run it only while that format is unreleased. The samples of a released format never change.
"""

import numpy as np
import polars as pl
from factories.model_files import SAMPLE_DIRECTORY
from factories.models import TARGET_NAMES, generate_rows, train_model

import ganeum
from ganeum.inference.model_format import FORMAT_VERSION

OMITTED_COLUMNS = {"binary": ["day"], "multiclass": ["shop", "day"], "regression": ["shop"]}


def build_task_sample(task_name):
    """Every learner takes part. The last three new rows are flagged."""
    target = TARGET_NAMES[task_name]
    omitted = [*OMITTED_COLUMNS[task_name], *set(TARGET_NAMES.values()) - {target}]
    rows = generate_rows(10, seed=1).drop(*omitted, target).cast(pl.String)
    rows[7, "city"], rows[8, "age"], rows[9, "age"], rows[9, "review"] = "Jeju", "300", "old", None
    return train_model(generate_rows().drop(omitted), target), rows


def build_wide_sample():
    x = np.random.default_rng(0).normal(size=(43, 170)).round(1)
    table = pl.DataFrame(x, schema=[f"x{index}" for index in range(170)])
    training = table[:40].with_columns(y=(x[:40, 3] - x[:40, 160]).round(2))
    return train_model(training, "y", ["linear", "additive", "trees"]), table[40:]


def build_survey_sample(row_count=88):
    """Each column needs its own `ColumnFormat`, and the model has a real evaluation."""
    generator = np.random.default_rng(0)
    options = [
        generator.permutation(["walk", "bus", "car"])[: 1 + index % 2] for index in range(row_count)
    ]
    days, hours = generator.integers([[1], [0]], [[29], [24]], (2, row_count))
    heights = generator.normal(170, 8, row_count).round()
    scores = 2 * np.array(["bus" in row for row in options]) + (hours > 12)
    table = pl.DataFrame(
        {
            "transport": list(map(";".join, options)),
            "member": generator.choice(["Y", "yes", "N", "no"], row_count),
            "height": np.where(np.arange(row_count) % 11, heights, -999),
            "share": [f"{value}%" for value in generator.integers(1, 99, row_count)],
            "sent": list(map("2024-03-{:02} {:02}:30+09:00".format, days, hours, strict=True)),
            "arrival": np.where(generator.normal(scores, 0.7) > 1.4, "late", "on time"),
        }
    )
    result = ganeum.evaluate(table[8:], "arrival", models="linear,additive,blend", jobs=1)
    return result.model, table[:8].drop("arrival")


def write_samples():
    samples = {task_name: build_task_sample(task_name) for task_name in TARGET_NAMES}
    samples |= {"wide": build_wide_sample(), "survey": build_survey_sample()}
    directory = SAMPLE_DIRECTORY / str(FORMAT_VERSION)
    directory.mkdir(exist_ok=True)
    for name, (model, rows) in samples.items():
        model.save(directory / f"{name}.ganeum")
        model.predict_table(rows).write_csv(directory / f"{name}.csv")


if __name__ == "__main__":
    write_samples()
