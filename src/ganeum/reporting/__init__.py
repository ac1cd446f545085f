"""Results as terminal text, charts and HTML. Nothing here computes a statistic.

A view module turns a result into a `Document`; `terminal` and `html` render any document.
"""
