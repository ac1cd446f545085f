"""Generated tables, and models of them in which every learner has a positive weight."""

import random
from datetime import date, timedelta

import polars as pl

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import build_features
from ganeum.ensemble.selection import ModelSelection
from ganeum.evaluation.pipeline import fit_final_model
from ganeum.learners.portfolio import build_portfolio
from ganeum.learners.registry import LEARNER_TYPES
from ganeum.preprocessing.generalization import generalize_features
from ganeum.stats.calibration import Calibration
from ganeum.stats.decisions import DecisionRule
from ganeum.tables.reading import read_table
from ganeum.tasks import BinaryTask, MulticlassTask, extract_target

TARGET_NAMES = {"binary": "passed", "multiclass": "grade", "regression": "score"}
CITIES = ["서울", "Busan", "대전"]
WORDS = {True: ["great", "좋아요", "loved", "최고"], False: ["awful", "별로", "hated", "최악"]}


def generate_rows(row_count=120, seed=0):
    """Return a frame with every kind of column, and a target for each task."""
    generator, rows = random.Random(seed), []
    for row_index in range(row_count):
        age, city_index = generator.randint(20, 60), generator.randrange(3)
        is_happy = generator.random() < 0.5
        score = round(age / 10 + 2 * (city_index == 1) + 2 * is_happy + generator.gauss(0, 0.5), 2)
        income = None if generator.random() < 0.1 else f"{generator.randint(900, 5000):,}"
        shop = f"S{row_index % 15}"
        day = date(2024, 1, 1) + timedelta(generator.randrange(300))
        words = " ".join(generator.choices(WORDS[is_happy], k=3))
        rows.append(
            {
                "age": age,
                "income": income,
                "city": CITIES[city_index],
                "shop": shop,
                "day": str(day),
                "review": f"it was {words} on visit {age}",
                "passed": "yes" if score > 5.7 else "no",
                "grade": 1 + (score > 5) + (score > 6.5),
                "score": score,
            }
        )
    return pl.DataFrame(rows)


def get_supported_keys(task):
    return [learner.key for learner in LEARNER_TYPES if learner.supports(task)]


def train_model(source, target, models=None):
    """Like `evaluate(...).model`, but with equal weights instead of cross-validation."""
    labeled = extract_target(read_table(source), target)
    task = labeled.target.task
    dataset = Dataset(generalize_features(build_features(labeled.table.columns)), labeled.y, task)
    portfolio = build_portfolio(dataset, models or get_supported_keys(task))
    names = [learner.name for learner in portfolio.learners]
    rule = None
    if isinstance(task, BinaryTask):
        rule = DecisionRule(0.45)
    elif isinstance(task, MulticlassTask):
        rule = DecisionRule(class_weights=(1.1,) + (1.0,) * (task.class_count - 1))
    variants, weights = dict.fromkeys(names, 0), dict.fromkeys(names, 1 / len(names))
    selection = ModelSelection(
        "blend", variants, weights, task.blend_exponent, rule and Calibration(1.5, 0.1), rule
    )
    return fit_final_model(
        dataset,
        labeled.target,
        labeled.table.column_names,
        portfolio,
        selection,
        {"rows": len(dataset)},
        seed=0,
        job_count=1,
    )


def train_model_for_task(task_name):
    other_targets = [name for task, name in TARGET_NAMES.items() if task != task_name]
    return train_model(generate_rows().drop(other_targets), TARGET_NAMES[task_name])
