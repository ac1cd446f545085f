"""The form that overrides how an uploaded file is read."""

from collections.abc import Mapping

from ganeum.options.reading import ENCODING, KINDS, MISSING, SHEET, ReadOptions
from ganeum.web.forms import FormControl, parse_form, restrict_choices

COMMON_ENCODINGS = ("utf-8", "utf-16", "cp949", "cp1252", "cp1250", "cp1251", "cp932", "gb18030")


def build_reading_controls() -> list[FormControl]:
    """Return a control for each read option except the column kinds, which the preview shows."""
    encoding = restrict_choices(ENCODING, {name: name.upper() for name in COMMON_ENCODINGS})
    return [
        FormControl(encoding if spec is ENCODING else spec, is_private=spec in (SHEET, MISSING))
        for spec in ReadOptions.get_specs().values()
        if spec is not KINDS
    ]


def parse_read_options(values: Mapping[str, str]) -> ReadOptions:
    """The one field for missing-value codes holds them all, separated by commas."""
    codes = [code.strip() for code in values.get(MISSING.name, "").split(",") if code.strip()]
    return ReadOptions(**parse_form(build_reading_controls(), values) | {MISSING.name: codes})


def format_read_options(options: ReadOptions) -> dict[str, str]:
    """Return the form values of the options that differ from their defaults."""
    return {
        control.name: control.format_value(value)
        for control in build_reading_controls()
        if (value := options.get_value(control.name)) != control.spec.default
    }
