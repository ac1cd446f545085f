"""The options that the dashboard and lessons have in addition to those of `train`."""

from collections.abc import Mapping
from dataclasses import replace

from ganeum.i18n import _
from ganeum.options.spec import OptionSpec
from ganeum.options.training import TEST_SHARE, TRUE_LABELS
from ganeum.options.types import Integer, Text

DATA = OptionSpec[str]("data", Text(), lambda: _("Table"), default="cafeteria")
# The columns on the axes of the decision surface, by 1-based column number.
X_AXIS = OptionSpec[int | None]("x", Integer(1, 1_000_000), lambda: _("X axis"), default=None)
Y_AXIS = replace(X_AXIS, name="y", label=lambda: _("Y axis"))

EXAMPLE_DEFAULTS: Mapping[str, Mapping[str, object]] = {
    "xor": {TEST_SHARE.name: 0.0},  # All four rows are needed for training.
    "cafeteria-truth": {TRUE_LABELS.name: "true_leftovers"},
}
"""The defaults that an example table overrides, by example name and then by option name."""
