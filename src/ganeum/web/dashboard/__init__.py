"""The dashboard's form, run history and panels. It trains with the code of `ganeum train`."""
