import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.semantic.stand_ins import box
from workbench import semantic
from workbench.semantic.simulate import count_words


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
