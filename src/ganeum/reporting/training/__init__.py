"""The summaries, reports and charts of `train`. The dashboard reuses their blocks."""
