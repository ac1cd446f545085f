"""The interpolation regime: with about as many inputs as rows, a model can fit pure noise."""

from ganeum.checks.finding import Finding
from ganeum.datasets.features import Features
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.preprocessing.encoder import MAX_ONE_HOT_LEVELS


def check_near_interpolation(features: Features) -> Finding | None:
    level_counts = (
        min(len(spec.levels) - 1, MAX_ONE_HOT_LEVELS) for spec in features.category_specs
    )
    input_count = features.numbers.shape[1] + sum(level_counts)
    if input_count < len(features) / 2:
        return None
    message = _(
        "The columns make {inputs:,} inputs for only {rows:,} rows, enough to fit pure noise. "
        "Ignore training scores; more rows or fewer columns would steady the model."
    )
    return Finding(
        "near_interpolation", (), Note(message.format(inputs=input_count, rows=len(features)))
    )
