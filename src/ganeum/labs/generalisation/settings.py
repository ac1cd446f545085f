"""The settings of the labs on generalisation."""

from dataclasses import dataclass
from typing import Any

from ganeum.i18n import _
from ganeum.labs.settings import (
    LAB_TARGET,
    TABLE_ONLY,
    Experiment,
    LabOptionSpec,
    LabSettings,
    SliderRange,
    declare_experiments,
    declare_seed,
    declare_table_experiment,
)
from ganeum.options.dataset import DatasetOptions
from ganeum.options.types import Choice, Integer, Number, NumberList

MAX_DEGREE = 12
MAX_DESCENT_ROW_COUNT = 150  # Each draw of the double-descent lab solves dozens of systems.
RANDOMISED_EXPERIMENTS = ("capacity", "shrinkage", "table")  # of the bias-variance lab

EPOCH_COUNT = LabOptionSpec[int](
    "epochs",
    Integer(1, 1_000),
    lambda: _("Epochs of the nets"),
    default=100,
    experiments=TABLE_ONLY,
    slider=SliderRange(1, 1_000, is_logarithmic=True),
)
MAX_TRAINING_ROW_COUNT = LabOptionSpec[int](
    "most_rows",
    Integer(10, 20_000),
    lambda: _("Most training rows"),
    default=1_000,
    experiments=TABLE_ONLY,
    slider=SliderRange(10, 20_000, is_logarithmic=True),
)


