"""The store: its chunks, its manifest, and the metadata that zarr and xarray read."""
