"""Hand the task to subjects: as one HTML file, or as a widget."""

import base64
import hashlib
import io
import json
import re
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import anywidget
import traitlets
import xarray as xr
from PIL import Image

from workbench.io.pixels import stimulus
from workbench.posner import pace
from workbench.posner.design import trial_rows
from workbench.runtime.files import write_whole
from workbench.runtime.for_each import for_each

_SOURCES = Path(__file__).with_name("page")
_LONGEST_SIDE = 1024
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Reaction-time task</title>
<link rel="icon" href="data:,">
<style>
{style}
</style>
<main style="margin-top: 15vh"></main>
<script type="module">
{script}
mount(document.querySelector("main"), {experiment})
document.querySelector("input").focus()
</script>
"""


def _script() -> str:
    """The page's modules as one, since neither a widget nor a single file can import."""
    modules = [path.read_text("utf-8") for path in sorted(_SOURCES.glob("*.js"))]
    return re.sub(r"^import .*\n", "", "\n".join(modules), flags=re.MULTILINE)


def _style() -> str:
    return (_SOURCES / "task.css").read_text("utf-8")


def _experiment(design: xr.Dataset, study: xr.Dataset) -> dict[str, Any]:
    """All that task.js needs, as plain data."""
    rows = trial_rows(design)
    lists = [own.drop(columns="list").to_dict("records") for _, own in rows.groupby("list")]
    # The browser keeps finished trials under this, so the same design finds them again.
    identity = hashlib.sha256(json.dumps([lists, design.attrs["grid"]]).encode()).hexdigest()[:12]
    labels = list(rows["image"].unique())
    urls = for_each(partial(_data_url, study), labels, stage="Packing pictures")
    # From the trials, since a selection of them still has the whole design's attributes.
    until_probe = (rows["interval"] + rows["soa"]).mean()
    minutes = pace.sitting_minutes(len(lists[0]), until_probe, rows["catch"].mean())
    return {
        "id": identity,
        "grid": design.attrs["grid"],
        "minutes": float(minutes),
        "pace": {
            "timeout": pace.TIMEOUT,
            "gap": pace.GAP,
            "feedback": pace.FEEDBACK,
            "block": pace.BLOCK,
        },
        "lists": lists,
        "pictures": dict(zip(labels, urls, strict=True)),
    }


def _data_url(study: xr.Dataset, image: str) -> str:
    picture = Image.fromarray(stimulus(study, image).values)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def write_task(design: xr.Dataset, study: xr.Dataset, path: str | PathLike[str]) -> None:
    """Write the task as one HTML file, with the study's pictures and every list inside.

    It needs no network. Each finished trial is kept in the browser, so a reload goes on where it
    stopped, and several subjects can share a browser. At the end a subject downloads a file for
    `read_trials`.

    Parameters
    ----------
    design
        From `design`.
    study
        The one that it was made for, with the pictures.
    path
        A name that ends in .html.

    Examples
    --------
    >>> from pathlib import Path
    >>> study = wb.simulate_study(3, 2, size=(90, 60))
    >>> wb.posner.write_task(wb.posner.design(study, subjects=2), study, "task.html")
    >>> Path("task.html").read_text("utf-8").count("data:image/jpeg")
    3
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(
            f"The task is a web page, so its name must end in .html, not {path.name!r}."
        )
    # An image's name must not be able to close the <script>.
    experiment = json.dumps(_experiment(design, study)).replace("<", "\\u003c")
    page = _PAGE.format(style=_style(), script=_script(), experiment=experiment)
    write_whole(path.resolve(), page.encode())


class _Task(anywidget.AnyWidget):
    _esm = _script()
    _css = _style()
    experiment = traitlets.Dict().tag(sync=True)


def task(
    design: xr.Dataset, study: xr.Dataset, folder: str | PathLike[str] = "trials"
) -> anywidget.AnyWidget:
    """The task as a widget, which writes each sitting into `folder` after every trial.

    The browser keeps the trials too. If the kernel dies, run this again, and the file catches up.

    Parameters
    ----------
    design
        From `design`.
    study
        The one that it was made for, with the pictures.
    folder
        Where the files go. Pass it to `read_trials` afterwards.

    Returns
    -------
    The widget, which a notebook shows as a cell's last value.

    Examples
    --------
    >>> study = wb.simulate_study(3, 2, size=(90, 60))
    >>> widget = wb.posner.task(wb.posner.design(study, subjects=2), study, "trials")
    >>> len(widget.experiment["lists"])
    2
    """
    widget = _Task(experiment=_experiment(design, study))
    destination = Path(folder).expanduser().resolve()

    def keep(_: Any, message: dict[str, str], buffers: Any) -> None:
        safe_name = re.sub(r"[^A-Za-z0-9_-]", "_", message["name"])
        path = destination / f"{safe_name}.csv"
        content = message["csv"].encode()
        # A sitting only grows, but two tabs' messages may arrive out of order.
        if not path.exists() or len(content) > path.stat().st_size:
            write_whole(path, content)

    widget.on_msg(keep)
    return widget
