"""Learn SUN's statistics from OSIE's photographs (no fixations), into data/models/sun.npz.

Run with the bench extra, for scikit-learn: python scripts/learn_sun.py
"""

import numpy as np
from scipy.special import gammaln
from sklearn.decomposition import FastICA

import workbench as wb
from workbench.runtime.files import bundled
from workbench.saliency import sun


def generalised_gaussians(responses):
    """Each column's maximum-likelihood scale and shape."""
    shapes, sizes = np.arange(0.3, 1.6, 0.025)[:, None], np.abs(responses)
    scales = np.array([(s * (sizes**s).mean(axis=0)) ** (1 / s) for s in shapes.ravel().tolist()])
    best = (np.log(shapes / scales) - gammaln(1 / shapes) - 1 / shapes).argmax(axis=0)
    return scales[best, np.arange(len(best))], shapes[best, 0]


if __name__ == "__main__":
    study, random = wb.load_dataset("osie"), np.random.default_rng(0)
    dog, patches = [], []
    for name in study.image.values[::3]:
        image = wb.stimulus(study, name).values
        for samples, values in ((dog, sun.dog_responses(image)), (patches, sun.patches(image))):
            samples.append(random.choice(values[5:-5, 5:-5].reshape(-1, values.shape[2]), 300))
    dog, patches = np.vstack(dog), np.vstack(patches)

    ica = FastICA(
        patches.shape[1] - 1, max_iter=150, tol=1e-3, whiten_solver="eigh", random_state=0
    )
    filters = ica.fit(patches).components_.astype(np.float16)
    statistics = {"ica_filters": filters}
    for name, responses in (("dog", dog), ("ica", patches @ filters.astype(np.float32).T)):
        statistics[f"{name}_scale"], statistics[f"{name}_shape"] = generalised_gaussians(responses)
    np.savez_compressed(bundled("data") / "models" / "sun.npz", **statistics)
