"""Draw Gaussian kernels over a smooth background.

A kernel is a column times a row, and so is each row of a linearly interpolated grid. So

    picture = down.T @ across

which costs a few exponentials per kernel and axis, and then only multiplications. A whole picture
is one compiled call, since threads that return to Python between small steps queue for its lock.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.kernels import LN2, make_sample, pilot_density
from workbench.density.compiled.layout import COUNT, TILT_WIDTHS, X, Y
from workbench.density.components import CENTER_BIAS, KDE, MODEL, UNIFORM
from workbench.runtime.compiling import compiled, reordered
from workbench.runtime.lanes import LANES, exp2, load, maximum, padded, splat, store

_NEGLIGIBLE = 2.0**-50  # of a kernel's peak, reached at 8.3 bandwidths
_FAR_AWAY = 1e9  # pixels


class Layers(NamedTuple):
    """What all of an image's densities are made of. Those that it lacks are empty."""

    centres: np.ndarray  # (fixation, 2)
    size: np.ndarray
    center_bias: np.ndarray
    model: np.ndarray  # summing to 1
    lift: np.ndarray
    tilt_terms: np.ndarray  # (fixation, term)


class Shapes(NamedTuple):
    """One density's weighted parts, over uniform."""

    centres: np.ndarray
    widths: np.ndarray
    heights: np.ndarray
    background: np.ndarray  # a coarse grid over the image
    size: np.ndarray
    model_height: float  # what the model is multiplied by
    model: np.ndarray
    lift: np.ndarray


@compiled
def shapes_of(
    layers: Layers, kept: np.ndarray, bandwidth: float, pilot_bandwidth: float, weight: np.ndarray
) -> Shapes:
    """Work out the kernels of the fixations numbered in `kept`, and add up the smooth components."""
    size = layers.size
    centres = np.empty((len(kept), 2), np.float32)
    for j in range(len(kept)):
        centres[j, X] = layers.centres[kept[j], X]
        centres[j, Y] = layers.centres[kept[j], Y]
    widths = kernel_widths(centres, size, bandwidth, pilot_bandwidth)
    mass = kernel_masses(centres, size, widths).sum()
    heights = np.empty(len(kept))
    for j in range(len(kept)):
        heights[j] = weight[KDE] * size[X] * size[Y] / (2 * math.pi * mass * widths[j] ** 2)
        if layers.lift.size:
            heights[j] /= _mean_lift(layers.tilt_terms[kept[j]], widths[j] / max(size[X], size[Y]))

    bias = layers.center_bias
    background = np.empty(bias.shape)
    for row in range(bias.shape[0]):
        for column in range(bias.shape[1]):
            background[row, column] = weight[UNIFORM] + weight[CENTER_BIAS] * bias[row, column]
    model = layers.model
    model_height = weight[MODEL] * model.size
    return Shapes(centres, widths, heights, background, size, model_height, model, layers.lift)


@compiled
def _mean_lift(terms: np.ndarray, width: float) -> float:
    """A kernel's m_j from its polynomial (see `density.tilt`), at a share of the longer side."""
    narrowest, widest = TILT_WIDTHS
    place = 2 * math.log(width / narrowest) / math.log(widest / narrowest) - 1
    place = min(max(place, -1.0), 1.0)
    log_mean = 0.0
    for term in terms:
        log_mean = log_mean * place + term
    return 2.0**log_mean


@compiled
def kernel_widths(
    centres: np.ndarray, size: np.ndarray, bandwidth: float, pilot_bandwidth: float
) -> np.ndarray:
    """Each kernel's own bandwidth. A NaN `pilot_bandwidth` means fixed kernels."""
    count = len(centres)
    widths = np.full(count, bandwidth)
    if math.isnan(pilot_bandwidth):
        return widths
    points = np.ones((count, COUNT + 1), np.float32)
    for j in range(count):
        points[j, X] = centres[j, X]
        points[j, Y] = centres[j, Y]
    sample = make_sample(points, np.array([0, count]), size, np.ones(1, np.bool_))
    pilot = pilot_density(sample, pilot_bandwidth)
    mean_log_pilot = 0.0
    for j in range(count):
        mean_log_pilot += math.log(pilot[j]) / count
    for j in range(count):
        widths[j] *= math.sqrt(math.exp(mean_log_pilot) / pilot[j])
    return widths


