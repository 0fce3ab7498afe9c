"""Controls for choosing the data, and an image in it."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import ipywidgets as widgets
import xarray as xr

import workbench as wb
from workbench import schema
from workbench.dashboards.common.dashboard import Dashboard, collect_warnings
from workbench.dashboards.common.layout import CONTROL, row
from workbench.io.datasets.catalogue import fixation_datasets
from workbench.io.study import dropped_summary

_GIVEN, _FILE = "the notebook's study", "a file of mine…"
_SHORT = {"style": {"description_width": "initial"}, "layout": {"width": "130px"}}


class StudyPicker(widgets.VBox):
    """Offers the study that the dashboard was given, the catalogue, and the user's own table."""

    def __init__(
        self, board: Dashboard, study: xr.Dataset | None, opened: Callable[[xr.Dataset], object]
    ) -> None:
        self._board, self._given, self._opened = board, study, opened
        self.code = ""
        names = [_GIVEN] * (study is not None) + [*fixation_datasets(), _FILE]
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
        elif name == _GIVEN:
            self._show(schema.require_study(self._given), "# `study` is the notebook's")
        elif name == "demo":
            self._show(wb.load_dataset(name), "study = wb.load_dataset('demo')")
        else:
            code = f"study = wb.load_dataset({name!r})"
            self._board.in_background(lambda: wb.load_dataset(name), lambda s: self._show(s, code))

    def _note_upload(self) -> None:
        self.path.value = ""
        self._board.say(f"Got {self.upload.value[0].name}. Give the images' size, then press Open.")

    def _open_file(self) -> None:
        typed = self.path.value.strip().strip('"')
        if not typed and not self.upload.value:
            raise ValueError("Upload a table, or type its path.")
        size = (self.width.value, self.height.value)
        asked = {
            "size": size if any(size) else None,
            "stimuli": self.stimuli.value.strip().strip('"'),
            "px_per_degree": self.px_per_degree.value,
        }
        given = {name: value for name, value in asked.items() if value}
        name = typed or Path(self.upload.value[0].name).name

        def read() -> xr.Dataset:
            with tempfile.TemporaryDirectory() as folder:
                if not typed:
                    Path(folder, name).write_bytes(self.upload.value[0].content)
                return wb.read_fixations(typed or Path(folder, name), **given)

        arguments = "".join(f", {key}={value!r}" for key, value in given.items())
        code = f"study = wb.read_fixations({name!r}{arguments})"
        self._board.in_background(
            lambda: collect_warnings(read), lambda result: self._show(result[0], code, result[1])
        )

    def _show(self, study: xr.Dataset, code: str, warned: str = "") -> None:
        self.code = code
        kind = "simulated fixations" if study.attrs.get("simulated") else "fixations"
        self._board.say(
            f"{study.attrs.get('dataset', 'Study')}: {study.sizes['image']:,} images, "
            f"{int(study['x'].count()):,} {kind}. {warned or dropped_summary(study)}"
        )
        self._opened(study)
