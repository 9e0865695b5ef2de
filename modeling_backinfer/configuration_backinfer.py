"""Configuration of the back-inference auto-encoder."""

from typing import Any

from ..text.errors import InputError
from ..word_level.configuration_word_level import WordLevelConfig

GENERATORS = ("initial-state", "input-feed", "multi-decoder")


class BackInferConfig(WordLevelConfig):
    """Adds to `WordLevelConfig`:

    Args:
        generator: How the style reaches the generator (section 4.3): through its `initial-state`,
            by `input-feed` at every step too, or through a `multi-decoder`, one for each style.
        attention: Whether the generator also attends to the encoder's states. Not in the paper.
        embedding_size: The width of word and style embeddings, and the output layer's rank.
        hidden_size: The width of the content vector and of the generator's state.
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
        strict_samples: Whether a sample has its sentence's length and no unknown word. Without the
            contrast, ending early and writing `<unk>` are the cheapest ways to lower eq. 4.
        dropout: Of the content vector, in training.
    """

    model_type = "restyle-backinfer"

    generator: str = "input-feed"
    attention: bool = True
    embedding_size: int = 128
    hidden_size: int = 384
    language_model_size: int = 256
    max_words: int = 20
    language_model_weight: float = 0.1
    language_model_contrast: float = 0.7
    guide_weight: float = 0.5
    adversarial_weight: float = 0.1
    back_translation_weight: float = 1.0
    sample_candidates: int = 24
    strict_samples: bool = False
    dropout: float = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.generator not in GENERATORS:
            raise InputError(
                f"Unknown generator {self.generator!r}. Choose from {', '.join(GENERATORS)}."
            )
        if self.hidden_size % 2:
            raise InputError(f"hidden_size must be even, but is {self.hidden_size}.")
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, but is {self.dropout}.")
        super().__post_init__(**kwargs)
