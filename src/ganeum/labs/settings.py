"""`LabSettings` and `LabOptionSpec`: options whose use and default depend on the experiment.

This module does not import NumPy, which keeps `ganeum lab --help` fast.
"""

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from ganeum.i18n import LazyText, _
from ganeum.options.dataset import TARGET
from ganeum.options.general import SEED
from ganeum.options.option_set import OptionSet
from ganeum.options.spec import OptionSpec
from ganeum.options.types import Choice, Integer
from ganeum.runtime.errors import UserError

TABLE_EXPERIMENT = "table"  # the name of the experiment that runs on a user's table
TABLE_ONLY = (TABLE_EXPERIMENT,)
MAX_LAB_SEED = 2**32 - 1

LAB_TARGET = replace(TARGET, required=False, help=lambda: _("The table's column to study."))


@dataclass(frozen=True)
class Experiment:
    label: LazyText
    module: str  # relative to `ganeum.labs`; it defines `run_experiment(settings, context)`


@dataclass(frozen=True)
class SliderRange:
    """The part of an option's valid range that a slider covers."""

    minimum: float
    maximum: float
    is_logarithmic: bool = False


@dataclass(frozen=True, eq=False)
class LabOptionSpec[T](OptionSpec[T]):
    """A setting of a lab. Its help is generated from the other fields."""

    _: KW_ONLY
    experiments: tuple[str, ...] = ()  # the experiments that use it; empty for all
    table_default: T | None = None  # the default in the table experiment, if it differs
    slider: SliderRange | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "help", self._format_help)
        if self.table_default is not None:  # `default` alone cannot tell whether it was changed.
            object.__setattr__(self, "reproduced", "always")

    def applies_to(self, experiment: str) -> bool:
        return not self.experiments or experiment in self.experiments

    def get_default(self, experiment: str) -> T:
        if experiment == TABLE_EXPERIMENT and self.table_default is not None:
            return self.table_default
        return self.default

    def _format_help(self) -> str:
        default = self.value_type.format(self.default) or '""'
        if self.table_default is not None:
            other = self.value_type.format(self.table_default)
            default = _("{usual}; on a table {other}").format(usual=default, other=other)
        text = _("{label}: {allowed}. Default: {default}.").format(
            label=self.label(), allowed=self.value_type.describe(), default=default
        )
        return f"[{', '.join(self.experiments)}] {text}" if self.experiments else text


@dataclass(frozen=True, eq=False)
class ExperimentSpec(LabOptionSpec[str]):
    """The option `experiment`, which also holds the experiments' declarations."""

    declarations: Mapping[str, Experiment] = field(kw_only=True)


def declare_experiments(**experiments: Experiment) -> ExperimentSpec:
    """Return the option that selects one of `experiments`. The first is the default."""
    return ExperimentSpec(
        "experiment",
        Choice({name: experiment.label for name, experiment in experiments.items()}),
        lambda: _("Experiment"),
        default=next(iter(experiments)),
        declarations=experiments,
    )


def declare_table_experiment(module: str) -> Experiment:
    return Experiment(lambda: _("Your own table"), module)


def declare_seed(*experiments: str) -> LabOptionSpec[int]:
    value_type = Integer(0, MAX_LAB_SEED)
    return LabOptionSpec(
        SEED.name, value_type, SEED.label, default=SEED.default, experiments=experiments
    )


class LabSettings(OptionSet):
    """The options of one lab. An option that the selected experiment does not use reads as None.

    Each `LabOptionSpec` is a setting. Any other spec, such as those inherited from
    `DatasetOptions`, describes the user's table and applies only to the table experiment.
    """

    experiment: ExperimentSpec

    def __init__(self, /, **values: object) -> None:
        values = {name: value for name, value in values.items() if value is not None}
        experiment = values["experiment"] = self.select_experiment(values)
        defaults = {
            name: spec.get_default(experiment) for name, spec in self.get_setting_specs().items()
        }
        super().__init__(**defaults | values)
        for name, spec in self.get_specs().items():
            if not self._uses_options(experiment, [name]):
                if name in values:
                    message = _('{option} has no effect on the experiment "{experiment}". Omit it.')
                    raise UserError(message.format(option=spec, experiment=experiment))
                self._values[name] = None

    @classmethod
    def get_setting_specs(cls) -> dict[str, LabOptionSpec[Any]]:
        specs = cls.get_specs()
        return {name: spec for name, spec in specs.items() if isinstance(spec, LabOptionSpec)}

    @classmethod
    def select_experiment(cls, values: Mapping[str, object]) -> str:
        """Return the experiment that `values` names, else the first that uses all of them."""
        if values.get("experiment") is not None:
            return cls.experiment.parse(values["experiment"])
        names = values.keys() & cls.get_specs().keys()
        matches = (name for name in cls.experiment.declarations if cls._uses_options(name, names))
        return next(matches, cls.experiment.default)

    def get_active_values(self) -> dict[str, Any]:
        """Return the settings that the experiment uses, without the table's options."""
        return {
            name: self.get_value(name)
            for name, spec in self.get_setting_specs().items()
            if spec.applies_to(self.experiment)
        }

    @classmethod
    def _uses_options(cls, experiment: str, names: Collection[str]) -> bool:
        return all(
            spec.applies_to(experiment)
            if isinstance(spec := cls.get_specs()[name], LabOptionSpec)
            else experiment == TABLE_EXPERIMENT
            for name in names
        )
