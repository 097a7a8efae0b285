"""Tables as files: one layer of files, and on it zarr, Parquet and GNU Backgammon's database."""
