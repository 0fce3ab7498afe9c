import json
import shutil
import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import xarray as xr

import workbench as wb


def test_results_come_back_whole(study, fit, tmp_path):
    odd = study.assign({"speed deg/s": study.x * 2})
    for result in (odd, fit, fit.isel(image=0), wb.densities(fit), wb.summarize(fit)):
        wb.save(result, tmp_path / "a.zarr")
        xr.testing.assert_identical(wb.load(tmp_path / "a.zarr"), result)
    assert [path.name for path in tmp_path.iterdir()] == ["a.zarr"]


@pytest.mark.filterwarnings("ignore:.*overlap")
def test_longer_labels_survive_a_concat(study, tmp_path):
    wb.save(study, tmp_path / "a.zarr")
    rows = wb.to_table(study)[:20].assign(image="a much longer label", subject="a longer name")
    both = xr.concat([wb.load(tmp_path / "a.zarr"), wb.read_fixations(rows)], "image", join="outer")
    wb.save(both, tmp_path / "a.zarr")
    assert wb.to_table(wb.load(tmp_path / "a.zarr")).equals(wb.to_table(both))


def test_a_filtered_study_can_be_saved(study, tmp_path):
    wb.save(study.where(study.order > 3), tmp_path / "a.zarr")
    assert wb.to_table(wb.load(tmp_path / "a.zarr")).equals(
        wb.to_table(study.where(study.order > 3))
    )


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_store(study, tmp_path, failure):
    def fail(block):
        raise failure

    wb.save(study, tmp_path / "a.zarr")
    broken = study.assign(
        y=study.y.copy(data=da.map_blocks(fail, study.y.data, meta=np.empty((0, 0))))
    )
    with pytest.raises(type(failure)):
        wb.save(broken, tmp_path / "a.zarr")
    xr.testing.assert_identical(wb.load(tmp_path / "a.zarr"), study)


def test_an_interruption_between_the_renames_is_undone(study, fit, tmp_path, monkeypatch):
    wb.save(study, tmp_path / "a.zarr")
    rename = Path.rename

    def interrupted(path, target):
        if path.suffix == ".partial":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        wb.save(fit, tmp_path / "a.zarr")
    xr.testing.assert_identical(wb.load(tmp_path / "a.zarr"), study)


def test_save_replaces_only_our_stores(study, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "one.tex").write_text("mine")
    xr.Dataset({"a": ("b", [1])}).to_zarr(tmp_path / "theirs.zarr", consolidated=False)
    wb.save(study, tmp_path / "ours.zarr")
    (tmp_path / "ours.zarr" / "notes.txt").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for name in ("thesis", "thesis/one.tex", "theirs.zarr", "ours.zarr"):
        with pytest.raises(ValueError, match="another name"):
            wb.save(study, tmp_path / name)
    assert sorted(tmp_path.rglob("*")) == before


def test_pictures_never_come_from_a_replaced_store(fit, tmp_path):
    wb.save(wb.densities(fit), tmp_path / "a.zarr")
    loaded = wb.load(tmp_path / "a.zarr")
    wb.save(loaded[::-1], tmp_path / "a.zarr")
    np.testing.assert_array_equal(wb.load(tmp_path / "a.zarr")[::-1], wb.densities(fit))
    with pytest.raises(ValueError, match="Load it again"):
        loaded.compute()


def test_load_refuses_what_it_cannot_read(study, tmp_path):
    with pytest.raises(ValueError, match="no workbench store"):
        wb.load(tmp_path)
    wb.save(study, tmp_path / "a.zarr")
    header = json.loads((tmp_path / "a.zarr/zarr.json").read_text())
    header["attributes"]["workbench_store"]["format"] = 4
    (tmp_path / "a.zarr/zarr.json").write_text(json.dumps(header))
    with pytest.raises(ValueError, match=r"format 4.*Upgrade"):
        wb.load(tmp_path / "a.zarr")


def test_a_format_1_store_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    fit = wb.load(tmp_path / "fit.zarr")
    np.testing.assert_allclose(fit.log_likelihood, [2.276982, 2.967699], atol=1e-6)
    assert float(wb.densities(fit)[0].max()) == pytest.approx(0.0506989, rel=1e-4)
    assert (
        wb.to_table(fit, per="fixation").subject.tolist()
        == np.repeat(["sim01", "sim02", "sim03"], 4).tolist() * 2
    )
    # Stores hold these, so their definition must never change.
    assert fit.fixations_checksum.values.tolist() == [3883592318707047, 3312848740767826]
    with pytest.raises(ValueError, match="fit again"):
        wb.summarize(fit.assign(x=fit.x / 2))


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["while writing", "between the renames"])
def test_a_killed_save_leaves_the_old_store(study, tmp_path, moment):
    wb.save(study, tmp_path / "a.zarr")
    script = f"""
import os, pathlib, workbench as wb
maps = wb.true_densities(wb.simulate_study(2))
if {moment == "while writing"}:
    maps.data = maps.data.map_blocks(lambda _: os._exit(9), meta=maps.data)
rename = pathlib.Path.rename
pathlib.Path.rename = lambda path, to: os._exit(9) if path.suffix == ".partial" else rename(path, to)
wb.save(maps, "a.zarr")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    xr.testing.assert_identical(wb.load(tmp_path / "a.zarr"), study)
