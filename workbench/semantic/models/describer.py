"""The local describer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from workbench.runtime import extras
from workbench.semantic.models.pretrained import _load


class Describer:
    """A vision-language model, as a function from images, a prompt and a count to that many answers each.

    An image is encoded once for all its answers, and several images are decoded together. Every
    image gets the same random numbers, so its answers differ from another's only where the image
    does.
    """

    def __init__(
        self,
        model: str = "HuggingFaceTB/SmolVLM-500M-Instruct",
        *,
        temperature: float = 0.6,
        max_tokens: int = 30,
    ) -> None:
        self._name, self._temperature, self._max_tokens = model, temperature, max_tokens
        self.cache_key = f"{model} {temperature} {max_tokens}"

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        torch = extras.deep("torch")
        is_fast = extras.device() == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
        processor = _load(
            "AutoProcessor", self._name, do_image_splitting=False, padding_side="left"
        )
        return processor, _load(
            "AutoModelForImageTextToText",
            self._name,
            dtype=torch.bfloat16 if is_fast else torch.float32,
        )

    def __call__(self, images: Sequence[np.ndarray], prompt: str, count: int) -> list[list[str]]:
        torch, (processor, model) = extras.deep("torch"), self._parts
        content = [{"type": "image"}, {"type": "text", "text": prompt}]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        pictures = [[Image.fromarray(image)] for image in images]
        inputs = processor(
            text=[text] * len(images), images=pictures, return_tensors="pt", padding=True
        )
        stops = {
            *np.ravel(model.generation_config.eos_token_id).tolist(),
            processor.tokenizer.convert_tokens_to_ids("."),
        }
        random = torch.Generator().manual_seed(0)
        answers: list[list[int]] = [[] for _ in range(len(images) * count)]
        with torch.inference_mode():
            output = model(**inputs.to(model.device, model.dtype), use_cache=True, logits_to_keep=1)
            active, memory = torch.arange(len(answers)), output.past_key_values
            memory.batch_select_indices(active // count)
            logits, mask = (
                output.logits[active // count, -1],
                inputs["attention_mask"][active // count],
            )
            for _ in range(self._max_tokens):
                noise = torch.rand(count, logits.shape[1], generator=random)[active % count]
                scaled = logits.float().cpu() / self._temperature
                plausible = scaled > scaled.amax(1, keepdim=True) - 3
                tokens = torch.where(plausible, scaled - (-noise.log()).log(), -torch.inf).argmax(1)
                for row, token in zip(active.tolist(), tokens.tolist(), strict=True):
                    answers[row].append(token)
                going = torch.tensor(
                    [n for n, token in enumerate(tokens.tolist()) if token not in stops]
                )
                if not len(going):
                    break
                if len(going) < len(active):
                    memory.batch_select_indices(going)
                active, mask = active[going], torch.nn.functional.pad(mask[going], (0, 1), value=1)
                step = {"input_ids": tokens[going, None].to(model.device), "attention_mask": mask}
                logits = model(**step, past_key_values=memory, use_cache=True).logits[:, -1]
        texts = [
            answer.strip() for answer in processor.batch_decode(answers, skip_special_tokens=True)
        ]
        return [texts[first : first + count] for first in range(0, len(texts), count)]
