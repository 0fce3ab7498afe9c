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

from workbench.resources import bundled, cache_folder

SCHEME = "catalogue://"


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
    pooch.get_logger().disabled = True  # the progress bar says the same
    try:
        download = pooch.HTTPDownloader(progressbar=True, timeout=30)
        return Path(pooch.retrieve(url, checksum, target.name, target.parent, downloader=download))
    except OSError as error:
        raise ValueError(
            f"Could not download {url} to {target.parent} ({type(error).__name__}). Check the "
            f"connection, or set WORKBENCH_DATA to a folder that holds {name}/{file}."
        ) from error
    finally:
        pooch.get_logger().disabled = False


def location(name: str, file: str) -> str:
    """How a study names a dataset's picture, so that it is found again on any machine."""
    return f"{SCHEME}{name}/{file}"


def resolve(location: str) -> Path:
    """The file that a location names: a plain path, or one from `location`."""
    if not location.startswith(SCHEME):
        return Path(location)
    name, _, file = location.removeprefix(SCHEME).partition("/")
    return fetch(name, file)
