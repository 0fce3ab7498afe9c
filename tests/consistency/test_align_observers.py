import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.consistency.material import as_study, relabelled, with_offsets
from workbench.cli import main
from workbench.consistency.alignment.pulls import Points, sums_of


@pytest.fixture(scope="module")
def clean():
    return wb.simulate_study(30, 10, seed=1)


@pytest.fixture(scope="module")
def planted(clean):
    return with_offsets(clean, 0.5)


def bits(study):
    return float(wb.fit(study).log_likelihood.mean())


def distance(study, truth):
    """The mean in degrees between two studies' fixations, which are in the same order."""
    first, second = wb.to_table(study), wb.to_table(truth)
    return (np.hypot(first.x - second.x, first.y - second.y) / first.px_per_degree).mean()


def test_the_pulls_are_the_derivatives_of_a_plain_score():
    random = np.random.default_rng(0)
    position = random.normal(10, 1, (37, 2))
    person = np.sort(random.integers(4, size=37))
    points = Points(position, np.ones((37, 1)), person, person, np.array([0, 37]), np.arange(4))
    sums = sums_of(points, np.zeros((4, 1, 2)), 0.7, np.ones(1, bool))

    def score(shift):
        """Of the first person's fixations, when only they are moved."""
        apart = position[person == 0, None] + shift - position[person != 0]
        return np.log1p(np.exp(-(apart**2).sum(axis=2) / (2 * 0.7**2)).sum(axis=1)).sum()

    steps = 1e-3 * np.eye(2)
    slopes = [(score(step) - score(-step)) / 2e-3 for step in steps]
    bends = [(2 * score(0) - score(step) - score(-step)) / 1e-6 for step in steps]
    np.testing.assert_allclose(sums.pull[0, 0], slopes, rtol=1e-3)
    assert sums.curvature[0] == pytest.approx(np.mean(bends) * 4 / 3, rel=1e-3)


@pytest.mark.parametrize("correction", ["affine", "offset"])
def test_planted_offsets_are_recovered_and_removed(clean, planted, correction):
    study, offsets = planted
    aligned = wb.align_observers(study, correction=correction)
    found = wb.to_table(aligned).groupby("subject").first()
    assert np.hypot(*(found[["offset_x", "offset_y"]] - offsets).to_numpy().T).max() < 0.1
    np.testing.assert_allclose(found.estimated_error, 0.5, atol=0.1)
    assert distance(aligned, clean) < 0.07
    assert bits(aligned) > bits(study) + 0.1
    assert aligned.attrs["aligned"] == correction
    assert "Observers were aligned" in wb.report(wb.fit(aligned))


def test_an_error_that_grows_across_the_image_needs_the_affine_correction(clean):
    rows = wb.to_table(clean)
    gain = np.where(rows.subject < "sim06", 0.08, -0.08)
    study = as_study(rows.assign(x=rows.x + gain * (rows.x - 320)))
    offset_only = wb.align_observers(study, correction="offset")
    assert distance(wb.align_observers(study), clean) < 0.4 * distance(offset_only, clean)


def test_a_drift_is_removed_where_the_trials_order_is_known(clean):
    rows = wb.to_table(clean)
    number = rows.subject.str[3:].astype(int)
    trial = (rows.image.str[-2:].astype(int) * 7 + number * 3) % 30
    rows["y"] += np.where(number % 2, 1, -1) * (trial - 14.5) * 1.2
    in_order = wb.align_observers(as_study(rows.assign(trial=trial + 1)))
    assert distance(in_order, clean) < 0.4 * distance(wb.align_observers(as_study(rows)), clean)
    assert "slow drift" in wb.report(in_order)


def test_each_sitting_has_its_own_correction(clean, tmp_path):
    rows = wb.to_table(clean)
    day = rows.image.str[-2:].astype(int) % 2
    rows["x"] += 12 * np.where((day == 1) == (rows.subject < "sim06"), 1, -1)
    for (subject, number), own in rows.groupby([rows.subject, day]):
        own.assign(x=own.x.clip(0, 639)).to_csv(tmp_path / f"{subject}_{number}.csv", index=False)
    study = wb.read_fixations(tmp_path, forced_start="keep")
    assert distance(wb.align_observers(study), clean) < 0.12
    assert distance(wb.align_observers(study, sittings="subject"), clean) > 0.4


@pytest.mark.parametrize("seed", range(3))
def test_no_error_no_gain(planted, seed):
    for study in (wb.simulate_study(20, 8, seed=seed), relabelled(planted[0], seed)):
        assert bits(wb.align_observers(study)) == pytest.approx(bits(study), abs=0.005)


