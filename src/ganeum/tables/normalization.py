"""Text normalisation, under which spellings that differ in case, spacing or Unicode form are equal.

Each rule is implemented once, for a Series. A single string is treated as a Series of length 1.
"""

from collections.abc import Callable

import polars as pl

MIN_DEDUPLICATED_LENGTH = 500  # Deduplicating a shorter Series costs more than it saves.


def map_distinct_values(cells: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Return `convert(cells)` for an elementwise `convert`, converting each distinct value once."""
    if len(cells) < MIN_DEDUPLICATED_LENGTH:
        return convert(cells)
    distinct_values = cells.unique()
    converted = convert(distinct_values)
    if converted.dtype == cells.dtype and converted.equals(distinct_values):
        return cells
    return cells.replace_strict(distinct_values, converted, return_dtype=converted.dtype)


def clean_text(cells: pl.Series) -> pl.Series:
    """Apply NFC, remove zero-width characters and collapse whitespace. Blank cells become null."""
    if not cells.str.contains("[^ -~가-힣]|  |^ | $|^$").any():
        return cells
    text = (
        pl.lit(cells)
        .str.normalize("NFC")
        .str.replace_all("[\x00\u200b\ufeff]", "")
        .str.replace_all(r"\s{2,}|[^\S ]", " ")
        .str.strip_chars()
    )
    return pl.select(text.replace("", None)).to_series()


def normalize_labels(cells: pl.Series, *, is_case_sensitive: bool = False) -> pl.Series:
    """Return each cell's comparison key. For a column, pass its `format.is_case_sensitive`."""
    keys = cells.cast(pl.String)
    if keys.str.contains("[^ -~가-힣]").any():
        keys = keys.str.normalize("NFKC").str.replace_many(list("‘’“”–—−"), list("''\"\"---"))
    keys = clean_text(keys)
    if keys.str.contains(r"\.0*$").any():  # `1.0` becomes `1`, and `Yes.` becomes `Yes`.
        keys = keys.str.replace(r"^(-?[0-9]+)\.0+$|([a-zA-Z가-힣])\.$", "${1}${2}")
    return keys if is_case_sensitive else keys.str.to_lowercase()


def normalize_label(text: str, *, is_case_sensitive: bool = False) -> str:
    """Return the comparison key of one label: `Yes`, `yes ` and `YES` all give `yes`."""
    key: str | None = normalize_labels(pl.Series([text]), is_case_sensitive=is_case_sensitive)[0]
    return key or ""


def unify_spellings(spellings: pl.Series, keys: pl.Series) -> pl.Series:
    """Replace each spelling with the most frequent one that has the same key.

    Ties are broken by length and then by code point, so the result is independent of row order.
    """
    rows = pl.DataFrame({"spelling": spellings, "key": keys})
    modes = (
        rows.drop_nulls()
        .group_by("key", "spelling")
        .len()
        .sort(-pl.col("len").cast(pl.Int64), pl.col("spelling").str.len_chars(), "spelling")
        .unique("key", keep="first")
    )
    return rows.select("key").join(modes, on="key", how="left", maintain_order="left")["spelling"]
