"""The estimator's compiled loops. They know no xarray, and release the GIL."""
