"""Training of many small neural networks at once, one in each SIMD lane.

Read `job` (inputs and results), then `numpy_reference` (the arithmetic in plain NumPy), `kernel`
(the same arithmetic, compiled), `batch` (early stopping) and `training` (batching and threads).
"""
