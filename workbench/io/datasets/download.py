"""Download a dataset's file into the cache, and make sure that it is intact."""

from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from workbench.runtime import progress
from workbench.runtime.cache import cache_folder, note_unwritable, scratch_folder, write_cached

_TIMEOUT = 30  # seconds without an answer
# Downloads that the cache could not take, by their place in it.
_in_scratch: dict[Path, Path] = {}


def download(url: str, checksum: str | None, file: str) -> Path:
    """The file at `url`, kept as `file` in the cache or, failing that, in a temporary folder."""
    target = cache_folder() / file
    try:
        return _retrieve(url, checksum, _in_scratch.get(target, target))
    except requests.RequestException as error:
        raise _not_downloaded(url, file, error) from error
    except OSError:  # of the disk, not of the network
        note_unwritable(cache_folder())
    try:
        _in_scratch[target] = _retrieve(url, checksum, scratch_folder() / file)
    except OSError as error:
        raise _not_downloaded(url, file, error) from error
    return _in_scratch[target]


def _retrieve(url: str, checksum: str | None, target: Path) -> Path:
    """Make `target` the file at `url`, unless it is already."""
    # Without a published sum, that of the first download shows later damage.
    receipt = target.with_name(f".{target.name}.sha256")
    if not checksum and target.exists():
        if not receipt.exists() or receipt.read_bytes() == pooch.file_hash(str(target)).encode():
            return target.resolve()
        target.unlink()
    pooch.get_logger().disabled = True  # the progress bar says the same
    try:
        path = pooch.retrieve(url, checksum, target.name, target.parent, downloader=_fetch)
    finally:
        pooch.get_logger().disabled = False
    if not checksum:
        write_cached(receipt, pooch.file_hash(path).encode())
    return Path(path)


def _fetch(url: str, output: str, owner: object) -> None:
    with progress.reporting():
        progress.report("Downloading", progress.UNKNOWN)
        pooch.HTTPDownloader(progressbar=_Bar(), timeout=_TIMEOUT)(url, output, owner)


@dataclass
class _Bar:
    """Our progress, under the names of tqdm that pooch uses."""

    total: int = 0  # bytes, if the server says
    received: int = 0

    def update(self, size: int) -> None:
        self.received += size
        progress.report("Downloading", min(self.received / self.total, 1) if self.total else 0)

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        """Leave that to `progress.reporting`."""


def _not_downloaded(url: str, file: str, error: OSError) -> ValueError:
    return ValueError(
        f"Could not download {url} ({type(error).__name__}). Check the connection and the room on "
        f"the disk, or set WORKBENCH_DATA to a folder that holds {file}."
    )
