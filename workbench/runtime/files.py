"""The package's own files, and writing a file whole."""

import uuid
from importlib.metadata import version
from pathlib import Path

__version__ = version("gaze-workbench")


def bundled(folder: str) -> Path:
    """Locate a folder that a wheel carries inside the package and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves the old one, or none, but never half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
