import numpy as np
import pytest
from PIL import Image

import workbench as wb


@pytest.fixture(scope="module")
def objects(study):
    """A cup on a table, and only a quarter as important."""
    masks = np.zeros((1, 2, 150, 200), bool)
    masks[0, 0, 40:60, 50:70] = True
    masks[0, 1, 20:120, 20:180] = True
    two = wb.semantic.simulate(study.isel(image=[0])).isel(object=[0, 1])
    return two.assign(
        name=(("image", "object"), [["cup", "table"]]),
        importance=(("image", "object"), [[0.1, 0.4]]),
        mask=(("image", "object", "y", "x"), masks),
    )


def test_a_small_object_shows_on_a_large_one_and_is_outlined(objects):
    _, shading, outline = wb.plots.importance(objects, highlight="cup")
    assert [shading[60, 50], shading[150, 100], shading[5, 5]] == [64, 255, 0]
    assert outline.range("x") == (50, 70)
    assert outline.range("y") == (40, 60)


def test_the_scene_without_an_object_is_its_edited_picture(objects, tmp_path):
    files = [str(tmp_path / "cup.png"), str(tmp_path / "table.png")]
    for file, red in zip(files, (10, 200), strict=True):
        Image.new("RGB", (200, 150), (red, 0, 0)).save(file)
    edited = objects.assign(edited=(("image", "object"), [files]))
    assert set(wb.plots.without(edited, "simulated-01", "table").RGB.Stimulus["R"]) == {200}
    with pytest.raises(ValueError, match="one of 'cup', 'table'"):
        wb.plots.without(edited, "simulated-01", "chair")
