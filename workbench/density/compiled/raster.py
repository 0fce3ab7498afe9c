"""Draw Gaussian kernels over a smooth background.

A kernel is a column times a row, and so is each row of a linearly interpolated grid. So

    picture = down.T @ across

which costs a few exponentials per kernel and axis, and then only multiplications.
"""

import math

import numpy as np

from workbench.density.compiled.kernels import LN2, make_sample, pilot_density
from workbench.density.compiled.layout import COUNT, X, Y
from workbench.runtime.compiling import compiled
from workbench.runtime.lanes import LANES, exp2, load, maximum, padded, splat, store

_NEGLIGIBLE = 2.0**-50  # of a kernel's peak, reached at 8.3 bandwidths
_FAR_AWAY = 1e9  # pixels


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
def factors(
    centres: np.ndarray,
    widths: np.ndarray,
    heights: np.ndarray,
    background: np.ndarray,
    size: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`down` at ys and `across` at xs: a row for each kernel, then for each row of the background."""
    count = len(widths)
    cells = len(background)
    down = _profiles(centres[:, Y].copy(), widths, ys, cells)
    across = _profiles(centres[:, X].copy(), widths, xs, cells)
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
