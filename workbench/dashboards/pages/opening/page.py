"""The form: say what to open and how, see what was read, and accept it."""

from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices, inputs
from workbench.dashboards.pages.browsing import path_field
from workbench.dashboards.pages.opening import reader_fields as fields
from workbench.dashboards.pages.pictures import show_picture
from workbench.dashboards.state.controls import Button, Choice, Option, Tick, plain
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Edition, Step
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import KINDS, Item

_KINDS = {
    "study": "A table with a row a fixation, or trackers' files.",
    "gaze": "Trackers' files, or a table with a row a sample.",
    "pictures": "A folder of the pictures that a task showed.",
    "maps": "A folder with a model's map for each image.",
    "areas": "A table of areas, or Data Viewer's .ias files.",
    "trials": "A log of the task, or a folder with one a person.",
    "objects": "A .zarr store that holds rated objects.",
    "samples": "GazeFollow's or DL Gaze's annotations.",
    "follower": "The weights of a model that you trained.",
}
_OF_A_STUDY = ("maps", "areas", "trials")
_MAP_KINDS = {
    "": Option("as the first map shows"),
    "map": Option("saliency, on any scale"),
    "density": Option("probabilities"),
    "log_density": Option("log probabilities"),
}
_FRAMES = {
    "": Option("as is usual for the file"),
    "picture": Option("the picture's"),
    "screen": Option("the screen's"),
}


def draw(view: View) -> None:
    """The fields for the chosen kind of data, beside a picture of it and the reader's report."""
    view.arrange("preview", "report", rows="1fr 1fr")
    kinds = {
        kind: Option(KINDS.get(kind, "pictures alone"), about)
        for kind, about in _KINDS.items()
        if choices.pages_for(view, kind)
    }
    kind = view.add(Choice("kind", "Open", kinds))
    if {"study", "gaze"} <= kinds.keys():
        view.screen.advice = {
            "Use read_gaze and detect_fixations": "Choose “Open: raw gaze”",
            "use read_fixations": "choose “Open: fixations”",
        }
    study = _study(view) if kind in _OF_A_STUDY else None
    typed = path_field(view, "source", "File or folder", "its path", scope=kind)
    editions = view.memory.setdefault("editions", {})
    path = editions.setdefault(typed, Edition(typed))
    row = view.buttons(
        Button("Read again", editions.clear, "After the files have changed"),
        Button("Cancel", partial(view.state.go, _caller(view))),
    )

    step = _reading(view, kind, path, study)
    if not path:
        view.note("Type a path and press Enter, or press Browse to find or upload your files.")
        return
    with view.panel("report") as panel:
        data = view.value(step)
        if step.function is wb.load:
            inputs.check_saved(data, kind)
        item = Item("study" if kind == "pictures" else kind, _name(path), step)
        item = item._replace(of=study.name if study else "")
        accept = Button("Use these data", partial(_accept, view, kind, item), is_main=True)
        row.buttons = [accept, *row.buttons]
        readings = [step] if study else [*step.inputs, step]
        view.note(" ".join(warning for reading in readings for warning in reading.warnings))
        panel.content = _report(data, kind)
    if panel.content is not None:
        with view.panel("preview"):
            _preview(view, kind, step, study)
    else:
        view.arrange("report")


def _study(view: View) -> Item:
    studies = view.workspace.offered("study")
    current = choices.current_study(view)
    return studies[view.add(Choice("study", "For the data", plain(list(studies)), value=current))]


