"""The settings of the labs on probability."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ganeum.i18n import _
from ganeum.labs.settings import (
    LAB_TARGET,
    Experiment,
    LabOptionSpec,
    LabSettings,
    SliderRange,
    declare_experiments,
    declare_seed,
    declare_table_experiment,
)
from ganeum.options.dataset import IGNORE, KEEP, POSITIVE, TASK
from ganeum.options.reading import ReadOptions
from ganeum.options.types import Integer, Number, NumberList, Text

PROBABILITY = Number(0, 1)
MAX_POPULATION = 10**10


@dataclass(frozen=True)
class JoinableText(Text):
    """Text. From Python, a list or a mapping is joined as `a,b` or `a=1,b=2`."""

    max_length: float = 2_000

    def parse(self, value: Any) -> str:
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        if isinstance(value, list | tuple):
            value = ",".join(map(str, value))
        return super().parse(value)


class UnsplitTableSettings(LabSettings, ReadOptions):
    """The table options of a lab that has no test rows, and so no `group`, `time` or `split`."""

    target = LAB_TARGET
    task = TASK
    positive = POSITIVE
    ignore = IGNORE
    keep = KEEP


class NormalSettings(UnsplitTableSettings):
    experiment = declare_experiments(
        curve=Experiment(lambda: _("Density and z-scores"), "probability.normal_curve"),
        dice=Experiment(lambda: _("Means of dice"), "probability.dice_means"),
        table=declare_table_experiment("probability.column_normality"),
    )
    mean = LabOptionSpec[float](
        "mean",
        Number(-1e9, 1e9),
        lambda: _("Mean"),
        default=170.0,
        experiments=("curve",),
        slider=SliderRange(150, 190),
    )
    sd = LabOptionSpec[float](
        "sd",
        Number(1e-6, 1e9),
        lambda: _("Standard deviation"),
        default=8.0,
        experiments=("curve",),
        slider=SliderRange(0.1, 30, is_logarithmic=True),
    )
    values = LabOptionSpec[tuple[float, ...]](
        "values",
        NumberList(Number(-1e12, 1e12), 12),
        lambda: _("Values to look up"),
        default=(170.0, 178.0, 186.0),
        experiments=("curve",),
    )
    dice_counts = LabOptionSpec[tuple[int, ...]](
        "dice",
        NumberList(Integer(1, 200), 6),
        lambda: _("Dice in each mean"),
        default=(1, 2, 5, 30),
        experiments=("dice",),
    )
    throw_count = LabOptionSpec[int](
        "throws",
        Integer(10, 200_000),
        lambda: _("Throws"),
        default=20_000,
        experiments=("dice",),
        slider=SliderRange(10, 200_000, is_logarithmic=True),
    )
    seed = declare_seed("dice")


class SoftmaxSettings(LabSettings):
    experiment = declare_experiments(
        probabilities=Experiment(lambda: _("Probabilities and loss"), "probability.softmax_loss"),
        gradient=Experiment(lambda: _("Checking the gradient"), "probability.gradient_check"),
        twice=Experiment(lambda: _("Softmax applied twice"), "probability.double_softmax"),
    )
    logits = LabOptionSpec[tuple[float, ...]](
        "logits",
        NumberList(Number(-1e9, 1e9), 20),
        lambda: _("Logits"),
        default=(3.5, 1.2, 0.8),
        experiments=("probabilities", "gradient"),
    )
    label = LabOptionSpec[int](
        "label",
        Integer(1, 20),
        lambda: _("True class, counted from 1"),
        default=1,
        experiments=("probabilities", "gradient"),
    )
    temperature = LabOptionSpec[float](
        "temperature",
        Number(0.001, 1_000),
        lambda: _("Temperature"),
        default=1.0,
        experiments=("probabilities",),
        slider=SliderRange(0.1, 10, is_logarithmic=True),
    )
    step_size = LabOptionSpec[float](
        "step",
        Number(1e-16, 1),
        lambda: _("Step of the central difference"),
        default=1e-5,
        experiments=("gradient",),
        slider=SliderRange(1e-16, 1, is_logarithmic=True),
    )
    class_count = LabOptionSpec[int](
        "classes",
        Integer(2, 20),
        lambda: _("Classes"),
        default=10,
        experiments=("twice",),
        slider=SliderRange(2, 20),
    )
    epoch_count = LabOptionSpec[int](
        "epochs",
        Integer(1, 2_000),
        lambda: _("Epochs"),
        default=100,
        experiments=("twice",),
        slider=SliderRange(10, 2_000, is_logarithmic=True),
    )
    seed = declare_seed("twice")


class BayesSettings(LabSettings):
    experiment = declare_experiments(
        test=Experiment(lambda: _("A medical test"), "probability.diagnostic_test"),
        overlap=Experiment(lambda: _("Conditional probability"), "probability.conditional"),
        tries=Experiment(lambda: _("At least once"), "probability.repeated_trials"),
    )
    prevalence = LabOptionSpec[float](
        "prevalence",
        PROBABILITY,
        lambda: _("Prevalence"),
        default=0.001,
        experiments=("test",),
        slider=SliderRange(1e-4, 0.9, is_logarithmic=True),
    )
    sensitivity = LabOptionSpec[float](
        "sensitivity",
        PROBABILITY,
        lambda: _("Sensitivity"),
        default=0.99,
        experiments=("test",),
        slider=SliderRange(0, 1),
    )
    false_positive_rate = LabOptionSpec[float](
        "false_positive_rate",
        PROBABILITY,
        lambda: _("False-positive rate"),
        default=0.05,
        experiments=("test",),
        slider=SliderRange(1e-3, 0.9, is_logarithmic=True),
    )
    positive_count = LabOptionSpec[int](
        "positives",
        Integer(0, 20),
        lambda: _("Positive results"),
        default=3,
        experiments=("test",),
        slider=SliderRange(0, 10),
    )
    negative_count = LabOptionSpec[int](
        "negatives",
        Integer(0, 20),
        lambda: _("Negative results after those"),
        default=0,
        experiments=("test",),
        slider=SliderRange(0, 10),
    )
    population_size = LabOptionSpec[int](
        "people",
        Integer(10, MAX_POPULATION),
        lambda: _("People"),
        default=100_000,
        experiments=("test",),
    )
    a_count = LabOptionSpec[int](
        "in_a",
        Integer(1, MAX_POPULATION),
        lambda: _("Count in A"),
        default=200,
        experiments=("overlap",),
        slider=SliderRange(1, 1_000),
    )
    b_count = LabOptionSpec[int](
        "in_b",
        Integer(1, MAX_POPULATION),
        lambda: _("Count in B"),
        default=400,
        experiments=("overlap",),
        slider=SliderRange(1, 1_000),
    )
    intersection_count = LabOptionSpec[int](
        "in_both",
        Integer(0, MAX_POPULATION),
        lambda: _("Count in both"),
        default=160,
        experiments=("overlap",),
        slider=SliderRange(0, 1_000),
    )
    success_probability = LabOptionSpec[float](
        "chance",
        PROBABILITY,
        lambda: _("Chance in one try"),
        default=1 / 6,
        experiments=("tries",),
        slider=SliderRange(0, 1),
    )
    trial_count = LabOptionSpec[int](
        "tries",
        Integer(1, 10**6),
        lambda: _("Tries"),
        default=4,
        experiments=("tries",),
        slider=SliderRange(1, 100, is_logarithmic=True),
    )


class SpamSettings(UnsplitTableSettings):
    experiment = declare_experiments(
        ratios=Experiment(lambda: _("Given likelihood ratios"), "probability.spam_ratios"),
        table=declare_table_experiment("probability.spam_training"),
    )
    prior = LabOptionSpec[float](
        "prior",
        Number(1e-6, 0.999999),
        lambda: _("Share of spam before reading"),
        default=0.3,
        experiments=("ratios",),
        slider=SliderRange(0.01, 0.99),
    )
    ratios = LabOptionSpec[str](
        "ratios",
        JoinableText(),
        lambda: _("Likelihood ratios, as 10,20 or free=10,meeting=0.1"),
        default="free=10,winner=20,meeting=0.1,report=0.2",
        experiments=("ratios",),
    )
    message = LabOptionSpec[str](
        "message", JoinableText(), lambda: _("Message to read"), default=""
    )
