"""`FormControl`: the presentation of an `OptionSpec` in an HTML form.

The spec supplies the label, default, bounds and parser. templates/macros/controls.html renders a
control, and static/forms.js keeps it in sync with the URL.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from ganeum.i18n import _
from ganeum.i18n.text import join_truncated
from ganeum.options.spec import OptionSpec
from ganeum.options.types import Boolean, Choice, ColumnNames, Integer, Number

# A page's settings as text: the query of its URL, or the JSON body that it posts.
FormValues = dict[str, Annotated[str, Field(max_length=100_000, coerce_numbers_to_str=True)]]

MAX_LISTED_CODES = 10  # in an error message

type Widget = Literal["number", "select", "checkbox", "checkbox_list", "text"]


@dataclass(frozen=True)
class FormControl:
    """Create controls for each request, so that their text is in the request's language."""

    spec: OptionSpec[Any]
    _: KW_ONLY
    # The option's values by the codes that the form submits instead, such as column numbers.
    # Codes keep a table's column names and labels out of the URL.
    codes: Mapping[str, str] | None = None
    slider_stops: Sequence[float] = ()
    empty_label: str | None = None  # of the choice that leaves the option unset
    reloads_page: bool = False  # whether other controls depend on this one
    is_private: bool = False  # whether its value must stay out of the URL

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def widget(self) -> Widget:
        match self.spec.value_type:
            case ColumnNames():
                return "checkbox_list"
            case _ if self.codes is not None:
                return "select"
            case Choice():
                return "select"
            case Boolean():
                return "select" if self.spec.default is None else "checkbox"
            case Number():
                return "number"
            case _:
                return "text"

    @property
    def is_integer(self) -> bool:
        return isinstance(self.spec.value_type, Integer)

    @property
    def choices(self) -> dict[str, str]:
        """The label of each form value, for a select or a checkbox list."""
        value_type = self.spec.value_type
        if self.codes is not None:
            labels = dict(self.codes)
        elif isinstance(value_type, Choice):
            labels = {value_type.format(value): text() for value, text in value_type.labels.items()}
        else:
            labels = {"1": _("Yes"), "0": _("No")}
        if self.spec.default is None or self.empty_label is not None:
            return {"": self.empty_label or _("Automatic")} | labels
        return labels

    @property
    def default_text(self) -> str:
        return self.format_value(self.spec.default)

    def format_value(self, value: Any) -> str:
        """Return the form value that parses to the option value `value`."""
        if value is None:
            return ""
        if self.codes is None:
            return self.spec.value_type.format(value)
        selected = value if isinstance(value, tuple) else (value,)
        return ",".join(code for code, name in self.codes.items() if name in selected)

    def parse(self, values: Mapping[str, str]) -> Any:
        """Return the option's value. A blank value selects the default, or the empty choice."""
        text = values.get(self.name, "")
        if self.codes is None:
            is_blank = not text.strip() and not (text and self.widget == "select")
            return self.spec.parse(None if is_blank else text)
        if self.widget == "checkbox_list":
            # Unknown codes are dropped, because a listed column may have become the target.
            checked_codes = set(text.split(","))
            names = [name for code, name in self.codes.items() if code in checked_codes]
            return self.spec.parse(names)
        if not text:
            is_unset = self.name in values and self.empty_label is not None
            return None if is_unset else self.spec.default
        if text not in self.codes:
            codes = join_truncated(list(self.codes), MAX_LISTED_CODES)
            raise self.spec.build_value_error(text, _("one of {choices}").format(choices=codes))
        return self.spec.parse(self.codes[text])


def parse_form(controls: Iterable[FormControl], values: Mapping[str, str]) -> dict[str, Any]:
    """Return each control's option value by the option's name."""
    return {control.name: control.parse(values) for control in controls}


def restrict_choices[T](spec: OptionSpec[T], labels: Mapping[str, str]) -> OptionSpec[T]:
    """Return `spec` narrowed to the values in `labels`, which maps each to its translated label."""
    lazy_labels = {value: partial(str, label) for value, label in labels.items()}
    return replace(spec, value_type=Choice(lazy_labels))
