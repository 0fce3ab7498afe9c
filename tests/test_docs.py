import re
from pathlib import Path

import pytest

import workbench as wb

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), {})
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http)([^)#]+)", text))
    assert not re.search(r"<!-- (?!end)[\w-]+ -->\n<!-- end", text), "a table of results is empty"


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    for module in (wb, wb.plots, wb.dashboards, wb.posner, wb.semantic, wb.following):
        assert [name for name in module.__all__ if not re.search(rf"[`.]{name}\b", text)] == []
