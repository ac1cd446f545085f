"""Experiments on the gap between a model's training error and its test error."""
