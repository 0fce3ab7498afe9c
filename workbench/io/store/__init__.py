"""Results on disk, as Zarr."""
