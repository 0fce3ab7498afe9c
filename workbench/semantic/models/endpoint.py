"""Descriptions from a hosted model."""

import base64
import io
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import requests
from PIL import Image
from requests.adapters import HTTPAdapter, Retry


class Endpoint:
    """A describer that sends images to an OpenAI-compatible chat endpoint.

    Parameters
    ----------
    url
        What comes before ``/chat/completions``, such as ``"https://api.openai.com/v1"``.
    model
        The model's name there.
    key_variable
        The environment variable with the key. It is read for each request, and never kept.
    workers, retries
        Requests at a time, and further tries after a rate limit or a server's error. The waits
        double, or follow the server's Retry-After.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        key_variable: str = "WORKBENCH_API_KEY",
        workers: int = 4,
        retries: int = 6,
    ) -> None:
        parts = urlsplit(url)
        is_local = parts.hostname in ("127.0.0.1", "localhost", "::1")
        if (
            not (parts.scheme == "https" or (parts.scheme == "http" and is_local))
            or parts.username
            or parts.query
        ):
            raise ValueError("url must be https (or http on this machine), with no key in it.")
        self._url, self._model, self._key_variable = (
            f"{url.rstrip('/')}/chat/completions",
            model,
            key_variable,
        )
        self._workers, self._retries, self.cache_key = workers, retries, f"{self._url} {model}"

    def __call__(self, images: Sequence[np.ndarray], prompt: str, count: int) -> list[list[str]]:
        with ThreadPoolExecutor(self._workers) as pool:
            return list(pool.map(lambda image: self._answers(image, prompt, count), images))

    def _answers(self, image: np.ndarray, prompt: str, count: int) -> list[str]:
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=92)
        address = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        content = [
            {"type": "text", "text": prompt},
            {"type": "image_url", "image_url": {"url": address}},
        ]
        answers: list[str] = []
        while len(answers) < count:  # some servers give one answer, whatever n asks for
            answers += self._post(
                {
                    "model": self._model,
                    "messages": [{"role": "user", "content": content}],
                    "n": count - len(answers),
                }
            )
        return answers[:count]

    def _post(self, request: dict) -> list[str]:
        key = os.environ.get(self._key_variable, "").strip()
        retry = Retry(
            self._retries,
            backoff_factor=1,
            status_forcelist=(408, 429, 500, 502, 503, 504),
            allowed_methods=None,
            raise_on_status=False,
        )
        try:
            with requests.Session() as session:
                session.mount(self._url, HTTPAdapter(max_retries=retry))
                headers = {"Authorization": f"Bearer {key}"} if key else {}
                reply = session.post(
                    self._url, json=request, headers=headers, timeout=120, allow_redirects=False
                )
        except requests.RequestException as error:  # its text may quote the key
            raise ValueError(
                f"Cannot reach {self._url} ({type(error).__name__}). Run again to resume."
            ) from None
        try:
            if answers := [
                choice["message"]["content"].strip() for choice in reply.json()["choices"]
            ]:
                return answers
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        said = (reply.text.replace(key, "…") if key else reply.text)[:200]
        raise ValueError(
            f"{self._url} gave no answer (status {reply.status_code}: {said}). Check the model's "
            f"name and {self._key_variable}."
        )
