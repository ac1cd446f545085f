"""The view of each lab result."""
