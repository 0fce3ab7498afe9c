"""The public datasets that we know: where their files are, and how to get them intact."""

import os
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import pooch
import requests

from workbench.runtime.cache import cache_folder, note_unwritable, scratch_folder, write_cached
from workbench.runtime.files import bundled

SCHEME = "catalogue://"
# Downloads that the cache could not take, by their place in it.
_in_scratch: dict[Path, Path] = {}


@cache
def entries() -> dict[str, dict[str, Any]]:
    """Each dataset's description, by name."""
    return tomllib.loads((bundled("data") / "catalogue.toml").read_text("utf-8"))


def list_datasets() -> pd.DataFrame:
    """The names that `load_dataset` takes, with each dataset's content, licence and citation."""
    table = pd.DataFrame.from_dict(entries(), orient="index")
    return table[["description", "licence", "citation"]].rename_axis("dataset")


def fixation_datasets() -> list[str]:
    """The names of those that are studies."""
    return ["demo", *(name for name, entry in entries().items() if "reader" in entry)]


@cache
def checksums(name: str) -> dict[str, str]:
    """The SHA-256 of each of a dataset's files, by its path in the dataset."""
    registry = bundled("data") / "checksums" / f"{name}.txt"
    return dict(line.rsplit(" ", 1) for line in registry.read_text("utf-8").splitlines())


def fetch(name: str, file: str) -> Path:
    """A dataset's file, verified: from WORKBENCH_DATA if it is there, else the cache or the web."""
    checksum = checksums(name).get(file) if name in entries() else None
    # A few sets have no published sums for their stimuli; the commit in the address pins those.
    pictures = re.escape(entries().get(name, {}).get("stimuli", "?")) + r"\w[\w.-]*"
    if not checksum and not re.fullmatch(pictures, file):
        raise ValueError(f"The catalogue has no file {file!r} in {name!r}. Upgrade the workbench.")
    folder = os.environ.get("WORKBENCH_DATA")
    if folder and (path := Path(folder, name, file)).is_file():
        if checksum and pooch.file_hash(str(path)) != checksum:
            raise ValueError(f"{path} differs from the published file. Replace or remove it.")
        return path.resolve()

    remote, (head, slash, rest) = entries()[name].get("remote", {}), file.partition("/")
    url = entries()[name]["url"] + quote(remote.get(head, head) + slash + rest)
    target = cache_folder() / name / file
    try:
        return _download(url, checksum, _in_scratch.get(target, target))
    except requests.RequestException as error:
        raise _not_downloaded(url, f"{name}/{file}", error) from error
    except OSError:  # of the disk, not of the network
        note_unwritable(cache_folder())
    try:
        _in_scratch[target] = _download(url, checksum, scratch_folder() / name / file)
    except OSError as error:
        raise _not_downloaded(url, f"{name}/{file}", error) from error
    return _in_scratch[target]


def _download(url: str, checksum: str | None, target: Path) -> Path:
    """Make `target` the file at `url`, unless it is already."""
    # Without a published sum, that of the first download shows later damage.
    receipt = target.with_name(f".{target.name}.sha256")
    if not checksum and target.exists():
        if not receipt.exists() or receipt.read_bytes() == pooch.file_hash(str(target)).encode():
            return target.resolve()
        target.unlink()
    pooch.get_logger().disabled = True  # the progress bar says the same
    try:
        download = pooch.HTTPDownloader(progressbar=True, timeout=30)
        path = pooch.retrieve(url, checksum, target.name, target.parent, downloader=download)
    finally:
        pooch.get_logger().disabled = False
    if not checksum:
        write_cached(receipt, pooch.file_hash(path).encode())
    return Path(path)


def _not_downloaded(url: str, file: str, error: OSError) -> ValueError:
    return ValueError(
        f"Could not download {url} ({type(error).__name__}). Check the connection and the room on "
        f"the disk, or set WORKBENCH_DATA to a folder that holds {file}."
    )


def local_places(name: str, file: str) -> list[Path]:
    """Where on this machine `fetch` looks for a dataset's file."""
    folders = filter(None, [os.environ.get("WORKBENCH_DATA"), cache_folder()])
    return [Path(str(folder), name, file) for folder in folders]


def location(name: str, file: str) -> str:
    """How a study names a dataset's picture, so that it is found again on any machine."""
    return f"{SCHEME}{name}/{file}"


def resolve(location: str) -> Path:
    """The file that a location names: a plain path, or one from `location`."""
    if not location.startswith(SCHEME):
        return Path(location)
    name, _, file = location.removeprefix(SCHEME).partition("/")
    return fetch(name, file)
