"""Transformations that are fitted on one fit's training rows, before any learner."""
