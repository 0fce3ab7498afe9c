"""The files that a command reads, so that it writes over none of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.cli.sources import is_store
from workbench.io.datasets import catalogue, pysaliency
from workbench.io.stimuli import PICTURE_SUFFIXES
from workbench.io.trackers import formats
from workbench.io.trackers.bids.layout import files_read_with
from workbench.io.video import FRAME_MARK

if TYPE_CHECKING:
    import xarray as xr

_MAP_SUFFIXES = (*PICTURE_SUFFIXES, ".npy", ".npz", ".mat")


class Input(NamedTuple):
    """A file or a store, or a folder of which the files with these suffixes are read."""

    path: Path
    suffixes: Sequence[str] = ()

    def files(self) -> Iterator[Path]:
        """The path itself, and every file in it that is read."""
        yield self.path
        if (self.path / "zarr.json").is_file():
            yield from self.path.rglob("*")
        elif self.suffixes and self.path.is_dir():
            for file in self.path.rglob("*"):
                if self.reads(file.relative_to(self.path)):
                    yield file

    def reads(self, inside: Path) -> bool:
        """Whether the reader would take a file at this place in the folder."""
        is_hidden = any(part.startswith(".") for part in inside.parts)
        is_events = self.suffixes == formats.SUFFIXES and "events." in inside.name
        return inside.suffix.lower() in self.suffixes and not is_hidden and not is_events


def of_study(source: str) -> list[Input]:
    """What a dataset's name, a table, a folder of them or a store stands for."""
    path = Path(source).expanduser()
    if source in catalogue.entries() and not path.is_file():
        return _of_dataset(source)
    if source.lower().endswith(pysaliency.SUFFIXES):
        return [Input(path), Input(path.with_name("stimuli.hdf5"))]
    return of_recordings(source)


def _of_dataset(name: str) -> list[Input]:
    """Every place on this machine where one of a public dataset's files may be."""
    name = catalogue.entries()[name].get("part_of", name)
    if name == "demo":  # it is simulated, and has no files
        return []
    found = []
    for file in catalogue.checksums(name):
        found += [Input(place) for place in catalogue.local_places(name, file)]
    return found


def of_recordings(source: str) -> list[Input]:
    """What a recording or table, a folder of them or a store stands for."""
    path = Path(source).expanduser()
    if is_store(source):
        return [Input(path)]
    recordings = Input(path, formats.SUFFIXES)
    return [recordings, Input(path, (".json",)), *_sidecars(recordings.files())]


def of_options(reading: Mapping[str, Any]) -> list[Input]:
    """What --variables and --stimuli stand for."""
    found = [Input(Path(table).expanduser()) for table in reading["variables"]]
    if reading["stimuli"]:
        found.append(Input(Path(reading["stimuli"]).expanduser(), PICTURE_SUFFIXES))
    return found


def of_maps(names: Iterable[str]) -> list[Input]:
    """What saved maps, weights or fits stand for."""
    return [Input(Path(name).expanduser(), _MAP_SUFFIXES) for name in names]


def named_by(data: xr.Dataset) -> list[Input]:
    """The pictures and videos that data points to."""
    locations = set(data["stimulus"].values.ravel()) if "stimulus" in data.variables else set()
    # A location is a file, or a file followed by a mark and a picture's place in it.
    files = set(locations)
    for mark in (FRAME_MARK, pysaliency.ARRAY_MARK):
        files |= {location.rpartition(mark)[0] for location in locations}
    paths = []
    for file in filter(None, files):
        if file.startswith(catalogue.SCHEME):
            name, _, inside = file.removeprefix(catalogue.SCHEME).partition("/")
            paths += catalogue.local_places(name, inside)
        else:
            paths.append(Path(file))
    return [Input(path) for path in paths]


def _sidecars(files: Iterable[Path]) -> list[Input]:
    """The files that are read with BIDS recordings."""
    recordings = [file for file in files if formats.own_format(file) == "_physio.tsv"]
    return [Input(path) for file in recordings for path in files_read_with(file)]
