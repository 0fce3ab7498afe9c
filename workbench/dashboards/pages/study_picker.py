"""Controls for choosing the data."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as widgets
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.inputs import checked_study
from workbench.dashboards.widgets.dashboard import Dashboard, Result, collect_warnings
from workbench.dashboards.widgets.markup import CONTROL, row

# Those of `list_datasets` that hold fixations.
DATASETS = (
    "demo",
    "osie",
    "eyecrowd",
    "nus-scene",
    "figrim",
    "interiors-search",
    "hevc-video",
    "osie-mouse-lab",
    "osie-mouse-amt",
)
_FILE = "a file of mine…"
_SHORT = {"style": {"description_width": "initial"}, "layout": {"width": "130px"}}
_LEFT_OUT = {
    "dropped_missing": "without a position",
    "dropped_off_image": "off the image",
    "dropped_forced_start": "at a forced start",
    "dropped_without_picture": "while no picture was shown",
    "dropped_other_events": "of saccades or other events",
}


class Origin(NamedTuple):
    """Where a dashboard's first study comes from."""

    label: str
    code: str  # the line of Python that gives it


NOTEBOOK = Origin("the notebook's study", "# `study` is the notebook's")


class StudyPicker(widgets.VBox):
    """Offers the study that the dashboard was given, the catalogue, and the user's own table.

    The widget itself is the form for a table. The dashboard places the drop-down, `choice`.
    """

    def __init__(
        self,
        board: Dashboard,
        study: xr.Dataset | None,
        opened: Callable[[xr.Dataset], object],
        origin: Origin = NOTEBOOK,
    ) -> None:
        self._board = board
        self._given = study
        self._origin = origin
        self._opened = opened
        self.code = ""  # the line of Python that gives the open study

        names = [*DATASETS, _FILE]
        if study is not None:
            names.insert(0, origin.label)
        self.choice = widgets.Dropdown(description="Data", options=names, **CONTROL)
        self.upload = widgets.FileUpload(description="Upload table", layout={"width": "150px"})
        self.path = widgets.Text(placeholder="or a table's path", layout={"width": "170px"})
        self.stimuli = widgets.Text(placeholder="folder of pictures", layout={"width": "170px"})
        self.width = widgets.IntText(description="or width", **_SHORT)
        self.height = widgets.IntText(description="height", **_SHORT)
        self.px_per_degree = widgets.FloatText(description="px/deg", **_SHORT)
        self.open_button = board.button("Open", self._open_file)
        fields = self.upload, self.path, self.stimuli, self.width, self.height, self.px_per_degree
        self._form = row(*fields, self.open_button)
        super().__init__([self._form])
        board.watch([self.choice], self.choose)
        board.watch([self.upload], self._note_upload)

    def choose(self) -> None:
        """Open what the drop-down names."""
        name = self.choice.value
        self._form.layout.display = None if name == _FILE else "none"
        if name == _FILE:
            self._board.say("The table needs columns for image, subject, x and y.")
        elif name == self._origin.label:
            self._show(checked_study(self._given), self._origin.code)
        else:
            show = partial(self._show, code=f"study = wb.load_dataset({name!r})")
            if name == "demo":  # it needs no download
                show(wb.load_dataset(name))
            else:
                self._board.in_background(partial(wb.load_dataset, name), show, opens_data=True)

    def _note_upload(self) -> None:
        self.path.value = ""
        self._board.say(f"Got {self.upload.value[0].name}. Give the images' size, then press Open.")

    def _open_file(self) -> None:
        options = self._reading_options()
        path = typed_path(self.path)
        if path:
            read = partial(wb.read_fixations, path, **options)
        elif self.upload.value:
            uploaded = self.upload.value[0]
            path = Path(uploaded.name).name
            read = partial(
                read_upload, partial(wb.read_fixations, **options), path, uploaded.content
            )
        else:
            raise ValueError("Upload a table, or type its path.")
        arguments = "".join(f", {name}={value!r}" for name, value in options.items())

        def show(result: tuple[xr.Dataset, str]) -> None:
            study, warned = result
            self._show(study, f"study = wb.read_fixations({path!r}{arguments})", warned)

        self._board.in_background(partial(collect_warnings, read), show, opens_data=True)

    def _reading_options(self) -> dict[str, Any]:
        """The arguments of `read_fixations` whose fields are filled in."""
        options: dict[str, Any] = {}
        if self.width.value or self.height.value:
            options["size"] = (self.width.value, self.height.value)
        if typed_path(self.stimuli):
            options["stimuli"] = typed_path(self.stimuli)
        if self.px_per_degree.value:
            options["px_per_degree"] = self.px_per_degree.value
        return options

    def _show(self, study: xr.Dataset, code: str, warned: str = "") -> None:
        self._board.drop_work()  # which was for the study before
        self.code = code
        kind = "simulated fixations" if study.attrs.get("simulated") else "fixations"
        self._board.say(
            f"{study.attrs.get('dataset', 'Study')}: {study.sizes['image']:,} images, "
            f"{int(study['x'].count()):,} {kind}. {warned or _left_out(study)}"
        )
        self._opened(study)


def typed_path(field: widgets.Text) -> str:
    """The path in a field, without the quotes that "Copy as path" puts around it on Windows."""
    return field.value.strip().strip('"')


def read_upload(read: Callable[[Path], Result], name: str, content: bytes) -> Result:
    """Read an uploaded file, which lies on the disk meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(content)
        return read(path)


def _left_out(study: xr.Dataset) -> str:
    """A sentence on the fixations that reading left out, or "" if it kept them all."""
    parts = [
        f"{study.attrs[key]:,} {why}" for key, why in _LEFT_OUT.items() if study.attrs.get(key)
    ]
    return f"Fixations left out: {', '.join(parts)}." if parts else ""
