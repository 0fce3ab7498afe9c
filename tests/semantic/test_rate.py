import pandas as pd
import pytest

from tests.semantic.stand_ins import box
from workbench import semantic
from workbench.semantic.simulate import count_words


def test_importance_is_the_mean_over_pairs(study):
    one = study.isel(image=[0])
    rows = [("", "a b"), ("", "a c"), ("it", "a b"), ("it", "d"), ("it", "c")]
    table = pd.DataFrame(rows, columns=["object", "description"]).assign(image="simulated-01")
    result = semantic.saliency(
        one, masks={"simulated-01": {"it": box(0, 9)}}, descriptions=table, embedder=count_words
    )
    assert result.importance.item() == pytest.approx(1 - (1 + 0.5 + 0.5**0.5) / 6)
