"""Converting a lesson's Markdown to safe HTML or to plain text."""

from functools import lru_cache

from markdown_it import MarkdownIt

# Raw HTML and images are disabled, so a third-party lesson can neither run a script nor make a
# request to another site.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=4096)
def render_markdown(text: str) -> str:
    return str(_PARSER.render(text))


def strip_markdown(text: str) -> str:
    """Return `text` on one line and without formatting, for a spreadsheet cell or a tooltip."""
    fragments = (
        " ".join(token.content.split())
        if token.children is None
        else "".join(" " if "break" in child.type else child.content for child in token.children)
        for token in _PARSER.parse(text)
    )
    return " ".join(filter(None, fragments))
