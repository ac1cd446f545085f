"""One reader for each input format: delimited text, workbooks, data frames and Parquet."""
