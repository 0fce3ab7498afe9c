import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import workbench as wb
from workbench.io.datasets import catalogue
from workbench.runtime import progress


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A tiny dataset in OSIE's layout on a local server; yields its folder and the requests."""
    root, requests = tmp_path / "server", []
    (root / "data/eye").mkdir(parents=True)
    (root / "data/stimuli").mkdir()
    viewing = {"fix_x": [10.0, 20], "fix_y": [30.0, 40], "fix_duration": [100, 200]}
    images = [
        {"img": name, "subjects": np.array([viewing] * 2, object)} for name in ("a.jpg", "b.jpg")
    ]
    savemat(root / "data/eye/fixations.mat", {"fixations": np.array(images, object)})
    for image in images:
        Image.new("RGB", (800, 600), "white").save(root / "data/stimuli" / image["img"])
    sums = {
        p.relative_to(root).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest()
        for p in root.rglob("*.*")
    }

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setitem(
            catalogue.entries()["osie"], "url", f"http://127.0.0.1:{server.server_port}/"
        )
        monkeypatch.setattr(catalogue, "checksums", lambda _: sums)
        monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("WORKBENCH_DATA", raising=False)
        yield root, requests
        server.shutdown()


def test_files_download_once_and_pictures_only_when_needed(published):
    _, requests = published
    heard = []
    with progress.reporting(lambda *news: heard.append(news)):
        wb.load_dataset("osie")
    study = wb.load_dataset("osie")
    wb.densities(wb.fit(study)).compute()
    assert requests == ["/data/eye/fixations.mat"]
    assert ("data/eye/fixations.mat: Downloading", 1) in heard
    assert wb.stimulus(study, "b.jpg").min() == 255
    assert requests[1:] == ["/data/stimuli/b.jpg"]


def test_a_changed_download_is_refused_and_not_kept(published, tmp_path):
    (published[0] / "data/eye/fixations.mat").write_text("something else")
    with pytest.raises(ValueError, match="SHA256"):
        wb.load_dataset("osie")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_failed_download_says_what_to_do(published):
    (published[0] / "data/eye/fixations.mat").unlink()
    with pytest.raises(ValueError, match="WORKBENCH_DATA"):
        wb.load_dataset("osie")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'demo', 'osie'"):
        wb.load_dataset("ossie")


@pytest.mark.slow
def test_osie_is_complete(osie):
    assert (osie.sizes["image"], int(osie.x.count())) == (700, 98_321)
    assert (float(osie.x[0, 0]), float(osie.y[0, 0]), float(osie.duration[0, 0])) == (
        395.5,
        265.7,
        246,
    )
    assert wb.stimulus(osie, "1700.jpg").shape == (600, 800, 3)


def test_downloads_do_not_need_the_cache(published, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file")
    wb.load_dataset("osie")
    study = wb.load_dataset("osie")
    assert wb.stimulus(study, "b.jpg").min() == 255
    assert published[1] == ["/data/eye/fixations.mat", "/data/stimuli/b.jpg"]
    assert caplog.text.count("WORKBENCH_CACHE") == 1


@pytest.mark.parametrize("has_sum", [True, False])
def test_a_damaged_download_is_fetched_again(published, has_sum):
    file = "data/stimuli/a.jpg"
    if not has_sum:
        del catalogue.checksums("osie")[file]
    path = catalogue.fetch("osie", file)
    path.write_bytes(path.read_bytes()[:-100])
    for _ in range(2):
        assert catalogue.fetch("osie", file).read_bytes() == (published[0] / file).read_bytes()
    assert len(published[1]) == 2


def test_a_clip_is_fetched_under_its_published_name(published, monkeypatch, tmp_path):
    root, requests = published
    monkeypatch.setitem(
        catalogue.entries()["hevc-video"], "url", catalogue.entries()["osie"]["url"]
    )
    (root / "videos").mkdir()
    (root / "videos/Basketball Drive.avi").write_text("a clip")
    location = catalogue.location("hevc-video", "videos/BasketballDrive.avi")
    assert catalogue.resolve(location).read_text() == "a clip"
    assert requests == ["/videos/Basketball%20Drive.avi"]

    clone = root.rename(tmp_path / "hevc-video")
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path))
    assert catalogue.resolve(location) == clone.resolve() / "videos/Basketball Drive.avi"