def test_no_fixation_helps_to_move_itself(planted):
    """All of one image's fixations are scattered but one observer's, whose shifts must stay."""
    rows = wb.to_table(planted[0])
    on_image = rows.image == "simulated-07"
    is_moved = on_image & (rows.subject != "sim03")
    scattered = rows.assign(x=rows.x.mask(is_moved, 639 - rows.x), y=rows.y.mask(is_moved, 99))
    before, after = (wb.to_table(wb.align_observers(as_study(one))) for one in (rows, scattered))
    shifts = ["shift_x", "shift_y"]
    pd.testing.assert_frame_equal(
        *(one.loc[on_image & ~is_moved, shifts] for one in (before, after)), check_exact=True
    )
    assert not before.loc[~on_image, shifts].equals(after.loc[~on_image, shifts])


def test_groups_and_the_images_order_do_not_matter(planted):
    study = planted[0]
    aligned = wb.align_observers(study)
    grouped = wb.align_observers(study.assign(group=study.subject.isin(["sim01", "sim02"])))
    assert grouped.x.equals(aligned.x)
    backwards = wb.align_observers(study.isel(image=slice(None, None, -1)))
    np.testing.assert_allclose(backwards.x.sel(image=study.image), aligned.x, atol=1e-3)


def test_a_fixation_at_the_edge_stays_and_all_can_be_undone(planted, tmp_path):
    rows = wb.to_table(planted[0])
    rows.loc[rows.order == 1, "x"] = 0.0
    study = as_study(rows)
    wb.save(wb.align_observers(study), tmp_path / "a.zarr")
    aligned = wb.load(tmp_path / "a.zarr")
    assert aligned.x.isnull().equals(study.x.isnull())
    assert float(aligned.x.min()) == 0
    assert aligned.attrs["unmoved"] == int((aligned.shift_x == 0).sum()) > 100
    undone = wb.align_observers(aligned, correction=None)
    np.testing.assert_allclose(
        undone[["x", "y"]].to_dataarray(), study[["x", "y"]].to_dataarray(), atol=1e-9
    )
    assert "aligned" not in undone.attrs
    assert wb.report(undone) == wb.report(study)
    np.testing.assert_allclose(wb.align_observers(aligned).x, aligned.x, atol=1e-3)


def test_a_clips_frames_share_a_fold():
    rows = wb.to_table(with_offsets(wb.simulate_study(12, 10), 0.7)[0])

    def shifts(table):
        return wb.to_table(
            wb.align_observers(wb.split_frames(as_study(table), fps=5), correction="offset")
        )

    before = shifts(rows)
    after = shifts(
        rows.assign(y=rows.y.mask((rows.image == "simulated-01") & (rows.order > 4), 240))
    )
    early = (before.video == "simulated-01") & (before.order <= 4)
    assert before.shift_x[early].abs().mean() > 3
    np.testing.assert_array_equal(before.shift_x[early], after.shift_x[early])


def test_lone_observers_and_empty_images_do_no_harm(planted):
    study = planted[0].compute()
    is_alone = (study.image == "simulated-01") & (study.subject == "sim01")
    study = study.assign(subject=study.subject.where(~is_alone, "visitor"))
    study = study.where(is_alone | (study.image > "simulated-02"))
    rows = wb.to_table(wb.align_observers(study)).set_index("subject")
    assert (rows.shift_x["visitor"] == 0).all()
    assert rows.offset_x["visitor"].isna().all()
    assert rows.drop("visitor").offset_se.notna().all()


def test_what_cannot_be_aligned_is_refused(clean):
    with pytest.raises(ValueError, match="needs three images"):
        wb.align_observers(clean.isel(image=[0, 1]))
    with pytest.raises(ValueError, match="Align the study"):
        wb.align_observers(wb.fit(clean))
    with pytest.raises(ValueError, match="sittings must be one of"):
        wb.align_observers(clean, sittings="day")


@pytest.mark.slow
def test_osies_ceiling_rises(osie):
    assert bits(wb.align_observers(osie)) > 3.068


def test_the_command_aligns_before_it_excludes_by_the_estimate(clean, tmp_path, capsys):
    rows = wb.to_table(clean)
    as_study(rows.assign(x=rows.x + 25 * (rows.subject == "sim04"))).pipe(
        wb.save, tmp_path / "s.zarr"
    )
    main(["fit", str(tmp_path / "s.zarr"), "--align", "--max-estimated-error", "0.6"])
    assert "1 with an estimated error over 0.6° (sim04)" in capsys.readouterr().out
