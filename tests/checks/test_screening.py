"""Screening detects each injected fault in a clean table, and ignores similar valid columns."""

import numpy as np
import polars as pl
import pytest

from ganeum import UserError
from ganeum.checks import column_names
from ganeum.checks.column_roles import ColumnRoles
from ganeum.checks.screening import screen_columns
from ganeum.tables.reading import read_table
from ganeum.tasks import extract_target

ROW_COUNT = 400
generator = np.random.default_rng(7)
A, B, C, NOISE = generator.normal(size=(4, ROW_COUNT))
NUMERIC_Y = (50 + 8 * A + 5 * B + 6 * NOISE).round(2)
BINARY_Y = (A + B + NOISE > 0).astype(int)
MULTICLASS_Y = np.digitize(A + NOISE, [-0.6, 0.6])
GROUPS = np.arange(ROW_COUNT) // 8
PERMUTATION = generator.permutation(ROW_COUNT)
EXAM_SCORES = generator.integers(20, 101, ROW_COUNT)
TERMS = generator.integers(1, 500, (3, ROW_COUNT))


def screen_table(y, roles=None, **columns):
    """Screen `columns` beside three valid features."""
    frame = pl.DataFrame({"a": A, "b": B, "c": C, **columns, "y": y}, nan_to_null=True)
    return screen_source(frame, roles)


def screen_source(source, roles=None, target="y"):
    return screen_columns(extract_target(read_table(source), target), roles or ColumnRoles())


def get_applied_findings(screening):
    """Return the columns of each applied finding, by its code."""
    findings = [finding for finding in screening.findings if finding.is_applied]
    return {finding.code: set(finding.columns) for finding in findings}


def decode_labels(codes, *labels):
    return np.array(labels)[codes]


def corrupt_values(values, fraction, replacement):
    return np.where(fraction * ROW_COUNT > PERMUTATION, replacement, values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(ROW_COUNT)),
        ("n", PERMUTATION + 1_000),
        ("n", np.sort(np.random.default_rng(0).choice(700, ROW_COUNT, replace=False))),
        ("customerID", PERMUTATION * 7_919 + 13),
        ("접수번호", PERMUTATION * 7_919),
        ("studyid", PERMUTATION * 7_919),
        ("n", np.r_[2023001:2023201, 2024001:2024201]),
        ("n", np.r_[1:ROW_COUNT, 7]),
        ("ref", [f"{index * 7_919:x}z" for index in PERMUTATION]),
    ],
)
def test_identifiers_are_excluded(name, values):
    assert get_applied_findings(screen_table(BINARY_Y, **{name: values})) == {"identifier": {name}}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", PERMUTATION * 7_919 + 13),
        ("price", np.sort(PERMUTATION**2 + PERMUTATION)),
        ("age", EXAM_SCORES),
        ("distance", np.arange(ROW_COUNT)),
        ("visit_no", np.arange(ROW_COUNT) % 12),
        ("heat_index", EXAM_SCORES),
        ("city", [f"town {index}" for index in PERMUTATION % 120]),
        ("지역", [f"동네{index}" for index in PERMUTATION % 40]),
        ("region_id", PERMUTATION % 25),
        ("x7", [f"c{index}" for index in PERMUTATION % 60]),
        ("subject", decode_labels(PERMUTATION % 5, "maths", "art", "music", "history", "biology")),
        ("ticked", np.where(PERMUTATION % 3, None, "V").tolist()),
        ("very_strong", corrupt_values(BINARY_Y, 0.05, 1 - BINARY_Y)),
    ],
)
def test_valid_features_are_retained(name, values):
    assert get_applied_findings(screen_table(BINARY_Y, **{name: values})) == {}


def test_constants_are_excluded():
    screening = screen_table(BINARY_Y, same=["x"] * ROW_COUNT, empty=np.full(ROW_COUNT, np.nan))
    assert get_applied_findings(screening) == {"constant": {"same", "empty"}}


