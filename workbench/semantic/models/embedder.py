"""The local embedder."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from workbench.runtime import extras
from workbench.semantic.models.pretrained import _load


class Embedder:
    """A sentence model, as a function from texts to the means of their tokens' vectors."""

    def __init__(self, model: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        self._name = model

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        return _load("AutoTokenizer", self._name), _load("AutoModel", self._name)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        tokenizer, model = self._parts
        inputs = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt").to(
            model.device
        )
        with extras.deep("torch").inference_mode():
            vectors = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        return vectors.sum(1).float().cpu().numpy()
