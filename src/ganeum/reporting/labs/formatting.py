"""Numbers and axes for values that span many orders of magnitude, as those of the labs do."""

import math
import re

import numpy as np
from numpy.typing import ArrayLike

from ganeum.i18n import _
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.reporting.charts import PlotlyObject, build_axis
from ganeum.runtime.arrays import FloatArray

TRAILING_ZEROS = re.compile(r"(?:\.0+|(\.\d*[1-9])0+)(?=e|$)")
NON_FINITE_SYMBOLS = {"inf": "∞", "-inf": "−∞", "nan": "NaN"}


def format_compact(value: float, digits: int = 3) -> str:
    """`format_number` without trailing zeros, so that a typed value such as 170 reads the same."""
    text = format_number(value + 0.0, digits)  # Adding 0.0 removes negative zero.
    return NON_FINITE_SYMBOLS.get(text) or TRAILING_ZEROS.sub(r"\1", text)


def format_probability(probability: float) -> str:
    """`format_percent` with two decimals, marked as a bound when it is within 0.01% of 0 or 1."""
    sign = "< " if 0 < probability < 0.0001 else "> " if 0.9999 < probability < 1 else ""
    return sign + format_percent(probability, 2)


def get_measure_label(measure: str) -> str:
    return _("Brier score") if measure == "brier" else _("Squared error")


def round_for_chart(values: ArrayLike, digits: int = 4) -> FloatArray:
    """Round to `digits` significant digits. Full precision would triple the size of a page."""
    numbers = np.asarray(values, float)
    rounded = [float(f"{number:.{digits}g}") for number in numbers.ravel().tolist()]
    return np.reshape(rounded, numbers.shape)


def build_log_axis(title: str, values: ArrayLike, max_decades: float = 30) -> PlotlyObject:
    """Return a log axis that spans the positive `values`, down to `max_decades` below the top."""
    numbers = np.asarray(values, float)
    positive_numbers = numbers[np.isfinite(numbers) & (numbers > 0)].tolist()
    high = max(positive_numbers, default=1.0)
    low = max(min(positive_numbers, default=1.0), high / 10**max_decades)
    decades = math.log10(high / low)
    margin = 10 ** max(0.04 * decades, 0.05)
    axis = build_axis(title, is_log=True, limits=(low / margin, high * margin))
    if decades > 0.7:  # By default, Plotly puts nine labels in each decade.
        axis["dtick"] = math.ceil(decades / 7) if decades > 2.7 else "D2"
    if low < 1e-5 or high > 1e6:
        axis["tickformat"] = ".0e"
    return axis
