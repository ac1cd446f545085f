"""Detection of the field separator of a text file."""

import re
from collections.abc import Sequence
from itertools import accumulate

from ganeum.i18n import _
from ganeum.options.reading import SEPARATOR
from ganeum.runtime.errors import UserError
from ganeum.tables.table import find_name_index

NO_SEPARATOR = "\x1f"  # for a single column: a control character that does not occur in text
NUMBER = re.compile(r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?")
SNIFFER_SAMPLE_LENGTH = 8_192  # CleverCSV takes about 1 ms per 1,000 characters.


def detect_separator(text: str, expected_names: Sequence[str]) -> str:
    from clevercsv import Sniffer

    lines = [line for line in text[:65_536].replace("\0", "").split("\n") if line.strip()]
    if not lines or _is_single_column(lines, expected_names):
        return NO_SEPARATOR
    if _is_space_separated(lines[:-1][:50]):  # The last line may be truncated.
        return " "
    line_count = sum(length < SNIFFER_SAMPLE_LENGTH for length in accumulate(map(len, lines)))
    dialect = Sniffer().sniff("\n".join(lines[: max(line_count, 10)]), delimiters=",;\t|")
    if dialect is None:
        message = _("The column separator could not be detected. Specify it with {option}.")
        raise UserError(message.format(option=SEPARATOR))
    return dialect.delimiter or NO_SEPARATOR


def _is_single_column(lines: list[str], expected_names: Sequence[str]) -> bool:
    """Detect prediction input with one text per line, in which commas are punctuation."""
    if not expected_names:
        return False
    if find_name_index(lines[0].strip('"'), expected_names) is not None:
        return True
    fields = re.split(r'[,;\t|\n"]', "\n".join(lines[:30]))
    has_header = find_name_index(expected_names[0], fields) is not None
    return len(expected_names) == 1 and not has_header and not re.search(r"\t|[,;|]\S", lines[0])


def _is_space_separated(lines: list[str]) -> bool:
    """Detect mostly numeric, space-separated rows, as in older data sets and R's `write.table`."""
    rows = [re.findall(r'"[^"]*"|\S+', line) for line in lines[1:]]
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2 or re.search("[,;\t|]", lines[0]):
        return False
    is_number = [NUMBER.fullmatch(cell) is not None for row in rows for cell in row]
    has_other_separator = any(re.search("[,;|]", row[0]) for row in rows)
    return 2 * sum(is_number) >= len(is_number) and not has_other_separator
