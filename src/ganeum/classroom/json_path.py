"""Resolving the `@value` paths of lessons, such as `runs[0].test.accuracy` or `knn[k=5].test`."""

import re
from typing import Any

from ganeum.i18n import _
from ganeum.i18n.text import truncate_end
from ganeum.runtime.errors import UserError

# An object's key, an array's index, or a filter that selects the first matching item of an array.
SEGMENT_PATTERN = re.compile(
    r"\.?(?P<key>\w+)|\[(?P<index>-?[0-9]{1,9})\]|\[(?P<filter_key>\w+)=(?P<filter_value>[^\]]+)\]"
)


def resolve_json_path(document: Any, path: str) -> Any:
    """Return the value at `path`. Raise UserError if `path` is malformed or matches nothing."""
    if not path or SEGMENT_PATTERN.sub("", path):
        message = _(
            '@value cannot be "{path}". Expected a path such as runs[0].test.accuracy or '
            "knn[k=5].test."
        )
        raise UserError(message.format(path=truncate_end(path)))
    node = document
    for segment in SEGMENT_PATTERN.finditer(path):
        try:
            node = _select_child(node, segment)
        except LookupError, TypeError, ValueError:
            message = _('This run has no "{path}".').format(path=path[: segment.end()])
            if isinstance(node, dict):
                message += " " + _("The keys at that level are: {keys}.").format(
                    keys=", ".join(node)
                )
            raise UserError(message) from None
    return node


def _select_child(node: Any, segment: re.Match[str]) -> Any:
    if segment["key"]:
        return node[segment["key"]]
    if segment["index"]:
        return node[int(segment["index"])]
    expected = segment["filter_value"]
    for item in node:
        actual = item[segment["filter_key"]]
        if actual == (expected if isinstance(actual, str) else float(expected)):
            return item
    raise LookupError(segment[0])
