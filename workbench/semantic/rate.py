"""The stage `rate`."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.objects import OBJECT_DIMS
from workbench.runtime import progress
from workbench.semantic.models.embedder import Embedder
from workbench.semantic.objects import require_objects


def rate(objects: xr.Dataset, *, embedder: Callable | None = None) -> xr.Dataset:
    """Stage 6: add ``importance``, 1 minus the mean cosine similarity of all before-and-after pairs."""
    objects, embedder = (
        require_objects(objects, "description", "description_without"),
        embedder or Embedder(),
    )
    before, after = objects["description"].values, objects["description_without"].values
    texts = pd.Index(
        sorted({*before.ravel(), *after.ravel()} - {""}, key=lambda text: (len(text), text))
    )
    batches = {f"Embedding {n + 1}": list(texts[n : n + 128]) for n in range(0, len(texts), 128)}
    vectors = np.vstack(progress.in_steps(embedder, batches))
    vectors = np.vstack([vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 0 * vectors[:1]])

    def mean_vector(sentences: np.ndarray) -> np.ndarray:
        counts = (sentences != "").sum(axis=-1, keepdims=True)
        return vectors[texts.get_indexer(sentences.ravel()).reshape(sentences.shape)].sum(
            axis=-2
        ) / np.where(counts, counts, np.nan)

    importance = np.array(
        [
            1 - mean_vector(own) @ mean_vector(whole)
            for whole, own in zip(before, after, strict=True)
        ]
    )
    rated = objects.drop_vars("person_importance", errors="ignore").assign(
        importance=(OBJECT_DIMS, importance)
    )
    return schema.finish(rated, chunked=False)
