"""Trial lists as files for PsychoPy and OpenSesame."""

from os import PathLike
from pathlib import Path

import xarray as xr
from PIL import Image

from workbench import schema
from workbench.io.export import write_table
from workbench.io.filenames import is_clutter, portable_names
from workbench.io.pixels import stimulus
from workbench.posner.design import trial_rows
from workbench.posner.grid import cell_centres


def write_conditions(
    design: xr.Dataset, study: xr.Dataset, folder: str | PathLike[str], *, program: str = "psychopy"
) -> None:
    """Write one conditions file a list, and the pictures, into a new folder.

    ``image_file`` is the picture. ``probe_x`` and ``probe_y`` count from its centre in its pixels:
    upwards for ``"psychopy"`` and downwards for ``"opensesame"``. ``soa`` and ``interval`` are in
    ms; PsychoPy's files have them in seconds too. Log every column, and `read_trials` needs no
    help.
    """
    schema.check_choice("program", program, ("psychopy", "opensesame"))
    folder = Path(folder).expanduser()
    if folder.exists() and not all(is_clutter(entry.name) for entry in folder.iterdir()):
        raise ValueError(f"{folder} is not empty. Choose a new folder.")
    rows = trial_rows(design)
    sizes = schema.image_sizes(study.sel(image=rows["image"].to_numpy(object)))
    offsets = (
        (cell_centres(design.attrs["grid"])[rows["cell"]] - 0.5)
        * sizes
        * (1 - rows[["catch"]].to_numpy())
    )
    rows[["probe_x", "probe_y"]] = (offsets * (1, -1 if program == "psychopy" else 1)).round(
        1
    ) + 0.0
    rows[["grid_rows", "grid_columns"]] = design.attrs["grid"]
    if program == "psychopy":
        rows[["soa_in_s", "interval_in_s"]] = rows[["soa", "interval"]] / 1000
    names = portable_names(rows["image"].unique())
    rows["image_file"] = "images/" + rows["image"].map(names).str.replace(" ", "%20") + ".png"
    (folder / "images").mkdir(parents=True)
    for label, file in rows[["image", "image_file"]].drop_duplicates().values:
        Image.fromarray(stimulus(study, label).values).save(folder / file, compress_level=1)
    for number, own in rows.groupby("list"):
        write_table(own.rename(columns={"list": "list_number"}), folder / f"list-{number:02d}.csv")
