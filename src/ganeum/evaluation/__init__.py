"""From a table to a scored result. `pipeline` is the whole path, and `evaluator` scores."""
