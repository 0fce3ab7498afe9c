import pytest


@pytest.fixture
def settle():
    """Wait for a dashboard's background work, and check that it shows no error."""

    def wait(board):
        while board.worker and board.worker.is_alive():
            board.worker.join()
        assert "gaze-error" not in board.status.value, board.status.value
        return board

    return wait


@pytest.fixture
def check_exports(settle):
    """Check that a dashboard exports its figure and table, and that its code runs."""

    def check(board, **variables):
        for suffix in ("svg", "csv"):
            board._offer(suffix)
            assert len(board._export.value) > 250
        exec("\n".join(["import workbench as wb", *board.code()]), variables)
        return variables

    return check
