"""Learn SUN's statistics from OSIE's photographs (no fixations), into data/models/sun.npz.

Run with the bench extra, for scikit-learn: python scripts/learn_sun.py
"""

import numpy as np
from scipy.special import gammaln
from sklearn.decomposition import FastICA

import workbench as wb
from workbench.runtime.files import bundled
from workbench.saliency import sun

SHAPES = np.arange(0.3, 1.6, 0.025)  # the candidates
PLACES_PER_IMAGE = 300
MARGIN = sun.PATCH // 2  # nearer to the edge, a patch holds mirrored pixels


def generalised_gaussians(responses):
    """Each column's maximum-likelihood scale and shape.

    The density is shape / (2 scale Gamma(1 / shape)) exp(-|f / scale| ** shape). For a given shape,
    the best scale is (shape mean(|f| ** shape)) ** (1 / shape), and the mean log-likelihood is then
    log(shape / scale) - log Gamma(1 / shape) - 1 / shape, up to a constant.
    """
    magnitudes = np.abs(responses)
    scales = []
    log_likelihoods = []
    for shape in SHAPES.tolist():
        scale = (shape * (magnitudes**shape).mean(axis=0)) ** (1 / shape)
        scales.append(scale)
        log_likelihoods.append(np.log(shape / scale.astype(float)) - gammaln(1 / shape) - 1 / shape)
    best = np.argmax(log_likelihoods, axis=0)
    return np.array(scales)[best, np.arange(len(best))], SHAPES[best]


def at_random_places(values, random):
    """From (y, x, value) to (place, value)."""
    inner = values[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return random.choice(inner.reshape(-1, values.shape[2]), PLACES_PER_IMAGE)


if __name__ == "__main__":
    study = wb.load_dataset("osie")
    random = np.random.default_rng(0)
    dog = []
    patches = []
    for name in study.image.values[::3]:
        image = wb.stimulus(study, name).values
        dog.append(at_random_places(sun.dog_responses(image), random))
        patches.append(at_random_places(sun.patches(image), random))
    dog = np.vstack(dog)
    patches = np.vstack(patches)

    components = patches.shape[1] - 1  # a patch's mean was taken off
    ica = FastICA(components, max_iter=150, tol=1e-3, whiten_solver="eigh", random_state=0)
    filters = ica.fit(patches).components_.astype(np.float16)
    statistics = {"ica_filters": filters}
    for name, responses in (("dog", dog), ("ica", patches @ filters.astype(np.float32).T)):
        statistics[f"{name}_scale"], statistics[f"{name}_shape"] = generalised_gaussians(responses)
    np.savez_compressed(bundled("data") / "models" / "sun.npz", **statistics)
