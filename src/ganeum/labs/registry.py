"""The registry of labs. It does not import NumPy, which keeps `ganeum lab --help` fast."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ganeum.i18n import LazyText, _
from ganeum.i18n.text import format_list, replace_surrogates
from ganeum.labs.generalisation.settings import (
    AveragingSettings,
    BiasVarianceSettings,
    DoubleDescentSettings,
    GrokkingSettings,
)
from ganeum.labs.probability.settings import (
    BayesSettings,
    NormalSettings,
    SoftmaxSettings,
    SpamSettings,
)
from ganeum.labs.settings import (
    LAB_TARGET,
    TABLE_EXPERIMENT,
    Experiment,
    LabOptionSpec,
    LabSettings,
)
from ganeum.options.spec import OptionSpec
from ganeum.runtime.errors import UserError


@dataclass(frozen=True)
class Lab:
    name: str
    title: LazyText
    description: LazyText
    settings_type: type[LabSettings]
    is_resumable: bool = False  # whether an interrupted run returns a result that can be continued

    @property
    def experiments(self) -> Mapping[str, Experiment]:
        """The experiments by name. The first is the default."""
        return self.settings_type.experiment.declarations

    @property
    def accepts_table(self) -> bool:
        return TABLE_EXPERIMENT in self.experiments

    @property
    def setting_specs(self) -> dict[str, LabOptionSpec[Any]]:
        """The lab's own options, starting with `experiment`."""
        return self.settings_type.get_setting_specs()

    @property
    def table_specs(self) -> dict[str, OptionSpec[Any]]:
        """The options that describe a user's table."""
        specs = self.settings_type.get_specs()
        return {name: spec for name, spec in specs.items() if not isinstance(spec, LabOptionSpec)}

    def select_experiment(self, values: Mapping[str, object], has_table: bool = False) -> str:
        """Return the named experiment, else the table's, else the first that uses all `values`."""
        if has_table and values.get("experiment") is None:
            return TABLE_EXPERIMENT
        return self.settings_type.select_experiment(values)

    def parse_settings(self, values: Mapping[str, object], has_table: bool = False) -> LabSettings:
        """Validate Python values or typed text. Names may have hyphens; None is the default."""
        values = {name.replace("-", "_"): value for name, value in values.items()}
        for name, spec in self.table_specs.items():
            if spec.parse(values.get(name)) == spec.default:
                values.pop(name, None)
        values = {name: value for name, value in values.items() if value is not None}
        experiment = self.select_experiment(values, has_table)
        if has_table and not (self.accepts_table and experiment == TABLE_EXPERIMENT):
            raise UserError(_("This experiment generates its own data. Omit the table."))
        settings = self.settings_type(**values | {"experiment": experiment})
        if experiment == TABLE_EXPERIMENT and not (has_table and LAB_TARGET.name in values):
            message = _("The table experiment requires both a file and its {target} column.")
            raise UserError(message.format(target=LAB_TARGET))
        return settings


LABS = {
    lab.name: lab
    for lab in (
        Lab(
            "bias-variance",
            lambda: _("Bias and variance"),
            lambda: _("Split a model's error into bias, variance and noise."),
            BiasVarianceSettings,
        ),
        Lab(
            "averaging",
            lambda: _("Averaging"),
            lambda: _("Average many models, and find the error that averaging cannot remove."),
            AveragingSettings,
        ),
        Lab(
            "double-descent",
            lambda: _("Double descent"),
            lambda: _(
                "Watch the error peak where a model can just fit every row, then fall again."
            ),
            DoubleDescentSettings,
        ),
        Lab(
            "grokking",
            lambda: _("Grokking"),
            lambda: _("Train a net that memorises clock arithmetic long before it finds the rule."),
            GrokkingSettings,
            is_resumable=True,
        ),
        Lab(
            "normal",
            lambda: _("The normal curve"),
            lambda: _("Explore density, z-scores, the 68-95-99.7 rule and the means of dice."),
            NormalSettings,
        ),
        Lab(
            "softmax",
            lambda: _("Softmax and cross-entropy"),
            lambda: _("Turn scores into probabilities, and check the loss and its gradient."),
            SoftmaxSettings,
        ),
        Lab(
            "bayes",
            lambda: _("Bayes' rule"),
            lambda: _(
                "Work out what a positive test means, in probabilities, odds and head counts."
            ),
            BayesSettings,
        ),
        Lab(
            "spam",
            lambda: _("The spam filter"),
            lambda: _("Follow a filter's belief as it reads a message word by word."),
            SpamSettings,
        ),
    )
}


def get_lab(name: str) -> Lab:
    if name not in LABS:
        message = _("There is no lab named {name}. The labs are {names}.")
        quoted_name = format_list([replace_surrogates(name)])
        raise UserError(message.format(name=quoted_name, names=", ".join(LABS)))
    return LABS[name]
