"""Xia, Yang and Zhu (2019), "Text Style Transfer via Back Inference with Pseudo-Parallel Data"."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.utils import ModelOutput

from ..core.batching import map_unpadded
from ..core.rewrites import DecodingOptions
from ..text.errors import InputError
from ..text.words import split_words
from ..word_level.losses import frozen
from ..word_level.modeling_word_level import WordLevelModel
from ..word_level.per_style import PerStyle
from ..word_level.vocabulary import BOUNDARY, PAD, UNKNOWN
from .beams_backinfer import AutoEncoder
from .configuration_backinfer import BackInferConfig
from .decoder_backinfer import SentenceDecoder
from .generators_backinfer import BY_CONTENT, Generator
from .layers_backinfer import Content, Discriminator, Encoder, LanguageModel, SlotEncoder
from .objective_backinfer import cut_to, discriminator_loss, entropy, gumbel_sample, until_the_end
from .words_backinfer import SoftWords, Words

PHASES = ("pretraining", "training", "back-inference")
# A sample may outgrow its sentence by this many words, as when it gains a "not".
SPARE_STEPS = 2


@dataclass
class BackInferOutput(ModelOutput):
    """
    Args:
        loss: The objective of the phase, if there are labels.
        content: (batch, width), the content vectors c.
        terms: Each part of the loss by name, unweighted, and for a word where it is about words.
    """

    loss: Tensor | None = None
    content: Tensor | None = None
    terms: dict[str, Tensor] | None = None


class BackInferForStyleTransfer(WordLevelModel):
    """Encodes a sentence's content, and writes it out again in the target style."""

    config: BackInferConfig
    config_class = BackInferConfig
    base_model_prefix = "backinfer"

    decodings = ("search", "fast", "paper")
    ungated_decodings = ("paper",)
    style_axes = WordLevelModel.style_axes | {"style_embeddings.weight": 0}
    # Format 1 has an output for each style in place of the verdict. No rewrite reads either.
    _keys_to_ignore_on_load_unexpected = [r"^discriminator\.2\."]  # noqa: RUF012
    _keys_to_ignore_on_load_missing = [r"^discriminator\.verdict\."]  # noqa: RUF012

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__(config)
        num_styles = len(config.styles)
        self.words = Words(config)
        self.encoder = SlotEncoder(config) if config.content == "slots" else Encoder(config)
        self.style_embeddings = nn.Embedding(num_styles, config.style_size)
        decoders = num_styles if config.generator == "multi-decoder" else 1
        self.generators = PerStyle(BY_CONTENT[config.content](config) for _ in range(decoders))
        self.language_models = PerStyle(LanguageModel(config) for _ in range(num_styles))
        self.discriminator = Discriminator(config.content_size)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """PyTorch's own defaults: the stock ones suit Transformers, and leave an LSTM silent."""
        if any(getattr(p, "_is_hf_initialized", False) for p in module.parameters(recurse=False)):
            return
        if isinstance(module, Words):
            nn.init.normal_(module.weight, std=0.1)
            nn.init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.3)
        elif isinstance(module, nn.Linear | nn.LSTM | nn.Conv1d):
            module.reset_parameters()
        if isinstance(module, nn.LSTM):  # remember by default
            nn.init.ones_(module.get_parameter("bias_hh_l0").chunk(4)[1].detach())

    def encode(self, words: SoftWords) -> Content:
        """Eq. 1, and eq. 7 if the words are samples."""
        return self.encoder(self.words.embed(words.ids, words.weights), words.present)

    def reconstruction(self, content: Content, style_ids: Tensor, words: SoftWords) -> Tensor:
        """L_rec of algorithm 1: the mean of -log P_G(word | c, y, the words before)."""
        inputs, styles = self.words.shifted(words), self.style_embeddings(style_ids)

        def features(generator: Generator, rows: Tensor) -> Tensor:
            own, style = content.rows(rows), styles[rows]
            return generator(inputs[rows], generator.start(own, style), own, style)[0]

        losses = self.words.surprisals(self.generators.map_rows(style_ids, features), words)
        return losses.sum() / words.present.sum()

    def sample(self, content: Content, style_ids: Tensor, temperature: float) -> SoftWords:
        """Eq. 6: Gumbel-softmax samples, through which gradients reach the generator."""
        styles, strict = self.style_embeddings(style_ids), self.config.strict_samples
        banned = [PAD, UNKNOWN, BOUNDARY] if strict else []

        def roll_out(generator: Generator, rows: Tensor) -> Tensor:
            own, style = content.rows(rows), styles[rows]
            state, steps = generator.start(own, style), []
            ids = torch.full((len(rows), 1), BOUNDARY, device=rows.device)
            weights = torch.ones_like(ids, dtype=torch.float)
            for step in range(content.present.shape[1] + (-1 if strict else SPARE_STEPS)):
                inputs = self.words.embed(ids, weights).unsqueeze(1)
                features, state = generator(inputs, state, own, style, step)
                ids, weights = gumbel_sample(
                    self.words, features[:, 0], self.config.sample_candidates, temperature, banned
                )
                steps.append(torch.stack([ids.float(), weights], 1))
            # A strict sample's last step is never drawn: `cut_to` makes it the end.
            return torch.stack(steps + steps[-1:] * strict, 2)

        ids, weights = self.generators.map_rows(style_ids, roll_out).unbind(1)
        sample = SoftWords(ids.long(), weights, until_the_end(ids[..., 0].long()))
        return cut_to(sample, content.present) if strict else sample

    def surprisal(self, words: SoftWords, style_ids: Tensor, fixed: bool = False) -> Tensor:
        """Eq. 2 and 3, or with the language models `fixed`, eq. 4: the mean for a word."""
        losses = self.language_models.map_rows(
            style_ids, lambda model, rows: (frozen(model) if fixed else model)(words.rows(rows))
        )
        return losses.sum() / words.present.sum()

    def forward(
        self,
        input_ids: Tensor,
        style_ids: Tensor | None = None,
        labels: Tensor | None = None,
        target_style_ids: Tensor | None = None,
        phase: str = "pretraining",
        temperature: float = 0.5,
        train_guide: bool = False,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
    ) -> BackInferOutput:
        """Encode sentences and, given labels, compute the loss of one phase of section 4.4.

        Args:
            input_ids: (batch, words), padded with 0.
            style_ids: (batch,), the styles of `labels`, as indices into `config.styles`.
            labels: (batch, words), the sentences to reconstruct: the inputs without any noise.
            target_style_ids: (batch,), the styles to transfer to; by default each next one.
            phase: "pretraining", "training" or "back-inference".
            temperature: Of the Gumbel-softmax.
            train_guide: Whether the guide's loss is added, where no stage of its own trains it.
            attention_mask, token_type_ids: A tokenizer returns them. The padding says as much.
        """
        check_phase(phase)
        self.check_labels(labels, train_guide)
        content = self.encode(SoftWords.of(input_ids))
        if labels is None:
            return BackInferOutput(content=content.vector)
        if style_ids is None:
            raise InputError("Labels need style_ids. DataCollatorForStyleTransfer makes both.")
        words = SoftWords.of(labels)
        terms = {"reconstruction": self.reconstruction(content, style_ids, words)}
        if phase == "pretraining":
            terms["language_model"] = self.surprisal(words, style_ids)
        else:
            if target_style_ids is None:
                target_style_ids = (style_ids + 1) % len(self.config.styles)
            clean = content if torch.equal(input_ids, labels) else self.encode(words)
            sample = self.sample(clean, target_style_ids, temperature)
            terms |= self._transfer_terms(sample, words, style_ids, target_style_ids)
            if phase == "back-inference":
                terms |= self._back_inference(clean, sample, style_ids, temperature)
        if train_guide:
            terms["guide"] = self.guide(labels, style_ids).loss
        logged = {name: term.detach() for name, term in terms.items()}
        return BackInferOutput(self._objective(terms), content.vector, logged)

    def _transfer_terms(
        self, sample: SoftWords, words: SoftWords, style_ids: Tensor, target_style_ids: Tensor
    ) -> dict[str, Tensor]:
        terms = {"guidance": self.surprisal(sample, target_style_ids, fixed=True)}
        if self.config.language_model_contrast:
            terms["contrast"] = self.surprisal(sample, style_ids, fixed=True)
        if self.config.guide_weight:
            written = sample.present & (sample.ids[..., 0] != BOUNDARY)
            verdicts = self.guide.mixture_logits(sample.ids, sample.weights, written).float()
            terms["style"] = functional.cross_entropy(verdicts, target_style_ids)
        if self.config.back_translation_weight:
            drawn = sample.ids[..., 0]
            drawn = drawn.masked_fill(drawn == PAD, UNKNOWN)
            drawn = drawn.masked_fill(~sample.present | (drawn == BOUNDARY), PAD)
            content = self.encode(SoftWords.of(drawn))
            terms["back_translation"] = self.reconstruction(content, style_ids, words)
        return terms

    def _back_inference(
        self, content: Content, transferred: SoftWords, style_ids: Tensor, temperature: float
    ) -> dict[str, Tensor]:
        """Eq. 6 to 8. The first term reaches the discriminator alone, the second all but it."""
        original = self.sample(content, style_ids, temperature)
        inferred = torch.cat([self.encode(original).vector, self.encode(transferred).vector])
        on_original, on_transferred = self.discriminator(inferred.detach()).chunk(2)
        return {
            "discriminator": discriminator_loss(on_original, on_transferred),
            "entropy": entropy(frozen(self.discriminator)(inferred)),
        }

    def _objective(self, terms: dict[str, Tensor]) -> Tensor:
        config = self.config
        weights = {
            "guidance": config.language_model_weight,
            "contrast": -config.language_model_weight * config.language_model_contrast,
            "style": config.guide_weight,
            "back_translation": config.back_translation_weight,
            "entropy": -config.adversarial_weight,
        }
        return torch.stack([weights.get(name, 1.0) * term for name, term in terms.items()]).sum()

    def make_decoder(self, options: DecodingOptions) -> SentenceDecoder:
        styles = self.style_embeddings.weight
        keeps_length = self.config.content == "slots"
        network = AutoEncoder(self.encode, list(self.generators), styles, self.words, keeps_length)
        return SentenceDecoder(network, self.assessor(), self.config.max_words, options)

    def check_options(self, options: DecodingOptions) -> None:
        super().check_options(options)
        if options.decoding != "search" and options.strength not in (0, 0.5):
            raise InputError(
                f"This model's {options.decoding!r} decoding has no strength to set. Leave out "
                "strength, or use decoding='search'."
            )

    @torch.no_grad()
    def content_vectors(self, texts: Sequence[str]) -> Tensor:
        lowercase = self.config.lowercase
        rows = [self.vocabulary.encode(split_words(t, lowercase)) or (UNKNOWN,) for t in texts]
        if not rows:
            return torch.empty(0, self.config.content_size)
        vectors = map_unpadded(lambda ids: self.encode(SoftWords.of(ids)).vector, rows, self.device)
        return torch.stack(vectors).float().cpu()

    @torch.no_grad()
    def perplexity(self, word_ids: Tensor, style_ids: Tensor) -> float:
        return math.exp(self.surprisal(SoftWords.of(word_ids), style_ids))


def check_phase(phase: str) -> None:
    if phase not in PHASES:
        raise InputError(f"Unknown phase {phase!r}. Choose from {', '.join(PHASES)}.")
