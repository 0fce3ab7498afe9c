"""After ordinary xarray operations, every analysis is right or says what to do."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import workbench as wb

REMEDY = re.compile(
    r"[Ff]it again|Select|Keep|Use |Pass |Give |Add |Replace|[Ss]et its|leave|join|Expected"
)
PINNED = {
    "hold": {"bandwidth": 9, "pilot_bandwidth": 12, "uniform": 0.1},
    "components": ["uniform"],
}
AREAS = {"left": (0, 0, 40, 60)}


@pytest.fixture(scope="module")
def small():
    study = wb.simulate_study(5, 5, 6, size=(80, 60), seed=3).compute()
    return study.assign(group=study.subject.isin(["sim01", "sim04"]))


def some(random, labels):
    return list(random.permutation(np.asarray(labels))[: random.integers(1, len(labels) + 1)])


def through_a_store(data, random, folder):
    path = folder / f"{random.integers(1e9)}.zarr"
    wb.save(data, path)
    return wb.load(path)


def rejoined(data, random, _):
    halves = [data.isel(image=slice(first, None, 2)) for first in (1, 0)]
    return xr.concat(halves, "image", join="outer")


def renamed_images(data, random, _):
    return data.assign_coords(image=[f"{label}+" for label in data.image.values])


def renamed_subjects(data, random, _):
    names = {f"sim0{n + 1}": f"sim0{new + 1}" for n, new in enumerate(random.permutation(5))}
    rename = np.vectorize(lambda name: names.get(name, name), otypes=[object])
    return data.assign(subject=data.subject.copy(data=rename(data.subject.values)))


# What leaves each image's data as it is, so that every analysis must go on working.
HARMLESS = {
    "sel": lambda d, r, _: d.sel(image=some(r, d.image)),
    "isel": lambda d, r, _: d.isel(image=some(r, range(d.sizes["image"]))),
    "sortby": lambda d, r, _: d.sortby("image", ascending=False),
    "transpose": lambda d, r, _: d.transpose(),
    "chunk": lambda d, r, _: d.chunk(image=2),
    "concat": rejoined,
    "rename images": renamed_images,
    "save and load": through_a_store,
}
OF_FIXATIONS = {
    "mask images": lambda d, r, _: d.where(d.image.isin(some(r, d.image))),
    "reverse slots": lambda d, r, _: d.isel(fixation=slice(None, None, -1)),
    "assign": lambda d, r, _: d.assign(long=d.duration > 250),
}
EDITS = {
    "where subject": lambda d, r, _: d.where(d.subject != "sim02"),
    "where order": lambda d, r, _: d.where(d.order > 1),
    "blank x": lambda d, r, _: d.assign(x=d.x.where(d.order < 5)),
    "blank y": lambda d, r, _: d.assign(y=d.y.where(d.order < 5)),
    "blank subject": lambda d, r, _: d.assign(subject=d.subject.where(d.order < 5)),
    "mirror": lambda d, r, _: d.assign(x=79.9 - d.x),
    "shift off": lambda d, r, _: d.assign(x=d.x - 30),
    "first slots": lambda d, r, _: d.isel(fixation=slice(20)),
    "one slot": lambda d, r, _: d.isel(fixation=0),
    "rename subjects": renamed_subjects,
    "merge subjects": lambda d, r, _: d.assign(
        subject=d.subject.where(d.subject != "sim02", "sim03")
    ),
    "resize": lambda d, r, _: d.assign_coords(width=d.width + 20),
}
OF_FITS = {
    "some folds": lambda d, r, _: d.isel(fold=slice(3)),
    "reverse folds": lambda d, r, _: d.isel(fold=slice(None, None, -1)),
    "one component": lambda d, r, _: d.isel(component=[0]),
    "reverse components": lambda d, r, _: d.isel(component=slice(None, None, -1)),
    "drop": lambda d, r, _: d.drop_vars(
        r.choice(["bandwidth", "fold_weight", "fixation_log_likelihood"]), errors="ignore"
    ),
}
OF_MAPS = {
    "exp": lambda m, r, _: np.exp(m.clip(None, 0)) if m.min() < 0 else m,
    "crop": lambda m, r, _: m.isel(x=slice(40), y=slice(30)),
    "blank": lambda m, r, _: m.where((m.x < 40) & (m.y < 30)),
    "flip": lambda m, r, _: m.sortby("y", ascending=False),
}


def chain(data, operations, seed, folder):
    """Apply one to four operations at random. Also returns their names."""
    random = np.random.default_rng(seed)
    applied = []
    for name in random.choice(list(operations), random.integers(1, 5)):
        try:
            data = operations[name](data, random, folder)
        except ValueError, AttributeError:  # xarray's refusal, as of a dimension that is gone
            continue
        applied.append(str(name))
    return data, applied


def original_label(label):
    return label.rstrip("+")


def right_or_refused(analyse, expect, must_work, applied):
    try:
        found = analyse()
    except ValueError as error:
        assert not must_work, f"{applied} should be harmless: {error}"
        assert REMEDY.search(str(error)), f"{applied}: {error}"
        return
    np.testing.assert_allclose(found, expect(), rtol=2e-4, atol=1e-6, err_msg=str(applied))


def afresh(data):
    """The same fixations in a new study, made without any of the edited Dataset's structure."""
    rows = (
        data[["x", "y", "subject", "trial", "duration", "order"]]
        .compute()
        .to_dataframe()
        .reset_index()
    )
    rows = rows.dropna(subset="x")[
        ["image", "subject", "x", "y", "trial", "duration", "order", "width", "height"]
    ]
    return wb.read_fixations(rows, forced_start="keep").reindex(image=data.image.values)


