"""Any pretrained text classifier as a judge."""

from collections.abc import Collection, Mapping

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from ..text.batches import map_batches
from ..text.errors import InputError
from .hub_models import HubModel
from .judges import Judge
from .normalising import as_prose
from .resampling import Array


class HubJudge(Judge):
    """`label_map` renames the classifier's labels to styles; others match a style in any case.

    Labels that share a style add up. A classifier whose labels are independent (toxic, insult, ...)
    gives each style its likeliest label, and the one style without a label what is left.
    """

    def __init__(
        self, name: str, label_map: Mapping[str, str], styles: Collection[str], device: str | None
    ) -> None:
        self._hub = HubModel(name, AutoModelForSequenceClassification, "a text classifier", device)
        config = self._hub.model.config
        labels = [config.id2label[index] for index in range(config.num_labels)]
        if unknown := sorted(set(label_map) - set(labels)):
            raise InputError(f"{name} has no label {unknown[0]!r}; its labels: {', '.join(labels)}")
        spelt = {style.casefold(): style for style in styles}
        names = [label_map.get(label) or spelt.get(label.casefold(), label) for label in labels]
        self._independent = len(labels) == 1 or config.problem_type == "multi_label_classification"
        classes = list(dict.fromkeys(names))
        self._members = np.array([[name == each for each in classes] for name in names])
        missing = sorted(set(styles) - set(classes))
        if len(missing) > self._independent:
            raise InputError(
                f"{name} has no label for the style {missing[0]!r}; map its labels "
                f"({', '.join(labels)}) with --label-map LABEL=STYLE"
            )
        mapping = ",".join(f"{label}={style}" for label, style in sorted(label_map.items()))
        if self._independent:
            classes.append(missing[0] if missing else "")
        super().__init__(classes, self._hub.signature + (f"({mapping})" if mapping else ""))

    @torch.inference_mode()
    def _probabilities(self, texts: list[str]) -> Array:
        sequences = self._hub.encode([as_prose(text) for text in texts])
        logits = torch.tensor(map_batches(lambda b: self._hub.run(b).logits.tolist(), sequences))
        if not self._independent:
            return logits.softmax(1).numpy() @ self._members
        present = (logits.sigmoid().numpy()[:, :, None] * self._members).max(1)
        return np.column_stack([present, 1 - present.max(1)])
