"""Experiments on the formulas in `ganeum.probability`."""
