"""The semantic pipeline against people. Run (deep extra, about 30 min): python -m benchmarks.semantic"""

import os
import tempfile

import workbench as wb
from benchmarks.report import duration, once, publish, race
from workbench import semantic
from workbench.semantic.describe import SCENE_PROMPT
from workbench.semantic.find_objects import LIST_PROMPT


def published(scenes, name):
    return scenes.assign(importance=scenes.predicted.sel(predictor=name, drop=True))


def agreement(scenes):
    area, ours = semantic.mask_area(scenes), semantic.saliency(scenes)
    baselines = {"GBVS maximum": published(scenes, "GBVS maximum"), "mask area": area}
    predictors = (
        {name: published(scenes, name) for name in ("other people", "GPT-5.4")}
        | {"our local pipeline": ours}
        | baselines
    )
    columns = {
        "Top-object accuracy": "top_object_accuracy",
        "Tau": "kendall_tau",
        "Tau, area held constant": "partial_tau",
    }
    rows = []
    for name, predicted in predictors.items():
        result = semantic.agreement(scenes, predicted, control=None if predicted is area else area)
        cells = {
            k: "{:.3f} ({:.2f} to {:.2f})".format(
                *(result[v + end] for end in ("", "_low", "_high"))
            )
            for k, v in columns.items()
            if v in result
        }
        rows.append({"Predictor": name} | cells)
    publish("semantic-agreement", rows)
    publish("semantic-tests", wb.to_table(semantic.compare(scenes, ours, baselines)).round(3))


def fixation_times(scenes, osie):
    predictors = {"people": scenes} | {
        name: published(scenes, name) for name in ("GPT-5.4", "GBVS maximum")
    }
    predictors["our readout's maximum"] = semantic.from_maps(
        scenes, wb.predict(osie.sel(image=scenes.image), "readout")
    )
    times = semantic.fixation_time(osie, predictors).compute()
    table = wb.to_table(times[["mean", "low", "high"]]).set_index("predictor").round().astype(int)
    publish(
        "semantic-dwell",
        table.assign(
            area=times.area_share.mean("image").to_series().map("{:.1%}".format)
        ).reset_index(),
    )


def stage_times(osie):
    two, models = (
        osie.sel(image=["1013.jpg", "1202.jpg"]),
        (semantic.Describer(), semantic.Segmenter(), semantic.Embedder()),
    )
    describer, segmenter, embedder = models
    for model in models:
        _ = model._parts
    state = {}
    steps = {
        "Segment and clean up": lambda: semantic.find_objects(two, names={}, segmenter=segmenter),
        "Inpaint": lambda: semantic.remove_objects(state["result"]),
        "Describe": lambda: semantic.describe(state["result"], describer=describer),
        "Embed": lambda: semantic.rate(state["result"], embedder=embedder),
    }
    images = [wb.stimulus(two, name).values for name in two.image.values]
    times = {"List objects": once(lambda: describer(images, LIST_PROMPT, 3))}
    with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_CACHE"]:
        times |= {
            name: once(lambda step=step: state.update(result=step()))
            for name, step in steps.items()
        }
    count = int(state["result"].importance.count())
    publish(
        "semantic-stages",
        [
            {"Stage": name, f"Per image ({count / 2:g} objects)": duration(t / 2)}
            for name, t in times.items()
        ],
    )
    singly = once(lambda: [describer(images[:1], SCENE_PROMPT, 1) for _ in range(5)])
    publish(
        "peers-semantic",
        [
            race(
                "Five descriptions of a picture",
                "one model call each",
                singly,
                times["Describe"] / (count + 2),
            )
        ],
    )


if __name__ == "__main__":
    rated, fixations = wb.load_dataset("scene-understanding"), wb.load_dataset("osie")
    agreement(rated.isel(image=slice(80)))
    fixation_times(rated, fixations)
    stage_times(fixations)
