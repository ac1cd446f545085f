"""The view of an `Explanation`: the prior odds, then one likelihood ratio for each word."""

from ganeum.i18n import _
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.inference.explanation import Explanation
from ganeum.reporting.document import Block, Document, Paragraph, TableBlock


def build_summary(result: Explanation) -> Document:
    evidence = result.evidence
    header = [_("Word"), _("Likelihood ratio"), _("Adds to the log-odds"), _("Probability so far")]
    word_rows = [
        [
            step.word,
            f"× {format_number(step.likelihood_ratio)}",
            f"{step.log_ratio:+.2f}",
            format_percent(step.posterior),
        ]
        for step in evidence.steps
    ]
    rows = [
        [_("(prior odds)"), "", f"{evidence.prior_log_odds:+.2f}", format_percent(evidence.prior)],
        *word_rows,
        [_("(sum)"), "", f"{evidence.log_odds:+.2f}", format_percent(evidence.posterior)],
    ]
    sum_cells = [(len(rows) - 1, column_index) for column_index in range(len(header))]
    caveat = _(
        "This is the naive Bayes model of the text alone. It assumes that words are independent, "
        "so it is overconfident. A word's ratio includes those of its pieces; a ratio of 1 means "
        "that it is unknown or was already counted."
    )
    blocks: list[Block] = [
        TableBlock(header, rows, highlighted_cells=sum_cells),
        Paragraph(caveat, "muted"),
    ]
    if result.prediction is not None and result.probability is not None:
        template = _('The whole model predicts "{label}", with probability {probability}.')
        text = template.format(
            label=result.prediction, probability=format_percent(result.probability)
        )
        blocks.append(Paragraph(text, "strong"))
    title = _('The odds of "{label}" against "{against}"')
    return Document(title.format(label=evidence.label, against=evidence.other_label), blocks)


build_report = build_summary
