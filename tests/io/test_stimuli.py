import numpy as np
import pandas as pd
import pytest
from PIL import Image

import workbench as wb


def test_pictures_are_rgb_as_the_observer_saw_them(tmp_path):
    Image.new("L", (4, 2), 100).save(tmp_path / "grey.png")
    Image.new("RGB", (4, 2), (255, 0, 0)).convert("P").save(tmp_path / "palette.gif")
    Image.new("RGBA", (4, 2), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.fromarray(np.full((2, 4), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    study = wb.read_stimuli(tmp_path)
    corners = {name: wb.stimulus(study, name)[0, 0].values.tolist() for name in study.image.values}
    assert corners == {
        "clear.png": [255] * 3,
        "deep.png": [100] * 3,
        "grey.png": [100] * 3,
        "palette.gif": [255, 0, 0],
    }


@pytest.mark.parametrize("name", ["turned.JPG", "turned.tif", "turned.png"])
def test_exif_rotation_is_applied(tmp_path, name):
    exif = Image.Exif()
    exif[274] = 6
    picture = Image.new("RGB", (64, 32))
    picture.paste("white", (0, 0, 32, 32))
    picture.save(tmp_path / name, exif=exif)
    pixels = wb.stimulus(wb.read_stimuli(tmp_path), name).values
    assert pixels.shape == (64, 32, 3)
    assert pixels[:28].min() > 240 > 15 > pixels[36:].max()


def test_a_table_finds_its_pictures(tmp_path):
    (tmp_path / "cats").mkdir()
    for name, size in {"1.png": (30, 20), "cats/Tom.JPG": (40, 50), "unused.png": (5, 5)}.items():
        Image.new("RGB", size).save(tmp_path / name)
    (tmp_path / "._1.png").write_text("a Mac's resource fork")
    rows = pd.DataFrame({"image": [1, "C:\\lab\\tom.jpg"], "subject": "a", "x": 9, "y": 9})
    study = wb.read_fixations(rows, stimuli=tmp_path)
    assert study.width.to_series().to_dict() == {"1": 30, "C:\\lab\\tom.jpg": 40}
    with pytest.raises(ValueError, match="no file for 1 of the 2 images, such as '2'"):
        wb.read_fixations(rows.assign(image=[1, 2]), stimuli=tmp_path)
    Image.new("RGB", (9, 9)).save(tmp_path / "1.jpg")
    with pytest.raises(ValueError, match="could be"):
        wb.read_fixations(rows, stimuli=tmp_path)


def test_a_broken_picture_is_named(tmp_path):
    (tmp_path / "a.png").write_text("no picture")
    with pytest.raises(ValueError, match=r"a\.png"):
        wb.read_stimuli(tmp_path)
