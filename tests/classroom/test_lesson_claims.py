"""Every figure that a built-in lesson states matches the computed run, in both languages."""

import math
import re
from contextlib import chdir
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from ganeum.classroom.grading import grade_answer
from ganeum.classroom.lesson import (
    BLANK,
    DASHBOARD,
    ChoiceExercise,
    EmbeddedTool,
    ProseSection,
    PythonCell,
    RunSpec,
    SourceLocation,
)
from ganeum.classroom.library import load_library
from ganeum.classroom.markup import render_markdown
from ganeum.classroom.runs import compute_document
from ganeum.classroom.validation import validate_library
from ganeum.datasets.examples import example

LIBRARY = load_library()
LESSONS = LIBRARY.list_translations()
PARTS = [part for lesson in LESSONS for part in lesson.parts]
HANGUL_PATTERN = "[가-힣]"
# Databases store these names with every answer, so they must never change.
STORED_NAMES = {
    "1-scoring": (
        "split scaler confusion baseline one-unit one-unit-score grid longer peeking luck "
        "huge-rate no-scaling neighbours threshold weights large-models"
    ),
    "2-generalisation": (
        "thermometers thermometer-b shrinkage averaging step more-rows no-noise direction norm "
        "ridge ridge-top decay budget"
    ),
    "3-probability": (
        "tall density dice shift softmax surprise rabbit band positive second-test cancel filter "
        "naive"
    ),
}


def compute_run(tool=DASHBOARD, **settings):
    text_settings = tuple(sorted((name, str(value)) for name, value in settings.items()))
    return compute_document(RunSpec(tool, text_settings, SourceLocation("test", 0)))


def compute_embedded_run(tool, **settings):
    """Return the document of the only embedded `tool` whose settings include `settings`."""
    required_settings = {(name, str(value)) for name, value in settings.items()}
    runs = {part.run for part in PARTS if isinstance(part, EmbeddedTool)}
    (run,) = (run for run in runs if run.tool == tool and required_settings <= set(run.settings))
    return compute_document(run)


def list_texts(part):
    """Return all the Markdown of a lesson's part."""
    if isinstance(part, ProseSection):
        return [part.text]
    if isinstance(part, EmbeddedTool):
        return [part.caption]
    options = part.options if isinstance(part, ChoiceExercise) else ()
    option_texts = (f"{option.text} {option.explanation}" for option in options)
    return [part.prompt, part.worked_answer, *option_texts]


def find_translations(exercise_name):
    english, korean = (
        lesson.exercises[exercise_name] for lesson in LESSONS if exercise_name in lesson.exercises
    )
    return english, korean


def assert_states(exercise_name, *figures):
    for exercise in find_translations(exercise_name):
        text = " ".join(list_texts(exercise))
        for figure in figures:
            assert re.search(rf"(?<![\d.]){re.escape(str(figure))}(?!\.?\d)", text), (figure, text)


def assert_accepts(exercise_name, text):
    for exercise in find_translations(exercise_name):
        assert grade_answer(exercise, text).is_correct


def format_percent(fraction):
    return f"{fraction:.1%}"


def get_accuracy(document, subset="test"):
    return document["runs"][0][subset]["accuracy"]


def test_built_in_lessons_are_valid_in_both_languages():
    assert list(map(sorted, LIBRARY.translations.values())) == [["en", "ko"]] * 3
    validate_library(LIBRARY)
    for lesson in LESSONS:
        assert list(lesson.exercises) == STORED_NAMES[lesson.name].split()
        for texts in map(list_texts, lesson.parts):
            html = "".join(map(render_markdown, texts))
            # CommonMark can leave ** unparsed where punctuation adjoins a Hangul particle.
            assert "**" not in re.sub("<code>.*?</code>", "", html)
            assert bool(re.search(HANGUL_PATTERN, texts[0])) == (lesson.language == "ko")


