"""The example tables."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from ganeum.i18n import _
from ganeum.runtime.errors import UserError


@dataclass(frozen=True)
class ExampleTable:
    target: str
    description: str
    load: Callable[[], pl.DataFrame]


def list_examples() -> dict[str, ExampleTable]:
    return {
        "cafeteria": ExampleTable(
            "leftovers",
            _("240 made-up days in a school kitchen; one label in ten is wrong on purpose"),
            lambda: generate_cafeteria().drop("true_leftovers"),
        ),
        "cafeteria-truth": ExampleTable(
            "leftovers",
            _("The cafeteria, with the true labels in a column of their own"),
            generate_cafeteria,
        ),
        "xor": ExampleTable("y", _("Four rows that no straight line can separate"), _generate_xor),
        "iris": ExampleTable(
            "species",
            _("150 flowers of three species (E. Anderson, R. A. Fisher)"),
            partial(_load_sklearn_dataset, "iris", "species"),
        ),
        "wine": ExampleTable(
            "cultivar",
            _("178 wines from three kinds of grape (M. Forina and others)"),
            partial(_load_sklearn_dataset, "wine", "cultivar"),
        ),
        "breast-cancer": ExampleTable(
            "diagnosis",
            _("569 tumours, benign or malignant (W. Wolberg, N. Street, O. Mangasarian)"),
            partial(_load_sklearn_dataset, "breast_cancer", "diagnosis"),
        ),
        "diabetes": ExampleTable(
            "progression",
            _("442 patients and their illness a year later (B. Efron and others)"),
            partial(_load_sklearn_dataset, "diabetes", "progression", scaled=False),
        ),
    }


def example(name: str) -> pl.DataFrame:
    """Return the example table `name` as a Polars frame."""
    if name not in list_examples():
        message = _('There is no example called "{name}". Choose from: {names}.')
        raise UserError(message.format(name=name, names=", ".join(list_examples())))
    return list_examples()[name].load()


def generate_cafeteria(day_count: int = 240, seed: int = 15) -> pl.DataFrame:
    """Simulate a school kitchen, with 10% label noise.

    Leftovers are high when the menu's heat matches the temperature, when the menu is unpopular,
    and when there is no PE class.
    """
    generator, rows = random.Random(seed), []
    for _day in range(day_count):
        temperature, heat = round(generator.uniform(1, 34), 1), generator.randint(0, 10)
        preference, pe_class = round(generator.uniform(1, 5), 1), int(generator.random() < 0.3)
        is_flipped = generator.random() < 0.1
        match = 1 - abs((temperature - 1) / 33 - heat / 10)
        is_high = 3.2 * match + 1.8 * (1 - (preference - 1) / 4) - 1.2 * pe_class > 3.1
        labels = ("high" if label else "low" for label in (is_high != is_flipped, is_high))
        rows.append((temperature, heat, preference, pe_class, *labels))
    names = ["temperature", "menu_heat", "preference", "pe_class", "leftovers", "true_leftovers"]
    return pl.DataFrame(rows, names, orient="row")


def _generate_xor() -> pl.DataFrame:
    return pl.DataFrame({"x1": [0, 0, 1, 1], "x2": [0, 1, 0, 1], "y": [0, 1, 1, 0]})


def _load_sklearn_dataset(name: str, target: str, **options: bool) -> pl.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(**options)
    labels = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    frame = pl.DataFrame(bunch.data, [str(column) for column in bunch.feature_names], orient="row")
    return frame.with_columns(pl.Series(target, labels))
