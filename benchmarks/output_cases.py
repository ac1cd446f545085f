"""Named command lines, and their input files, whose output `compare_outputs.py` records.

An argument that names an input file is created on demand: from `GENERATED_FILES`, by a command in
`COMMAND_FILES`, or as a copy when it starts with `cases/` or `data/` (the shared directory).
Generators use only the standard library, so their tables do not depend on the NumPy version.
"""

import math
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from random import Random
from typing import Any, Literal

type Row = dict[str, Any]
type SnapshotKind = Literal["values", "structure"] | None


@dataclass(frozen=True)
class Case:
    """One command line, without `--json`, `--jobs` or `--lang`."""

    command: str
    # What tests/compatibility asserts. Use "structure" where float32 nets, LightGBM or an
    # ill-conditioned problem makes the numbers depend on the processor.
    snapshot: SnapshotKind = None
    all_views: bool = False  # Also record the Korean text and the HTML report.
    has_json: bool = True  # If False, standard output is recorded in place of the JSON.
    output_files: tuple[str, ...] = ()

    @property
    def arguments(self) -> list[str]:
        return shlex.split(self.command)


def generate_csv(generate_row: Callable[[Random, int], Row], row_count: int, seed: int = 0) -> str:
    rng = Random(seed)
    return format_csv(generate_row(rng, index) for index in range(row_count))


