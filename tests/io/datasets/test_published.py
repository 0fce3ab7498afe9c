import numpy as np
import pytest

import workbench as wb


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "images", "fixations", "subjects"),
    [
        ("eyecrowd", 500, 126_348, 16),
        ("nus-scene", 500, 43_894, 12),
        ("figrim", 630, 182_535, 67),
        ("interiors-search", 134, 47_383, 57),
    ],
)
def test_datasets_are_complete(data, name, images, fixations, subjects):
    study = wb.load_dataset(name)
    dropped = sum(count for key, count in study.attrs.items() if key.startswith("dropped"))
    rows = wb.to_table(study)
    assert (study.sizes["image"], len(rows) + dropped, rows.subject.nunique()) == (
        images,
        fixations,
        subjects,
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["figrim", "interiors-search"])
def test_a_forced_start_would_inflate_the_ceiling(data, name):
    default, kept = (wb.fit(wb.load_dataset(name, forced_start=rule)) for rule in (None, "keep"))
    assert (
        float(default.order.min()) == 2
        or (default.order == 1).sum() < 0.02 * (kept.order == 1).sum()
    )
    first = kept.fixation_log_likelihood.where(kept.order == 1).mean()
    assert first > default.log_likelihood.mean()


@pytest.mark.slow
def test_missed_targets_line_up_with_found_ones(data):
    study = wb.load_dataset("interiors-search", forced_start="keep")
    starts = (
        wb.to_table(study)
        .query("order == 1")
        .groupby(["image", "target_found"])
        .y.median()
        .unstack()
    )
    assert abs((starts[0] - starts[1]).median()) < 15


@pytest.mark.slow
def test_images_of_very_different_sizes(data):
    fit = wb.fit(wb.load_dataset("nus-scene"))
    ends = fit.isel(image=[int(fit.width.argmin("image")), int(fit.width.argmax("image"))])
    assert ends.width.values.tolist() == [225, 3888]
    assert float(ends.bandwidth[1] / ends.bandwidth[0]) > 8
    np.testing.assert_allclose(wb.densities(ends).sum(("y", "x")), 1, atol=1e-5)
    assert (wb.ioc(ends).auc > 0.7).all()
    assert "30" in fit.attrs["degrees"]
