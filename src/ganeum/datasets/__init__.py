"""Typed columns as arrays: features, tokenised text, the dataset, and the example tables."""
