"""Reading .safetensors files. They hold numbers and text only, so nothing is executed. Needs torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open


@contextmanager
def open_weights(
    path: Path, complaint: str
) -> Iterator[tuple[dict[str, torch.Tensor], dict[str, str]]]:
    """Give a file's tensors and metadata to the block that builds a network from them.

    If the file cannot be read, or does not hold what the block looks for, the result is one
    ValueError with the path and the `complaint`.
    """
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
            metadata = file.metadata()
        yield tensors, metadata
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} {complaint} ({error}).") from error
