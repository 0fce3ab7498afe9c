"""The local segmenter."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from workbench.runtime import extras
from workbench.semantic.models.pretrained import _load

DETR = "facebook/detr-resnet-50"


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
