"""Errors, progress, parallelism, compilation, atomic writes and serialization."""
