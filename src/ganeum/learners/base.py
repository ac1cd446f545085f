"""`Learner` and `Predictor`: how a model is configured and fitted, predicts and is saved.

A *variant* is a hyperparameter setting that one fit yields at little extra cost, such as each k of
k-NN. Validation predictions select among the variants, whose number is the same in every fold.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

from ganeum.datasets.dataset import Dataset
from ganeum.preprocessing.encoder import estimate_column_count
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.progress import ProgressListener
from ganeum.tasks import Task

TALL_ROW_COUNT = 20_000  # Above this, nets and trees are best, and the others only cost time.
MANY_CLASS_COUNT = 30
MAX_MATRIX_CELLS = 12_000_000  # in the encoded matrix of one fit
MAX_OUTPUT_CELLS = 1_000_000  # rows times classes, which is the memory that each variant takes


@dataclass(frozen=True)
class ProblemSize:
    """What a learner's settings depend on. Time and memory must grow no faster than the table."""

    task: Task
    row_count: int
    source_column_count: int  # numbers, date parts and categories
    encoded_column_count: int

    @staticmethod
    def from_dataset(dataset: Dataset) -> ProblemSize:
        features = dataset.features
        source_count = features.numbers.shape[1] + features.codes.shape[1]
        return ProblemSize(
            dataset.task, len(dataset), source_count, estimate_column_count(features) + 1
        )

    @property
    def max_matrix_rows(self) -> int:
        return max(MAX_MATRIX_CELLS // (self.encoded_column_count + self.task.class_count), 1_000)

    @property
    def is_tall(self) -> bool:
        return self.row_count > TALL_ROW_COUNT

    @property
    def is_large(self) -> bool:
        """Whether it is tall, with rows counted more heavily for over 20 classes."""
        return self.row_count * max(self.task.output_count / 20, 1) > TALL_ROW_COUNT

    @property
    def needs_single_variant(self) -> bool:
        output_count = self.task.output_count
        return output_count > 5 and self.row_count * output_count > MAX_OUTPUT_CELLS


class FittedVariants(Protocol):
    """The result of one fit."""

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        """Return the (variants, rows, outputs) outputs, on the scale of `TrainingSet.y`."""

    def select_variant(self, variant: int) -> Predictor: ...


class Predictor(ABC):
    """A fit that can be part of a model. A subclass that is a `record` can be saved."""

    saved_name: ClassVar[str]  # its `type` in a saved model

    @abstractmethod
    def predict(self, inputs: LearnerInputs) -> FloatArray: ...

    def select_variant(self, variant: int) -> Self:
        """Return a predictor with only this variant. The default suits a single variant."""
        return self

    @abstractmethod
    def describe_stored_data(self) -> str:
        """Return a sentence that tells the user what this holds of the training data."""

    def is_consistent(self) -> bool:
        """Check the invariants of a loaded predictor that a trial prediction would not expose."""
        return True


class CapacityAxis(NamedTuple):
    """The hyperparameter that distinguishes a learner's first variants."""

    name: str
    values: Sequence[float]
    direction: int  # +1 if a larger value gives a more flexible model, else -1


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """A learning algorithm, with its settings fixed for one dataset."""

    key: ClassVar[str]  # in the `models` option and in JSON
    aliases: ClassVar[tuple[str, ...]] = ()  # lowercase, without spaces, hyphens or underscores
    predictor_type: ClassVar[type[Predictor]]
    prior_blend_weight: ClassVar[float] = 1.0
    uses_terms: ClassVar[bool] = False  # whether it reads a text's terms, and not only their score
    stores_rows: ClassVar[bool] = False  # Such a learner runs only if it is requested by name.

    name: str  # `key`, or a name that the user chose
    max_row_count: int  # It is fitted on a sample if there are more training rows.

    @staticmethod
    @abstractmethod
    def get_title() -> str: ...

    @classmethod
    @abstractmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        """Raise UserError if the learner cannot run on this machine."""

    @classmethod
    def supports(cls, task: Task) -> bool:
        return True

    @classmethod
    def is_too_slow(cls, size: ProblemSize) -> bool:
        """Return whether to omit it by default. A learner that is requested by name always runs."""
        return False

    def warm_up(self, progress: ProgressListener) -> None:  # noqa: B027 (optional hook)
        """Load or compile what `fit` needs, on the calling thread."""

    def get_capacity_axis(self, has_text: bool) -> CapacityAxis | None:
        return None

    @abstractmethod
    def fit(self, training_set: TrainingSet) -> FittedVariants:
        """`training_set` has at most `max_row_count` rows. Use one thread."""
