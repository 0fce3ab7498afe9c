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