def format_csv(rows: Iterable[Row]) -> str:
    records = list(rows)
    lines = [records[0], *(row.values() for row in records)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def sample_normal(rng: Random, mean: float = 0, sd: float = 1) -> float:
    return round(rng.gauss(mean, sd), 3)


def sample_label(rng: Random, logit: float) -> str:
    return "yes" if rng.random() < 1 / (1 + math.exp(-logit)) else "no"


def generate_features(rng: Random, feature_count: int = 3) -> Row:
    return {f"x{index}": sample_normal(rng) for index in range(1, feature_count + 1)}


def generate_binary_row(rng: Random, index: int, feature_count: int = 3, bias: float = 0) -> Row:
    row = generate_features(rng, feature_count)
    return row | {"y": sample_label(rng, 2 * row["x1"] - row["x2"] + bias)}


def generate_mixed_row(rng: Random, index: int) -> Row:
    """A number with missing values, a category, an identifier, a constant and missing targets."""
    row, colour = generate_features(rng), rng.choice(["red", "green", "blue"])
    label = sample_label(rng, 2 * row["x1"] + 1.5 * (colour == "red") - 0.5)
    if index % 11 == 0:
        row["x2"] = ""
    extra = {"colour": colour, "record_id": 1000 + index, "site": "north"}
    return row | extra | {"y": "" if index % 50 == 7 else label}


def generate_multiclass_row(rng: Random, index: int, class_count: int = 3) -> Row:
    label = rng.randrange(class_count)
    angle = 2 * math.pi * label / class_count
    means = {"x1": 2 * math.cos(angle), "x2": 2 * math.sin(angle), "x3": 0}
    return {name: sample_normal(rng, mean) for name, mean in means.items()} | {"y": f"c{label}"}


def generate_regression_row(rng: Random, index: int) -> Row:
    row = generate_features(rng)
    return row | {"y": sample_normal(rng, 50 + 4 * row["x1"] + 3 * row["x2"] + row["x3"] ** 2, 3)}


def generate_skewed_row(rng: Random, index: int) -> Row:
    row = generate_features(rng)
    target = round(math.exp(3 + row["x1"] + rng.gauss(0, 0.6)), 2)
    return row | {"x3": 900 if index == 17 else row["x3"], "y": target}


def generate_noise_row(rng: Random, index: int) -> Row:
    return generate_features(rng) | {"y": sample_label(rng, 0)}


def generate_categorical_row(rng: Random, index: int) -> Row:
    city, product = rng.randrange(45), rng.randrange(15)
    logit = 2 * math.sin(city) + math.cos(product)
    row = {"city": f"city {city}", "product": f"product {product}", "x1": sample_normal(rng)}
    return row | {"y": sample_label(rng, logit)}


WORDS = {
    "spam": "free prize winner cash claim urgent offer 무료 당첨",
    "ham": "meeting lunch report tomorrow home thanks later 회의 점심",
    "neutral": "the a you to now call today please we is for your with this",
}


def generate_text_row(rng: Random, index: int) -> Row:
    label, other = ("spam", "ham") if rng.random() < 0.35 else ("ham", "spam")
    sources = rng.choices([label, other, "neutral"], [3, 1, 5], k=rng.randint(6, 12))
    return {"message": " ".join(rng.choice(WORDS[each].split()) for each in sources), "y": label}


def generate_text_and_number_row(rng: Random, index: int) -> Row:
    row = generate_text_row(rng, index)
    return {"x1": sample_normal(rng, row["y"] == "spam")} | row


def generate_dated_row(rng: Random, index: int, drift: float = 0) -> Row:
    row = generate_regression_row(rng, index)
    day = date(2023, 1, 1) + timedelta(days=2 * index)
    return {"date": day} | row | {"y": round(row["y"] + drift * index, 3)}


def generate_grouped_row(rng: Random, index: int) -> Row:
    """Five consecutive rows share a subject, its label and its feature means."""
    subject = generate_binary_row(Random(index // 5), index)
    features = {name: sample_normal(rng, subject[name], 0.1) for name in ("x1", "x2", "x3")}
    return {"patient_id": f"P{index // 5:02}"} | features | {"y": subject["y"]}


def generate_grouped_dated_row(rng: Random, index: int) -> Row:
    day = date(2024, 1, 1) + timedelta(days=rng.randrange(300))
    return {"date": day} | generate_grouped_row(rng, index)


def generate_duplicated_row(rng: Random, index: int) -> Row:
    return generate_binary_row(Random(rng.randrange(90)), index)


def generate_leaking_row(rng: Random, index: int) -> Row:
    row = generate_binary_row(rng, index)
    return {"status": "closed" if row["y"] == "yes" else "open"} | row


def generate_formula_row(rng: Random, index: int) -> Row:
    row = generate_features(rng)
    first, second = round(rng.gauss(300 + 40 * row["x1"], 30)), rng.randrange(200)
    return row | {"online": first, "offline": second, "y": first + second}


def generate_rare_class_row(rng: Random, index: int) -> Row:
    row = generate_multiclass_row(rng, index)
    return row | {"y": "single" if index == 3 else "rare" if index % 30 == 0 else row["y"]}


def generate_binary_prediction_row(rng: Random, index: int) -> Row:
    logit = rng.gauss(-0.4, 2)
    strong, weak = (round(1 / (1 + math.exp(-rng.gauss(logit, sd))), 3) for sd in (0.3, 3))
    return {
        "actual": sample_label(rng, logit),
        "label": "yes" if strong >= 0.5 else "no",
        "strong": strong,
        "weak": weak,
        "inverted": round(1 - strong, 3),
        "percent": f"{strong:.1%}",
        "clinic": f"clinic {index % 25}",
    }


def generate_grouped_prediction_row(rng: Random, index: int) -> Row:
    return {"patient_id": f"P{index // 4:02}"} | generate_binary_prediction_row(rng, index)


def generate_multiclass_prediction_row(rng: Random, index: int) -> Row:
    actual = rng.choice("abc")
    weights = {label: math.exp(rng.gauss(1.5 * (label == actual), 1)) for label in "abc"}
    total = sum(weights.values())
    probabilities = {f"p_{label}": round(weight / total, 4) for label, weight in weights.items()}
    label = max(weights, key=weights.__getitem__)
    return {"actual": actual, "label": label, "prediction": label} | probabilities


def generate_regression_prediction_row(rng: Random, index: int) -> Row:
    actual = sample_normal(rng, 50, 10)
    strong, weak = (sample_normal(rng, actual, sd) for sd in (3, 8))
    return {"actual": actual, "strong": strong, "weak": weak}


def generate_european_csv() -> str:
    table = generate_csv(generate_regression_row, 80).replace(",", ";").replace(".", ",")
    return f"Monthly report\n\n{table}\nSource: generated\n"


def generate_korean_csv() -> bytes:
    table = generate_csv(generate_binary_row, 120).replace("x1,x2,x3,y", "기온,습도,풍속,결과")
    return table.replace("yes", "합격").replace("no", "불합격").encode("cp949")


LESSON = """---
format: 1
title: Value paths
---

::: number accuracy
What is the test accuracy?
@run dashboard hidden=1
@value runs[0].test.accuracy
@unit %
:::

::: number neighbours
What does k-NN score?
@run dashboard
@value knn[k=5].test
:::

::: number posterior
What is the posterior?
@run lab bayes prevalence=0.01
@value posterior
:::
"""

_ROW_GENERATORS: dict[str, tuple[Callable[[Random, int], Row], int]] = {
    "binary.csv": (generate_binary_row, 160),
    "binary_4000.csv": (generate_binary_row, 4_000),
    "binary_21000.csv": (generate_binary_row, 21_000),
    "imbalanced.csv": (partial(generate_binary_row, bias=-3.5), 400),
    "wide.csv": (partial(generate_binary_row, feature_count=200), 100),
    "too_few_rows.csv": (generate_binary_row, 6),
    "mixed.csv": (generate_mixed_row, 200),
    "multiclass.csv": (generate_multiclass_row, 150),
    "many_classes.csv": (partial(generate_multiclass_row, class_count=35), 500),
    "regression.csv": (generate_regression_row, 160),
    "regression_51000.csv": (generate_regression_row, 51_000),
    "skewed.csv": (generate_skewed_row, 200),
    "noise.csv": (generate_noise_row, 100),
    "categories.csv": (generate_categorical_row, 750),
    "text.csv": (generate_text_row, 200),
    "text_and_number.csv": (generate_text_and_number_row, 200),
    "dated.csv": (generate_dated_row, 240),
    "drifting.csv": (partial(generate_dated_row, drift=0.2), 240),
    "grouped.csv": (generate_grouped_row, 200),
    "grouped_dated.csv": (generate_grouped_dated_row, 200),
    "duplicates.csv": (generate_duplicated_row, 200),
    "leak.csv": (generate_leaking_row, 160),
    "formula.csv": (generate_formula_row, 160),
    "rare_class.csv": (generate_rare_class_row, 200),
    "binary_predictions.csv": (generate_binary_prediction_row, 200),
    "grouped_predictions.csv": (generate_grouped_prediction_row, 200),
    "multiclass_predictions.csv": (generate_multiclass_prediction_row, 150),
    "regression_predictions.csv": (generate_regression_prediction_row, 150),
}
GENERATED_FILES: dict[str, Callable[[], str | bytes]] = {
    **{name: partial(generate_csv, *recipe) for name, recipe in _ROW_GENERATORS.items()},
    "multiclass_new.csv": partial(generate_csv, generate_multiclass_row, 6, seed=1),
    "regression_new.csv": partial(generate_csv, generate_regression_row, 6, seed=1),
    "text_new.csv": partial(generate_csv, generate_text_row, 6, seed=1),
    "dated_new.csv": partial(generate_csv, generate_dated_row, 6, seed=1),
    "mixed_new.csv": lambda: (
        "colour,X1,x2,x3,prediction\nred,0.5,0.1,-1,a\npink,-1,,0.2,=1+1\n"
        "blue,many,0.3,0.4,c\ngreen,99,0.3,,d\n"
    ),
    "european.csv": generate_european_csv,
    "korean.csv": generate_korean_csv,
    "headerless.csv": lambda: generate_csv(generate_regression_row, 80).partition("\n")[2],
    "empty.csv": lambda: "",
    "header_only.csv": lambda: "x1,x2,y\n",
    "one_label.csv": lambda: format_csv({"x1": index % 7, "y": "yes"} for index in range(30)),
    "ragged.csv": lambda: generate_csv(generate_binary_row, 30) + "1,2,3,yes,5,6\n1,2,3,no\n",
    "ambiguous_dates.csv": lambda: format_csv(
        {"date": f"{index % 12 + 1:02}/{index // 12 + 1:02}/2024", "y": index * 7 % 31}
        for index in range(40)
    ),
    "compressed.csv": lambda: b"\x1f\x8b\x08\x00" + bytes(60),
    "corrupt.ganeum": lambda: "not a zip archive",
    "lesson.md": lambda: LESSON,
    "invalid_lesson.md": lambda: LESSON.replace("@value posterior", "@value absent"),
    "future_lesson.md": lambda: LESSON.replace("format: 1", "format: 99"),
}

# These learners' results agree between processors to about 6 digits; nets and trees may not.
PORTABLE = "--models linear,knn,naive_bayes"
PORTABLE_REGRESSION = "--models linear,knn"
EXAMPLES = ("cafeteria", "cafeteria-truth", "xor", "iris", "wine", "breast-cancer", "diabetes")

_MODEL_SOURCES = {
    "mixed": f"mixed.csv --target y {PORTABLE},blend --cost-fp 1 --cost-fn 3",
    "multiclass": "multiclass.csv --target y --models linear",
    "regression": f"regression.csv --target y {PORTABLE_REGRESSION},blend",
    "text": "text.csv --target y",
    "dated": "dated.csv --target y",
    "cafeteria": "cafeteria.csv --target leftovers",
    "offsets": "cases/offsets.csv --target busy --models linear",
    "percent": "cases/percent.xlsx --target passed --models linear",
    "thousands": "cases/thousands.csv --target sales --models linear",
}
COMMAND_FILES: dict[str, str] = {
    **{f"{name}.csv": f"example {name} -o {name}.csv" for name in EXAMPLES},
    "iris.xlsx": "example iris -o iris.xlsx",
    "lessons_en": "lessons copy lessons_en --lang en",
    "lessons_ko": "lessons copy lessons_ko --lang ko",
    "predicted.csv": "predict cafeteria.ganeum cafeteria.csv -o predicted.csv",
    **{
        f"{name}.ganeum": f"evaluate {source} --save {name}.ganeum"
        for name, source in _MODEL_SOURCES.items()
    },
}

CASES: dict[str, Case] = {}


def add_case(name: str, arguments: str, snapshot: SnapshotKind = None, **options: Any) -> None:
    """Register a case whose subcommand is the first component of `name`."""
    add_command_case(name, f"{name.partition('/')[0]} {arguments}", snapshot, **options)


def add_command_case(
    name: str, command: str, snapshot: SnapshotKind = None, **options: Any
) -> None:
    if name in CASES:
        raise ValueError(f"Duplicate case name {name!r}.")
    CASES[name] = Case(command, snapshot, **options)


CAFETERIA = "cafeteria.csv --target leftovers"
DIABETES = "diabetes.csv --target progression"
WINE = "wine.csv --target cultivar"
BINARY = f"binary.csv --target y {PORTABLE}"
REGRESSION = f"regression.csv --target y {PORTABLE_REGRESSION}"
MULTICLASS = f"multiclass.csv --target y {PORTABLE}"


def add_evaluate_cases() -> None:
    def add(name: str, arguments: str, snapshot: SnapshotKind = None, **options: Any) -> None:
        add_case(f"evaluate/{name}", arguments, snapshot, **options)

    add("cafeteria", CAFETERIA, "structure")
    add("iris", "iris.csv --target species")
    add("wine", f"{WINE} {PORTABLE}")
    add("diabetes", DIABETES)
    for name in ("wide", "categories", "text_and_number", "drifting", "grouped", "skewed"):
        add(name.replace("_", "-"), f"{name}.csv --target y")
    add("rows-4000", f"binary_4000.csv --target y {PORTABLE}")
    add("rows-21000", "binary_21000.csv --target y")
    add("rows-51000", "regression_51000.csv --target y")
    add("many-classes", "many_classes.csv --target y --models linear,naive_bayes")
    add("text", "text.csv --target y", "values", all_views=True)
    add("mixed", f"mixed.csv --target y {PORTABLE},blend", "values")
    add("details-binary", f"{BINARY} --details", "values", all_views=True)
    add("details-multiclass", f"{MULTICLASS} --details", "values", all_views=True)
    add("details-regression", f"{REGRESSION} --details", "values", all_views=True)
    add("details-default-models", "mixed.csv --target y --details")
    add("costs", f"{BINARY} --cost-fp 4 --cost-fn 1 --prevalence 0.02", "values", all_views=True)
    add("prevalence", f"{BINARY} --prevalence 0.1")
    add("positive", f"{BINARY} --positive no --seed 7")
    add("task", "cafeteria.csv --target menu_heat --task multiclass --models linear")
    add("ignore", f"{BINARY} --ignore x1 --ignore x3")
    for name in ("noise", "imbalanced", "rare_class"):
        add(name.replace("_", "-"), f"{name}.csv --target y {PORTABLE}")
    for metric in ("balanced_accuracy", "precision", "recall", "f1", "auc", "log_loss", "brier"):
        add(f"metric-{metric}", f"{BINARY} --metric {metric}")
    for metric in ("f1", "auc", "log_loss"):
        add(f"metric-{metric}-multiclass", f"{MULTICLASS} --metric {metric}")
    for metric in ("rmse", "r2"):
        add(f"metric-{metric}", f"{REGRESSION} --metric {metric}")
    for models in ("baseline", "kernel_ridge", "nets", "trees", "logistic,k-NN,mlp"):
        add(f"models-{models.replace(',', '-')}", f"binary.csv --target y --models {models}")

    leak, grouped = f"leak.csv --target y {PORTABLE}", f"grouped.csv --target y {PORTABLE}"
    dated = f"dated.csv --target y {PORTABLE_REGRESSION}"
    add("leak", leak, "values", all_views=True)
    add("leak-keep", f"{leak} --keep status")
    add("leak-formula", f"formula.csv --target y {PORTABLE_REGRESSION}")
    add("duplicates", "duplicates.csv --target y --models linear,naive_bayes", "values")
    add("duplicates-split-rows", f"duplicates.csv --target y {PORTABLE} --split rows")
    add("groups-detected", grouped, "values", all_views=True)
    add("groups-split-rows", f"{grouped} --split rows")
    add("groups-option", f"categories.csv --target y {PORTABLE} --group city")
    add("groups-and-time", f"grouped_dated.csv --target y {PORTABLE} --time date")
    add("time-detected", dated)
    add("time-option", f"{dated} --time date", "values", all_views=True)
    add("time-number", f"{REGRESSION} --time x3")
    add("time-split-rows", f"{dated} --split rows")

    add("read-european", "european.csv --target y --models linear")
    add("read-options", "european.csv --target y --models linear --separator ; --decimal ,")
    add("read-cp949", "korean.csv --target 결과 --models linear", all_views=True)
    add("read-headerless", "headerless.csv --target 4 --no-header --models linear")
    add("read-xlsx", "iris.xlsx --target species --sheet 1 --models linear")
    add("read-kind", f"{CAFETERIA} --kind menu_heat=category --models linear")
    add("read-dates", "ambiguous_dates.csv --target y --dates dmy --models linear")

    add("titanic", "data/titanic.csv --target Survived")
    add("penguins", "data/penguins.csv --target species")
    add("bike-day", "data/bike_day.csv --target cnt")
    for file_name, target in SHARED_TARGETS.items():
        name = file_name.partition("/")[2].partition(".")[0].replace("_", "-")
        add(name, f"{file_name} --target {shlex.quote(target)} --models linear")


SHARED_TARGETS = {
    "data/auto_mpg.csv": "MPG",
    "data/bank_marketing.csv": "y",
    "data/german_credit.csv": "21",
    "data/insurance.csv": "charges",
    "data/mammography.csv": "7",
    "data/nsmc_sample.tsv": "label",
    "data/parkinsons.csv": "status",
    "data/parkinsons_updrs.csv": "total_UPDRS",
    "data/seoul_bike.csv": "Rented Bike Count",
    "data/seoul_crime.csv": "폭력 발생",
    "data/seoul_subway_by_hour.csv": "호선명",
    "data/sms_spam_uci.tsv": "1",
    "data/telco_churn.csv": "Churn",
    "data/winequality_red.csv": "quality",
    "cases/accents_utf8.csv": "leftovers",
    "cases/checkboxes.csv": "late",
    "cases/claims.csv": "claim",
    "cases/degrees_cp1252.csv": "y",
    "cases/form_timestamp.csv": "stressed",
    "cases/frequencies.csv": "upgraded",
    "cases/missing_codes.csv": "ozone",
    "cases/patients.csv": "ill",
    "cases/perfect_with_date.csv": "passed",
    "cases/private_notes.csv": "churn",
    "cases/quarters.csv": "index",
    "cases/stores.csv": "sales",
    "cases/summary_rows.csv": "final",
    "cases/trend.csv": "members",
    "cases/visits.csv": "visits",
    "cases/years.csv": "yield",
    "cases/yes_and_y.csv": "renewed",
}


def add_model_cases() -> None:
    for name in ("mixed", "text", "cafeteria"):
        command = f"evaluate {_MODEL_SOURCES[name]} --save saved.ganeum"
        add_command_case(f"save/{name}", command, output_files=("saved.ganeum",))
    for name in ("mixed", "multiclass", "regression", "text"):
        add_case(f"predict/{name}", f"{name}.ganeum {name}_new.csv", "values")
    add_case("predict/dated", "dated.ganeum dated_new.csv")
    add_case("predict/cafeteria", "cafeteria.ganeum cafeteria.csv")
    add_case("predict/csv", "mixed.ganeum mixed_new.csv", has_json=False)
    add_case("predict/file", "mixed.ganeum mixed_new.csv -o out.tsv", output_files=("out.tsv",))
    for name in ("offsets", "percent", "thousands"):
        add_case(f"predict/{name}", f"{name}.ganeum cases/{name}_new.csv")
    add_case("explain/spam", "text.ganeum 'claim your free prize today'", "values")
    add_case("explain/korean", "text.ganeum '점심 회의 unknown'")


def add_score_cases() -> None:
    def add(
        name: str, kind: str, arguments: str, snapshot: SnapshotKind = None, **options: Any
    ) -> None:
        arguments = f"{kind}_predictions.csv --actual actual --predicted {arguments}"
        add_case(f"score/{name}", arguments, snapshot, **options)

    add("labels", "binary", "label", "values")
    add("probabilities", "binary", "strong", "values", all_views=True)
    add("percentages", "binary", "percent")
    add("reversed", "binary", "inverted")
    add("positive", "binary", "inverted --positive no")
    add("several", "binary", "strong weak label", all_views=True)
    add("metric", "binary", "strong weak --metric auc")
    add("threshold", "binary", "strong --threshold 0.3")
    add("costs", "binary", "strong --cost-fp 1 --cost-fn 5 --prevalence 0.05", "values")
    add("groups-option", "binary", "strong --group clinic", "values")
    add("groups-detected", "grouped", "strong")
    add("multiclass-labels", "multiclass", "label")
    add("multiclass-probabilities", "multiclass", "p_a p_b p_c", "values")
    add("multiclass-prediction", "multiclass", "prediction")
    add("regression", "regression", "strong", "values", all_views=True)
    add("regression-several", "regression", "strong weak --metric rmse")
    add_case("score/truth", "cafeteria-truth.csv --actual leftovers --predicted true_leftovers")
    add_case("score/own-output", "predicted.csv --actual leftovers --predicted prediction")
    absent, confidence = (
        f"cases/{name}.csv --actual actual --predicted" for name in ("absent_label", "confidence")
    )
    add_case("score/absent-label-probabilities", f"{absent} p_a p_b p_c")
    add_case("score/absent-label-prediction", f"{absent} prediction")
    add_case("score/confidence", f"{confidence} prediction_label prediction_score")


def add_train_cases() -> None:
    def add(name: str, arguments: str, snapshot: SnapshotKind = None, **options: Any) -> None:
        add_case(f"train/{name}", arguments, snapshot, **options)

    short = f"{CAFETERIA} --epochs 30"
    add("cafeteria", CAFETERIA, "values", all_views=True)
    add("modern", f"{short} --recipe modern", "structure")
    add("multiclass", f"{WINE} --epochs 30", all_views=True)
    add("multiclass-classic", f"{WINE} --epochs 30 --recipe classic", "values")
    add("regression", f"{DIABETES} --epochs 30", all_views=True)
    add("regression-classic", f"{DIABETES} --epochs 30 --recipe classic", "values")
    add("xor", "xor.csv --target y --test-share 0 --epochs 2000")
    add("early-stopping", f"{CAFETERIA} --epochs 60 --patience 5", "values")
    add("early-stopping-modern", f"{DIABETES} --patience 10")
    add("costs", f"{short} --cost-fp 4 --cost-fn 1 --k 1,7", "values", all_views=True)
    truth = "cafeteria-truth.csv --target leftovers --true-labels true_leftovers"
    add("true-labels", f"{truth} --epochs 30", "values")
    add("options", f"{short} --scale zscore --test-share 0.2 --twins 0 --positive low")
    add("ignore", f"{short} --ignore pe_class")
    add("no-shuffle", f"{short} --no-shuffle", "values")
    add("no-shuffle-sorted", f"{WINE} --epochs 30 --split-seed none")
    add("unscaled", f"{short} --scale none")
    add("scale-on-all-rows", f"{short} --scale-on-all-rows")
    add("large-rate", f"{CAFETERIA} --lr 100 --epochs 150")
    add("small-rate", f"{short} --lr 0.001")
    add("diverged", f"{DIABETES} --epochs 30 --lr 1e12 --scale none")
    add("overfit", f"{CAFETERIA} --hidden 8 --epochs 1200")
    add("sweep-grid", f"{short} --hidden 1,3 --lr 0.05,0.5", "values", all_views=True)
    add("sweep-seeds", f"{short} --seed 1..2 --split-seed 1..3", "values", all_views=True)
    add("sweep-starts", f"{short} --hidden 1,3 --seed 1..4")
    add("sweep-splits", f"{CAFETERIA} --hidden 1,3 --split-seed 1..20 --twins 0")
    add("sweep-multiclass", f"{WINE} --epochs 10,30 --seed 1..3")
    add("sweep-regression", f"{DIABETES} --epochs 30 --hidden 2,8 --patience 5")
    for name in ("mixed", "grouped", "duplicates", "leak", "drifting", "text_and_number"):
        add(name.replace("_", "-"), f"{name}.csv --target y --epochs 30")
    add("keep", "mixed.csv --target y --epochs 30 --keep record_id")
    add("patients", "cases/patients.csv --target ill --hidden 16 --recipe modern")
    add("titanic", "data/titanic.csv --target Survived --epochs 30")


def add_lab_cases() -> None:
    def add(lab: str, variant: str, arguments: str = "", snapshot: SnapshotKind = None) -> None:
        add_case(f"lab/{lab}-{variant}", f"{lab} {arguments}", snapshot, all_views=bool(snapshot))

    lab, nets = "bias-variance", "--hidden 1,4 --epochs 20 --draws 8"
    add(lab, "capacity", "--draws 50 --rows 40", "values")
    add(lab, "default")
    add(lab, "readings", "--experiment readings", "values")
    add(lab, "shrinkage", "--experiment shrinkage --draws 200", "values")
    add(lab, "table", f"{CAFETERIA} {nets}", "structure")
    add(lab, "table-regression", f"{DIABETES} {nets} --most-rows 100")
    add(lab, "table-linear", f"{DIABETES} --model linear --draws 6", "values")
    for model in ("knn", "trees", "naive_bayes", "baseline"):
        add(lab, f"table-{model}", f"{WINE} --model {model} --draws 4")
    for name in ("mixed", "grouped", "duplicates", "leak", "drifting"):
        add(lab, f"table-{name}", f"{name}.csv --target y --model knn --draws 4")

    lab, nets = "averaging", "--models 8 --epochs 20"
    add(lab, "forecasts", "--models 10 --draws 500", "values")
    add(lab, "table", f"{CAFETERIA} {nets}", "structure")
    add(lab, "table-seed", f"{DIABETES} {nets} --differ seed")

    lab, small = "double-descent", "--rows 12 --features 12 --draws 5"
    add(lab, "hills", small, "structure")
    add(lab, "hills-default-size", "--draws 5")
    add(lab, "ridge", f"{small} --ridge 0.1")
    add(lab, "noiseless", f"{small} --noise 0")
    add(lab, "rows", f"{small} --against rows")
    add(lab, "steps", f"{small} --against steps")
    add(lab, "gaussian", f"{small} --experiment gaussian", "values")
    add(lab, "table", f"{DIABETES} {small}", "values")
    add(lab, "table-labels", f"{WINE} {small}")

    lab = "grokking"
    add(lab, "short", "--modulus 7 --steps 20", "structure")
    add(lab, "generalised", "--modulus 23 --train-share 0.8 --weight-decay 0,1 --steps 3000")
    for operation in ("subtract", "multiply", "squares"):
        add(lab, operation, f"--modulus 11 --steps 100 --lr 0.01 --operation {operation}")

    add("normal", "curve", "", "values")
    add("normal", "dice", "--dice 1,5 --throws 500", "values")
    add("normal", "table", DIABETES, "values")
    add("normal", "table-workbook", "data/mois_population_by_age.xlsx --target '총 인구수'")
    add("normal", "table-skewed", "skewed.csv --target y")
    add("softmax", "probabilities", "--temperature 2 --label 2", "values")
    add("softmax", "overflow", "--logits 1000,1001,1002")
    add("softmax", "gradient", "--experiment gradient", "structure")
    add("softmax", "twice", "--classes 4 --epochs 20", "values")
    add("bayes", "test", "--prevalence 2% --negatives 1", "values")
    add("bayes", "overlap", "--experiment overlap", "values")
    add("bayes", "tries", "--chance 1/6 --tries 4", "values")
    add("spam", "ratios", "--message 'free winner meeting'", "values")
    add("spam", "unnamed-ratios", "--ratios 10,20")
    add("spam", "table", "text.csv --target y --message 'free lunch'", "values")
    add("spam", "table-sms", "data/sms_spam_uci.tsv --target 1")


def add_text_cases() -> None:
    add_case("lessons/check-en", "check lessons_en", has_json=False)
    add_case("lessons/check-ko", "check lessons_ko", has_json=False)
    add_case("lessons/check-file", "check lesson.md", "values", has_json=False)
    add_case("example/list", "", "values", has_json=False)
    for name in EXAMPLES:
        snapshot = "values" if name == "xor" else None
        options = {"has_json": False, "output_files": ("out.csv",)}
        add_case(f"example/{name}", f"{name} -o out.csv", snapshot, **options)


INVALID_COMMANDS = {
    "missing-file": "evaluate absent.csv --target y",
    "empty-file": "evaluate empty.csv --target y",
    "header-only": "evaluate header_only.csv --target y",
    "compressed-file": "evaluate compressed.csv --target y",
    "ragged-line": "evaluate ragged.csv --target y",
    "ambiguous-dates": "evaluate ambiguous_dates.csv --target y",
    "too-few-rows": "evaluate too_few_rows.csv --target y",
    "one-label": "evaluate one_label.csv --target y",
    "missing-option": "evaluate binary.csv",
    "unknown-target": "evaluate cafeteria.csv --target leftover",
    "unknown-model": "evaluate binary.csv --target y --models forest",
    "unknown-positive": "evaluate binary.csv --target y --positive maybe",
    "unknown-encoding": "evaluate binary.csv --target y --encoding unknown",
    "malformed-kind": "evaluate binary.csv --target y --kind x1",
    "metric-of-other-task": "evaluate binary.csv --target y --metric rmse",
    "task-mismatch": "evaluate binary.csv --target y --task regression",
    "one-cost": "evaluate binary.csv --target y --cost-fp 2",
    "costs-for-regression": "evaluate regression.csv --target y --cost-fp 2 --cost-fn 1",
    "prevalence-range": "evaluate binary.csv --target y --prevalence 2",
    "no-features": "evaluate text.csv --target y --ignore message",
    "time-not-ordered": "evaluate mixed.csv --target y --time colour",
    "output-is-input": "evaluate binary.csv --target y --report binary.csv",
    "missing-directory": "evaluate binary.csv --target y --save absent/model.ganeum",
    "score-unknown-column": "score binary_predictions.csv --actual actual --predicted absent",
    "score-threshold-range": (
        "score binary_predictions.csv --actual actual --predicted strong --threshold 2"
    ),
    "predict-corrupt-model": "predict corrupt.ganeum binary.csv",
    "predict-missing-column": "predict regression.ganeum text_new.csv",
    "explain-without-text": "explain regression.ganeum hello",
    "train-hidden-range": f"train {CAFETERIA} --hidden 0",
    "train-malformed-list": f"train {CAFETERIA} --lr fast",
    "train-too-many-runs": f"train {CAFETERIA} --seed 1..1000 --split-seed 1..1000",
    "train-text-only": "train text.csv --target y",
    "lab-unknown": "lab absent",
    "lab-range": "lab bayes --prevalence 3",
    "lab-unused-setting": "lab bayes --experiment tries --in-a 5",
    "lab-missing-target": "lab normal binary.csv",
}
INVALID_TEXT_COMMANDS = {
    "example-unknown": "example absent",
    "example-exists": "example xor -o binary.csv",
    "lesson-value-path": "lessons check invalid_lesson.md",
    "lesson-format": "lessons check future_lesson.md",
}


def add_error_cases() -> None:
    for name, command in (INVALID_COMMANDS | INVALID_TEXT_COMMANDS).items():
        options = {"has_json": name in INVALID_COMMANDS, "all_views": True}
        add_command_case(f"error/{name}", command, "values", **options)


add_evaluate_cases()
add_model_cases()
add_score_cases()
add_train_cases()
add_lab_cases()
add_text_cases()
add_error_cases()
