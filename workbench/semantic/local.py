"""The stages' local models. Each takes a Hugging Face name or a folder, and loads on first use."""

from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from workbench.runtime import extras

DETR = "facebook/detr-resnet-50"


def _load(kind: str, name: str, **options: Any) -> Any:
    try:
        loaded = getattr(extras.deep("transformers"), kind).from_pretrained(name, **options)
    except OSError as error:
        raise ValueError(
            f"Cannot load the model {name!r}. Check its name and the connection."
        ) from error
    return loaded.to(extras.device()).eval() if hasattr(loaded, "eval") else loaded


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


class Embedder:
    """A sentence model, as a function from texts to the means of their tokens' vectors."""

    def __init__(self, model: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        self._name = model

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        return _load("AutoTokenizer", self._name), _load("AutoModel", self._name)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        tokenizer, model = self._parts
        inputs = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt").to(
            model.device
        )
        with extras.deep("torch").inference_mode():
            vectors = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        return vectors.sum(1).float().cpu().numpy()


class Segmenter:
    """A detector and Segment Anything, as a function from an image and names to (name, mask) pairs.

    An open-vocabulary detector, such as ``"IDEA-Research/grounding-dino-tiny"``, looks for the
    names. One with fixed classes keeps what it is sure of, and what it half sees among the names.
    """

    def __init__(self, detector: str = DETR, segmenter: str = "facebook/sam-vit-base") -> None:
        self._detector, self._segmenter = detector, segmenter
        self.cache_key = f"{detector} {segmenter}"

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        transformers, config = extras.deep("transformers"), _load("AutoConfig", self._detector)
        is_open = type(config) in transformers.MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING
        task = "zero-shot-object-detection" if is_open else "object-detection"
        model = (
            _detr_without_timm(self._detector, config) if self._detector == DETR else self._detector
        )
        processor = (
            {"image_processor": _load("AutoImageProcessor", DETR)} if self._detector == DETR else {}
        )
        detect = transformers.pipeline(task, model, device=extras.device(), **processor)
        return (
            is_open,
            detect,
            _load("SamProcessor", self._segmenter),
            _load("SamModel", self._segmenter),
        )

    def __call__(self, image: np.ndarray, names: Sequence[str]) -> list[tuple[str, np.ndarray]]:
        (is_open, detect, processor, model), picture = self._parts, Image.fromarray(image)
        if is_open:
            found = detect(picture, candidate_labels=list(names), threshold=0.3) if names else []
        else:
            listed = " ".join(names)
            found = [
                d
                for d in detect(picture, threshold=0.5)
                if d["score"] > 0.85 or d["label"] in listed
            ]
        if not (found := sorted(found, key=lambda detection: -detection["score"])[:16]):
            return []
        boxes = [
            [float(d["box"][edge]) for edge in ("xmin", "ymin", "xmax", "ymax")] for d in found
        ]
        inputs = processor(picture, input_boxes=[boxes], return_tensors="pt").to(
            model.device, model.dtype
        )
        with extras.deep("torch").inference_mode():
            logits = model(**inputs, multimask_output=False).pred_masks.cpu()
        (masks,) = processor.post_process_masks(
            logits, inputs["original_sizes"].cpu(), inputs["reshaped_input_sizes"].cpu()
        )
        return [(d["label"], np.asarray(mask[0])) for d, mask in zip(found, masks, strict=True)]


def _detr_without_timm(name: str, config: Any) -> Any:
    """Load DETR on transformers' own ResNet, which spares the extra timm and torchvision."""
    transformers = extras.deep("transformers")
    config.backbone_config = transformers.ResNetConfig(
        out_features=[f"stage{n}" for n in range(1, 5)]
    )
    renamed = {
        r"model\.conv1\.": "model.embedder.embedder.convolution.",
        r"model\.bn1\.": "model.embedder.embedder.normalization.",
    }
    for n in range(4):
        block = rf"\.layer{n + 1}\.(\d+)\.", rf".encoder.stages.{n}.layers.\1."
        parts = {"downsample.0": "shortcut.convolution", "downsample.1": "shortcut.normalization"}
        parts |= {
            f"{old}{k + 1}": f"layer.{k}.{new}"
            for k in range(3)
            for old, new in (("conv", "convolution"), ("bn", "normalization"))
        }
        renamed |= {block[0] + old: block[1] + new for old, new in parts.items()}
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        name, config=config, key_mapping=renamed, output_loading_info=True
    )
    if report["missing_keys"]:
        raise ValueError(f"This version of transformers cannot load {name}. Pass another detector.")
    return model


class Inpainter:
    """A learned inpainter from the diffusers library, as a function from an image and a mask to an image."""

    def __init__(self, model: str) -> None:
        if not find_spec("diffusers"):
            raise ValueError("A learned inpainter needs diffusers. Run: pip install diffusers")
        self.cache_key = model
        self._pipeline = (
            import_module("diffusers")
            .AutoPipelineForInpainting.from_pretrained(model)
            .to(extras.device())
        )

    def __call__(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        pictures = {
            "image": Image.fromarray(image),
            "mask_image": Image.fromarray(mask).convert("L"),
        }
        (filled,) = self._pipeline(
            "empty background",
            **pictures,
            generator=extras.deep("torch").Generator().manual_seed(0),
        ).images
        return np.where(mask[..., None], np.asarray(filled.resize(image.shape[1::-1])), image)