def by_image(values, data):
    """The values for the images that still have fixations."""
    labels = data.image.values[data.x.notnull().any("fixation").values]
    return values.sel(image=labels).transpose("image", ...).values


def only_viewed(data):
    return data.isel(image=data.x.notnull().any("fixation").values)


@pytest.mark.parametrize("seed", range(40))
def test_an_edited_study_gives_what_its_fixations_give(small, seed, tmp_path):
    study, applied = chain(small, HARMLESS | OF_FIXATIONS | EDITS, seed, tmp_path)
    analyses = [
        lambda s: wb.fit(s, **PINNED).log_likelihood,
        lambda s: wb.ioc(wb.fit(s, **PINNED), metrics="nss").nss,
        lambda s: wb.areas_of_interest(s, AREAS).fixation_count.sum("subject"),
    ]
    for analyse in analyses:
        right_or_refused(
            lambda: by_image(analyse(study), study),  # noqa: B023
            lambda: by_image(analyse(afresh(only_viewed(study))), study),  # noqa: B023
            not set(applied) & set(EDITS),
            applied,
        )


@pytest.fixture(scope="module", params=["default", "plain", "model"])
def fitted(request, small):
    options = {
        "default": {},
        "plain": {"components": ["uniform"], "validation": "lofo"},
        "model": {"model": wb.true_densities(small).compute(), "hold": {"tilt": 0.5}},
    }
    return wb.fit(small, **options[request.param]).compute()


@pytest.mark.parametrize("seed", range(24))
def test_an_edited_fit_gives_its_old_results_only_for_its_old_data(fitted, seed, tmp_path):
    seed += 100 * fitted.sizes["component"]
    fit, applied = chain(fitted, HARMLESS | OF_FIXATIONS | EDITS | OF_FITS, seed, tmp_path)
    harmless = set(applied) <= {*HARMLESS, *OF_FIXATIONS, "reverse folds", "reverse components"}

    def of_original(analyse):
        labels = [original_label(label) for label in only_viewed(fit).image.values]
        places = [
            np.sort(d.x.transpose("image", ...).fillna(-1))
            for d in (only_viewed(fit), fitted.sel(image=labels))
        ]
        np.testing.assert_array_equal(*places, err_msg=f"{applied} went unnoticed")
        return analyse(fitted).sel(image=labels).transpose("image", ...).values

    flat = xr.DataArray(np.arange(60 * 80.0).reshape(60, 80), dims=("y", "x"))
    analyses = [
        lambda f: wb.ioc(f).drop_vars("n_fixations").to_dataarray(),
        lambda f: wb.densities(f).max(("y", "x")),
        lambda f: wb.areas_of_interest(f, AREAS).density_mass,
        lambda f: wb.to_table(f).set_index("image").log_likelihood.to_xarray(),
        lambda f: (
            wb.score(
                f,
                flat.expand_dims(image=f.image).assign_attrs(kind="density"),
                metrics="nss",
                ceiling=f,
            ).ceiling_gain
        ),
    ]
    for analyse in analyses:
        right_or_refused(
            lambda: by_image(analyse(fit), fit),  # noqa: B023
            lambda: of_original(analyse),  # noqa: B023
            harmless,
            applied,
        )
    right_or_refused(
        lambda: wb.summarize(fit)["mean"].sel(metric="log_likelihood"),
        lambda: of_original(lambda f: f.log_likelihood).mean(),
        harmless,
        applied,
    )


