"""The files of a store: which they are, and whether they are still what `save` wrote."""

import json
import re
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from zarr.storage import LocalStore

from workbench.io.filenames import is_clutter

MARK = "workbench_store"
HEADER = "zarr.json"
# Each file's size and CRC-32, by its path in the store. Format 1 has no checksums.
Manifest = dict[str, tuple[int, int | None]]


class DamagedStore(ValueError):
    """A store whose files are not those that were written."""


def damaged(store: Path, fault: str) -> DamagedStore:
    """The error for a store with this fault."""
    return DamagedStore(
        f"{store} is damaged: {fault}. Copy the whole folder again, or save the result again."
    )


def read_attributes(store: Path) -> dict[str, Any]:
    """A store's attributes, with ours under `MARK`. Anything but a store of ours has none."""
    try:
        attributes = json.loads((store / HEADER).read_bytes())["attributes"]
        return attributes if "variables" in attributes[MARK] else {}
    except OSError, ValueError, KeyError, TypeError:
        return {}


def read_mark(store: Path) -> dict[str, Any]:
    """What `save` noted about a store, or nothing if it is not one."""
    return read_attributes(store).get(MARK, {})


def foreign_files(folder: Path, variables: Iterable[str]) -> list[str]:
    """What a folder holds, at any depth, besides clutter and a store of these variables."""
    arrays = "|".join(map(re.escape, variables))
    ours = re.compile(rf"zarr\.json|({arrays})(/zarr\.json|/c(/\d+)*)?")
    inside = (path.relative_to(folder) for path in folder.rglob("*"))
    return sorted(
        path.as_posix()
        for path in inside
        if not ours.fullmatch(path.as_posix()) and not any(map(is_clutter, path.parts))
    )


def make_manifest(store: Path, variables: Iterable[str]) -> Manifest:
    """Describe the files of a store that has just been written."""

    def describe(path: Path) -> tuple[int, int]:
        content = path.read_bytes()
        return len(content), zlib.crc32(content)

    paths = [
        path
        for name in variables
        for path in sorted((store / name).rglob("*"))
        if path.is_file() and not is_clutter(path.name)
    ]
    with ThreadPoolExecutor(4) as threads:
        described = threads.map(describe, paths)
    keys = [path.relative_to(store).as_posix() for path in paths]
    return dict(zip(keys, described, strict=True))


def check_sizes(store: Path, manifest: Manifest) -> None:
    """Refuse a store that lacks a file, or has one of another size. No file is read."""
    for key, (size, _) in manifest.items():
        if not (store / key).is_file():
            raise damaged(store, f"it has lost {key}")
        if (found := (store / key).stat().st_size) != size:
            raise damaged(store, f"{key} has {found:,} bytes, not {size:,}")


class CheckedStore(LocalStore):
    """Gives Zarr a manifest's files and no others, checking each one whenever it is read.

    By itself, Zarr takes a chunk without a file to be all fill value.
    """

    def __init__(self, root: Path, identity: str, manifest: Manifest) -> None:
        super().__init__(root, read_only=True)
        self.identity = identity
        self.manifest = manifest

    async def get(self, key: str, prototype: Any = None, byte_range: Any = None) -> Any:
        if key == HEADER:
            return await super().get(key, prototype, byte_range)
        if key not in self.manifest:
            return None
        size, checksum = self.manifest[key]
        content = await super().get(key, prototype)
        has_size = content is not None and len(content) == size
        if content is not None and has_size and zlib.crc32(content.as_buffer_like()) == checksum:
            return content
        if read_mark(self.root).get("id") != self.identity:
            raise DamagedStore(
                f"{self.root} has been moved or replaced since it was loaded. Load it again."
            )
        if has_size and checksum is None:  # format 1
            return content
        raise damaged(self.root, f"it has lost {key}" if content is None else f"{key} has changed")

    async def list_dir(self, prefix: str) -> Any:
        """The variables, which is all that Zarr lists in opening a store."""
        for name in dict.fromkeys(key.partition("/")[0] for key in self.manifest):
            yield name
