"""HTML rendering of a document: as a fragment of the app, a standalone page or a notebook frame."""

import base64
import gzip
import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ganeum.i18n import _, get_language, ngettext
from ganeum.i18n.text import truncate_middle
from ganeum.reporting.charts import to_plotly_json
from ganeum.reporting.document import Block, Document, Heading, ThresholdExplorer
from ganeum.runtime.version import VERSION

ASSET_DIRECTORY = Path(__file__).with_name("assets")
TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
FLAG_PATTERN = re.compile(r"(?<![\w-])--[a-z][a-z-]{1,24}")


def render_fragment(document: Document, *, has_title: bool = True) -> Markup:
    """Render HTML without scripts, for a page that loads Plotly and the shared assets."""
    return _render_template("document.html", document, has_title=has_title, has_anchors=False)


def render_page(document: Document, *, is_compressed: bool = False) -> str:
    """Render a self-contained page whose Content Security Policy forbids network access.

    With `is_compressed`, the page embeds Plotly gzipped and decompresses it on load.
    """
    context = {"has_title": True, "has_anchors": True, "is_compressed": is_compressed}
    assets = _load_inline_assets(is_compressed)
    return str(_render_template("standalone.html", document, **context, **assets))


def render_notebook_frame(document: Document) -> str:
    """Render an iframe, which isolates the styles from the notebook's and sets its own height."""
    frame = '<iframe title="{}" style="width:100%;height:40rem;border:0" srcdoc="{}">{}</iframe>'
    page = render_page(document, is_compressed=True).replace("&", "&amp;").replace('"', "&quot;")
    # Jupyter sanitises an untrusted notebook, and keeps only the text content of the iframe.
    fallback = _("To see this report, trust the notebook or run the cell again.")
    return frame.format(escape(document.title), page, escape(fallback))


def find_plotly_script() -> Path:
    """Locate plotly.js without importing the `plotly` package, whose import is slow."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'plotly'")
    return Path(package.origin).with_name("package_data") / "plotly.min.js"


def create_environment(*directories: Path) -> Environment:
    """Create an autoescaping, translating environment for `directories` and the block templates."""
    environment = Environment(
        loader=FileSystemLoader([*directories, TEMPLATE_DIRECTORY]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    translation = {"_": _, "ngettext": ngettext, "get_language": get_language}
    environment.globals |= translation | {"version": VERSION}
    return environment


@cache
def _get_document_environment() -> Environment:
    environment = create_environment()
    environment.filters |= {
        "get_type_name": lambda block: type(block).__name__,
        "encode_figure": lambda figure: _encode_json_attribute(to_plotly_json(figure)),
        "build_slider_context": _build_slider_context,
        "wrap_flags": _wrap_flags,
        "truncate_middle": truncate_middle,
    }
    return environment


def _render_template(name: str, document: Document, **context: Any) -> Markup:
    template = _get_document_environment().get_template(name)
    sections = _split_sections(document.blocks)
    return Markup(template.render(document=document, sections=sections, **context))


def _split_sections(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Return (heading text, blocks) pairs. Blocks before the first heading get the text ""."""
    sections: list[tuple[str, list[Block]]] = [("", [])]
    for block in blocks:
        if isinstance(block, Heading):
            sections.append((block.text, []))
        else:
            sections[-1][1].append(block)
    return [(title, content) for title, content in sections if title or content]


def _wrap_flags(text: str) -> Markup:
    """Escape `text`, and prevent line breaks inside command-line flags such as `--keep`."""
    return Markup(FLAG_PATTERN.sub(r'<span class="flag">\g<0></span>', str(escape(text))))


def _build_slider_context(explorer: ThresholdExplorer) -> dict[str, Any]:
    thresholds, counts = np.asarray(explorer.thresholds, float), np.asarray(explorer.counts)
    initial_index = int(np.abs(thresholds - explorer.threshold).argmin())
    curve = {"thresholds": thresholds.tolist(), "counts": counts.reshape(-1, 4).tolist()}
    return {
        "curve": _encode_json_attribute(curve),
        "initial_index": initial_index,
        "initial_counts": counts[initial_index].tolist(),
    }


def _encode_json_attribute(value: Any) -> Markup:
    """Encode JSON for a single-quoted attribute, in which double quotes need no escaping."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Markup(text.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


@cache
def _load_inline_assets(is_compressed: bool) -> dict[str, Markup]:
    """Return the scripts, the style sheet, and a policy that allows only those scripts to run."""
    paths = (find_plotly_script(), ASSET_DIRECTORY / "ganeum.js", ASSET_DIRECTORY / "ganeum.css")
    plotly, script, style = (path.read_text(encoding="utf-8") for path in paths)
    if is_compressed:
        script = (ASSET_DIRECTORY / "decompress.js").read_text(encoding="utf-8") + script
    digests = (hashlib.sha256(source.encode()).digest() for source in (plotly, script))
    hashes = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    policy = (
        f"default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    if is_compressed:
        plotly = base64.b64encode(gzip.compress(plotly.encode(), 2, mtime=0)).decode()
    assets = {"plotly": plotly, "script": script, "style": style, "policy": policy}
    return {name: Markup(text) for name, text in assets.items()}
