import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import xarray as xr

import workbench as wb
from workbench import semantic
from workbench.semantic.find_objects import merge_lists
from workbench.semantic.simulate import count_words


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))


def box(left, right):
    mask = np.zeros((150, 200), bool)
    mask[40:140, left:right] = True
    return mask


class Counting:
    """Says how bright the left half is, and can be made to fail."""

    cache_key = "counting"

    def __init__(self, limit=np.inf):
        self.seen, self.limit = 0, limit

    def __call__(self, images, prompt, count):
        self.seen += len(images)
        if self.seen > self.limit:
            raise KeyboardInterrupt
        return [[f"a scene, level {image[:, :100].std():.0f}"] * count for image in images]


def test_an_interrupted_run_resumes_and_its_map_is_a_model(study, tmp_path):
    def segmenter(image, names):
        return [("thing", box(10, 90)), ("again", box(11, 90)), ("thing", box(150, 155))]

    options = {"segmenter": segmenter, "embedder": count_words}
    with pytest.raises(KeyboardInterrupt):
        semantic.saliency(study, describer=Counting(18), **options)
    result = semantic.saliency(study, describer=(resumed := Counting()), **options)
    assert resumed.seen == 6
    assert wb.to_table(result).object[:2].tolist() == ["thing", "thing 2"]
    np.testing.assert_allclose(result.importance.mean("image"), [0.25, 0], atol=0.09)
    maps = semantic.to_maps(result)
    assert maps[0].sel(x=49.5, y=89.5) == pytest.approx(result.importance[0, 0].item(), rel=0.01)
    assert (
        wb.score(study, maps).auc.count() == wb.fit(study, model=maps).log_likelihood.count() == 6
    )
    wb.save(result, tmp_path / "objects.zarr")
    xr.testing.assert_equal(wb.load(tmp_path / "objects.zarr"), result)


def test_importance_is_the_mean_over_pairs(study):
    one = study.isel(image=[0])
    rows = [("", "a b"), ("", "a c"), ("it", "a b"), ("it", "d"), ("it", "c")]
    table = wb.to_table(
        xr.Dataset(
            {"object": ("n", [r[0] for r in rows]), "description": ("n", [r[1] for r in rows])}
        )
    ).assign(image="simulated-01")
    result = semantic.saliency(
        one, masks={"simulated-01": {"it": box(0, 9)}}, descriptions=table, embedder=count_words
    )
    assert result.importance.item() == pytest.approx(1 - (1 + 0.5 + 0.5**0.5) / 6)


def test_own_masks_and_edited_pictures(study, tmp_path):
    from PIL import Image

    for folder, pixels in (("masks", box(10, 90)), ("edited", np.zeros((150, 200, 3), np.uint8))):
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).save(tmp_path / folder / "simulated-02_dog.png")
    result = semantic.saliency(
        study,
        masks=tmp_path / "masks",
        edited=tmp_path / "edited",
        describer=Counting(),
        embedder=count_words,
    )
    assert result.description_without[1, 0, 0] == "a scene, level 0"
    assert result.importance.count() == 1


def test_lists_are_merged():
    assert merge_lists(
        ["A dog, the ball and grass.", "1. dog\n2. tree", "This is a long sentence"]
    ) == ["dog", "ball", "grass", "tree"]


def test_an_endpoint_is_retried_and_its_key_is_not_kept(study, tmp_path, monkeypatch):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"]))
            status = 401 if body["model"] == "locked" else 429 if len(requests) == 1 else 200
            self.send_response(status)
            self.send_header("Retry-After", "1")
            self.end_headers()
            reply = (
                {"choices": [{"message": {"content": "a scene"}}]}
                if status == 200
                else {"error": requests[-1][1]}
            )
            self.wfile.write(json.dumps(reply).encode())

    monkeypatch.setenv("WORKBENCH_API_KEY", "secret-123")
    options = {"masks": {"simulated-01": {"it": box(0, 90)}}, "embedder": count_words}
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        result = semantic.saliency(
            study.isel(image=[0]), describer=semantic.Endpoint(url, "m"), **options
        )
        assert requests == [("/v1/chat/completions", "Bearer secret-123")] * 11
        with pytest.raises(ValueError, match="status 401") as refusal:
            semantic.saliency(
                study.isel(image=[0]), describer=semantic.Endpoint(url, "locked"), **options
            )
        server.shutdown()
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*.*"))
    assert "secret" not in f"{refusal.value}{result!r}{kept!r}"


@pytest.mark.filterwarnings("ignore")
def test_real_models_from_image_to_map(osie, deep):
    one = osie.sel(image=["1002.jpg"])
    describer = semantic.Describer("HuggingFaceTB/SmolVLM-256M-Instruct")
    objects = semantic.find_objects(one, describer=describer)
    assert {"person", "tv"} <= set(objects.name.values[0])
    result = semantic.saliency(objects.isel(object=slice(2)), describer=describer)
    assert ((result.importance > 0) & (result.importance < 1)).all()
    assert wb.score(one, semantic.to_maps(result)).auc > 0.5


def test_a_damaged_or_unwritable_cache_changes_nothing(study, tmp_path, monkeypatch):
    def segmenter(image, names):
        return [("thing", box(10, 90))]

    def run():
        options = {"segmenter": segmenter, "describer": Counting(), "embedder": count_words}
        result = semantic.saliency(study.isel(image=[0, 1]), **options)
        return result.drop_vars("edited").compute()

    segmenter.cache_key = "box"
    expected = run()
    entries = {path: path.read_bytes() for path in (tmp_path / "cache/semantic").iterdir()}
    assert {path.suffix for path in entries} == {".json", ".npz", ".jpg"}
    for damage in (lambda half, _: half, lambda half, rest: half + bytes(9) + rest[9:]):
        for path, content in entries.items():
            path.write_bytes(damage(content[: len(content) // 2], content[len(content) // 2 :]))
        xr.testing.assert_identical(run(), expected)
        assert all(p.read_bytes() == old for p, old in entries.items() if p.suffix != ".npz")
    (tmp_path / "file").write_text("not a folder")
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "file"))
    xr.testing.assert_identical(run(), expected)
