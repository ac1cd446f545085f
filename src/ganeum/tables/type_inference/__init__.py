"""Inference of the kind and format of each column from its cells."""
