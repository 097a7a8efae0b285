"""The compact file: a zip of 16-bit zarr columns, small enough to ship with an app."""
