"""Figures of the Posner task."""

from itertools import cycle
from textwrap import wrap

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.pixels import select_image
from workbench.plots import layers
from workbench.plots.charts import forest, limits
from workbench.plots.densities import over_stimulus
from workbench.plots.theme import GREY, PALETTE, dots, framed, lines, styled, titled
from workbench.posner.grid import cell_centres
from workbench.posner.trials import trial_scores

_TITLE_COLUMNS = 34


def cells(
    study: xr.Dataset,
    scores: xr.DataArray,
    model: str,
    method: str = "mean",
    image: str | None = None,
    *,
    width: int = 480,
) -> hv.Overlay:
    """One image with the grid, and each cell's score from `posner.cell_scores`."""
    one = select_image(study, image)
    size, grid = schema.image_sizes(one)[0], scores.attrs["grid"]
    values = scores.sel({"model": model, "method": method, "image": one["image"].item()}).values
    shades = values.reshape(grid).repeat(2, 0).repeat(2, 1)
    shading = layers.shading(
        shades, size[0], size[1], "saliency (SD)", cmap="viridis", clim=(-2, 2), alpha=0.45
    )
    numbers = hv.Labels(
        (*(cell_centres(grid) * size).T, [f"{v:+.1f}" for v in values]),
        [layers.X, layers.Y],
        "score",
    )
    text = styled(
        numbers,
        {"text_color": "white", "text_font_size": "10pt", "text_font_style": "bold"},
        {"color": "white"},
    )
    return over_stimulus(one, [shading, text], width, axes=False)


def reaction_times(
    trials: xr.Dataset,
    maps: xr.DataArray,
    model: str,
    method: str = "mean",
    *,
    size: tuple[int, int] = (360, 260),
) -> hv.Overlay:
    """Reaction time against cell saliency in fifths, by SOA, with subject and cell taken out.

    The points are means of the participants' means, and the bars their standard errors. With one
    participant, both are over images.
    """
    rows, scores, image = trial_scores(trials, maps)
    rows["saliency"] = scores.sel({"model": model, "method": method}).values[
        image, rows["cell"].astype(int)
    ]
    for factor in ("cell", "subject"):
        rows[["rt", "saliency"]] -= rows.groupby(["soa", factor])[["rt", "saliency"]].transform(
            "mean"
        )
    rows["fifth"] = np.ceil(rows.groupby("soa")["saliency"].rank(pct=True) * 5)
    several = rows["subject"].nunique() > 1
    unit, sampled = ("subject", "participants") if several else ("image", "images")
    means = rows.groupby(["soa", "fifth", unit])[["saliency", "rt"]].mean()
    table = means.groupby(["soa", "fifth"]).agg(
        saliency=("saliency", "mean"), rt=("rt", "mean"), error=("rt", "sem")
    )
    table = table.assign(low=table["rt"] - table["error"], high=table["rt"] + table["error"])
    drawn = []
    for (soa, own), colour in zip(table.groupby("soa"), cycle(PALETTE), strict=False):
        drawn += [
            lines(
                hv.Segments((own["saliency"], own["low"], own["saliency"], own["high"])), colour, 1
            ),
            lines(hv.Curve((own["saliency"], own["rt"]), label=f"{soa:g} ms"), colour),
        ]
    return framed(
        drawn,
        titled(trials, "Reaction time by SOA") + f"\n± SE over {sampled}",
        size,
        xlim=limits(table["saliency"]),
        ylim=limits(table[["rt", "low", "high"]]),
        xlabel="saliency for that cell (SD)",
        ylabel="change (ms)",
        legend="right",
    )


def slopes(
    result: xr.Dataset, method: str = "mean", *, size: tuple[int, int] = (360, 260)
) -> hv.Overlay:
    """Each model's slope from `posner.validate`, by SOA, with 95% intervals."""
    table = (
        result[["slope", "low", "high"]]
        .sel({"method": method})
        .to_dataframe(["model", "soa"])
        .reset_index()
    )
    table = table.assign(
        row=table["model"], series=table["soa"].map("{:g} ms".format), mean=table["slope"]
    )
    held = "95% intervals"
    if "sampled" in result.attrs:  # a stored result may lack it
        tested = (table["reason"] == "").any()
        held = f"95% over {result.attrs['sampled']}" if tested else f"No test: {table['reason'][0]}"
    return forest(
        table,
        "slope (ms per SD); below 0 is faster",
        "\n".join([titled(result, "Slopes"), *wrap(held, _TITLE_COLUMNS)]),
        reference=0,
        size=size,
    )


def power(result: xr.Dataset, effect: float, *, size: tuple[int, int] = (360, 260)) -> hv.Overlay:
    """The result of `posner.power` for one effect size, with a curve for each number of images."""
    table = pd.DataFrame(result["power"].sel(effect=effect).to_pandas())
    across = limits(table.index)
    drawn = [lines(hv.Curve((across, [0.8, 0.8])), GREY, 1.5, dashed=True)]
    for (images, own), colour in zip(table.items(), cycle(PALETTE), strict=False):
        points = hv.Points((own.index, own), ["observers", "power"])
        drawn += [
            lines(hv.Curve((own.index, own), label=f"{images} images"), colour),
            dots(points, colour),
        ]
    title = titled(result, f"Power for {effect:g} ms per SD")
    return framed(
        drawn,
        title,
        size,
        xlim=across,
        ylim=(0, 1.03),
        xlabel="observers",
        ylabel="power",
        legend="right",
    )
