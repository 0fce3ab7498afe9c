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

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)  # HTTP statuses
_TIMEOUT_SECONDS = 120
_QUOTED_CHARACTERS = 200  # of a reply that holds no answer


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

    Examples
    --------
    >>> describer = wb.semantic.Endpoint("http://localhost:8000/v1", "my-model")
    >>> describer.cache_key
    'http://localhost:8000/v1/chat/completions my-model'
    >>> wb.semantic.saliency(wb.simulate_study(1), describer=describer)  # doctest: +SKIP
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
        _check_url(url)
        self._url = f"{url.rstrip('/')}/chat/completions"
        self._model = model
        self._key_variable = key_variable
        self._workers = workers
        self._retries = retries
        self.cache_key = f"{self._url} {model}"

    def __call__(self, images: Sequence[np.ndarray], prompt: str, count: int) -> list[list[str]]:
        with ThreadPoolExecutor(self._workers) as pool:
            return list(pool.map(lambda image: self._describe(image, prompt, count), images))

    def _describe(self, image: np.ndarray, prompt: str, count: int) -> list[str]:
        content = [
            {"type": "text", "text": prompt},
            {"type": "image_url", "image_url": {"url": _as_data_url(image)}},
        ]
        messages = [{"role": "user", "content": content}]
        answers: list[str] = []
        while len(answers) < count:  # some servers give one answer, whatever n asks for
            request = {"model": self._model, "messages": messages, "n": count - len(answers)}
            answers += self._ask(request)
        return answers[:count]

    def _ask(self, request: dict) -> list[str]:
        key = os.environ.get(self._key_variable, "").strip()
        reply = self._post(request, key)
        answers = _answers_in(reply)
        if not answers:
            said = reply.text.replace(key, "…") if key else reply.text
            raise ValueError(
                f"{self._url} gave no answer (status {reply.status_code}: "
                f"{said[:_QUOTED_CHARACTERS]}). Check the model's name and {self._key_variable}."
            )
        return answers

    def _post(self, request: dict, key: str) -> requests.Response:
        retry = Retry(
            self._retries,
            backoff_factor=1,
            status_forcelist=_WORTH_RETRYING,
            allowed_methods=None,  # which allows all; by default a POST is not retried
            raise_on_status=False,
        )
        try:
            with requests.Session() as session:
                session.mount(self._url, HTTPAdapter(max_retries=retry))
                return session.post(
                    self._url,
                    json=request,
                    headers={"Authorization": f"Bearer {key}"} if key else {},
                    timeout=_TIMEOUT_SECONDS,
                    allow_redirects=False,
                )
        except requests.RequestException as error:  # its text may quote the key
            raise ValueError(
                f"Cannot reach {self._url} ({type(error).__name__}). Run again to resume."
            ) from None


def _check_url(url: str) -> None:
    """Refuse an address that would send the key in the clear, or that may hold one itself."""
    parts = urlsplit(url)
    is_local = parts.hostname in ("127.0.0.1", "localhost", "::1")
    is_private = parts.scheme == "https" or (parts.scheme == "http" and is_local)
    if not is_private or parts.username or parts.query:
        raise ValueError("url must be https (or http on this machine), with no key in it.")


def _as_data_url(image: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=92)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _answers_in(reply: requests.Response) -> list[str]:
    """The texts of a chat completion, or none if the reply is anything else."""
    try:
        return [choice["message"]["content"].strip() for choice in reply.json()["choices"]]
    except ValueError, KeyError, TypeError, AttributeError:
        return []