def test_dataset_checks_do_not_change_the_cafeteria_split():
    assert compute_run()["runs"] == compute_run(split="rows")["runs"]


def test_scoring_reference_network():
    document = compute_run()
    scores, row_counts = document["runs"][0]["test"], document["rows"]
    assert_states("split", row_counts["train"], row_counts["test"])
    assert get_accuracy(compute_run(scale_on_all_rows=1)) == scores["accuracy"]
    counts = (f"{name.upper()} {scores[name]}" for name in ("tp", "fp", "fn", "tn"))
    assert_states("confusion", *counts, scores["tp"] + scores["fn"], scores["tp"] + scores["fp"])
    assert_states("confusion", *map(format_percent, (scores["recall"], scores["precision"])))
    accuracies = (scores["accuracy"], document["baseline"]["test"])
    assert_states("baseline", *map(format_percent, accuracies), round(100 * document["gain"]))
    assert_states("weights", document["weight_count"], f"{document['updates']:,}")
    table = example("cafeteria-truth")
    assert (len(table), table["temperature"].max()) == (240, 34)
    assert (table["leftovers"] != table["true_leftovers"]).mean() == pytest.approx(0.1, abs=0.02)


def test_scoring_hidden_units_and_learning_rate():
    sweep = compute_run(hidden="1,3")
    one_unit, three_units = sweep["cells"]
    assert 0 < one_unit["score"] - sweep["baseline"]["test"] < 0.05
    assert get_accuracy(compute_run(hidden=1, epochs=3000)) < 0.72
    points_per_row = f"{100 * compute_run()['one_row']:.1f}"
    assert_states("one-unit-score", format_percent(three_units["score"]), points_per_row)
    # Only 8 and 17 discordant rows give both this accuracy difference and this exact p-value.
    assert round(72 * (three_units["score"] - one_unit["score"])) == 17 - 8
    assert one_unit["p"] == pytest.approx(2 * sum(math.comb(25, k) for k in range(9)) / 2**25)
    assert_states("one-unit-score", 25, 8, 17, f"{one_unit['p']:.2f}")
    low_rate_runs, high_rate_runs = (
        compute_run(hidden="2,3,5,8", lr=rate, epochs=150)["runs"] for rate in (0.05, 0.5)
    )
    assert {run["test"]["accuracy"] for run in low_rate_runs} == {one_unit["score"]}
    training_accuracies = (run["train"]["accuracy"] for run in low_rate_runs)
    assert_states("grid", *map(format_percent, (one_unit["score"], *training_accuracies)))
    assert all(run["test"]["accuracy"] > 0.8 for run in high_rate_runs)


def test_scoring_overfitting_and_sampling_variability():
    (default_run,) = compute_run()["runs"]
    (long_run,) = compute_embedded_run(DASHBOARD, epochs=1200)["runs"]
    assert_states("longer", f"{default_run['loss']:.3f}", f"{long_run['loss']:.3f}")
    assert long_run["test"]["loss"] > 1.2 * default_run["test"]["loss"]
    assert_states("peeking", long_run["best_test_epoch"])
    (cell,) = compute_run(split_seed="1..200")["cells"]
    assert_states("luck", format_percent(cell["low"]), format_percent(cell["high"]))


def test_scoring_saturation_and_instability():
    (high_rate_run,) = compute_embedded_run(DASHBOARD, lr=100)["runs"]
    assert high_rate_run["saturated"]
    assert high_rate_run["test"]["fn"] + high_rate_run["test"]["tn"] == 0
    assert_states("huge-rate", format_percent(high_rate_run["test"]["accuracy"]))
    assert compute_run(lr=20, epochs=150)["runs"][0]["stable"] is False
    (unscaled_run,) = compute_embedded_run(DASHBOARD, scale="none")["runs"]
    assert unscaled_run["stable"] is False
    assert max(unscaled_run["range"]["test"]) < unscaled_run["baseline"]["test"]


