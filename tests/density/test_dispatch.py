import numpy as np

import workbench as wb
from workbench.density import dispatch
from workbench.density.compiled import loops
from workbench.density.folds import gather
from workbench.density.options import Settings
from workbench.density.solve import make_batch


def test_a_long_fit_does_not_need_the_cache(study, fit, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").write_text("not a folder")
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(dispatch, "LONG_JOB", 0)
    assert wb.fit(study).equals(fit)
    assert caplog.text.count("WORKBENCH_CACHE") == 1


def test_only_damaged_checkpoints_are_computed_again(study, tmp_path, monkeypatch):
    settings = Settings("adaptive", "per_image", "loso", ["uniform"], {})
    batch = make_batch(study, gather(study), settings)
    expected = loops.likelihoods(batch)
    computed = []
    call = dispatch._call
    monkeypatch.setattr(dispatch, "_call", lambda *given: computed.append(1) or call(*given))
    monkeypatch.setattr(dispatch, "_LEAST_TASK", 1000)
    dispatch.run(loops.likelihoods, batch, "Working", tmp_path)

    empty, cut, changed, *whole = tmp_path.iterdir()
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-30])
    content = bytearray(changed.read_bytes())
    content[content.index(b"NUMPY") + 130] ^= 1
    changed.write_bytes(content)
    computed.clear()
    found = dispatch.run(loops.likelihoods, batch, "Working", tmp_path)
    np.testing.assert_equal(vars(found), expected._asdict())
    assert whole
    assert len(computed) == 3
