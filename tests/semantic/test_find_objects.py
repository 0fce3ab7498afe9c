import numpy as np

from tests.semantic.stand_ins import box
from workbench import semantic
from workbench.semantic.find_objects import merge_lists


def test_lists_are_merged():
    assert merge_lists(
        ["A dog, the ball and grass.", "1. dog\n2. tree", "This is a long sentence"]
    ) == ["dog", "ball", "grass", "tree"]


def test_every_object_gets_a_name_of_its_own(study):
    def segmenter(image, names):
        return [("gate", box(0, 10)), ("gate 2", box(20, 40)), ("gate", box(50, 80))]

    one = study.isel(image=[0])
    objects = semantic.find_objects(one, names={}, segmenter=segmenter, cleaner=list)
    assert objects.name.values.tolist() == [["gate", "gate 2", "gate 3"]]
    np.testing.assert_array_equal(objects["mask"].sum(("y", "x")), [[1000, 2000, 3000]])
