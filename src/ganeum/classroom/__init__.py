"""Lesson files, grading, and the database of classes and answers."""

PYODIDE_VERSION = "314.0.8"  # the Python distribution that runs in students' browsers
