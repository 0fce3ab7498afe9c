"""Where the package's own files are, and where it may write."""

import os
import uuid
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_dir

__version__ = version("gaze-workbench")


def bundled(folder: str) -> Path:
    """Locate a folder that a wheel carries inside the package and a checkout beside it."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def cache_folder() -> Path:
    """Where downloads and reusable results go. It is safe to delete."""
    return Path(os.environ.get("WORKBENCH_CACHE") or user_cache_dir("gaze-workbench"))


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves the old one, or none, but never half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