def test_scoring_knn_and_costs():
    document = compute_embedded_run(DASHBOARD, cost_fp=4)
    knn = {scores["k"]: scores for scores in document["knn"]}
    assert knn[1]["train"] == 1 > knn[15]["train"]
    assert_states("neighbours", *(format_percent(knn[k]["test"]) for k in (1, 15)))
    accuracies = (get_accuracy(document, subset) for subset in ("test", "train"))
    assert_states("neighbours", *map(format_percent, accuracies))
    costs = {point["threshold"]: round(point["cost"]) for point in document["thresholds"]}
    assert_states("threshold", costs[0.5], costs[0.8])
    assert_accepts("threshold", "4/5")


def test_generalisation_bias_and_variance():
    biased = compute_embedded_run("bias-variance", truth=36.5)
    assert_states("thermometers", *(f"{biased[key]:.3g}" for key in ("bias2", "variance", "error")))
    unbiased = compute_run("bias-variance", readings="36.0,37.1,36.4,36.9,36.1", truth=36.5)
    assert unbiased["bias2"] == pytest.approx(0)
    assert unbiased["error"] < biased["error"] / 2
    shrinkage = compute_embedded_run("bias-variance", experiment="shrinkage")
    assert (shrinkage["best_factor"], shrinkage["best_error"]) == (0.5, 0.5)
    assert shrinkage["unbiased_error"] == 1
    best = shrinkage["best"]
    assert (best["bias2"], best["variance"]) == pytest.approx((0.25, 0.25), 0.1)
    assert compute_run("bias-variance", experiment="shrinkage", signal=3)["best_factor"] > 0.5
    averaging = compute_embedded_run("averaging")
    assert_states("averaging", *(f"{averaging['points'][index]['theory']:g}" for index in (0, 4)))
    assert averaging["floor"] == 1
    assert_accepts("averaging", "1.04")
    gradient_check = compute_embedded_run("softmax", experiment="gradient")
    assert 1e-6 <= gradient_check["best"]["step"] <= 1e-4
    endpoint_errors = (gradient_check["points"][index]["error"] for index in (0, -1))
    assert min(endpoint_errors) > 1e6 * gradient_check["best"]["error"]


def test_generalisation_double_descent():
    row_sweep = compute_embedded_run("double-descent", against="rows")
    by_row_count = {point["rows"]: point for point in row_sweep["points"]}
    assert by_row_count[40]["test_error"] > 10 * by_row_count[25]["test_error"]
    assert max(by_row_count[row_count]["train_error"] for row_count in (25, 40)) < 1e-12
    assert min(row_sweep["points"], key=lambda point: point["test_error"])["rows"] == 200
    noiseless, noisy = (compute_embedded_run("double-descent", noise=noise) for noise in (0, 0.1))
    for document in (noiseless, noisy):
        assert document["peak"]["features"] == document["weakest"]["features"] == 40
        assert document["peak"]["test_error"] > 10 * document["best_before"]["test_error"]
        spectrum = document["closeup"]
        assert spectrum["noise_along_weakest"] > 1000 * spectrum["noise_along_strongest"]
        norms = [point["norm"] for point in document["points"] if point["features"] >= 40]
        assert all(previous > current for previous, current in pairwise(norms))
    assert noisy["last"]["features"] == 400
    assert noisy["last"]["test_error"] < noisy["best_before"]["test_error"]
    ridge = compute_embedded_run("double-descent", ridge=0.1)
    assert ridge["peak"] is None
    assert_states("ridge-top", f"{ridge['gain_limit']['gain']:.2f}")
    maximum = max(ridge["closeup"]["directions"], key=lambda direction: direction["gain"])
    assert (maximum["sigma"], maximum["gain"]) == pytest.approx((0.316, 1.58), abs=0.1)


