"""A strong saliency model that is never applied to an image that it was trained on."""

import tempfile
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.density import folds as fixation_folds
from workbench.io.pixels import read_pixels
from workbench.runtime import extras, progress
from workbench.runtime.files import bundled

EPOCHS = 10
_SAME_PICTURE = 32  # of a fingerprint's 256 bits may differ


def fingerprint(image: np.ndarray) -> np.ndarray:
    """256 bits of a picture's coarse gradients, which survive resizing and recompression."""
    grey = cv2.resize(image.mean(axis=2, dtype=np.float32), (17, 16), interpolation=cv2.INTER_AREA)
    return np.packbits(np.diff(grey) > 0.5)


def _full_size(log_density: np.ndarray, size: Sequence[int]) -> np.ndarray:
    values = cv2.resize(log_density, list(map(int, size)))
    return values - np.log(np.exp(values).sum(dtype=float)).astype(np.float32)


class Readout:
    """A trained readout, as a function from an image to a log density."""

    kind, __name__ = "log_density", "readout"

    def __init__(self, path: Path) -> None:
        self._networks, unseen = extras.deep("workbench.saliency.network").load(path)
        self._fold = np.repeat(np.arange(len(unseen)), list(map(len, unseen)))
        prints = bytes.fromhex("".join(map("".join, unseen)))
        self._prints = np.frombuffer(prints, np.uint8).reshape(len(self._fold), -1)

    def fold_for(self, image: np.ndarray) -> int | None:
        """The fold that left this picture out, if it is one of the training study's."""
        distances = np.bitwise_count(self._prints ^ fingerprint(image)).sum(axis=1)
        return int(self._fold[distances.argmin()]) if distances.min() <= _SAME_PICTURE else None

    def __call__(self, image: np.ndarray) -> np.ndarray:
        network, fold = extras.deep("workbench.saliency.network"), self.fold_for(image)
        chosen = self._networks if fold is None else [self._networks[fold]]
        return _full_size(network.log_density(chosen, network.features(image)), image.shape[1::-1])


def load_readout(path: str | PathLike[str] | None = None) -> Readout:
    """A model for `predict`, from weights that `train_readout` wrote; by default OSIE's.

    It recognises its training pictures by their content, and predicts each with the fold that left
    it out. A new picture gets the mean of all folds. Cropped or mirrored copies count as new.
    """
    return Readout(Path(path or bundled("data") / "models" / "readout-osie.safetensors"))


def train_readout(
    study: xr.Dataset,
    *,
    folds: int = 5,
    epochs: int = EPOCHS,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
) -> xr.DataArray:
    """Train a small readout on frozen DINOv2 features. Needs the deep extra.

    Parameters
    ----------
    study
        With pictures and fixations. A few hundred images give a good model.
    folds
        The images are split into this many parts, and each is predicted by a readout trained on the
        others. Copies of one picture, and the frames of one clip, stay together.
    epochs, seed
        Of the training.
    out
        A new .safetensors file for the weights, which `load_readout` opens.

    Returns
    -------
    Each image's held-out log density, over (image, y, x).
    """
    study = schema.require_study(study)
    if not 2 <= folds <= len(set(schema.clusters(study))) or epochs < 1:
        raise ValueError(
            f"folds must be from 2 to the number of images, and epochs at least 1; got {folds} "
            f"and {epochs}."
        )
    if out is not None and (Path(out).exists() or not Path(out).resolve().parent.is_dir()):
        raise ValueError(f"{out} exists already, or its folder does not. Choose another name.")
    with progress.reporting():
        tokens, prints = extract_features(study)
        fold = _assign_folds(study, prints, folds, seed)
        maps, networks = train_on_features(study, tokens, fold, epochs, seed)
    if out is not None:
        unseen = [
            [bits.tobytes().hex() for bits in prints[fold == n]] for n in range(len(networks))
        ]
        extras.deep("workbench.saliency.network").save(networks, unseen, Path(out))
    return maps


def extract_features(study: xr.Dataset) -> tuple[list[np.ndarray], np.ndarray]:
    """Each image's tokens (3 MB, so mapped from a temporary file), and its fingerprint."""
    network = extras.deep("workbench.saliency.network")
    shapes, prints, sizes = [], [], schema.image_sizes(study)
    with tempfile.TemporaryFile() as file, progress.reporting() as report:
        for n, location in enumerate(study["stimulus"].values):
            report("Extracting features", n / len(sizes))
            image = read_pixels(location, *sizes[n])
            tokens = network.features(image)
            file.write(tokens.tobytes())
            shapes.append(tokens.shape)
            prints.append(fingerprint(image))
        file.flush()
        parts = np.split(np.memmap(file, np.float16, "r+"), np.prod(shapes, axis=1).cumsum()[:-1])
    return list(map(np.reshape, parts, shapes)), np.array(prints)


def _assign_folds(study: xr.Dataset, prints: np.ndarray, folds: int, seed: int) -> np.ndarray:
    cluster = pd.factorize(schema.clusters(study))[0]
    if "video" not in study.coords:
        for n, bits in enumerate(prints):
            cluster[n] = cluster[
                np.argmax(np.bitwise_count(prints ^ bits).sum(axis=1) <= _SAME_PICTURE // 4)
            ]
    cluster = pd.factorize(cluster)[0]
    if not cluster.max():
        raise ValueError("All the pictures are alike, so none can be held out. Add other pictures.")
    return np.random.default_rng(seed).permutation(cluster.max() + 1)[cluster] % folds


def train_on_features(
    study: xr.Dataset, tokens: Sequence[np.ndarray], fold: np.ndarray, epochs: int, seed: int
) -> tuple[xr.DataArray, list[Any]]:
    """The held-out log densities, and each fold's network."""
    network = extras.deep("workbench.saliency.network")
    fixations, sizes = fixation_folds.gather(study), schema.image_sizes(study)
    runs = fixation_folds.by_image(fixations, len(sizes))
    targets = {
        n: network.fixation_shares(fixations.position[own] / sizes[n], tokens[n])
        for n, own in enumerate(runs)
        if own.stop > own.start
    }

    def train(number: int) -> Any:
        if not (used := [n for n in targets if fold[n] != number]):
            raise ValueError("A fold has no fixations to train on. Add images with fixations.")
        with progress.reporting() as report:
            examples = [tokens[n] for n in used], [targets[n] for n in used]
            return network.train(*examples, epochs, seed + number, partial(report, "Training"))

    networks = progress.in_steps(train, {f"Fold {n + 1}": n for n in range(fold.max() + 1)})
    makers = [
        partial(_full_size, network.log_density([networks[number]], own), size)
        for own, number, size in zip(tokens, fold, sizes, strict=True)
    ]
    return schema.maps_from(study, makers, "log_density", "readout"), networks
