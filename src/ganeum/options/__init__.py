"""Options, declared once for Python, the command line, the app and lessons.

No module here imports NumPy, which keeps `ganeum --help` fast.
"""
