"""The task registry."""

from ganeum.tasks.base import Task
from ganeum.tasks.binary import BinaryTask
from ganeum.tasks.multiclass import MulticlassTask
from ganeum.tasks.regression import RegressionTask

# A target gets the first task whose `from_column` accepts it, so specific tasks come first.
TASK_TYPES: list[type[Task]] = [
    RegressionTask,
    BinaryTask,
    MulticlassTask,
]


def create_task(name: str, labels: tuple[str, ...]) -> Task:
    """Raise KeyError if no task is registered under `name`."""
    return {task_type.name: task_type for task_type in TASK_TYPES}[name](labels)