@dataclass(frozen=True)
class ModelChoice(Choice):
    """A learner's name. From Python, also a scikit-learn estimator or a mapping of them."""

    def parse(self, value: Any) -> Any:
        return super().parse(value) if isinstance(value, str) else value

    def format(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError("An estimator has no command-line form.")
        return value


class HoldoutSettings(LabSettings, DatasetOptions):
    """The table options of a lab that trains on some rows and tests on others."""

    target = LAB_TARGET
    seed: LabOptionSpec[int]


class BiasVarianceSettings(HoldoutSettings):
    experiment = declare_experiments(
        capacity=Experiment(lambda: _("Simple to flexible"), "generalisation.polynomial_capacity"),
        readings=Experiment(lambda: _("Repeated readings"), "generalisation.readings"),
        shrinkage=Experiment(lambda: _("Shrinkage"), "generalisation.shrinkage"),
        table=declare_table_experiment("generalisation.bootstrap_decomposition"),
    )
    model = LabOptionSpec[Any](
        "model",
        ModelChoice(
            {
                "nets": lambda: _("Neural net"),
                "knn": lambda: _("Nearest neighbours"),
                "trees": lambda: _("Boosted trees"),
                "linear": lambda: _("Linear model"),
                "naive_bayes": lambda: _("Naive Bayes"),
                "baseline": lambda: _("Baseline"),
            }
        ),
        lambda: _("Model"),
        default="nets",
        experiments=TABLE_ONLY,
    )
    hidden_counts = LabOptionSpec[tuple[int, ...]](
        "hidden",
        NumberList(Integer(1, 256), 12),
        lambda: _("Hidden units of the nets"),
        default=(1, 2, 4, 8, 16, 32),
        experiments=TABLE_ONLY,
    )
    epoch_count = EPOCH_COUNT
    max_training_row_count = MAX_TRAINING_ROW_COUNT
    degree = LabOptionSpec[int](
        "degree",
        Integer(0, MAX_DEGREE),
        lambda: _("Polynomial degree to look at"),
        default=3,
        experiments=("capacity",),
        slider=SliderRange(0, MAX_DEGREE),
    )
    row_count = LabOptionSpec[int](
        "rows",
        Integer(14, 1_000),
        lambda: _("Training rows"),
        default=16,
        experiments=("capacity",),
        slider=SliderRange(14, 200, is_logarithmic=True),
    )
    noise_sd = LabOptionSpec[float](
        "noise",
        Number(0, 100),
        lambda: _("Noise (standard deviation)"),
        default=0.4,
        experiments=("capacity",),
        slider=SliderRange(0, 2),
    )
    readings = LabOptionSpec[tuple[float, ...]](
        "readings",
        NumberList(Number(-1e12, 1e12), 500),
        lambda: _("Readings"),
        default=(37.2, 37.1, 37.3, 37.2, 37.2),
        experiments=("readings",),
    )
    true_value = LabOptionSpec[float](
        "truth",
        Number(-1e12, 1e12),
        lambda: _("True value"),
        default=36.5,
        experiments=("readings",),
    )
    true_effect = LabOptionSpec[float](
        "signal",
        Number(-1e6, 1e6),
        lambda: _("True effect"),
        default=1.0,
        experiments=("shrinkage",),
        slider=SliderRange(0, 5),
    )
    estimate_sd = LabOptionSpec[float](
        "spread",
        Number(0.001, 1e6),
        lambda: _("Spread of the estimate (standard deviation)"),
        default=1.0,
        experiments=("shrinkage",),
        slider=SliderRange(0.1, 5),
    )
    draw_count = LabOptionSpec[int](
        "draws",
        Integer(2, 10_000),
        lambda: _("Draws"),
        default=2_000,
        table_default=48,
        experiments=RANDOMISED_EXPERIMENTS,
        slider=SliderRange(10, 10_000, is_logarithmic=True),
    )
    seed = declare_seed(*RANDOMISED_EXPERIMENTS)


class AveragingSettings(HoldoutSettings):
    experiment = declare_experiments(
        forecasts=Experiment(lambda: _("Simulated forecasts"), "generalisation.forecast_averaging"),
        table=declare_table_experiment("generalisation.network_averaging"),
    )
    model_count = LabOptionSpec[int](
        "models",
        Integer(2, 1_000),
        lambda: _("Models to average"),
        default=100,
        slider=SliderRange(2, 1_000, is_logarithmic=True),
    )
    shared_variance = LabOptionSpec[float](
        "shared",
        Number(0, 1e6),
        lambda: _("Variance of the shared error"),
        default=1.0,
        experiments=("forecasts",),
        slider=SliderRange(0, 10),
    )
    independent_variance = LabOptionSpec[float](
        "own",
        Number(0, 1e6),
        lambda: _("Variance of each model's own error"),
        default=4.0,
        experiments=("forecasts",),
        slider=SliderRange(0, 10),
    )
    draw_count = LabOptionSpec[int](
        "draws",
        Integer(10, 100_000),
        lambda: _("Draws"),
        default=20_000,
        experiments=("forecasts",),
        slider=SliderRange(10, 100_000, is_logarithmic=True),
    )
    hidden_count = LabOptionSpec[int](
        "hidden",
        Integer(1, 128),
        lambda: _("Hidden units"),
        default=16,
        experiments=TABLE_ONLY,
        slider=SliderRange(1, 128, is_logarithmic=True),
    )
    epoch_count = EPOCH_COUNT
    max_training_row_count = MAX_TRAINING_ROW_COUNT
    variation_source = LabOptionSpec[str](
        "differ",
        Choice({"rows": lambda: _("Resampled rows and seed"), "seed": lambda: _("Seed alone")}),
        lambda: _("The nets differ in"),
        default="rows",
        experiments=TABLE_ONLY,
    )
    seed = declare_seed()


class DoubleDescentSettings(HoldoutSettings):
    experiment = declare_experiments(
        hills=Experiment(lambda: _("Hills fit a wave"), "generalisation.double_descent"),
        gaussian=Experiment(
            lambda: _("Gaussian features against theory"), "generalisation.double_descent"
        ),
        table=declare_table_experiment("generalisation.double_descent"),
    )
    swept_variable = LabOptionSpec[str](
        "against",
        Choice(
            {
                "features": lambda: _("Features"),
                "rows": lambda: _("Training rows"),
                "steps": lambda: _("Gradient-descent steps"),
            }
        ),
        lambda: _("Plot the error against"),
        default="features",
    )
    feature_count = LabOptionSpec[int](
        "features",
        Integer(1, 1_000),
        lambda: _("Features to look at (p)"),
        default=40,
        slider=SliderRange(1, 400, is_logarithmic=True),
    )
    row_count = LabOptionSpec[int](
        "rows",
        Integer(5, MAX_DESCENT_ROW_COUNT),
        lambda: _("Training rows"),
        default=40,
        slider=SliderRange(5, MAX_DESCENT_ROW_COUNT),
    )
    noise_sd = LabOptionSpec[float](
        "noise",
        Number(0, 100),
        lambda: _("Noise (standard deviation)"),
        default=0.1,
        table_default=0.0,
        slider=SliderRange(0, 1),
    )
    ridge = LabOptionSpec[float](
        "ridge", Number(0, 1e6), lambda: _("Ridge (λ)"), default=0.0, slider=SliderRange(0, 1)
    )
    draw_count = LabOptionSpec[int](
        "draws",
        Integer(1, 2_001),
        lambda: _("Draws"),
        default=201,
        slider=SliderRange(1, 1_001, is_logarithmic=True),
    )
    seed = declare_seed()


class GrokkingSettings(LabSettings):
    experiment = declare_experiments(
        arithmetic=Experiment(lambda: _("Modular arithmetic"), "generalisation.grokking")
    )
    weight_decays = LabOptionSpec[tuple[float, ...]](
        "weight_decay", NumberList(Number(0, 10), 6), lambda: _("Weight decays"), default=(1.0, 0.3)
    )
    max_step_count = LabOptionSpec[int](
        "steps",
        Integer(1, 1_000_000),
        lambda: _("Most steps"),
        default=25_000,
        slider=SliderRange(100, 100_000, is_logarithmic=True),
    )
    learning_rate = LabOptionSpec[float](
        "lr",
        Number(1e-6, 0.09),
        lambda: _("Learning rate"),
        default=0.008,
        slider=SliderRange(5e-4, 0.05, is_logarithmic=True),
    )
    modulus = LabOptionSpec[int](
        "modulus", Integer(5, 199), lambda: _("Modulus"), default=59, slider=SliderRange(5, 113)
    )
    operation = LabOptionSpec[str](
        "operation",
        Choice(
            {
                "add": lambda: "a + b",
                "subtract": lambda: "a − b",
                "multiply": lambda: "a × b",
                "squares": lambda: "a² + b²",
            }
        ),
        lambda: _("Operation"),
        default="add",
    )
    training_fraction = LabOptionSpec[float](
        "train_share",
        Number(0.05, 0.95),
        lambda: _("Share of pairs to train on"),
        default=0.5,
        slider=SliderRange(0.05, 0.95),
    )
    seed = declare_seed()