LEAK_CASES = {
    "copy": (BINARY_Y, BINARY_Y),
    "relabelled": (BINARY_Y, decode_labels(BINARY_Y, "stay", "go")),
    "relabelled with a typing error": (BINARY_Y, corrupt_values(BINARY_Y, 0.005, 1 - BINARY_Y)),
    "copy with blanks": (BINARY_Y, corrupt_values(BINARY_Y, 0.3, np.nan)),
    "noisy copy": (BINARY_Y, BINARY_Y + C / 100),
    "filled in afterwards": (BINARY_Y, np.where(BINARY_Y, C + 9, np.nan)),
    "a reason for each yes": (
        BINARY_Y,
        decode_labels(BINARY_Y * (1 + PERMUTATION % 3), "none", "cost", "move", "bug"),
    ),
    "copy that is mostly blank": (BINARY_Y, corrupt_values(BINARY_Y, 0.85, np.nan)),
    "zero until the outcome": (BINARY_Y, BINARY_Y * C),
    "one of many reasons, or blank": (
        PERMUTATION % 3 > 0,
        [f"why {chr(97 + index % 13)}" if index % 3 else None for index in PERMUTATION],
    ),
    "a code for each of many labels": (
        decode_labels(PERMUTATION % 12, *"abcdefghijkl"),
        [f"C{index * 5 % 12}" for index in PERMUTATION],
    ),
    "capped": (NUMERIC_Y, np.minimum(NUMERIC_Y, 60)),
    "copy with a code for blanks": (NUMERIC_Y, corrupt_values(NUMERIC_Y, 0.06, -999)),
    "flag for the top few": (NUMERIC_Y, (np.quantile(NUMERIC_Y, 0.95) < NUMERIC_Y) * 1),
    "three labels reordered": (MULTICLASS_Y, (MULTICLASS_Y * 2 + 1) % 3),
    "score that determines a pass": ((EXAM_SCORES >= 60) * 1, EXAM_SCORES),
    "score that determines a grade": (
        decode_labels(np.digitize(EXAM_SCORES, [50, 75]), "F", "B", "A"),
        EXAM_SCORES,
    ),
    "other units": (NUMERIC_Y, NUMERIC_Y * 1.8 + 32),
    "logarithm": (NUMERIC_Y, -np.log(NUMERIC_Y)),
    "rounded": (NUMERIC_Y, NUMERIC_Y.round()),
    "cut-off": (NUMERIC_Y, (NUMERIC_Y > 55) * 1),
    "bands": (
        NUMERIC_Y,
        decode_labels(np.digitize(NUMERIC_Y, [42, 50, 60]), "low", "mid", "high", "top"),
    ),
    "cut-off of a rating": (EXAM_SCORES % 6, (EXAM_SCORES % 6 > 3) * 1),
}


@pytest.mark.parametrize("case", LEAK_CASES)
def test_leaks_are_excluded(case):
    y, column = LEAK_CASES[case]
    assert get_applied_findings(screen_table(y, z=column)) == {"leak": {"z"}}


@pytest.mark.parametrize(
    "y",
    [
        TERMS.sum(axis=0),
        TERMS.mean(axis=0).round(),
        (0.2 * TERMS[0] + 0.3 * TERMS[1] + 0.5 * TERMS[2]).round(1),
        TERMS.prod(axis=0),
        corrupt_values(TERMS.sum(axis=0), 0.01, 700),
    ],
    ids=["sum", "rounded mean", "weighted", "product", "sum with typing errors"],
)
def test_formula_terms_are_excluded(y):
    assert get_applied_findings(
        screen_table(y, p=TERMS[0], m=EXAM_SCORES, q=TERMS[1], r=TERMS[2])
    ) == {"leak": set("pqr")}


def test_separately_rounded_terms_are_excluded():
    exact = TERMS / 7
    p, q, r = exact.round(1)
    assert get_applied_findings(screen_table(exact.sum(axis=0).round(1), p=p, q=q, r=r)) == {
        "leak": set("pqr")
    }


def test_year_of_a_trend_is_not_a_leak():
    assert (
        get_applied_findings(screen_table(np.sort(NUMERIC_Y), year=1600 + np.arange(ROW_COUNT)))
        == {}
    )


def test_sorted_score_that_determines_the_label_is_a_leak_and_not_a_group():
    scores = np.sort(EXAM_SCORES)
    assert get_applied_findings(screen_table(scores >= 60, 점수=scores)) == {"leak": {"점수"}}


def test_only_the_total_is_excluded_when_the_target_is_one_of_its_terms():
    screening = screen_table(TERMS[0], q=TERMS[1], r=TERMS[2], total=TERMS.sum(axis=0))
    assert get_applied_findings(screening) == {"leak": {"total"}}


def test_strong_causes_are_not_leaks():
    assert get_applied_findings(screen_table(3 * A - 2 * B + NOISE / 20)) == {}
    assert get_applied_findings(screen_table(100 * BINARY_Y + C + NOISE, switch=BINARY_Y)) == {}


