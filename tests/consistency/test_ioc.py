import numpy as np
import pytest
from scipy.stats import percentileofscore

import workbench as wb


def from_pictures(fit, pictures):
    """AUC and NSS of the first image from full-size pictures, by fold or pooled."""
    rows, scores = wb.to_table(fit.isel(image=0), per="fixation"), []
    for subject, own in rows.groupby("subject"):
        picture = (pictures.sel(fold=subject) if "fold" in pictures.dims else pictures)[0].values
        values = picture[own.y.astype(int), own.x.astype(int)]
        auc = percentileofscore(picture.ravel(), values, "mean") / 100
        scores += list(zip(auc, (values - picture.mean()) / picture.std(), strict=True))
    return np.mean(scores, axis=0)


@pytest.mark.parametrize("size", [(200, 150), (1500, 1100)])
@pytest.mark.parametrize("mixture", ["default", "uniform", "model"])
def test_auc_and_nss_match_full_size_pictures(size, mixture):
    study = wb.simulate_study(2, 5, 8, size=size)
    options = {"uniform": {"components": ["uniform"]}, "model": {"model": wb.true_densities(study)}}
    fit = wb.fit(study, **options.get(mixture, {}))
    for held_out, estimate in ((True, "folds"), (False, "pooled")):
        scores = wb.ioc(fit, held_out=held_out).isel(image=0)
        auc, nss = from_pictures(fit, wb.densities(fit.isel(image=[0]), estimate))
        assert float(scores.auc) == pytest.approx(auc, abs=5e-4)
        assert float(scores.nss) == pytest.approx(nss, rel=2e-3)


def test_information_gain_is_zero_for_the_centre_bias_itself(study):
    scores = wb.ioc(wb.fit(study, hold={"center_bias": 1}))
    np.testing.assert_allclose(scores.information_gain, 0, atol=1e-5)
    flat = wb.ioc(wb.fit(study, hold={"uniform": 1}))
    np.testing.assert_allclose(
        flat[["log_likelihood", "auc", "nss"]].to_dataarray().T, [[0, 0.5, 0]] * 6, atol=1e-6
    )


def test_scores_by_subject_and_window_are_plain_means(fit):
    rows = wb.to_table(fit, per="fixation")
    by_subject = wb.ioc(fit, by="subject").log_likelihood.to_series()
    np.testing.assert_allclose(
        by_subject, rows.groupby(["image", "subject"]).fixation_log_likelihood.mean()
    )
    early = wb.ioc(fit, by="onset", bins=[0, 600, 1200]).log_likelihood.sel(onset=600)
    np.testing.assert_allclose(
        early, rows.query("600 <= onset < 1200").groupby("image").fixation_log_likelihood.mean()
    )


def test_each_window_gets_its_own_fit(study):
    windows = wb.ioc_over_time(study, "order", [1, 4, 9], metrics="log_likelihood")
    np.testing.assert_allclose(
        windows.log_likelihood.sel(order=4), wb.fit(study.where(study.order >= 4)).log_likelihood
    )


def test_a_left_out_fixation_is_scored_as_a_subject_with_only_that_one():
    study = wb.simulate_study(2, 12, 1, size=(200, 150))
    options = {"parameters": "global", "hold": {"bandwidth": 9, "pilot_bandwidth": 20}}
    by_fixation, by_subject = (
        wb.ioc(wb.fit(study, validation=validation, **options)).to_dataarray()
        for validation in ("lofo", "loso")
    )
    np.testing.assert_allclose(by_fixation, by_subject, atol=1e-4)
