import workbench as wb
from workbench.density.compiled import loops
from workbench.density.warm_up import warm_up


def test_fits_need_no_code_beyond_what_it_compiles(study):
    warm_up()
    wb.ladder(study.isel(image=[0, 1]))
    wb.fit(wb.split_frames(study.isel(image=[0]), fps=2))
    assert [len(loop.signatures) for loop in (loops._evaluate, loops._fit, loops._score)] == [1] * 3
