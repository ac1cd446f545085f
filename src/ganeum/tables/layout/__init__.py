"""Locating the table among the titles, header rows, footnotes and totals of a file or sheet."""
