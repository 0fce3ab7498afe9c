"""Objects' masks, from a detector and Segment Anything on this machine."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from workbench.runtime import extras
from workbench.semantic.models.pretrained import load_pretrained

DETR = "facebook/detr-resnet-50"
_OPEN_VOCABULARY = "zero-shot-object-detection"
_MOST_OBJECTS = 16
# The scores that a detection needs.
_OPEN_THRESHOLD = 0.3
_NAMED_THRESHOLD = 0.5
_UNNAMED_THRESHOLD = 0.85


class Segmenter:
    """A detector and Segment Anything, as a function ``segmenter(image, names)``.

    It takes an RGB array and the names to look for. It returns up to 16 (name, mask) pairs, the
    surest first, with boolean masks over (y, x). It loads on first use, and needs the deep extra.

    Parameters
    ----------
    detector
        A Hugging Face name or a folder. An open-vocabulary detector, such as
        ``"IDEA-Research/grounding-dino-tiny"``, looks for the names. One with fixed classes, such
        as the default, keeps detections that score above 0.85, or above 0.5 if they are named.
    segmenter
        The Segment Anything model that turns each detection's box into a mask.

    Examples
    --------
    >>> segmenter = wb.semantic.Segmenter(segmenter="facebook/sam-vit-huge")
    >>> segmenter.cache_key
    'facebook/detr-resnet-50 facebook/sam-vit-huge'
    >>> wb.semantic.find_objects(wb.simulate_study(1), segmenter=segmenter)  # doctest: +SKIP
    """

    def __init__(self, detector: str = DETR, segmenter: str = "facebook/sam-vit-base") -> None:
        self._detector_name = detector
        self._sam_name = segmenter
        self.cache_key = f"{detector} {segmenter}"

    @cached_property
    def _detector(self) -> Any:
        transformers = extras.deep("transformers")
        config = load_pretrained("AutoConfig", self._detector_name)
        if self._detector_name == DETR:
            return transformers.pipeline(
                "object-detection",
                _detr_without_timm(config),
                image_processor=load_pretrained("AutoImageProcessor", DETR),
                device=extras.device(),
            )
        is_open = type(config) in transformers.MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING
        task = _OPEN_VOCABULARY if is_open else "object-detection"
        return transformers.pipeline(task, self._detector_name, device=extras.device())

    @cached_property
    def _sam_processor(self) -> Any:
        return load_pretrained("SamProcessor", self._sam_name)

    @cached_property
    def _sam(self) -> Any:
        return load_pretrained("SamModel", self._sam_name)

    def __call__(self, image: np.ndarray, names: Sequence[str]) -> list[tuple[str, np.ndarray]]:
        picture = Image.fromarray(image)
        detections = sorted(self._detect(picture, names), key=lambda found: -found["score"])
        detections = detections[:_MOST_OBJECTS]
        if not detections:
            return []
        masks = self._masks(picture, [found["box"] for found in detections])
        return [(found["label"], mask) for found, mask in zip(detections, masks, strict=True)]

    def _detect(self, picture: Image.Image, names: Sequence[str]) -> list[dict[str, Any]]:
        """The ``label``, ``score`` and ``box`` of each detection."""
        if self._detector.task == _OPEN_VOCABULARY:
            if not names:
                return []
            return self._detector(picture, candidate_labels=list(names), threshold=_OPEN_THRESHOLD)
        listed = " ".join(names)  # as one text, so that "dog" is found in "brown dogs"
        return [
            found
            for found in self._detector(picture, threshold=_NAMED_THRESHOLD)
            if found["label"] in listed or found["score"] > _UNNAMED_THRESHOLD
        ]

    def _masks(self, picture: Image.Image, boxes: list[dict[str, int]]) -> np.ndarray:
        """The object in each box, over (box, y, x)."""
        edges = [[float(box[edge]) for edge in ("xmin", "ymin", "xmax", "ymax")] for box in boxes]
        inputs = self._sam_processor(picture, input_boxes=[edges], return_tensors="pt")
        inputs = inputs.to(self._sam.device, self._sam.dtype)
        with extras.deep("torch").inference_mode():
            logits = self._sam(**inputs, multimask_output=False).pred_masks.cpu()
        (masks,) = self._sam_processor.post_process_masks(
            logits, inputs["original_sizes"].cpu(), inputs["reshaped_input_sizes"].cpu()
        )
        return np.asarray(masks[:, 0])


def _detr_without_timm(config: Any) -> Any:
    """Load DETR on transformers' own ResNet, which spares the extra timm and torchvision."""
    transformers = extras.deep("transformers")
    config.backbone_config = transformers.ResNetConfig(
        out_features=["stage1", "stage2", "stage3", "stage4"]
    )
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        DETR, config=config, key_mapping=_resnet_weight_names(), output_loading_info=True
    )
    if report["missing_keys"]:
        raise ValueError(f"This version of transformers cannot load {DETR}. Pass another detector.")
    return model


def _resnet_weight_names() -> dict[str, str]:
    """From patterns for the names of a ResNet-50's weights in timm, to those in transformers."""
    in_block = {"downsample.0": "shortcut.convolution", "downsample.1": "shortcut.normalization"}
    for layer in range(3):
        in_block[f"conv{layer + 1}"] = f"layer.{layer}.convolution"
        in_block[f"bn{layer + 1}"] = f"layer.{layer}.normalization"
    names = {
        r"model\.conv1\.": "model.embedder.embedder.convolution.",
        r"model\.bn1\.": "model.embedder.embedder.normalization.",
    }
    for stage in range(4):
        for old, new in in_block.items():
            pattern = rf"\.layer{stage + 1}\.(\d+)\.{old}"  # the group is the block's number
            names[pattern] = rf".encoder.stages.{stage}.layers.\1.{new}"
    return names
