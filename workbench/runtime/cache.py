"""The folder of downloads and reusable results, which is never a reason to fail."""

import atexit
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from platformdirs import user_cache_dir

from workbench.runtime.files import write_whole


def cache_folder() -> Path:
    """Where downloads and reusable results go. It is safe to delete."""
    return Path(os.environ.get("WORKBENCH_CACHE") or user_cache_dir("gaze-workbench"))


@cache
def scratch_folder() -> Path:
    """A private folder for files that the cache cannot take. It lasts as long as this process."""
    folder = tempfile.mkdtemp(prefix="gaze-workbench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def read_cached[Value](entry: Path, parse: Callable[[bytes], Value]) -> Value | None:
    """What a cache entry holds, or None if it is missing or `parse` fails on it."""
    try:
        return parse(entry.read_bytes())
    except Exception:  # each parser has errors of its own for damaged bytes
        return None


def write_cached(entry: Path, content: bytes) -> bool:
    """Keep a cache entry if the folder allows, and say whether it did."""
    try:
        write_whole(entry, content)
    except OSError:
        note_unwritable(cache_folder())
        return False
    return True


@cache
def note_unwritable(folder: Path) -> None:
    """Say once that the cache cannot be used. Not as a warning, which a filter can make an error."""
    logging.getLogger(__name__).warning(
        f"Cannot write into the cache folder {folder}, so this work will not be kept for next "
        "time. Set WORKBENCH_CACHE to a folder with room that you can write into."
    )
