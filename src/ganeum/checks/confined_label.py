"""Labels whose rows are all on one side of every split, so that the score says nothing of them."""

import numpy as np

from ganeum.checks.finding import Finding
from ganeum.datasets.dataset import Dataset
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.splitters.base import FoldPlan
from ganeum.tasks import ClassificationTask


def check_confined_labels(target_name: str, dataset: Dataset, plan: FoldPlan) -> Finding | None:
    task = dataset.task
    if not isinstance(task, ClassificationTask) or (
        dataset.groups is None and dataset.times is None
    ):
        return None
    is_covered = np.zeros(task.class_count, bool)
    for fold in plan.folds:
        sides = (plan.get_training_indices(fold.test), plan.get_predicted_indices(fold.test))
        is_covered |= np.all([task.count_labels(dataset.y[indices]) for indices in sides], axis=0)
    if is_covered.all():
        return None
    message = _(
        "No model both learned and was tested on {labels}, whose rows lie in one group or period. "
        "Add such rows from others."
    )
    labels = format_list([task.labels[index] for index in np.flatnonzero(~is_covered)])
    return Finding("confined_label", (target_name,), Note(message.format(labels=labels)))