@pytest.mark.parametrize("seed", range(30))
def test_edited_maps_score_as_before_or_are_refused(small, seed, tmp_path):
    logs = np.log(wb.true_densities(small)).compute().assign_attrs(kind="log_density")
    maps, applied = chain(logs, HARMLESS | OF_MAPS, seed, tmp_path)
    labels = [original_label(label) for label in maps.image.values]
    study = small.sel(image=labels).assign_coords(image=maps.image.values)
    metrics = ["auc", "log_likelihood"]
    right_or_refused(
        lambda: wb.posner.cell_scores(maps),
        lambda: wb.posner.cell_scores(logs).sel(image=labels),
        set(applied) <= set(HARMLESS),
        applied,
    )
    right_or_refused(
        lambda: wb.score(study, maps, metrics=metrics)[metrics].to_dataarray(),
        lambda: wb.score(small, logs, metrics=metrics)[metrics].sel(image=labels).to_dataarray(),
        set(applied) <= set(HARMLESS),
        applied,
    )


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize("analyse", [wb.summarize, wb.ioc, wb.densities, wb.to_table])
def test_every_edit_of_a_fit_is_noticed(small, name, analyse):
    fit = wb.fit(small)
    edited = EDITS[name](fit, np.random.default_rng(0), None)
    if name == "rename subjects" and analyse in (wb.summarize, wb.to_table):
        assert analyse(edited).equals(analyse(fit))  # the scores hold under any names
        return
    with pytest.raises(ValueError, match=r"[Ff]it again|with a list"):
        analyse(edited)


def test_a_chart_of_an_edited_fit_is_refused(small):
    fit = wb.fit(wb.split_frames(small, fps=2))
    with pytest.raises(ValueError, match="fit again"):
        wb.plots.over_time(fit.assign(x=fit.x / 2))


def test_an_edited_fit_can_be_fitted_again(small):
    kept = small.subject.isin(["sim01", "sim02", "sim03"])
    xr.testing.assert_equal(
        wb.fit(wb.fit(small).where(kept)).log_likelihood, wb.fit(small.where(kept)).log_likelihood
    )


def test_subjects_can_be_renamed_together_with_their_folds(small):
    fit = wb.fit(small)
    anonymous = fit.assign(subject=fit.subject.str.replace("sim", "P"))
    with pytest.raises(ValueError, match="no fold for the subject 'P01'"):
        wb.densities(anonymous)
    anonymous = anonymous.assign_coords(fold=fit.fold.str.replace("sim", "P").values)
    xr.testing.assert_equal(wb.densities(anonymous), wb.densities(fit))


def test_changed_or_lost_parts_of_a_fit_are_noticed(small):
    fit = wb.fit(small, model=wb.true_densities(small), tilt=False)
    lofo = wb.fit(small, validation="lofo")
    for edited in (
        fit.sel(fold="sim01"),
        fit.sel(component="kde"),
        fit.assign(bandwidth=fit.bandwidth / 24),
        fit.where(fit.weight > 0.1),
        fit.drop_vars("center_bias"),
        fit.drop_vars("model_density"),
        fit.isel(row=slice(10)),
        lofo.drop_attrs(),
        xr.concat([wb.fit(small).isel(image=[0]), lofo.isel(image=[1])], "image"),
    ):
        with pytest.raises(ValueError, match=REMEDY):
            wb.ioc(edited)


def test_fits_with_different_mixtures_can_be_joined(small):
    model = wb.true_densities(small)
    fits = [wb.fit(small, components=()), wb.fit(small), wb.fit(small, model=model)]
    parts = [fit.isel(image=[n]) for n, fit in enumerate(fits)]
    joined = wb.ioc(xr.concat(parts, "image", join="outer"))
    xr.testing.assert_allclose(joined, xr.concat(map(wb.ioc, parts), "image"))


