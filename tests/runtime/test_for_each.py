from workbench.runtime import progress
from workbench.runtime.for_each import for_each


def test_it_maps_in_order_with_rising_and_few_reports():
    fractions = []
    with progress.reporting(lambda _, fraction: fractions.append(fraction)):
        sums = for_each(lambda a, b: a + b, range(1000), range(1000), stage="Adding")
    assert sums == list(range(0, 2000, 2))
    assert fractions == sorted(fractions)
    assert 50 <= len(fractions) <= 100
