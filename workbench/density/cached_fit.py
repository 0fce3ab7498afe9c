"""Reuse finished fits within a Python process, by the content of their data and settings."""

import inspect
import threading
from typing import Any

import xarray as xr
from cachetools import LRUCache
from dask.base import tokenize

from workbench.density.fit import fit

_BYTES = 500e6
_fits: LRUCache = LRUCache(
    _BYTES, lambda done: done.drop_vars("model_density", errors="ignore").nbytes
)
_lock = threading.Lock()


def cached_fit(study: xr.Dataset, **options: Any) -> xr.Dataset:
    """`fit`, unless the same values have been fitted with the same options before."""
    call = inspect.signature(fit).bind(study, **options)
    call.apply_defaults()
    settings = call.kwargs | {"components": sorted(call.kwargs["components"])}
    # A lazy array's name does not follow changes to the memory behind it, so hash the values.
    values = study.drop_vars("model_density", errors="ignore").compute().copy(deep=True)
    key = tokenize(values, settings)
    with _lock:
        done = _fits.get(key)
    if done is None:
        done = fit(values, **options)
        if _fits.getsizeof(done) < _BYTES:
            with _lock:
                _fits[key] = done
    return done.copy(deep=True)
