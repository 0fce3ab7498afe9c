import pytest

from tests.posner.material import cell_scores


@pytest.fixture(scope="session")
def scores():
    return cell_scores(300)
