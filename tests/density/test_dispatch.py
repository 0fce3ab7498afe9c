from functools import partial

import numpy as np

import workbench as wb
from workbench.density import resume


def test_a_long_fit_does_not_need_the_cache(study, fit, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").write_text("not a folder")
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(resume, "LONG_JOB", 0)
    assert wb.fit(study).equals(fit)
    assert caplog.text.count("WORKBENCH_CACHE") == 1


def test_only_damaged_checkpoints_are_computed_again(tmp_path):
    computed = []

    def work(number):
        computed.append(number)
        return [np.full(1000, number)]

    calls = [partial(work, number) for number in range(4)]
    resume.run_all(calls, "Working", tmp_path)
    empty, cut, changed, _ = tmp_path.iterdir()
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-30])
    content = changed.read_bytes()
    changed.write_bytes(content[:4000] + b"?" + content[4001:])
    computed.clear()
    results = resume.run_all(calls, "Working", tmp_path)
    np.testing.assert_array_equal(results, [[np.full(1000, number)] for number in range(4)])
    assert len(computed) == 3