def _reading(view: View, kind: str, path: str, study: Item | None) -> Step:
    """Show the fields of this kind's reader, and give the step that reads."""

    def read(reader: Any, *arguments: Any, **options: Any) -> Step:
        variable = {"pictures": "study", "follower": "model"}.get(kind, kind)
        return view.job(f"Reading {_name(path)}", variable, reader, *arguments, **options)

    if kind == "objects" or Path(path).suffix == ".zarr":
        return read(wb.load, path)
    if kind in ("study", "gaze"):
        return _recordings(view, kind, path)
    if kind == "maps":
        assert study is not None
        values = view.add(Choice("map_kind", "Values are", _MAP_KINDS)) or None
        stretch = view.add(Tick("stretch", "Stretch maps of another shape", value=False))
        return read(wb.read_maps, study.step, path, kind=values, stretch=stretch)
    if kind == "areas":
        frame = view.add(Choice("relative_to", "Pixels are", _FRAMES))
        options = fields.as_options({"relative_to": frame, **fields.show(view, "encoding")})
        return read(wb.read_areas, path, **options)
    if kind == "trials":
        typed = fields.show(view, "grid", "sittings", "subject_from", "decimal", "encoding")
        columns = fields.show_columns(view, kind, path, typed["encoding"])
        options = fields.as_options(typed | {"columns": columns})
        return read(wb.posner.read_trials, path, rt_range=None, **options)
    if kind == "samples":
        images = path_field(view, "images", "Pictures", "if not beside the file")
        return read(wb.following.read_annotations, path, images=images or None)
    return read(wb.read_stimuli if kind == "pictures" else wb.following.load_model, path)


def _recordings(view: View, kind: str, path: str) -> Step:
    typed: dict[str, Any] = fields.show_geometry(view, path)
    suggestion = fields.beside(path, ("participants.csv", "participants.tsv"))
    table = path_field(view, "variables", "Groups", "a table of participants", default=suggestion)
    view.next_column()
    start = ["forced_start"] if kind == "study" else []
    typed |= fields.show(view, "encoding", "decimal")
    typed["columns"] = fields.show_columns(view, kind, path, typed["encoding"])
    typed |= fields.show(view, "time_unit", "subject_from", "eye", *start)
    typed |= fields.show(view, "start_message", "end_message")
    reader = wb.read_fixations if kind == "study" else wb.read_gaze
    step = view.job(f"Reading {_name(path)}", kind, reader, path, **fields.as_options(typed))
    return view.job("Adding the groups", kind, wb.add_variables, step, table) if table else step


def _name(path: str) -> str:
    return Path(path).expanduser().resolve().name.removesuffix(".zarr")


def _report(data: Any, kind: str) -> Any:
    if kind == "areas":
        return data[["image", "area", "shape"]]
    return f"A model trained on {data.trained_on}." if kind == "follower" else wb.report(data)


def _preview(view: View, kind: str, step: Step, study: Item | None) -> None:
    """What was read, on its picture where it has one."""
    source = study.step if study else step
    if kind == "gaze":
        source = view.job("Detecting", "study", wb.detect_fixations, step)
    if kind in ("trials", "follower"):
        view.arrange("report")
        del view.screen.panels["preview"]
    elif kind == "samples":
        view.figure("preview", view.step("preview", wb.plots.looking, step))
    elif "image" not in view.value(source).dims:
        view.figure("preview", view.step("preview", wb.plots.trace, step))
    else:
        image = choices.image(view, choices.images_in(view, source), None)
        plots: dict[str, tuple[Any, dict[str, Step]]] = {
            "maps": (wb.plots.density, {"densities": step}),
            "areas": (wb.plots.fixations, {"areas": step}),
            "pictures": (_picture_alone, {}),
            "objects": (wb.plots.importance, {}),
        }
        plot, options = plots.get(kind, (wb.plots.fixations, {}))
        figure = partial(view.step, "preview", plot, image=image, **options)
        show_picture(view, "preview", figure, source)


def _picture_alone(study: xr.Dataset, image: str) -> Any:
    return wb.plots.density(study, wb.predict(study, "center_bias"), image, style="heatmap")


def _caller(view: View) -> str:
    return view.memory.get("caller", next(iter(view.state.pages)))


def _accept(view: View, kind: str, item: Item) -> None:
    """Add the item, choose it and its study, and go to a page that shows it."""
    choices.select(view, view.workspace.add(item))
    if item.of:
        choices.select(view, view.workspace.offered("study")[item.of])
    view.memory["editions"].clear()
    pages = choices.pages_for(view, kind)
    view.state.go(_caller(view) if _caller(view) in pages else pages[0])


PAGE: Page = Page(
    draw,
    "Open your data",
    "Name your files. Check that the fixations lie where they should, then press Use these data.",
)
