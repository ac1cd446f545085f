"""Number formats shared by all output."""

import math


def format_percent(fraction: float, decimals: int = 1) -> str:
    """Format a fraction as a percentage. Only exactly 0 or 1 is displayed as 0% or 100%."""
    step = 10.0**-decimals
    value = min(max(100 * fraction, step), 100 - step) if 0 < fraction < 1 else 100 * fraction
    return f"{value:.{decimals}f}%"


def format_number(value: float, digits: int = 3) -> str:
    """Format with at least `digits` significant digits; use an exponent outside [1e-4, 1e15)."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
