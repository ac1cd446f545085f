"""Splits into training, validation and test rows, which respect groups and time order."""
