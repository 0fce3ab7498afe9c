import nbformat
import pytest

from workbench.runtime import progress


def test_steps_share_the_progress_equally():
    def double(number):
        progress.report("waiting", progress.UNKNOWN)
        progress.report("working", 0.5)
        return 2 * number

    heard = []
    with progress.reporting(lambda *news: heard.append(news)):
        assert progress.in_steps(double, {"A": 1, "B": 2}) == [2, 4]
    progress.report("after the end", 1)
    assert heard == [
        ("A", 0),
        ("A: waiting", -1),
        ("A: working", 0.25),
        ("B", 0.5),
        ("B: waiting", -1),
        ("B: working", 0.75),
    ]


@pytest.mark.slow
def test_a_notebook_keeps_no_bar_and_no_widget_after_work_that_ends_early():
    nbclient = pytest.importorskip("nbclient")
    code = """from workbench.runtime import progress
with progress.reporting() as report:
    report("<b>Waiting", progress.UNKNOWN)"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    (output,) = nbclient.NotebookClient(notebook).execute().cells[0].outputs
    assert output["data"] == {"text/html": ""}
