from workbench.semantic.find_objects import merge_lists


def test_lists_are_merged():
    assert merge_lists(
        ["A dog, the ball and grass.", "1. dog\n2. tree", "This is a long sentence"]
    ) == ["dog", "ball", "grass", "tree"]
