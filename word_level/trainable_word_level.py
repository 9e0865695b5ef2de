"""What a word-level model needs only in order to be trained."""

from typing import Any, ClassVar, Self

from torch import Tensor

from ..core.adapting import AdaptableModel
from .carrying_over import carry_over
from .guide_training import TrainableGuide
from .modeling_word_level import WordLevelModel


class TrainableWordModel(AdaptableModel, WordLevelModel):
    guide: TrainableGuide
    guide_class = TrainableGuide
    style_axes: ClassVar[dict[str, int]] = {
        "guide.classifier.weight": 0,
        "guide.classifier.bias": 0,
        "guide.log_frequency": 1,
    }
    """For each tensor with a slice for each style, the axis along which they lie."""

    def adapted(self, **changes: Any) -> Self:
        """New `words` must come after the old ones."""
        old, styles = self.config, changes.get("styles", self.config.styles)
        if set(styles) != set(old.styles):
            barred = set(old.styles) - set(old.targets)
            targets = [style for style in styles if style not in barred]
            changes.setdefault("target_styles", targets if barred else [])
        known = old.evidence_by_target
        changes.setdefault("evidence_by_target", {s: known[s] for s in styles if s in known})
        counted = set(old.styles) - set(old.uncounted_styles)
        changes["uncounted_styles"] = sorted(set(styles) - counted)
        model = type(self)(type(old)(**old.to_dict() | changes))
        carry_over(self, model, self.style_axes, (len(self.vocabulary), len(model.vocabulary)))
        model.tokenizer, model.name_or_path = self.tokenizer, self.name_or_path
        return model.to(self.device, self.dtype).eval()

    def perplexity(self, word_ids: Tensor, style_ids: Tensor) -> float:
        """Of padded sentences, by the model's own language model of each one's style."""
        raise NotImplementedError
