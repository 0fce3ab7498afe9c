"""Every public function says what it takes and returns, and shows an example that runs."""

import doctest
import inspect
import re

import pytest

import workbench as wb

MODULES = [wb, wb.plots, wb.dashboards, wb.posner, wb.semantic, wb.following]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
    if callable(getattr(module, name))
}
each_public = pytest.mark.parametrize("public", PUBLIC.values(), ids=PUBLIC)


def section(text, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.M | re.S)
    return found[1] if found else ""


def test_the_package_stays_thin():
    assert len(PUBLIC) < 135


@each_public
def test_a_docstring_is_complete(public):
    text = inspect.getdoc(public)
    signature = inspect.signature(public)
    headings = re.findall(r"^\S.*", section(text, "Parameters"), re.M)
    assert set(re.findall(r"\w+", " ".join(headings))) == set(signature.parameters)
    if not inspect.isclass(public) and signature.return_annotation not in (None, "None"):
        assert section(text, "Returns")
    assert ">>>" in section(text, "Examples")


@pytest.mark.slow
@each_public
def test_an_example_runs(public, tmp_path, monkeypatch):
    """Examples take ``import workbench as wb`` for granted, and may write into their folder."""
    text = inspect.getdoc(public)
    if "deep extra" in section(text, "Examples") and not wb.has_deep():
        pytest.skip("needs the deep extra")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    example = doctest.DocTestParser().get_doctest(text, {"wb": wb}, public.__name__, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0
