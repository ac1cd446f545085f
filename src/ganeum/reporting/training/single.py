"""The summary and the report of a single run."""

from ganeum.i18n import _
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.i18n.text import truncate_middle
from ganeum.reporting.document import (
    Block,
    BulletList,
    Collapsible,
    Document,
    Heading,
    Paragraph,
    SideBySide,
    TableBlock,
    ThresholdExplorer,
    Tile,
    TileRow,
    Tone,
)
from ganeum.reporting.training import charts, common
from ganeum.reporting.training.common import format_difference, format_loss, format_score
from ganeum.runtime.arrays import IntArray
from ganeum.training.scoring import NetworkScores
from ganeum.training.single import SingleRunResult
from ganeum.training.surfaces import compute_surface, list_surface_columns
from ganeum.training.thresholds import ThresholdScores

MAX_SUMMARY_LABEL_COUNT = 8  # for a confusion matrix
MAX_REPORT_LABEL_COUNT = 30


def build_summary(result: SingleRunResult) -> Document:
    plan, has_exact_counts = result.plan, result.run.is_stable is not False
    has_few_labels = len(plan.problem.target.labels) <= MAX_SUMMARY_LABEL_COUNT
    blocks: list[Block] = [
        Paragraph(common.format_settings(plan), "muted"),
        *common.build_notes(plan),
        *common.build_findings(plan),
        *build_verdict(result),
        *common.build_diagnoses(result),
        build_score_table(result),
        *(build_confusion_matrices(result) if has_exact_counts and has_few_labels else []),
        *(_build_threshold_table(result) if has_exact_counts and plan.costs else []),
        BulletList([*_list_run_facts(result), *_summarize_tables(result), *_list_controls(result)]),
    ]
    return Document(common.format_title(plan), blocks)


def build_report(result: SingleRunResult) -> Document:
    plan, run = result.plan, result.run
    loss_chart = charts.build_loss_chart(
        result.curves,
        len(result.curves.train),
        best_epoch=run.best_test_epoch,
        restored_epoch=run.restored_epoch,
    )
    blocks: list[Block] = [*common.build_findings(plan), *build_verdict(result)]
    blocks += [*build_tiles(result), *common.build_diagnoses(result), *common.build_notes(plan)]
    blocks += [Heading(_("How it learned")), loss_chart, BulletList(list_facts(result))]
    blocks += [Heading(_("Scores and mistakes")), build_score_table(result)]
    blocks += build_confusion_matrices(result)
    if result.thresholds:
        blocks += [Heading(_("Moving the threshold")), *build_threshold_explorer(result)]
        blocks += _build_threshold_table(result)
    blocks += [Heading(_("A simpler method, for comparison")), *build_knn_comparison(result)]
    network_charts = [charts.build_weights_chart(result)]
    if len(columns := list_surface_columns(result)) > 1:
        surface = compute_surface(result, columns[0], columns[1], has_rows=False)
        network_charts.append(charts.build_surface_chart(surface, result))
    blocks += [Heading(_("Inside the net")), SideBySide(network_charts)]
    blocks += common.build_reproduction(plan)
    return Document(common.format_title(plan), blocks, common.format_settings(plan))


def build_verdict(result: SingleRunResult) -> list[Block]:
    plan, score = result.plan, _format_run_score(result)
    is_accuracy = plan.problem.scoring.is_accuracy
    if result.interval is None or result.baseline.test is None:
        text = (
            _("Right on {score} of its {rows:,} training rows.")
            if is_accuracy
            else _("Off by {score} on average on its {rows:,} training rows.")
        )
        return [Paragraph(text.format(score=score, rows=plan.sizes.train), "strong")]
    text = (
        _("Right on {score} of {rows:,} test rows")
        if is_accuracy
        else _("Off by {score} on average on {rows:,} test rows")
    ).format(score=score, rows=plan.sizes.test)
    if result.run.is_stable is not False:
        interval = common.format_score_range(plan, *result.interval)
        text = _("{result} (95% interval: {interval})").format(result=text, interval=interval)
    comparison = (
        _("That beats the baseline, always answering {answer}, which gets {score}.")
        if result.beats_baseline
        else _("The baseline, always answering {answer}, gets {score}.")
    ).format(answer=_format_baseline_answer(result), score=format_score(plan, result.baseline.test))
    return [Paragraph(f"{text}.", "strong"), Paragraph(comparison)]


