"""Loading from Hugging Face, for the local models."""

from typing import Any

from workbench.runtime import extras


def load_pretrained(class_name: str, name: str, **options: Any) -> Any:
    """Load a Hugging Face name or a folder with this class of transformers.

    A network comes back on the device, ready for inference.
    """
    loader = getattr(extras.deep("transformers"), class_name)
    try:
        loaded = loader.from_pretrained(name, **options)
    except OSError as error:
        raise ValueError(
            f"Cannot load the model {name!r}. Check its name and the connection."
        ) from error
    if isinstance(loaded, extras.deep("torch").nn.Module):
        return loaded.to(extras.device()).eval()
    return loaded