def test_generalisation_grokking():
    no_decay, full_decay = compute_embedded_run("grokking", steps=3000)["runs"]
    assert max(no_decay["memorised_step"], full_decay["memorised_step"]) <= 100
    assert (no_decay["steps"], no_decay["train_accuracy"]) == (3000, 1)
    assert no_decay["test_accuracy"] < 0.05
    assert full_decay["generalised_step"] > 5 * full_decay["memorised_step"]
    assert full_decay["norm"] < no_decay["norm"]
    short_runs = compute_embedded_run("grokking", steps=600)["runs"]
    assert all(run["test_accuracy"] < 0.1 for run in short_runs)
    no_decay, small_decay = compute_run(
        "grokking", modulus=23, train_share=0.8, weight_decay="0,0.1", steps=10_000
    )["runs"]
    assert no_decay["generalised_step"] is None
    assert small_decay["generalised_step"] < 7000


def test_probability_normal_and_softmax():
    heights = compute_embedded_run("normal", sd=8)
    assert [round(band["within"], 3) for band in heights["rule"]] == [0.683, 0.954, 0.997]
    assert_accepts("tall", "2.3")
    assert_accepts("tall", "2.5")  # what the 68-95-99.7 rule gives
    peaks = (document["peak_density"] for document in (heights, compute_run("normal", sd=0.1)))
    assert_states("density", *(f"{peak:.2f}" for peak in peaks))
    means = compute_embedded_run("normal", experiment="dice")["means"]
    assert_states("dice", f"{means[0]['sd']:.3f}", f"{means[-1]['sd']:.3f}", means[-1]["dice"])
    softmax = compute_embedded_run("softmax", label=1)
    cat, _dog, rabbit = softmax["probabilities"]
    assert_states("shift", format_percent(cat))
    shifted = compute_run("softmax", logits="103.5,101.2,100.8")
    assert shifted["probabilities"][0] == pytest.approx(cat)
    assert compute_run("softmax", temperature=0.1)["probabilities"][0] > 0.99
    assert_states("rabbit", f"{rabbit:.2%}", f"{rabbit:.4f}", f"{softmax['loss']:.3f}")
    losses = {point["probability"]: point["loss"] for point in softmax["losses"]}
    stated_losses = (losses[0.9], losses[0.01], losses[0.9] - losses[0.99])
    assert_states("surprise", *(f"{loss:.3f}" for loss in stated_losses))
    assert losses[0.01] > 4 * 10 * losses[0.9]


def test_probability_bayes_and_spam():
    assert_states("band", f"{compute_embedded_run('bayes', in_a=200)['b_given_a']:.0%}")
    screening = compute_embedded_run("bayes", prevalence=0.001)
    counts = screening["counts"]
    assert_states("positive", counts["tp"], f"{counts['fp']:,}", f"{screening['posterior']:.2%}")
    _first, second, third = screening["updates"]
    assert_states("second-test", f"{screening['likelihood_ratio']:.1f}")
    assert_states("second-test", round(999 * second["odds"]), format_percent(third["posterior"]))
    spam, ham, mixed, single_word = (
        compute_run("spam", message=message)["posterior"]
        for message in ("free winner", "meeting report", "free meeting", "free")
    )
    assert_states("filter", *map(format_percent, (spam, ham, mixed)))
    assert_states("cancel", f"{mixed:.0%}", f"{single_word:.0%}")
    assert_states("naive", format_percent(spam))
    ratios = [word["ratio"] for word in compute_embedded_run("spam")["words"]]
    assert ratios == pytest.approx([10, 20, 0.1])


def run_check(cell, code, namespace):
    """Run `code` and then the check, as the browser's worker does. Return any failure message."""
    exec(code, namespace)
    try:
        exec(cell.check, namespace | {"expected": cell.run and compute_document(cell.run)})
    except AssertionError as error:
        return str(error)
    return None


