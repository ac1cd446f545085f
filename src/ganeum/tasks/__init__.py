"""Kinds of target. Each `Task` owns its loss, link function, metrics, baseline and decisions."""

from ganeum.tasks.base import Task
from ganeum.tasks.binary import BinaryTask
from ganeum.tasks.classification import ClassificationTask
from ganeum.tasks.multiclass import MulticlassTask
from ganeum.tasks.regression import RegressionTask
from ganeum.tasks.target import LabeledTable, Target, extract_target

__all__ = [
    "BinaryTask",
    "ClassificationTask",
    "LabeledTable",
    "MulticlassTask",
    "RegressionTask",
    "Target",
    "Task",
    "extract_target",
]
