"""Configuration of the back-inference auto-encoder."""

from typing import Any

from ..text.errors import InputError
from ..word_level.configuration_word_level import WordLevelConfig

GENERATORS = ("initial-state", "input-feed", "multi-decoder")
CONTENTS = ("first-state", "every-step", "slots")
SLOTS = 16
"""How many of a sentence's slots make up its content vector. The generator reads them all."""


class BackInferConfig(WordLevelConfig):
    """Adds to `WordLevelConfig`:

    Args:
        generator: How the style reaches the generator (section 4.3): through its `initial-state`,
            by `input-feed` at every step too, or through a `multi-decoder`, one for each style.
        content: How the content reaches the generator: one vector, as its `first-state` (the
            paper's way) or at `every-step` too, or `slots`, one for each word, read in turn.
        attention: With `every-step`, whether the generator also attends to the encoder's states.
        embedding_size: The width of word embeddings, and the output layer's rank.
        hidden_size: The width of the encoder's and the generator's state.
        label_size: With `first-state`, the units that the generator has for the style besides.
        slot_size: With `slots`, the width of each.
        slot_noise: The deviation of the noise on a slot's values in training. Theirs is 1.
        language_model_size: The width of each language model's state.
        max_words: A longer sentence is rewritten in parts, since the generator never learnt to
            write one. Training sets it from the corpus, unless it is given.
        language_model_weight: The weight of eq. 4 beside the reconstruction loss.
        language_model_contrast: How much of a sample's surprisal in its old style is taken off
            eq. 4, so that a rare word costs little unless it is stylistic. 0 in the paper. Near 1,
            the generator learns to write nonsense.
        guide_weight: The weight of the guide's loss on a transferred sample. 0 in the paper.
        adversarial_weight: The weight of the entropy in eq. 8.
        back_translation_weight: The weight of reconstructing a sentence from its transferred
            sample. 0 in the paper.
        sample_candidates: Each Gumbel-softmax sample is drawn over this many likeliest words.
        sampled_words: In training, a softmax is normalised over about this many words. 0 for all.
        strict_samples: Whether a sample has its sentence's length and no unknown word. Without the
            contrast, ending early and writing `<unk>` are the cheapest ways to lower eq. 4.
        dropout: Of the content vector, in training.
        layer_dropout: Of the encoder's inputs, and of the generator's inputs and outputs.
    """

    model_type = "restyle-backinfer"

    generator: str = "input-feed"
    content: str = "every-step"
    attention: bool = True
    embedding_size: int = 128
    hidden_size: int = 384
    label_size: int = 200
    slot_size: int = 12
    slot_noise: float = 0.7
    language_model_size: int = 256
    max_words: int = 20
    language_model_weight: float = 0.1
    language_model_contrast: float = 0.7
    guide_weight: float = 0.5
    adversarial_weight: float = 0.1
    back_translation_weight: float = 1.0
    sample_candidates: int = 24
    sampled_words: int = 1024
    strict_samples: bool = False
    dropout: float = 0.0
    layer_dropout: float = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        for name, known in (("generator", GENERATORS), ("content", CONTENTS)):
            if (value := getattr(self, name)) not in known:
                raise InputError(f"Unknown {name} {value!r}. Choose from {', '.join(known)}.")
        if self.attention and self.content != "every-step":
            raise InputError(f"content={self.content} has no attention. Set attention=false.")
        if self.hidden_size % 2:
            raise InputError(f"hidden_size must be even, but is {self.hidden_size}.")
        for name in ("dropout", "layer_dropout"):
            if not 0 <= (value := getattr(self, name)) < 1:
                raise InputError(f"{name} must be at least 0 and below 1, but is {value}.")
        super().__post_init__(**kwargs)

    @property
    def style_size(self) -> int:
        """The width of y."""
        return self.label_size if self.content == "first-state" else self.embedding_size

    @property
    def content_size(self) -> int:
        """The width of c."""
        return SLOTS * self.slot_size if self.content == "slots" else self.hidden_size
