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


def with_interval(result, metric):
    low, high = result[f"{metric}_low"], result[f"{metric}_high"]
    return f"{result[metric]:.3f} ({low:.2f} to {high:.2f})"


def agreement(scenes):
    area = semantic.mask_area(scenes)
    ours = semantic.saliency(scenes)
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
            heading: with_interval(result, metric)
            for heading, metric in columns.items()
            if metric in result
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
    columns = ["mean", "low", "high"]
    table = wb.to_table(times[columns]).set_index("predictor")[columns].round().astype(int)
    publish(
        "semantic-dwell",
        table.assign(
            area=times.area_share.mean("image").to_series().map("{:.1%}".format)
        ).reset_index(),
    )


def stage_times(osie):
    two = osie.sel(image=["1013.jpg", "1202.jpg"])
    images = [wb.stimulus(two, name).values for name in two.image.values]
    describer = semantic.Describer()
    segmenter = semantic.Segmenter()
    embedder = semantic.Embedder()
    # A model loads on its first call, which is not timed.
    describer(images[:1], LIST_PROMPT, 1)
    segmenter(images[0], [])
    embedder([LIST_PROMPT])

    objects = two

    def timed(stage, **options):
        def run():
            nonlocal objects
            objects = stage(objects, **options)

        return once(run)

    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["WORKBENCH_CACHE"] = empty_cache
        times = {
            "List objects": once(lambda: describer(images, LIST_PROMPT, 3)),
            "Segment and clean up": timed(semantic.find_objects, names={}, segmenter=segmenter),
            "Inpaint": timed(semantic.remove_objects),
            "Describe": timed(semantic.describe, describer=describer),
            "Embed": timed(semantic.rate, embedder=embedder),
        }
    n_objects = int(objects.importance.count())
    column = f"Per image ({n_objects / len(images):g} objects)"
    rows = [{"Stage": name, column: duration(t / len(images))} for name, t in times.items()]
    publish("semantic-stages", rows)

    singly = once(lambda: [describer(images[:1], SCENE_PROMPT, 1) for _ in range(5)])
    together = times["Describe"] / (n_objects + len(images))
    row = race("Five descriptions of a picture", "one model call each", singly, together)
    publish("peers-semantic", [row])


if __name__ == "__main__":
    rated, fixations = wb.load_dataset("scene-understanding"), wb.load_dataset("osie")
    agreement(rated.isel(image=slice(80)))
    fixation_times(rated, fixations)
    stage_times(fixations)
