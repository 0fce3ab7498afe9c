import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import workbench as wb
from workbench.io.store.zstandard import is_whole_frame


def chunk_files(store):
    return sorted(p for p in store.rglob("*") if p.is_file() and p.name != "zarr.json")


def save_in_format(version, result, store):
    """Format 1 is format 2 without three entries of the mark."""
    wb.save(result, store)
    if version == 1:
        header = json.loads((store / "zarr.json").read_text())
        mark = header["attributes"]["workbench_store"]
        del mark["files"], mark["labels"], mark["coords"]
        mark["format"] = 1
        (store / "zarr.json").write_text(json.dumps(header))
    return store


def cut(file):
    file.write_bytes(file.read_bytes()[:-1])


def flip(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def assert_each_is_refused(store, files, damage):
    assert files
    for file in files:
        content = file.read_bytes()
        damage(file)
        with pytest.raises(ValueError, match="is damaged"):
            wb.load(store)
        file.write_bytes(content)


@pytest.mark.slow
@pytest.mark.parametrize("damage", [Path.unlink, cut, flip])
def test_damage_to_any_file_is_refused(study, tmp_path, damage):
    store = save_in_format(2, study.chunk(image=4), tmp_path / "a.zarr")
    assert_each_is_refused(store, chunk_files(store) + list(store.glob("*/zarr.json")), damage)
    xr.testing.assert_identical(wb.load(store), study)


@pytest.mark.slow
@pytest.mark.parametrize("damage", [Path.unlink, cut])
def test_damage_to_a_released_store_is_refused(tmp_path, damage):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    store = tmp_path / "fit.zarr"
    assert_each_is_refused(store, chunk_files(store) + list(store.glob("*/zarr.json")), damage)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("damage", [Path.unlink, cut])
def test_pictures_are_checked_at_load_and_when_read(fit, tmp_path, version, damage):
    store = save_in_format(version, wb.densities(fit).chunk(image=2), tmp_path / "a.zarr")
    loaded = wb.load(store)
    damage(store / "density/c/1/0/0")
    with pytest.raises(ValueError, match="is damaged"):
        wb.load(store)
    with pytest.raises(ValueError, match="is damaged"):
        loaded.compute()
    np.testing.assert_array_equal(loaded[:2], wb.densities(fit)[:2])


def test_a_changed_bit_in_a_picture_is_refused(fit, tmp_path):
    store = save_in_format(2, wb.densities(fit), tmp_path / "a.zarr")
    flip(store / "density/c/0/0/0")
    with pytest.raises(ValueError, match="density/c/0/0/0 has changed"):
        wb.load(store).compute()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    "x y order image width component bandwidth weight log_likelihood n_fixations alpha "
    "fixation_log_likelihood fold_weight".split(),
)
def test_format_1_misses_a_chunk_that_left_no_folder(fit, tmp_path, name):
    store = save_in_format(1, fit.chunk(image=4), tmp_path / "a.zarr")
    chunk = chunk_files(store / name)[0]
    chunk.unlink()
    if not any(chunk.parent.iterdir()):
        os.removedirs(chunk.parent)
    with pytest.raises(ValueError, match=rf"is damaged.*\b{name}\b"):
        wb.load(store)


def test_format_1_warns_of_a_study_without_subjects(study, tmp_path):
    store = save_in_format(1, study, tmp_path / "a.zarr")
    shutil.rmtree(store / "subject/c")
    with pytest.warns(UserWarning, match="names no subjects"):
        wb.load(store)


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_blank_chunks_are_not_damage(study, fit, tmp_path, version):
    first = study.image == study.image[0]
    gaze = wb.simulate_gaze().isel(trial=[0], sample=slice(50))
    for result in (
        fit.where(first).chunk(image=2),
        study.where(study.order > 99),
        study.assign(x=study.x.where(first)).chunk(image=2),
        study.assign(duration=study.duration.where(first)).chunk(image=1),
        study.isel(fixation=[0]),
        wb.fit(study.where(study.subject == "sim01")),
        wb.densities(fit).where(first).chunk(image=1),
        xr.concat([gaze, gaze], "trial"),
    ):
        loaded = wb.load(save_in_format(version, result, tmp_path / "a.zarr"))
        numbers = loaded if isinstance(loaded, xr.DataArray) else loaded.x
        expected = result if isinstance(result, xr.DataArray) else result.x
        np.testing.assert_array_equal(numbers, expected)


@pytest.mark.parametrize("size", [1, 300, 70_000, 3_000_000])
def test_frames_of_every_kind_of_block_are_whole(tmp_path, size):
    from numcodecs import Zstd

    random = np.random.default_rng(0)
    for content in (bytes(size), random.bytes(size), random.integers(4, size=size).tobytes()):
        for checksum in (False, True):
            (file := tmp_path / "chunk").write_bytes(Zstd(checksum=checksum).encode(content))
            assert is_whole_frame(file)
            cut(file)
            assert not is_whole_frame(file)


@pytest.mark.slow
def test_names_are_safe_on_every_system(study, tmp_path):
    names = ["RT", "rt", "rt_2", "X", "CON", "nul.txt", "a.", "a ", "a", "zarr.json", "..", ""]
    names += ["\u00e9", "e\u0301", "\u00c9", "desktop.ini", "__a", "a:b", "%41", "A", "ü" * 90]
    odd = study.assign({name: study.x + n for n, name in enumerate(names)})
    odd = odd.assign_coords({"Image": ("image", np.arange(6)), "my set": ("image", np.arange(6))})
    for _ in range(2):
        wb.save(odd, tmp_path / "a.zarr")
    xr.testing.assert_identical(wb.load(tmp_path / "a.zarr"), odd)
    folders = [path.name.lower() for path in (tmp_path / "a.zarr").iterdir() if path.is_dir()]
    assert len(set(folders)) == len(odd.variables)
    assert all(re.fullmatch(r"[\w%]([\w% ]{0,98}\w)?", name, re.ASCII) for name in folders)
    assert not {"con", "nul"} & set(folders)
    plain = xr.open_zarr(tmp_path / "a.zarr", consolidated=False)
    for name in ("x", "rt", "rt_2"):
        np.testing.assert_array_equal(plain[name], odd[name])


@pytest.mark.parametrize("version", [1, 2])
def test_clutter_never_blocks_a_save_but_a_users_file_does(study, tmp_path, version):
    store = tmp_path / "a.zarr"
    store.mkdir()
    (store / "desktop.ini").write_text("clutter")
    save_in_format(version, study, store)
    for folder in (store, store / "x", store / "x/c/0"):
        for name in ("desktop.ini", "Thumbs.db", ".DS_Store", "._zarr.json"):
            (folder / name).write_text("clutter")
        (folder / "notes.txt").write_text("mine")
        with pytest.raises(ValueError, match=r"also holds .*notes\.txt"):
            wb.save(study, store)
        xr.testing.assert_identical(wb.load(store), study)
        (folder / "notes.txt").unlink()
    wb.save(study, store)
    assert list(tmp_path.iterdir()) == [store]
