"""The stages' local models. Each takes a Hugging Face name or a folder, and loads on first use."""

from typing import Any

from workbench.runtime import extras


def _load(kind: str, name: str, **options: Any) -> Any:
    try:
        loaded = getattr(extras.deep("transformers"), kind).from_pretrained(name, **options)
    except OSError as error:
        raise ValueError(
            f"Cannot load the model {name!r}. Check its name and the connection."
        ) from error
    return loaded.to(extras.device()).eval() if hasattr(loaded, "eval") else loaded
