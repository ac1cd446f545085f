"""Fitting many learners: cross-validation, model selection, blending and the final ensemble."""
