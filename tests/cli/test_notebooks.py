from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from workbench.cli.notebooks import copy_notebooks, writable_or_scratch


def test_notebooks_are_never_copied_over_edits(tmp_path):
    copy_notebooks(tmp_path)
    mine = next(tmp_path.glob("*.ipynb"))
    mine.write_text("my answers")
    copy_notebooks(tmp_path)
    assert mine.read_text() == "my answers"


def test_jupyter_gets_a_temporary_folder_only_for_one_that_it_cannot_write(tmp_path):
    (tmp_path / "file").touch()
    assert writable_or_scratch(str(tmp_path / "new"), "runtime") == str(tmp_path / "new")
    elsewhere = Path(writable_or_scratch(str(tmp_path / "file" / "new"), "runtime"))
    assert elsewhere.is_dir()
    assert not elsewhere.is_relative_to(tmp_path)


@pytest.mark.slow
def test_the_lab_needs_its_token(lab):
    (address, token), _ = lab
    assert b"densities.ipynb" in urlopen(f"{address}/api/contents?token={token}").read()
    with pytest.raises(HTTPError, match="403"):
        urlopen(f"{address}/api/contents")
