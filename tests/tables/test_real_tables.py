"""Public tables have their published shape and target column."""

import pytest

from ganeum.tables.reading import read_table

# file name: (row count, column count, target name, target kind)
TABLES = {
    "titanic.csv": (891, 12, "Survived", "number"),
    "pima_diabetes.csv": (768, 9, "9", "number"),
    "german_credit.csv": (1_000, 21, "21", "number"),
    "bank_marketing.csv": (4_521, 17, "y", "category"),
    "telco_churn.csv": (7_043, 21, "Churn", "category"),
    "mammography.csv": (11_183, 7, "7", "category"),
    "penguins.csv": (344, 8, "species", "category"),
    "winequality_red.csv": (1_599, 12, "quality", "number"),
    "wheat_seeds.csv": (210, 8, "8", "number"),
    "auto_mpg.csv": (398, 9, "MPG", "number"),
    "bike_day.csv": (731, 16, "cnt", "number"),
    "insurance.csv": (1_338, 7, "charges", "number"),
    "parkinsons.csv": (195, 24, "status", "number"),
    "parkinsons_updrs.csv": (5_875, 22, "total_UPDRS", "number"),
    "sms_spam_uci.tsv": (5_574, 2, "1", "category"),
    "sms_spam_kaggle.csv": (5_572, 5, "v1", "category"),
    "nsmc_sample.tsv": (5_000, 3, "label", "number"),
    "kma_seoul_temperature.csv": (42_647, 5, "평균기온(℃)", "number"),
    "kma_asos_seoul_daily.csv": (3_653, 62, "평균 상대습도(%)", "number"),
    "seoul_bike.csv": (8_760, 14, "Rented Bike Count", "number"),
    "seoul_subway_by_hour.csv": (603, 52, "07:00:00~07:59:59 하차", "number"),
    "seoul_crime.csv": (31, 11, "폭력 발생", "number"),
}


@pytest.mark.parametrize("name", TABLES)
def test_shape_and_target(shared_data, name):
    row_count, column_count, target, kind = TABLES[name]
    table = read_table(shared_data / name)
    assert (len(table), len(table.columns)) == (row_count, column_count)
    assert table.get_column(target).kind == kind


@pytest.mark.parametrize(
    ("name", "column_name", "kind", "null_count"),
    [
        ("titanic.csv", "Name", "category", 0),
        ("titanic.csv", "Ticket", "category", 0),
        ("telco_churn.csv", "TotalCharges", "number", 11),
        ("penguins.csv", "sex", "category", 11),
        ("auto_mpg.csv", "Horsepower", "number", 6),
        ("auto_mpg.csv", "Car-Name", "category", 0),
        ("sms_spam_uci.tsv", "2", "text", 0),
        ("nsmc_sample.tsv", "document", "text", 0),
        ("seoul_bike.csv", "Date", "date", 0),
    ],
)
def test_kind_and_null_count_of_irregular_columns(shared_data, name, column_name, kind, null_count):
    column = read_table(shared_data / name).get_column(column_name)
    assert (column.kind, column.values.null_count()) == (kind, null_count)


def test_nested_totals_are_removed_from_population_table(shared_data):
    table = read_table(shared_data / "mois_population_by_age.xlsx")
    # 17 provinces and 11 cities are the sums of their districts.
    assert (len(table), len(table.columns)) == (291 - 17 - 11, 311)
    assert "28 total rows" in " ".join(table.notes)
    assert table.get_column("총 인구수").values.sum() == 51_325_329
    assert table.get_column("여 0세").kind == "number"
