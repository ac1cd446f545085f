"""The board: a class's posted test accuracies as a dot plot, for the projector."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ganeum.classroom.summaries import ExerciseSummary
from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.reporting import charts
from ganeum.reporting.document import (
    Chart,
    Collapsible,
    Document,
    Paragraph,
    TableBlock,
    Tile,
    TileRow,
)

MIN_ACCURACY_RANGE = (0.6, 0.9)  # of the x axis, so that it seldom rescales as posts arrive
MIN_STACK_HEIGHT = 6  # dots


class BoardPost(NamedTuple):
    nickname: str
    split_seed: str
    accuracy: float


def build_board_document(summary: ExerciseSummary) -> Document:
    posts = _list_posts(summary)
    if not posts:
        message = _("Waiting for the first group to post its run.")
        return Document("", [Paragraph(message, "strong")])
    lowest, highest = posts[0], posts[-1]
    accuracy_range = highest.accuracy - lowest.accuracy
    tiles = [
        Tile(_("Runs posted"), str(len(posts))),
        Tile(_("Lowest accuracy"), format_percent(lowest.accuracy), lowest.nickname),
        Tile(_("Median accuracy"), format_percent(median(post.accuracy for post in posts))),
        Tile(_("Highest accuracy"), format_percent(highest.accuracy), highest.nickname),
        Tile(_("Range, in points"), f"{100 * accuracy_range:.1f}", tone="strong"),
    ]
    table = TableBlock(
        [_("Nickname"), _("Split seed"), _("Test accuracy")],
        [[post.nickname, post.split_seed, format_percent(post.accuracy)] for post in posts[::-1]],
    )
    details = Collapsible(_("Every post"), [table])
    return Document("", [TileRow(tiles), _build_dot_plot(posts), details])


def _list_posts(summary: ExerciseSummary) -> list[BoardPost]:
    """Return every post by ascending accuracy. A later post does not replace a low one."""
    posts = (
        BoardPost(student.nickname, attempt.answer.text, attempt.answer.score)
        for student, attempts in summary.attempts_by_student.items()
        for attempt in attempts
        if attempt.answer.score is not None
    )
    return sorted(posts, key=lambda post: post.accuracy)


def _build_dot_plot(posts: Sequence[BoardPost]) -> Chart:
    """Stack equal accuracies, and label each dot with the split seed that identifies it."""
    accuracies = [post.accuracy for post in posts]
    stack_heights: Counter[float] = Counter()
    y = []
    for accuracy in accuracies:
        stack_heights[accuracy] += 1
        y.append(stack_heights[accuracy])
    dots = charts.build_scatter(accuracies, y, size=38) | {
        "mode": "markers+text",
        "text": [post.split_seed for post in posts],
        "textfont": {"color": "white", "size": 14},
        "hovertext": [post.nickname for post in posts],
        "hovertemplate": charts.PlotlyTemplate("<b>%{hovertext}</b><br>%{x}<extra></extra>"),
    }
    low, high = MIN_ACCURACY_RANGE
    x_limits = (min(low, accuracies[0] - 0.02), max(high, accuracies[-1] + 0.02))
    x_axis = charts.build_axis(
        _("Test accuracy"), is_percent=True, limits=x_limits, tickfont={"size": 20}
    )
    x_axis["title"]["font"] = {"size": 18}
    max_height = max(MIN_STACK_HEIGHT, *y)
    y_axis = charts.build_axis(limits=(0.3, max_height + 0.7), visible=False)
    return Chart(
        _("The same net on different splits"),
        charts.build_figure(dots, x=x_axis, y=y_axis, height=80 + 40 * max_height),
        _(
            "One dot for each run, with its split seed. Only the split differs, so the spread is "
            "sampling variability: the luck of which rows were drawn."
        ),
    )
