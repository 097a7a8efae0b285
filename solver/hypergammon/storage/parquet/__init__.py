"""The Parquet dataset: its rows, what it says about itself, and the files that make it up."""