def test_leak_is_retained_on_request_or_as_the_only_column():
    requested = screen_table(BINARY_Y, ColumnRoles(kept=("z",)), z=BINARY_Y)
    only_column = screen_source(pl.DataFrame({"z": NUMERIC_Y * 2, "y": NUMERIC_Y}))
    for screening in (requested, only_column):
        assert "z" in [column.name for column in screening.used_columns]
        assert [(finding.code, finding.is_applied) for finding in screening.findings] == [
            ("leak", False)
        ]


def test_table_with_only_an_identifier_is_rejected():
    with pytest.raises(UserError, match=r'"id".*`keep`'):
        screen_source(pl.DataFrame({"id": PERMUTATION, "y": BINARY_Y}))


def test_integer_sequence_is_retained_as_the_only_column():
    screening = screen_source(pl.DataFrame({"x": np.arange(20), "y": np.arange(20) + 4 * A[:20]}))
    assert [column.name for column in screening.used_columns] == ["x"]


GROUP_ATTRIBUTES = np.random.default_rng(1).normal(size=(2, 50))[:, GROUPS]
GROUP_LABELS = (GROUP_ATTRIBUTES[0] > 0) * 1
GROUP_CASES = {
    "named": (BINARY_Y, {"patient_id": GROUPS}),
    "named in Korean": (BINARY_Y, {"환자번호": GROUPS * 37}),
    "a bare subject word": (BINARY_Y, {"participant": [f"P{index}" for index in GROUPS]}),
    "the target never changes": (
        GROUP_LABELS,
        {"k": [f"{chr(97 + index % 26)}{'z' * (index // 26)}" for index in GROUPS]},
    ),
    "a number that could be a cut-off": ((GROUPS > 24) * 1, {"k": GROUPS}),
    "prefix of an identifier": (
        GROUP_LABELS,
        {"k": [f"S{index}_{row_index % 8}" for row_index, index in enumerate(GROUPS)]},
    ),
    "contiguous codes": (BINARY_Y, {"k": [f"P{index:03}" for index in GROUPS]}),
    "scattered numbers with attributes": (
        BINARY_Y,
        {"k": GROUPS**3 * 7 + 100, "height": GROUP_ATTRIBUTES[1]},
    ),
    "names with attributes": (
        BINARY_Y,
        {
            "k": [f"{chr(97 + index % 26)}{'z' * (index // 26)}" for index in GROUPS],
            "height": GROUP_ATTRIBUTES[1],
        },
    ),
    "identified by its attributes": (BINARY_Y, {"k": GROUPS, "height": GROUP_ATTRIBUTES[1]}),
}


@pytest.mark.parametrize("case", GROUP_CASES)
def test_group_columns_are_detected(case):
    y, columns = GROUP_CASES[case]
    screening, name = screen_table(y, **columns), next(iter(columns))
    assert get_applied_findings(screening) == {"groups": {name}}
    assert len(set(screening.groups)) == len(set(zip(screening.groups, GROUPS, strict=True))) == 50


def test_groups_can_be_specified_and_disabled():
    assert screen_table(BINARY_Y, ColumnRoles(group="k"), k=PERMUTATION % 6).group_column == "k"
    for roles in (ColumnRoles(kept=("patient_id",)), ColumnRoles(splits_by_row=True)):
        assert screen_table(BINARY_Y, roles, patient_id=GROUPS).groups is None
    with pytest.raises(UserError, match="at least 3 groups"):
        screen_table(BINARY_Y, ColumnRoles(group="k"), k=PERMUTATION % 2)


def test_few_lettered_patients_are_groups():
    assert (
        screen_table(BINARY_Y, patient=decode_labels(PERMUTATION % 8, *"ABCDEFGH")).group_column
        == "patient"
    )


def test_attributes_of_a_category_are_not_groups():
    attributes = (GROUP_ATTRIBUTES * 1e5).round()
    assert (
        get_applied_findings(
            screen_table(
                BINARY_Y, city=[f"t{index}" for index in GROUPS], p=attributes[0], q=attributes[1]
            )
        )
        == {}
    )


def test_ignored_identifier_still_defines_groups():
    assert (
        screen_table(BINARY_Y, ColumnRoles(ignored=("patient_id",)), patient_id=GROUPS).group_column
        == "patient_id"
    )


def test_empty_time_column_is_rejected():
    with pytest.raises(UserError, match="empty"):
        screen_table(BINARY_Y, ColumnRoles(time="t"), t=np.full(ROW_COUNT, np.nan))


