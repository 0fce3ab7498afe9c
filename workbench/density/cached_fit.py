"""Reuse finished fits within a Python process, by the content of their data and settings."""

import copy
import inspect
import threading
from collections.abc import Iterable, Mapping
from typing import Any

import cachetools
import xarray as xr
from dask.base import tokenize

from workbench.density.fit import SAME_SEARCH, fit, fit_each
from workbench.density.prepared import Prepared, without_results

_BYTES = 500e6


def cached_fit(study: xr.Dataset, **options: Any) -> xr.Dataset:
    """`fit`, unless the same values have been fitted with the same options before."""
    return _own_copy(CachedFits(study).get(options))


class CachedFits:
    """Fits of one study. They are shared with the cache, so they must not be changed."""

    def __init__(self, study: xr.Dataset, planned: Iterable[Mapping[str, Any]] = ()) -> None:
        """Of the `planned` options, those that can share their search are fitted together."""
        # A lazy array's name does not follow changes to the memory behind it, so values are hashed.
        self._prepared = Prepared(_own_copy(without_results(study).compute()))
        self._data_key = tokenize(self._prepared.study)
        self._planned = {self._key(_in_full(options)) for options in planned}

    def get(self, options: Mapping[str, Any]) -> xr.Dataset:
        """The fit with these options of `fit`."""
        options = _in_full(options)
        with _lock:
            done = _remembered.get(self._key(options))
        return self._fit_and_remember(options) if done is None else done

    def _fit_and_remember(self, options: dict[str, Any]) -> xr.Dataset:
        asked = options.pop("validation")
        family = SAME_SEARCH if asked in SAME_SEARCH else [asked]
        keys = {one: self._key(options | {"validation": one}) for one in family}
        validations = [one for one in family if one == asked or keys[one] in self._planned]
        fits = dict(zip(validations, fit_each(self._prepared, validations, **options), strict=True))
        with _lock:
            for validation, done in fits.items():
                if _bytes_in_memory(done) <= _BYTES:
                    _remembered[keys[validation]] = done
        return fits[asked]

    def _key(self, options: Mapping[str, Any]) -> str:
        return tokenize(self._data_key, {**options, "components": sorted(options["components"])})


def _in_full(options: Mapping[str, Any]) -> dict[str, Any]:
    """The same for calls that differ only in which defaults they spell out."""
    call = inspect.signature(fit).bind(None, **options)
    call.apply_defaults()
    return call.kwargs


def _own_copy(data: xr.Dataset) -> xr.Dataset:
    """As a deep copy, which would visit every label in an array of text."""
    result = data.copy()
    result.attrs = copy.deepcopy(data.attrs)
    for name, variable in result.variables.items():
        if name not in result.indexes and not variable.chunks:
            variable.data = variable.data.copy()
    return result


def _bytes_in_memory(done: xr.Dataset) -> int:
    return sum(variable.nbytes for variable in done.variables.values() if not variable.chunks)


_remembered: cachetools.LRUCache = cachetools.LRUCache(_BYTES, _bytes_in_memory)
_lock = threading.Lock()
