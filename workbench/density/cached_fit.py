"""Reuse finished fits within a Python process, by the content of their data and settings."""

import inspect
import threading
from typing import Any

import cachetools
import xarray as xr
from dask.base import tokenize

from workbench.density.fit import fit

_BYTES = 500e6


def cached_fit(study: xr.Dataset, **options: Any) -> xr.Dataset:
    """`fit`, unless the same values have been fitted with the same options before."""
    # A lazy array's name does not follow changes to the memory behind it, so the values are hashed.
    values = study.drop_vars("model_density", errors="ignore").compute().copy(deep=True)
    return _remembered_fit(values, **options).copy(deep=True)


def _key(study: xr.Dataset, **options: Any) -> str:
    """The same for calls that differ only in which defaults they spell out."""
    call = inspect.signature(fit).bind(study, **options)
    call.apply_defaults()
    return tokenize(study, call.kwargs | {"components": sorted(call.kwargs["components"])})


def _bytes_in_memory(done: xr.Dataset) -> int:
    return done.drop_vars("model_density", errors="ignore").nbytes


_remembered_fit = cachetools.cached(
    cachetools.LRUCache(_BYTES, _bytes_in_memory), key=_key, lock=threading.Lock()
)(fit)