def test_duplicates_are_detected_despite_distinct_timestamps():
    frame = pl.DataFrame({"a": A, "b": B, "y": BINARY_Y})[np.r_[:ROW_COUNT, :100]]
    screening = screen_source(frame.with_columns(sent=np.datetime64("2020-01-01") + np.arange(500)))
    assert len(set(screening.groups)) == ROW_COUNT


def test_duplicates_are_detected_among_discrete_columns():
    answers = np.random.default_rng(0).integers([60, 2, 4, 5], size=(ROW_COUNT, 4))
    survey, source_indices = pl.DataFrame(answers).with_columns(y=BINARY_Y), np.r_[:ROW_COUNT, :200]
    assert screen_source(survey).groups is None
    groups = screen_source(survey[source_indices]).groups
    assert (groups == groups[source_indices]).all()


def test_single_match_with_a_different_target_is_not_a_duplicate():
    frame = pl.DataFrame({"a": A, "b": B})[np.r_[1:ROW_COUNT, 7]].with_columns(y=NUMERIC_Y)
    assert screen_source(frame).groups is None


@pytest.mark.parametrize("has_new_ids", [False, True])
def test_duplicates_share_a_group(has_new_ids):
    source_indices = np.r_[np.arange(ROW_COUNT), PERMUTATION[:300]]
    frame = pl.DataFrame({"id": np.arange(ROW_COUNT), "a": A, "b": B.round(1), "y": BINARY_Y})[
        source_indices
    ]
    screening = screen_source(frame.with_columns(id=np.arange(700)) if has_new_ids else frame)
    assert get_applied_findings(screening) == {"identifier": {"id"}, "duplicates": set()}
    assert (
        len(set(screening.groups))
        == len(set(zip(screening.groups, source_indices, strict=True)))
        == ROW_COUNT
    )


def test_natural_repeats_are_duplicates_only_in_a_concatenated_table():
    answers = np.random.default_rng(0).integers(2, size=(ROW_COUNT, 5))
    survey = pl.DataFrame(answers).with_columns(y=BINARY_Y)
    assert screen_source(survey).groups is None
    assert len(set(screen_source(pl.concat([survey, survey])).groups)) == ROW_COUNT


def test_birth_date_is_not_a_time_column():
    days = np.datetime64("2020-01-01") + PERMUTATION
    assert screen_table(BINARY_Y, birth_date=days).time_column is None
    assert screen_table(BINARY_Y, birth_date=days, ordered=days).time_column.name == "ordered"


@pytest.mark.parametrize("name", ["paid", "humid", "valid", "patient_age", "rate", "customers"])
def test_names_that_only_resemble_identifiers(name):
    assert not column_names.suggests_id(name)


@pytest.mark.parametrize(
    ("file_stem", "target", "expected"),
    [
        ("bike_day", "cnt", {"identifier": {"instant"}, "leak": {"casual", "registered"}}),
        ("parkinsons_updrs", "total_UPDRS", {"groups": {"subject#"}}),
        ("parkinsons", "status", {"groups": {"name"}}),
        ("telco_churn", "Churn", {"identifier": {"customerID"}}),
        ("titanic", "Survived", {"identifier": {"PassengerId", "Name"}, "groups": {"Ticket"}}),
        ("winequality_red", "quality", {}),
        ("mammography", "7", {}),
        ("penguins", "species", {}),
        ("insurance", "charges", {}),
        ("seoul_bike", "Rented Bike Count", {}),
    ],
)
def test_real_tables(shared_data, file_stem, target, expected):
    screening = screen_source(shared_data / f"{file_stem}.csv", target=target)
    assert {
        code: names for code, names in get_applied_findings(screening).items() if names
    } == expected
    if file_stem == "winequality_red":
        assert len(set(screening.groups)) == 1_599 - 240
    if file_stem == "mammography":  # Its one row that occurs 3,329 times must not become one group.
        assert screening.groups is None or np.bincount(screening.groups).max() < 10


def test_a_multiple_choice_column_leaks_only_by_being_filled():
    rng = np.random.default_rng(0)
    options = ["bus", "car", "walk", "bike"]
    cells = [";".join(rng.permutation(options)[: 1 + index % 3]) for index in range(ROW_COUNT)]
    has_bus = np.array(["bus" in cell for cell in cells], int)
    assert not get_applied_findings(screen_table(has_bus, transport=cells))
    reasons = [cell if label else None for cell, label in zip(cells, BINARY_Y, strict=True)]
    assert get_applied_findings(screen_table(BINARY_Y, reasons=reasons)) == {"leak": {"reasons"}}