@pytest.fixture(scope="module")
def run_solutions(tmp_path_factory, solve_cell):
    """Returns the namespace after running every cell of a lesson with its solution."""

    @cache
    def run(lesson):
        namespace = {}
        for part in lesson.parts:
            if isinstance(part, PythonCell):
                assert run_check(part, solve_cell(part), namespace) is None
        return namespace

    with chdir(tmp_path_factory.mktemp("cells")):
        example("cafeteria").write_csv("cafeteria.csv")
        yield run


def test_plain_python_network_matches_train(run_solutions):
    document = compute_run()
    for lesson in LIBRARY.translations["1-scoring"].values():
        namespace = run_solutions(lesson)
        assert namespace["loss"] == pytest.approx(document["runs"][0]["loss"], abs=1e-9)
        hidden_weights = np.array(namespace["hidden_weights"])[:, :4].T  # without the biases
        assert hidden_weights == pytest.approx(np.array(document["weights"]["first"]))
        assert (namespace["accuracy"], namespace["baseline"]) == (58 / 72, 47 / 72)


ACCURACY, ODDS = "(tp + tn) / 72", "prior / (1 - prior)"
INCORRECT_SOLUTIONS = [  # (exercise name, text for each blank, part of the English message)
    ("split", ["70"], "not 70% of"),
    ("split", ["int(0.3 * len(rows))"], "trains on 30%"),
    ("split", ["len(rows)"], "No test rows"),
    ("split", ["169"], "169 of 240"),
    ("scaler", ["rows"], "leak"),
    ("scaler", ["test"], "not come yet"),
    ("scaler", ["train[:50]"], "all of the training rows"),
    ("confusion", ["predictions", "truth"], "changed places"),
    ("confusion", ["truth", "truth"], "with itself"),
    ("confusion", ["truth", "[0] * 72"], "counts differently"),
    ("baseline", ["tp / len(test)", "0"], "(TN)"),
    ("baseline", ["tp / (tp + fp)", "0"], "precision"),
    ("baseline", ["tp / (tp + fn)", "0"], "recall"),
    ("baseline", ["tp + tn / 72", "0"], "0 to 1"),
    ("baseline", [ACCURACY, "0.5"], "coin"),
    ("baseline", [ACCURACY, "labels.count(usual) / len(labels)"], "training days"),
    ("baseline", [ACCURACY, "sum(truth) / len(truth)"], "usual one"),
    ("ridge", ["sigma / sigma ** 2 + ridge"], "brackets"),
    ("ridge", ["1 / sigma"], "ignores"),
    ("ridge", ["sigma / (sigma * 2 + ridge)"], "sigma ** 2"),
    ("ridge", ["sigma / (sigma ** 2 + ridge ** 2)"], "3 / 15"),
    ("softmax", ["0", "power / sum(powers)"], "fails on [1000"),
    ("softmax", ["min(logits)", "power / sum(powers)"], "fails on [0, 5000"),
    ("softmax", ["max(logits)", "power / max(powers)"], "add up to 1"),
    ("softmax", ["max(logits)", "1 / len(powers)"], "own power's share"),
    ("filter", ["prior", "odds * ratio"], "not odds"),
    ("filter", ["3 / 7", "odds * ratio"], "argument prior"),
    ("filter", [ODDS, "odds + ratio"], "multiply"),
    ("filter", [ODDS, f"{ODDS} * ratio"], "words before it"),
]


@pytest.mark.parametrize(("name", "replacements", "expected_message"), INCORRECT_SOLUTIONS)
def test_check_explains_an_incorrect_solution(run_solutions, name, replacements, expected_message):
    english, korean = (lesson for lesson in LESSONS if name in lesson.exercises)
    for lesson, pattern in ((english, re.escape(expected_message)), (korean, HANGUL_PATTERN)):
        cell = lesson.exercises[name]
        code = cell.code
        for replacement in replacements:
            code = code.replace(BLANK, replacement, 1)
        assert re.search(pattern, run_check(cell, code, dict(run_solutions(lesson))) or "")
