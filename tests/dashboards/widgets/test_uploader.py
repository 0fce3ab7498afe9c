from pathlib import Path

import pytest

from workbench.dashboards.widgets.uploader import Uploader


def upload(into, files, size=0):
    """Send what the browser would. Gives the path that is reported, or else the problem."""
    done = []
    answers = []
    uploader = Uploader(into, done.append)
    uploader.layout.send = lambda message, _: answers.append(message)
    messages = [({"names": list(files), "bytes": size}, [])]
    for number, pieces in enumerate(files.values()):
        messages += [({"file": number}, [piece]) for piece in pieces]
    for message, buffers in [*messages, ({"end": True}, [])]:
        uploader._handle_custom_msg(message, buffers)
        if answers[-1]["problem"]:
            return answers[-1]["problem"]
    return Path(done[0])


def test_a_file_arrives_whole_and_never_replaces_an_earlier_one(tmp_path):
    first = upload(tmp_path, {"a.csv": [b"ab", b"cd"]})
    second = upload(tmp_path, {"a.csv": [b"new"]})
    assert (first.name, first.read_bytes(), second.read_bytes()) == ("a.csv", b"abcd", b"new")


def test_a_folder_keeps_its_name_and_layout(tmp_path):
    folder = upload(tmp_path, {"lab/p1/a.asc": [b"1"], "lab/empty.txt": []})
    assert folder.name == "lab"
    assert (folder / "p1" / "a.asc").read_bytes() == b"1"
    assert (folder / "empty.txt").exists()
    assert len(list(upload(tmp_path, {"a": [], "b": []}).iterdir())) == 2


@pytest.mark.parametrize("name", ["../a", "b\\..\\..\\a", "C:\\a", ""])
def test_a_name_that_leaves_the_folder_is_refused(tmp_path, name):
    assert "cannot be used" in upload(tmp_path / "uploads", {name: [b"x"]})
    assert not list(tmp_path.iterdir())


def test_more_than_the_disk_holds_is_refused_at_once(tmp_path):
    assert "no room" in upload(tmp_path, {"a": []}, size=10**18)
