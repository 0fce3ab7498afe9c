"""Model scores, and ceilings with a model. Run (deep extra): python -m benchmarks.models"""

import os
import resource
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

import workbench as wb
from benchmarks.report import duration, publish, seconds
from workbench.saliency import readout
from workbench.saliency.predict import CLASSIC


def score_rows(scores):
    means = wb.summarize(scores)["mean"].to_pandas().T.drop(columns=["loss", "information_gain"])
    return (
        means.map("{:.3f}".format).rename(columns={"log_likelihood": "bit/fixation"}).reset_index()
    )


def classic(study):
    scores = wb.score(study, wb.predict(study, wb.MODELS), ceiling=wb.fit(study))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    image = wb.stimulus(study, "1001.jpg").values
    times = {name: duration(seconds(lambda m=model: m(image))) for name, model in CLASSIC.items()}
    rows = score_rows(scores)
    publish("classic-models", rows.assign(time=rows.model.map(times)))
    publish(
        "score-memory",
        [{"Job": "700 images × 7 models, every metric", "Peak memory": f"{peak:.2f} GB"}],
    )


def ceilings(study, maps):
    paper = {"parameters": "per_image", "model": maps, "tilt": False}
    variants = {
        "fixed, global (baseline)": {"kernel": "fixed", "parameters": "global"},
        "default, without a model": {},
        "paper's recipe, tuned": paper | {"validation": "loso"},
        "paper's recipe, nested": paper,
        "default, not tilted": {"model": maps, "tilt": False},
        "default": {"model": maps},
    }
    fits = {name: wb.fit(study, **options) for name, options in variants.items()}
    bits = {name: float(fit.log_likelihood.mean()) for name, fit in fits.items()}
    return fits, bits


def with_readout(study, maps):
    fits, bits = ceilings(study, maps)
    base = bits["fixed, global (baseline)"]
    publish(
        "osie-ceilings",
        [
            {"Estimator": n, "bit/fixation": f"{b:.3f}", "Over the baseline": f"{b - base:+.3f}"}
            for n, b in bits.items()
        ],
    )
    scores = wb.score(study, {"readout": maps}, ceiling=fits["default"]).compute()
    publish("readout", score_rows(scores))

    models = wb.predict(
        study,
        {"readout": maps, "spectral_residual": "spectral_residual", "center_bias": "center_bias"},
    )
    gains = wb.score(study, models, metrics=["information_gain"]).information_gain.to_pandas().T
    rows = []
    for name, gain in gains.items():
        losses = [
            scores[key].to_series() - gain for key in ("ceiling_gain", "ceiling_gain_without_model")
        ]
        shared = losses[0].nlargest(35).index.intersection(losses[1].nlargest(35).index)
        rows.append(
            {
                "Model": name,
                "Rank correlation of the losses": f"{losses[0].corr(losses[1], 'spearman'):.3f}",
                "Worst 35 images in common": len(shared),
            }
        )
    publish("failure-overlap", rows)


def control(study, tokens):
    """Each third of the subjects, under readouts that were trained with and without them."""
    subjects, fold = np.unique(wb.to_table(study).subject), np.arange(len(tokens)) % 2
    thirds, bits = [study.subject.isin(subjects[n::3].tolist()) for n in range(3)], []
    for third in thirds:
        maps, _ = readout.train_on_features(study.where(~third), tokens, fold, readout.EPOCHS, 0)
        bits.append(wb.fit(study, model=maps, hold={"tilt": 0.5}).fixation_log_likelihood.compute())
    unseen = sum(part.where(third, 0) for part, third in zip(bits, thirds, strict=True))
    both = (
        xr.concat([(sum(bits) - unseen) / 2, unseen], "readout")
        .where(study.x.notnull())
        .mean("fixation")
    )
    scores = xr.Dataset({"log_likelihood": both, "n_fixations": study.x.count("fixation")})
    drop = wb.compare(scores.assign_coords(readout=["seen", "unseen"]), "unseen").squeeze()
    seen, unseen = both.mean("image").values
    row = {"Trained with the subject": f"{seen:.3f}", "Without": f"{unseen:.3f}"}
    publish(
        "subject-control",
        [
            row
            | {"Drop (95% interval)": f"{drop.difference:.4f} ({drop.low:.4f} to {drop.high:.4f})"}
        ],
    )


def search():
    study = wb.load_dataset("interiors-search")
    folder = Path(os.environ["WORKBENCH_DATA"], "interiors-search/MatlabCode/saliency")
    maps = {
        "DeepGaze II": wb.read_maps(study, folder / "deepgaze"),
        "SAM-ResNet": wb.read_maps(study, folder / "sam_resnet"),
    }
    rows = score_rows(wb.score(study, maps, ceiling=wb.fit(study)))
    bits = [float(wb.fit(study, model=one).log_likelihood.mean()) for one in maps.values()]
    publish("search-models", rows.assign(**{"ceiling with it": [f"{b:.3f}" for b in bits]}))


if __name__ == "__main__":
    osie = wb.load_dataset("osie")
    classic(osie)
    search()
    with tempfile.TemporaryDirectory() as folder:
        wb.save(wb.predict(osie, "readout"), f"{folder}/maps.zarr")
        with_readout(osie, wb.load(f"{folder}/maps.zarr"))
    control(osie, readout.extract_features(osie)[0])
