"""Hand the task to subjects: as one HTML file, or as a widget."""

import base64
import hashlib
import io
import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

import anywidget
import traitlets
import xarray as xr
from PIL import Image

from workbench.io.pixels import stimulus
from workbench.posner.design import trial_rows
from workbench.runtime.files import write_whole

_SCRIPT = Path(__file__).with_name("task.js")
_LONGEST_SIDE = 1024
_PAGE = """<!doctype html>
<meta charset="utf-8"><title>Reaction-time task</title><link rel="icon" href="data:,">
<main style="margin: 3em"></main>
<script type="module">
{script}
mount(document.querySelector("main"), {experiment}, () => {{}})
</script>
"""


def _experiment(design: xr.Dataset, study: xr.Dataset) -> dict[str, Any]:
    def embedded(label: str) -> str:
        picture, file = Image.fromarray(stimulus(study, label).values), io.BytesIO()
        picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        picture.save(file, "JPEG", quality=90)
        return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"

    rows = trial_rows(design)
    lists = [own.drop(columns="list").to_dict("records") for _, own in rows.groupby("list")]
    # The browser keeps finished trials under this, so the same design finds them again.
    identity = hashlib.sha256(json.dumps([lists, design.attrs["grid"]]).encode()).hexdigest()[:12]
    pictures = {label: embedded(label) for label in rows["image"].unique()}
    return {"id": identity, "grid": design.attrs["grid"], "lists": lists, "pictures": pictures}


def write_task(design: xr.Dataset, study: xr.Dataset, path: str | PathLike[str]) -> None:
    """Write the task as one HTML file, with the study's pictures and every list inside.

    It needs no network. Each finished trial is kept in the browser, so a reload goes on where it
    stopped. At the end a subject downloads a file for `read_trials`.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(
            f"The task is a web page, so its name must end in .html, not {path.name!r}."
        )
    experiment = json.dumps(_experiment(design, study)).replace("<", "\\u003c")
    page = _PAGE.format(script=_SCRIPT.read_text("utf-8"), experiment=experiment)
    write_whole(path.resolve(), page.encode())


class _Task(anywidget.AnyWidget):
    _esm = _SCRIPT.read_text("utf-8")
    experiment = traitlets.Dict().tag(sync=True)


def task(
    design: xr.Dataset, study: xr.Dataset, folder: str | PathLike[str] = "trials"
) -> anywidget.AnyWidget:
    """The task as a widget, which writes each sitting into `folder` after every trial.

    The browser keeps the trials too. If the kernel dies, run this again, and the file catches up.
    """
    widget, folder = (
        _Task(experiment=_experiment(design, study)),
        Path(folder).expanduser().resolve(),
    )

    def keep(_: Any, message: dict[str, str], buffers: Any) -> None:
        path = folder / f"{re.sub(r'[^A-Za-z0-9_-]', '_', message['name'])}.csv"
        content = message["csv"].encode()
        # A second tab may know fewer of this sitting's trials.
        if not path.exists() or len(content) > path.stat().st_size:
            write_whole(path, content)

    widget.on_msg(keep)
    return widget