def build_tiles(result: SingleRunResult) -> list[Block]:
    plan, run, name = result.plan, result.run, common.get_score_name(result.plan)
    training_tile = Tile(_("Training rows"), _format_run_score(result, is_test=False), name)
    baseline = format_score(plan, result.baseline.score)
    if result.gain is None:
        return [TileRow([training_tile, Tile(_("Baseline"), baseline)])]
    gain = "?" if run.ranges and run.ranges.test else format_difference(plan, result.gain, "+")
    gain_note = _("More than luck") if result.beats_baseline else _("Not shown to be better")
    gain_tone: Tone = "success" if result.beats_baseline else "warning"
    baseline_note = _("Always {answer}").format(answer=_format_baseline_answer(result))
    tiles = [
        Tile(_("Test rows"), _format_run_score(result), name, "strong"),
        training_tile,
        Tile(_("Baseline"), baseline, baseline_note),
        Tile(_("Gain over the baseline"), gain, gain_note, gain_tone),
    ]
    if result.ceiling:
        tiles.append(Tile(_("Ceiling"), format_score(plan, result.ceiling.score)))
    return [TileRow(tiles)]


def build_score_table(result: SingleRunResult) -> TableBlock:
    plan, run = result.plan, result.run
    parts = [(_("Training"), plan.sizes.train, False, run.train, run.baseline.train)]
    if run.test is not None and run.baseline.test is not None:
        parts.append((_("Test"), plan.sizes.test, True, run.test, run.baseline.test))
    rows = [
        {
            "": name,
            _("Rows"): f"{row_count:,}",
            common.get_score_name(plan): _format_run_score(result, is_test=is_test),
            _("Baseline"): format_score(plan, baseline),
            **({} if run.ranges else _format_secondary_scores(scores)),
        }
        for name, row_count, is_test, scores, baseline in parts
    ]
    return TableBlock(list(rows[0]), [list(row.values()) for row in rows])


def build_confusion_matrices(result: SingleRunResult) -> list[Block]:
    target, confusion = result.plan.problem.target, result.confusion
    if confusion is None or len(target.labels) > MAX_REPORT_LABEL_COUNT:
        return []
    # The positive label comes first, so the cells read TP, FN, then FP, TN.
    is_binary = target.positive is not None
    order = [1, 0] if is_binary else list(range(len(target.labels)))
    names = [truncate_middle(target.labels[index], 16) for index in order]
    header = [_("said {label}").format(label=name) for name in names] if is_binary else names

    def build_matrix(part_name: str, matrix: IntArray) -> TableBlock:
        rows = [
            [_("is {label}").format(label=name), *(f"{count:,}" for count in matrix[index, order])]
            for name, index in zip(names, order, strict=True)
        ]
        corner = part_name if is_binary else _("{rows} \\ said").format(rows=part_name)
        diagonal = [(index, index + 1) for index in range(len(rows))]
        return TableBlock([corner, *header], rows, highlighted_cells=diagonal)

    tables = [build_matrix(_("Training"), confusion.train)]
    if confusion.test is not None:
        tables.append(build_matrix(_("Test"), confusion.test))
    blocks: list[Block] = [SideBySide(tables)]
    if result.run.ranges:
        text = _("The run is unstable, so these counts are only one of many possible outcomes.")
        blocks.append(Paragraph(text, "muted"))
    return blocks


def build_threshold_explorer(result: SingleRunResult) -> list[Block]:
    if not (entries := result.score_slider_thresholds()):
        return []
    costs = result.plan.costs
    explorer = ThresholdExplorer(
        result.plan.problem.target.labels,
        [entry.threshold for entry in entries],
        [[[entry.tn, entry.fp], [entry.fn, entry.tp]] for entry in entries],
        cost_fp=costs.false_positive if costs else 1.0,
        cost_fn=costs.false_negative if costs else 1.0,
        caption=_("Test rows") if result.run.test else _("Training rows"),
    )
    return [explorer]


