"""Chart axes for metric values."""

from ganeum.i18n import _
from ganeum.reporting.charts import PlotlyObject, build_axis
from ganeum.reporting.formatting import format_metric_name
from ganeum.stats.metrics import Metric


def build_metric_axis(metric: Metric, title: str | None = None) -> PlotlyObject:
    """Build an axis in the units of `metric`. The default title states the better direction."""
    if title is None:
        is_higher_better = metric.sign > 0
        template = (
            _("{metric}, higher is better") if is_higher_better else _("{metric}, lower is better")
        )
        title = template.format(metric=format_metric_name(metric))
    return build_axis(title, is_percent=metric.input_type == "labels")