@compiled
def kernel_masses(centres: np.ndarray, size: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The part of each kernel that lies inside the image."""
    masses = np.ones(len(widths))
    for j in range(len(widths)):
        scale = 1 / (math.sqrt(2) * widths[j])
        for axis in (X, Y):
            before = centres[j, axis]
            after = size[axis] - before
            masses[j] *= 0.5 * (math.erf(before * scale) + math.erf(after * scale))
    return masses


@compiled
def profile_length(pixels: int) -> int:
    """How long a factor's rows must be for `multiply_out`, which reads two vectors at a time."""
    return (math.ceil(pixels / LANES) + 1) * LANES


@compiled
def _profiles(centres: np.ndarray, widths: np.ndarray, at: np.ndarray, spare: int) -> np.ndarray:
    """Gaussians of height 1 along one axis, with `spare` empty rows after them."""
    positions = np.full(padded(len(at)) + LANES, _FAR_AWAY, np.float32)
    for i in range(len(at)):
        positions[i] = at[i]
    profiles = np.zeros((len(centres) + spare, len(positions)), np.float32)
    for j in range(len(centres)):
        falloff = -0.5 / (LN2 * widths[j] ** 2)
        for i in range(0, len(at), LANES):
            offset = load(positions, i) - centres[j]
            store(profiles, (j, i), maximum(exp2(offset * offset * falloff) - _NEGLIGIBLE, 0.0))
    return profiles


@compiled
def _neighbours(position: float, length: float, cells: int) -> tuple[int, int, float]:
    """The two grid cells around a position, and the second one's share."""
    exact = min(max(position / length * cells - 0.5, 0.0), cells - 1.0)
    first = int(exact)
    return first, min(first + 1, cells - 1), exact - first


@compiled
def _factors(shapes: Shapes, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`down` at ys and `across` at xs: a row for each kernel, then for each row of the background."""
    centres, widths, heights, background, size = shapes[:5]
    count = len(widths)
    cells = len(background)
    down = _profiles(centres[:, Y], widths, ys, cells)
    across = _profiles(centres[:, X], widths, xs, cells)
    for j in range(count):
        for i in range(0, len(xs), LANES):
            store(across, (j, i), load(across, (j, i)) * heights[j])
    for i in range(len(ys)):
        above, below, share = _neighbours(ys[i], size[Y], cells)
        down[count + above, i] += 1 - share
        down[count + below, i] += share
    for i in range(len(xs)):
        left, right, share = _neighbours(xs[i], size[X], cells)
        for row in range(cells):
            value = background[row, left] * (1 - share) + background[row, right] * share
            across[count + row, i] = value
    return down, across


@compiled
def multiply_out(down: np.ndarray, across: np.ndarray, picture: np.ndarray, scale: float) -> None:
    """Write ``scale * down.T @ across`` into the picture, skipping the kernels far from a row."""
    height, width = picture.shape
    near = np.empty(len(down), np.uint64)
    band = np.empty((4, across.shape[1]), np.float32)
    for top in range(0, height, 4):
        count = 0
        for j in range(len(down)):
            if down[j, top] + down[j, top + 1] + down[j, top + 2] + down[j, top + 3] > 0:
                near[count] = j
                count += 1

        for left in range(0, width, 2 * LANES):
            # A tile of four rows (a to d) by two vectors (0 and 1) stays in registers.
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
            for k in range(count):
                j = near[k]
                first = load(across, (j, left))
                second = load(across, (j, left + LANES))
                a0 = a0 + first * down[j, top]
                b0 = b0 + first * down[j, top + 1]
                c0 = c0 + first * down[j, top + 2]
                d0 = d0 + first * down[j, top + 3]
                a1 = a1 + second * down[j, top]
                b1 = b1 + second * down[j, top + 1]
                c1 = c1 + second * down[j, top + 2]
                d1 = d1 + second * down[j, top + 3]
            for row, pair in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
                store(band, (row, left), pair[0] * scale)
                store(band, (row, left + LANES), pair[1] * scale)

        for row in range(min(4, height - top)):
            target = picture[top + row]
            source = band[row]
            for column in range(width):
                target[column] = source[column]


@compiled
def cell_centres(length: int, step: int) -> np.ndarray:
    """The centres of equal cells, at most `step` pixels long, that fill a side."""
    centres = np.empty(math.ceil(length / step))
    for i in range(len(centres)):
        centres[i] = (i + 0.5) * (length / len(centres))
    return centres


@compiled
def on_grid(shapes: Shapes, xs: np.ndarray, ys: np.ndarray, grid: np.ndarray) -> None:
    """Write the density over uniform at every combination of `ys` and `xs`."""
    down, across = _factors(shapes, xs, ys)
    lifted = len(shapes.widths) if shapes.lift.size else 0  # so many rows are drawn apart
    multiply_out(down[lifted:], across[lifted:], grid, 1.0)
    if lifted:
        kde = np.empty(grid.shape, np.float32)
        multiply_out(down[:lifted], across[:lifted], kde, 1.0)
        for row in range(len(ys)):
            lift = shapes.lift[int(ys[row])]
            for column in range(len(xs)):
                grid[row, column] += kde[row, column] * lift[np.uint32(xs[column])]
    if shapes.model_height:
        height = np.float32(shapes.model_height)
        for row in range(len(ys)):
            model = shapes.model[int(ys[row])]
            for column in range(len(xs)):
                grid[row, column] += height * model[np.uint32(xs[column])]


@compiled
def at_points(shapes: Shapes, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The density over uniform at each (x, y)."""
    down, across = _factors(shapes, x, y)
    kernels = len(shapes.widths)
    values = _paired_products(down[:kernels], across[:kernels], len(x))
    background = _paired_products(down[kernels:], across[kernels:], len(x))
    for i in range(len(x)):
        pixel = int(y[i]), int(x[i])
        if shapes.lift.size:
            values[i] *= shapes.lift[pixel]
        if shapes.model_height:
            values[i] += shapes.model_height * shapes.model[pixel]
        values[i] += background[i]
    return values


@compiled
def _paired_products(down: np.ndarray, across: np.ndarray, count: int) -> np.ndarray:
    """The start of the diagonal of ``down.T @ across``, in double precision."""
    sums = np.zeros(count)
    for j in range(len(down)):
        for i in range(count):
            sums[i] += np.float64(down[j, i]) * across[j, i]
    return sums


@compiled
def paint(
    layers: Layers,
    bandwidth: float,
    pilot_bandwidth: float,
    weight: np.ndarray,
    picture: np.ndarray,
) -> None:
    """Write the density of all the fixations at every pixel centre, so that it sums to 1."""
    height, width = picture.shape
    xs = cell_centres(width, np.int64(1))
    ys = cell_centres(height, np.int64(1))
    shapes = shapes_of(layers, np.arange(len(layers.centres)), bandwidth, pilot_bandwidth, weight)
    if layers.model.size:
        on_grid(shapes, xs, ys, picture)
        scale = np.float32(1 / _row_sums(picture).sum())
        for row in range(height):
            for column in range(width):
                picture[row, column] *= scale
    else:
        # The factors give the sum beforehand, which saves two passes over the picture.
        down, across = _factors(shapes, xs, ys)
        down_sums = _row_sums(down)
        across_sums = _row_sums(across)
        mass = 0.0
        for j in range(len(down)):
            mass += down_sums[j] * across_sums[j]
        multiply_out(down, across, picture, 1 / mass)


@reordered
def _row_sums(values: np.ndarray) -> np.ndarray:
    sums = np.empty(len(values))
    for row in range(len(values)):
        row_sum = 0.0
        for column in range(values.shape[1]):
            row_sum += values[row, column]
        sums[row] = row_sum
    return sums
