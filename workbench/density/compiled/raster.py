"""Evaluate one fitted mixture on a grid. Knows no xarray.

Kernels, centre bias and uniform density are all sums of products of a column and a row, so a
picture costs a few exponentials per kernel and axis, and then only multiplications.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.kernels import COUNT, LN2, X, Y, make_sample, pilot_density
from workbench.density.tilt import rescaling
from workbench.runtime.compiling import compiled
from workbench.runtime.lanes import LANES, exp2, load, maximum, padded, splat, store

_NEGLIGIBLE = 2.0**-50  # of a kernel's peak, reached at 8.3 bandwidths


class Density(NamedTuple):
    """A mixture with its training fixations, leaving the model component to the caller."""

    points: np.ndarray  # float32 rows X and Y, then the coefficients of a tilt if there is one
    bandwidth: float
    pilot_bandwidth: float  # NaN for fixed kernels
    weight: np.ndarray  # in the order of COMPONENTS
    center_bias: np.ndarray
    size: np.ndarray  # width and height, as floats


class Guide(NamedTuple):
    """A saliency model's part in a mixture, at the same places as the result."""

    density: np.ndarray  # summing to 1 over the image's pixels
    lift: np.ndarray | None  # what tilted kernels are multiplied by

    def at(self, rows: np.ndarray, columns: np.ndarray) -> "Guide":
        """The values at some pixels."""
        lift = None if self.lift is None else self.lift[rows, columns]
        return Guide(self.density[rows, columns], lift)


@compiled
def kernel_widths(density: Density) -> np.ndarray:
    """Each training fixation's bandwidth."""
    count = density.points.shape[1]
    widths = np.full(count, density.bandwidth)
    if not math.isnan(density.pilot_bandwidth):
        rows = np.ones((COUNT + 1, count), np.float32)
        for j in range(count):
            rows[X, j], rows[Y, j] = density.points[X, j], density.points[Y, j]
        sample = make_sample(rows, np.array([0, count]), density.size, np.ones(1, np.bool_))
        pilot, level = pilot_density(sample, density.pilot_bandwidth), 0.0
        for j in range(count):
            level += math.log(pilot[j]) / count
        for j in range(count):
            widths[j] *= math.sqrt(math.exp(level) / pilot[j])
    return widths


@compiled
def kernel_masses(density: Density, widths: np.ndarray) -> np.ndarray:
    """The part of each kernel that lies inside the image."""
    masses = np.ones(len(widths))
    for j in range(len(widths)):
        for axis in (X, Y):
            position, scale = density.points[axis, j], 1 / (math.sqrt(2) * widths[j])
            beyond = density.size[axis] - position
            masses[j] *= 0.5 * (math.erf(position * scale) + math.erf(beyond * scale))
    return masses


@compiled
def _profiles(centres: np.ndarray, widths: np.ndarray, at: np.ndarray, spare: int) -> np.ndarray:
    """Gaussians of height 1 along one axis, with `spare` empty rows after them."""
    positions = np.full(padded(len(at)) + LANES, 1e9, np.float32)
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
def _cell(position: float, length: float, cells: int) -> tuple[int, int, float]:
    """The two grid cells around a position, and the second one's share."""
    exact = min(max(position / length * cells - 0.5, 0.0), cells - 1.0)
    return int(exact), min(int(exact) + 1, cells - 1), exact - int(exact)


@compiled
def factors(
    density: Density, widths: np.ndarray, heights: np.ndarray, xs: np.ndarray, ys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows `down` and `across` whose products add up to the density over uniform at (ys, xs)."""
    count, cells = len(widths), len(density.center_bias)
    down = _profiles(density.points[Y], widths, ys, cells)
    across = _profiles(density.points[X], widths, xs, cells)
    for j in range(count):
        for i in range(0, len(xs), LANES):
            store(across, (j, i), load(across, (j, i)) * heights[j])
    for i in range(len(ys)):
        above, below, share = _cell(ys[i], density.size[Y], cells)
        down[count + above, i] += 1 - share
        down[count + below, i] += share
    for i in range(len(xs)):
        left, right, share = _cell(xs[i], density.size[X], cells)
        for row in range(cells):
            bias = density.center_bias[row, left] * (1 - share)
            bias += density.center_bias[row, right] * share
            across[count + row, i] = density.weight[1] + density.weight[2] * bias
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
            near[count] = j
            count += down[j, top] + down[j, top + 1] + down[j, top + 2] + down[j, top + 3] > 0
        for left in range(0, width, 2 * LANES):
            # Four rows by two vectors stay in registers.
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
            for k in range(count):
                j = near[k]
                first, second = load(across, (j, left)), load(across, (j, left + LANES))
                a, b, c, d = down[j, top], down[j, top + 1], down[j, top + 2], down[j, top + 3]
                a0, b0, c0, d0 = a0 + first * a, b0 + first * b, c0 + first * c, d0 + first * d
                a1, b1, c1, d1 = a1 + second * a, b1 + second * b, c1 + second * c, d1 + second * d
            for row, pair in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
                store(band, (row, left), pair[0] * scale)
                store(band, (row, left + LANES), pair[1] * scale)
        for row in range(min(4, height - top)):
            target, source = picture[top + row], band[row]
            for column in range(width):
                target[column] = source[column]


def kernel_heights(density: Density, widths: np.ndarray) -> np.ndarray:
    """Each kernel's peak in the weighted mixture, over uniform."""
    mass = kernel_masses(density, widths).sum()
    heights = density.weight[0] * density.size.prod() / (2 * np.pi * mass * widths**2)
    if len(density.points) > 2:
        heights /= rescaling(density.points[2:], widths, density.size.max())
    return heights


def combine(
    down: np.ndarray,
    across: np.ndarray,
    kernels: int,
    guide: Guide | None,
    out: np.ndarray,
    scale: float = 1.0,
) -> np.ndarray:
    """Multiply out the factors, of which the first are `kernels` that a guide may tilt."""
    if guide is None or guide.lift is None:
        multiply_out(down, across, out, scale)
        return out
    tilted = np.empty(out.shape, np.float32)
    multiply_out(down[:kernels], across[:kernels], tilted, scale)
    multiply_out(down[kernels:], across[kernels:], out, scale)
    tilted *= guide.lift
    out += tilted
    return out


def paint(density: Density, picture: np.ndarray, guide: Guide | None = None) -> np.ndarray:
    """Write the density at every pixel centre, so that the picture sums to 1."""
    height, width = picture.shape
    widths = kernel_widths(density)
    xs, ys = np.arange(width) + 0.5, np.arange(height) + 0.5
    down, across = factors(density, widths, kernel_heights(density, widths), xs, ys)
    if guide is None:
        mass = (down.sum(axis=1, dtype=float) * across.sum(axis=1, dtype=float)).sum()
        return combine(down, across, len(widths), None, picture, 1 / mass)
    combine(down, across, len(widths), guide, picture, 1 / picture.size)
    picture += np.float32(density.weight[3]) * guide.density
    picture /= float(picture.sum(dtype=float))
    return picture
