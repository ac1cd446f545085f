"""Checks for whatever would bias or weaken a score, one module for each finding.

`screening` runs those that change the columns or the split. `evaluation.diagnostics` runs the rest.
"""
