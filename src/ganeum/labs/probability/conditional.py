"""P(A | B) and P(B | A): one intersection divided by two different group sizes."""

from collections.abc import Iterator

from ganeum.i18n import _
from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import BayesSettings
from ganeum.probability.bayes import conditional
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import json_field, record


@record(eq=False, repr=False)
class ConditionalResult(LabResult[BayesSettings]):
    view_module = "labs.conditional"
    a_given_b: float = json_field("a_given_b")
    b_given_a: float = json_field("b_given_a")


def run_experiment(settings: BayesSettings, context: LabContext) -> Iterator[ConditionalResult]:
    intersection_count = settings.intersection_count
    if intersection_count > (max_count := min(settings.a_count, settings.b_count)):
        message = _("{option} cannot exceed {maximum:,}, the size of the smaller group.")
        raise UserError(message.format(option=BayesSettings.intersection_count, maximum=max_count))
    yield ConditionalResult(
        settings,
        a_given_b=conditional(intersection_count, settings.b_count),
        b_given_a=conditional(intersection_count, settings.a_count),
    )
