"""The six map metrics against pysaliency. Run: python -m benchmarks.peers_metrics"""

import warnings

import pysaliency

import workbench as wb
from benchmarks.peers_density import for_pysaliency
from benchmarks.report import publish, race, seconds

IMAGES = 40

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    study = wb.load_dataset("osie").isel(image=slice(IMAGES))
    maps = wb.predict(study, "spectral_residual").compute()
    stimuli, fixations = for_pysaliency(study)

    class Stored(pysaliency.SaliencyMapModel):
        def _saliency_map(self, stimulus):
            number = stimuli.stimulus_ids.index(pysaliency.datasets.get_image_hash(stimulus))
            return maps.values[number].astype(float)

    model = Stored()  # it caches the maps, so their hashing is not timed

    def theirs():
        empirical = pysaliency.FixationMap(stimuli, fixations, kernel_size=24)
        model.AUC_per_image(stimuli, fixations)
        model.AUC_per_image(stimuli, fixations, nonfixations="shuffled")
        model.NSSs(stimuli, fixations)
        model.CCs(stimuli, empirical)
        model.SIMs(stimuli, empirical)
        model.image_based_kl_divergences(stimuli, empirical)

    def ours():
        wb.score(study, maps, metrics=["auc", "sauc", "nss", "cc", "sim", "kl"]).compute()

    task = "AUC, sAUC, NSS, CC, SIM and KL of an 800×600 map"
    publish(
        "peers-metrics",
        [race(task, "pysaliency", seconds(theirs, 1) / IMAGES, seconds(ours) / IMAGES)],
    )