def build_knn_comparison(result: SingleRunResult) -> list[Block]:
    plan, knn = result.plan, result.knn
    rows = [[_("Training"), *(format_score(plan, scores.train) for scores in knn)]]
    if tests := [format_score(plan, scores.test) for scores in knn if scores.test is not None]:
        rows.append([_("Test"), *tests])
    table = TableBlock(["k", *(str(scores.k) for scores in knn)], rows)
    notes = [Paragraph(note, "muted") for note in _list_knn_sampling_notes(result)]
    return [charts.build_knn_chart(result), Collapsible(_("The k-NN scores"), [table]), *notes]


def list_facts(result: SingleRunResult) -> list[str]:
    return [*_list_run_facts(result), *_list_controls(result)]


def _build_threshold_table(result: SingleRunResult) -> list[Block]:
    entries, costs = result.thresholds, result.costs
    corner = _("Threshold (test)") if result.run.test else _("Threshold (training)")
    header = [corner, *(f"{entry.threshold:g}" for entry in entries)]
    rows = [
        [_("Caught (TP)"), *(f"{entry.tp:,}" for entry in entries)],
        [_("False alarms (FP)"), *(f"{entry.fp:,}" for entry in entries)],
    ]
    if costs is None:
        return [TableBlock(header, rows)]
    rows.append([_("Missed (FN)"), *(f"{entry.fn:,}" for entry in entries)])
    rows.append([_("Cost"), *map(_format_cost, entries)])
    text = _(
        "The formula's threshold is {fp:g} / ({fp:g} + {fn:g}) = {formula:.3g}, costing "
        "{formula_cost}. The cheapest in the table is {cheapest:g}, costing {cheapest_cost}, but "
        "it was picked by looking at these rows."
    ).format(
        fp=costs.false_positive,
        fn=costs.false_negative,
        formula=costs.formula.threshold,
        formula_cost=_format_cost(costs.formula),
        cheapest=costs.cheapest.threshold,
        cheapest_cost=_format_cost(costs.cheapest),
    )
    cheapest_cell = (len(rows) - 1, 1 + entries.index(costs.cheapest))
    return [TableBlock(header, rows, highlighted_cells=[cheapest_cell]), Paragraph(text)]


def _list_run_facts(result: SingleRunResult) -> list[str]:
    plan, run, sentences = result.plan, result.run, []
    if result.gain is not None and result.generalization_gap is not None and not run.ranges:
        text = _("Gain over the baseline: {gain}. Training-test gap: {gap}.")
        gap = format_difference(plan, result.generalization_gap)
        sentences.append(text.format(gain=format_difference(plan, result.gain), gap=gap))
    if result.accuracy_per_row is not None:
        points = _("{number} points").format(number=format_number(100 * result.accuracy_per_row, 2))
        sentences.append(_("One test row: {worth}.").format(worth=points))
    facts = [" ".join(sentences)] if sentences else []
    loss = common.format_range(*map(format_loss, run.ranges.loss if run.ranges else [run.loss] * 2))
    text = _("Weights: {weights:,}. Updates: {updates:,}. Last running loss: {loss}.")
    facts.append(text.format(weights=result.weight_count, updates=result.update_count, loss=loss))
    test_losses = result.curves.test
    if run.best_test_epoch and test_losses is not None and not (run.ranges or result.stopping):
        text = _("The test loss was lowest at epoch {epoch:,} ({loss}); stopping there is peeking.")
        loss = format_loss(float(test_losses[run.best_test_epoch - 1]))
        facts.append(text.format(epoch=run.best_test_epoch, loss=loss))
    return facts


