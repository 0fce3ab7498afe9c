"""One look for every figure: through Bokeh on the screen, and through Matplotlib on paper."""

from os import PathLike
from pathlib import Path
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import holoviews.plotting.mpl
import matplotlib
import xarray as xr
from matplotlib.colors import to_hex

from workbench import schema

# Okabe and Ito's colours, which the common kinds of colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW = PALETTE = [
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#f0e442",
]
INK, GREY = "#22262b", "#9aa1a9"
_PIXELS_PER_INCH = 110
_is_enabled = False


def enable() -> None:
    """Let a notebook show figures and dashboards, without needing a network."""
    global _is_enabled
    hv.extension("bokeh", inline=True, logo=False)
    _is_enabled = True


def ensure_enabled() -> None:
    """Load the scripts with this cell's output, unless another cell does. They add 6 MB each time."""
    if not _is_enabled:
        hv.extension("bokeh", inline=True, logo=False)


def export(figure: hv.core.Dimensioned, path: str | PathLike[str], *, dpi: int = 300) -> None:
    """Write a figure as .png, .svg or .pdf. Needs no browser."""
    path = Path(path).expanduser()
    schema.check_choice("The suffix", path.suffix.lower(), (".png", ".svg", ".pdf"))
    path.parent.mkdir(parents=True, exist_ok=True)
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none"}
    with matplotlib.rc_context(settings):
        hv.render(figure, "matplotlib").savefig(path, dpi=dpi, bbox_inches="tight")


def styled(element: Any, screen: dict | None = None, paper: dict | None = None, **both: Any) -> Any:
    """Set options for both back ends: those that they share, and those that they name apart."""
    element = element.opts(backend="bokeh", **both, **screen or {})
    return element.opts(backend="matplotlib", **both, **paper or {})


def dots(
    element: Any, color: str, size: float = 6, *, edge: str = "white", alpha: float = 1
) -> Any:
    """Style points, with tooltips."""
    screen = {"size": size, "line_color": edge, "line_width": 0.7, "tools": ["hover"]}
    paper = {"s": size**2 * 0.6, "edgecolors": edge, "linewidth": 0.4}
    return styled(element, screen, paper, color=color, alpha=alpha)


def lines(
    element: Any, color: str, width: float = 2, *, dashed: bool = False, alpha: float = 1
) -> Any:
    """Style curves, paths and segments."""
    screen = {"line_width": width, "line_dash": "dashed" if dashed else "solid"}
    paper = {"linewidth": width * 0.7, "linestyle": "--" if dashed else "-"}
    return styled(element, screen, paper, color=color, alpha=alpha)


def framed(layers: list[Any], title: str, size: tuple[int, int], **options: Any) -> hv.Overlay:
    """Overlay layers in a frame of `size` screen pixels."""
    width, height = size
    # HoloViews would fill in braces, and Bokeh would typeset what follows $$.
    text = title.replace("{", "{{").replace("}", "}}").replace("$$", "$\u200b$")
    legend = options.pop("legend", None)
    screen = {"frame_width": width, "frame_height": height, "toolbar": "above", "hooks": [_tidy]}
    screen |= {"active_tools": [], "fontsize": {"title": "10pt", "labels": "9pt", "legend": "8pt"}}
    paper: dict[str, Any] = {
        "aspect": width / height,
        "fig_inches": max(size) / _PIXELS_PER_INCH / 0.77,
    }
    paper |= {"fontsize": {"title": 10, "labels": 9, "ticks": 8, "legend": 8}}
    if legend:
        screen["legend_position"] = paper["legend_position"] = legend
    screen["shared_axes"] = False
    if options.pop("pan", False):
        screen |= {"tools": ["xpan", "xwheel_zoom"], "active_tools": ["xpan"]}
    return styled(
        hv.Overlay(layers), screen, paper, title=text, show_legend=bool(legend), **options
    )


def _tidy(plot: Any, _: Any) -> None:
    figure = plot.state
    figure.toolbar.logo, figure.toolbar.autohide = None, True
    figure.axis.axis_label_text_font_style = "normal"
    for tool in figure.hover:
        tool.limit = 1
    figure.output_backend = "canvas"  # WebGL is slower to update, and some browsers lack it


def side_by_side(figures: list[Any], columns: int) -> hv.Layout:
    """Arrange figures in rows."""
    paper = {"sublabel_format": "", "hspace": 0.45, "vspace": 0.3, "tight": False}
    return styled(hv.Layout(figures).cols(columns), {"shared_axes": False}, paper, title="")


def translucent(name: str, steps: int, opacity: tuple[float, float]) -> list[str]:
    """A colour map whose opacity runs from the first value to the second."""
    colours, (low, high) = matplotlib.colormaps[name].resampled(steps), opacity
    return [
        to_hex((*colours(k)[:3], low + (high - low) * (k / (steps - 1)) ** 0.5), keep_alpha=True)
        for k in range(steps)
    ]


def titled(source: xr.Dataset | xr.DataArray, title: str) -> str:
    """A title that says so if the data are simulated."""
    return f"{title} (simulated)" if source.attrs.get("simulated") else title
