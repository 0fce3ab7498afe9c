"""Sentences as vectors, from a model on this machine."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from workbench.runtime import extras
from workbench.semantic.models.pretrained import load_pretrained


class Embedder:
    """A sentence model, as a function ``embedder(texts)``.

    It returns an array with a row for each text: the sum of its tokens' vectors. Only a row's
    direction matters to `rate`. It loads on first use, and needs the deep extra.

    Parameters
    ----------
    model
        A Hugging Face name or a folder.

    Examples
    --------
    >>> embedder = wb.semantic.Embedder()
    >>> embedder(["A dog runs.", "Two people talk."]).shape  # doctest: +SKIP
    (2, 384)
    """

    def __init__(self, model: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        self._name = model

    @cached_property
    def _tokenizer(self) -> Any:
        return load_pretrained("AutoTokenizer", self._name)

    @cached_property
    def _model(self) -> Any:
        return load_pretrained("AutoModel", self._name)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        inputs = self._tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        inputs = inputs.to(self._model.device)
        with extras.deep("torch").inference_mode():
            vectors = self._model(**inputs).last_hidden_state
            is_padding = inputs["attention_mask"][..., None] == 0
            return vectors.masked_fill(is_padding, 0).sum(dim=1).float().cpu().numpy()