def _list_controls(result: SingleRunResult) -> list[str]:
    """Describe early stopping, the ceiling and the corrected run, if the options request them."""
    plan, stopping, ceiling, facts = result.plan, result.stopping, result.ceiling, []
    if stopping:
        text = _(
            "Early stopping: the validation rows ({rows:,}) chose epoch {kept:,}, and training "
            "ended at epoch {stopped:,}."
        )
        epochs = {"kept": stopping.restored_epoch, "stopped": stopping.last_epoch}
        facts.append(text.format(rows=plan.sizes.validation, **epochs))
    if stopping and stopping.test_selected_scores:
        text = _("Peeking at the test rows would pick epoch {epoch:,} and claim {score}.")
        score = format_score(plan, stopping.test_selected_scores.headline)
        facts.append(text.format(epoch=stopping.test_selected_epoch, score=score))
    if ceiling:
        text = _(
            "Ceiling: {score}, because {wrong:,} of {rows:,} recorded values differ from the true "
            "ones. Against the true ones the net gets {true_score}."
        ).format(
            score=format_score(plan, ceiling.score),
            wrong=ceiling.wrong_label_count,
            rows=ceiling.row_count,
            true_score=format_score(plan, ceiling.true_score),
        )
        facts.append(text)
    if corrected := result.corrected_scores:
        text = (
            _("Scaled on its training rows, it gets {score} (test loss {loss}).")
            if plan.is_time_ordered
            else _("Shuffled, and scaled on its training rows, it gets {score} (test loss {loss}).")
        )
        score = format_score(plan, corrected.headline)
        facts.append(text.format(score=score, loss=format_loss(corrected.loss)))
    return facts


def _summarize_tables(result: SingleRunResult) -> list[str]:
    """Condense the k-NN and threshold tables into one line each, for the terminal."""
    scores = {entry.k: entry.train if entry.test is None else entry.test for entry in result.knn}
    knn_scores = ", ".join(f"k={k} {format_score(result.plan, scores[k])}" for k in scores)
    text = _("k-NN on the same rows: {scores}.").format(scores=knn_scores)
    lines = [" ".join([text, *_list_knn_sampling_notes(result)])]
    if result.thresholds and not result.costs and not result.run.ranges:
        counts = ", ".join(
            f"{entry.threshold:g}: {entry.tp}/{entry.fp}" for entry in result.thresholds[2:-2]
        )
        lines.append(_("Caught/false alarms by threshold: {counts}.").format(counts=counts))
    return lines


def _list_knn_sampling_notes(result: SingleRunResult) -> list[str]:
    scores, sizes = result.knn[0], result.plan.sizes
    if (scores.train_row_count, scores.test_row_count) == (sizes.train, sizes.test):
        return []
    text = _("To save time, k-NN was scored on {train:,} training rows and {test:,} test rows.")
    return [text.format(train=scores.train_row_count, test=scores.test_row_count)]


def _format_run_score(result: SingleRunResult, *, is_test: bool = True) -> str:
    """An unstable run shows a range in place of one number."""
    run = result.run
    if run.ranges:
        bounds = (is_test and run.ranges.test) or run.ranges.train
        return common.format_score_range(result.plan, *bounds)
    return format_score(result.plan, run.score if is_test else run.train.headline)


def _format_secondary_scores(scores: NetworkScores) -> dict[str, str]:
    texts = {_("Loss"): format_loss(scores.loss)}
    if scores.tp is not None and scores.fp is not None and scores.fn is not None:
        for name, error_count in ((_("Precision"), scores.fp), (_("Recall"), scores.fn)):
            total = scores.tp + error_count
            percent = format_percent(scores.tp / total) if total else "–"
            texts[name] = f"{percent} ({scores.tp}/{total})"
        texts["F1"] = format_percent(scores.f1 or 0)
    if scores.rmse is not None:
        texts["RMSE"] = format_number(scores.rmse)
        texts["R²"] = "–" if scores.r2 is None else f"{scores.r2:.3g}"
    return texts


def _format_baseline_answer(result: SingleRunResult) -> str:
    labels, answer = result.plan.problem.target.labels, result.split.baseline_answer
    return f'"{truncate_middle(labels[int(answer)], 30)}"' if labels else format_number(answer)


def _format_cost(entry: ThresholdScores) -> str:
    return f"{entry.cost:,.12g}"
