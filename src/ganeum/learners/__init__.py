"""The learners. Each is one module, and one line in `registry`."""
