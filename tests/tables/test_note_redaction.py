"""Neither the redacted notes of the type inferrer nor the column formats hold a rare cell."""

import pytest

from ganeum.i18n.notes import redact_notes
from ganeum.options.reading import ReadOptions
from ganeum.tables.reading import read_table

NUMBERS = [str(index) for index in range(30)]
DAYS = [f"2024-03-{day:02}" for day in range(1, 29)]


@pytest.mark.parametrize(
    ("cells", "options", "private_text"),
    [
        ([*NUMBERS, "SECRET"], {}, "SECRET"),
        ([*NUMBERS, "5 SECRET", "6 SECRET"], {}, "SECRET"),
        ([*NUMBERS, *(f"SECRET/{index}" for index in range(8))], {}, "SECRET"),
        ([*DAYS, "SECRET"], {}, "SECRET"),
        (["Secret", "SECRET", "other"], {}, "SECRET"),
        (["Qq", "QQ"] * 2, {}, "Qq"),
        (["1,234", "2,345"], {}, "1,234"),
        ([45_342, 45_343], {}, "45342"),
        (["yes", "yes", "no", "아뇨", "no"], {}, '"아뇨"'),
        ([*NUMBERS, "SECRET"], {"missing": "SECRET"}, "SECRET"),
        (["a", "b", "SECRET"], {"missing": "SECRET"}, "SECRET"),
    ],
)
def test_a_rare_cell_is_quoted_only_in_the_full_note(cells, options, private_text):
    table = read_table({"due date": cells, "other": ["a"] * len(cells)}, ReadOptions(**options))
    assert private_text in " ".join(table.notes)
    redacted_notes = redact_notes(table.notes)
    assert len(redacted_notes) == len(table.notes)
    assert all('"due date"' in note for note in redacted_notes)
    shared_text = repr((redacted_notes, [column.format for column in table.columns]))
    assert private_text.lower() not in shared_text.lower()


def test_an_arbitrary_suffix_or_placeholder_is_not_stored_in_a_format():
    table = read_table(
        {
            "suffixed": [f"{number} SECRET" for number in NUMBERS] + ["1"],
            "number": [*NUMBERS, "SECRET"],
            "category": ["a", "b"] * 15 + ["SECRET"],
        }
    )
    assert "SECRET" not in repr([column.format for column in table.columns])


def test_a_declared_code_that_five_cells_share_is_stored():
    table = read_table({"x": NUMBERS + ["refused"] * 5}, ReadOptions(missing="refused"))
    assert table.columns[0].format.missing_codes == ("refused",)