def test_models_joined_by_hand_keep_their_kinds_or_are_refused(small):
    density = wb.true_densities(small)
    plain = wb.predict(small, "spectral_residual")
    with pytest.raises(ValueError, match="joined under one kind"):
        wb.score(small, xr.concat([density, plain], pd.Index(["a", "b"], name="model")))
    stacks = [wb.predict(small, {"a": density}), wb.predict(small, {"b": plain})]
    xr.testing.assert_equal(
        wb.score(small, xr.concat(stacks, "model")), wb.score(small, {"a": density, "b": plain})
    )


def test_logits_from_a_function_are_a_log_density(small):
    ramp = np.indices((60, 80))[1] / 80

    def bits(offset):
        maps = wb.predict(small, lambda _: ramp + offset, kind="log_density")
        return wb.score(small, maps, metrics="log_likelihood").log_likelihood

    xr.testing.assert_allclose(bits(0), bits(-5), atol=1e-5)


@pytest.mark.parametrize("components", [("uniform", "center_bias"), ("uniform",)])
def test_one_baseline_serves_the_ceiling_and_the_models(study, components):
    fit = wb.fit(study, components=components)
    few = study.isel(image=slice(2))
    expected = wb.ioc(fit).information_gain[:2]
    for ceiling in (fit, fit.isel(image=slice(2))):
        scores = wb.score(few, wb.true_densities(few), ceiling=ceiling)
        np.testing.assert_allclose(scores.ceiling_gain, expected)
        np.testing.assert_allclose(scores.loss, fit.log_likelihood[:2] - scores.log_likelihood)
    np.testing.assert_allclose(wb.ioc(fit.isel(image=slice(2))).information_gain, expected)


@pytest.mark.parametrize(
    ("hold", "left"),
    [
        ({"bandwidth": 60, "tilt": 0.5}, {"bandwidth": 60}),
        (
            {"kde": 0.4, "uniform": 0.1, "center_bias": 0},
            {"kde": 0.8, "uniform": 0.2, "center_bias": 0},
        ),
    ],
)
def test_the_ceiling_without_its_model_keeps_every_other_setting(small, hold, left):
    bias = wb.fit(small.assign(x=79.9 - small.x)).center_bias
    model = wb.true_densities(small)
    fit = wb.fit(small, model=model, hold=hold, center_bias=bias)
    expected = wb.ioc(wb.fit(small, hold=left, center_bias=bias)).information_gain
    as_in_format_1 = fit.drop_vars("log_likelihood_without_model")
    for ceiling in (fit, fit.isel(image=[0, 1]), as_in_format_1):
        scores = wb.score(small.isel(image=[0, 1]), model, metrics="nss", ceiling=ceiling)
        np.testing.assert_allclose(scores.ceiling_gain_without_model, expected[:2], atol=1e-6)


def test_dropping_a_variable_never_changes_what_a_row_is(small):
    ragged = small.where(small.duration > 200)
    gaze = wb.simulate_gaze(small.isel(image=[0]))
    for result in (
        ragged,
        wb.fit(ragged),
        gaze,
        wb.semantic.simulate(small),
        wb.ioc(wb.fit(small), by="group"),
    ):
        rows = len(wb.to_table(result))
        for name in set(result.data_vars) - {"time"}:
            assert len(wb.to_table(result.drop_vars(name))) == rows, name
    with pytest.raises(ValueError, match="Keep time"):
        wb.to_table(gaze.drop_vars("time"))
    assert len(wb.to_table(small.assign(log_likelihood=small.x, bandwidth=small.y))) == 150


def test_small_results_are_in_memory(study, fit, tmp_path):
    results = [
        wb.ioc(fit),
        wb.ioc(fit, by="order"),
        wb.ioc_variants(study, ["baseline", "default"]),
        wb.score(study, wb.true_densities(study), ceiling=fit),
        wb.areas_of_interest(fit, AREAS),
        wb.summarize(fit),
    ]
    for result in results:
        wb.save(result, tmp_path / "a.zarr")
        for same in (result, wb.load(tmp_path / "a.zarr")):
            assert not same.chunks
            assert np.isfinite(next(iter(same.values())).median().item())
    assert fit.x.chunks and fit.bandwidth.chunks
