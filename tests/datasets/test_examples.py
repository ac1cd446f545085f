"""The example tables have the contents that the lessons describe, and round-trip through files."""

import pytest

from ganeum.cli.example import write_example
from ganeum.datasets.examples import example, list_examples
from ganeum.runtime.errors import UserError
from ganeum.tables.reading import read_table


def test_cafeteria_label_counts():
    frame = example("cafeteria-truth")
    assert (len(frame), (frame["leftovers"] == "high").sum()) == (240, 97)
    assert (frame["leftovers"] != frame["true_leftovers"]).sum() == 21
    assert example("cafeteria").equals(frame.drop("true_leftovers"))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("name", list_examples())
def test_each_example_round_trips_with_its_target(tmp_path, name, suffix):
    path = tmp_path / f"example{suffix}"
    write_example(name, path)
    table = read_table(path)
    actual = {column.name: column.values.to_list() for column in table.columns}
    assert actual == example(name).to_dict(as_series=False)
    assert list_examples()[name].target in table.column_names
    assert table.notes == ()


@pytest.mark.parametrize(
    ("name", "file_name", "message"),
    [
        ("cafe", "a.csv", "Choose from: cafeteria"),
        ("xor", "existing.csv", "already exists"),
        ("xor", "a.pdf", r"\.csv"),
    ],
)
def test_an_invalid_name_or_path_writes_nothing(tmp_path, name, file_name, message):
    (tmp_path / "existing.csv").write_text("original")
    with pytest.raises(UserError, match=message):
        write_example(name, tmp_path / file_name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["original"]
