import numpy as np
import pytest

from tests.events import lund
from workbench.events import detectors
from workbench.events.spans import in_fixation, kappa


def test_idt_matches_a_plain_implementation():
    random = np.random.default_rng(0)
    x, y = np.cumsum(random.standard_t(2, (2, 1500)) * 0.02, axis=1)
    expected, first = [], 0
    while first + 25 <= 1500:
        end = first
        while end < 1500 and np.ptp(x[first : end + 1]) + np.ptp(y[first : end + 1]) <= 1:
            end += 1
        if end - first >= 25:
            expected.append([first, end - 1])
            first = end
        else:
            first += 1
    assert (
        detectors.dispersion_threshold(np.arange(1500) * 4.0, x, y, 1.0, 100.0).tolist() == expected
    )


@pytest.mark.parametrize(
    ("condition", "least"),
    [
        ("as recorded", 0.81),
        ("10% lost", 0.75),
        ("60 Hz", 0.6),
        ("infant-like: 0.3°, 20% lost, 120 Hz", 0.5),
    ],
)
@pytest.mark.slow
def test_agreement_with_lunds_coders(data, condition, least):
    traces, labels = zip(
        *(lund.degrade(*r, *lund.CONDITIONS[condition]) for r in lund.recordings(data)), strict=True
    )
    ours = np.concatenate(
        [in_fixation(t, detectors.adaptive(*t, detectors.Tuning(), 40.0)) for t in traces]
    )
    assert np.mean([kappa(ours, coder) for coder in np.hstack(labels)]) >= least


def test_the_papers_distances():
    assert detectors.distance(3.0, -4.0, 2.0, detectors.Window(1.0, 1.0, 1, 0.5, 0.25)) == 3
    assert detectors.distance(
        3.0, -4.0, 2.0, detectors.Window(1.0, 1.0, 2, 0.5, 0.25)
    ) == pytest.approx(9.5**0.5)
    gaussian = np.sqrt(0.5 * (1 - np.exp(-9 / 8)) / (2 * np.sqrt(2 * np.pi)))
    assert detectors.distance(
        3.0, 0.0, 0.0, detectors.Window(1.0, 1.0, 0, 0.5, 0.25, 2.0)
    ) == pytest.approx(gaussian)
