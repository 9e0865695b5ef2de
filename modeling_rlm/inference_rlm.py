"""The Replacing Language Model without its losses: the part that travels with a saved one."""

import copy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForMaskedLM
from transformers.utils import ModelOutput

from ..core.int8 import with_int8_layers
from ..core.rewrites import DecodingOptions
from ..text.errors import InputError
from ..word_level.modeling_word_level import WordLevelModel
from ..word_level.vocabulary import PAD
from .backbones_rlm import load_masked_lm, mean_rows
from .configuration_rlm import RLMConfig
from .fluency_rlm import FluencyModel
from .layers_rlm import ContentProjection, InsertionHead, PredictionHead, StyleFusion
from .paper_decoder_rlm import PaperDecoder
from .prompts_rlm import PromptEncoder
from .search_decoder_rlm import SearchDecoder
from .search_scores_rlm import SearchScorer
from .search_settings_rlm import SearchSettings
from .slots_rlm import SlotNetwork, SlotReader
from .word_costs_rlm import WordCosts


@dataclass
class RLMOutput(ModelOutput):
    """Rows follow the `[MASK]` tokens of `input_ids` in reading order.

    Args:
        loss: Eq. 16 and the losses of the heads, if there are labels.
        logits: (masks, words), over `config.words`.
        content: (masks, width), the content embeddings c.
        fused: (masks, width), content and style together.
        terms: Each part of the loss by name, unweighted.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    content: Tensor | None = None
    fused: Tensor | None = None
    terms: dict[str, Tensor] | None = None


class RLMForInference(WordLevelModel):
    config: RLMConfig
    config_class = RLMConfig
    base_model_prefix = "rlm"
    _supports_sdpa = True

    decodings = ("search", "fast", "paper", "paper-every-word")
    fluency_class = FluencyModel

    def __init__(self, config: RLMConfig) -> None:
        super().__init__(config)
        width = config.encoder_config.hidden_size
        num_words, num_styles = len(config.words), len(config.styles)
        # By way of the masked LM, whose encoder has no pooler in any family.
        self.encoder = AutoModelForMaskedLM.from_config(config.encoder_config).base_model
        self.content = ContentProjection(width)
        self.style_embeddings = nn.Embedding(num_styles, width)
        self.fusion = StyleFusion(width, config.fusion_size, config.fusion_feedforward_size)
        self.head = PredictionHead(width, num_words)
        self.style_bias = nn.Embedding(num_styles, num_words)
        self.insertion_head = InsertionHead(width)
        self.style_critic = nn.Linear(width, num_styles)  # P_Var of eq. 19
        self.fluency = self.fluency_class(num_words, num_styles, config.fluency_size)
        self.post_init()

    def encode(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """Eq. 9 and 11: the content embedding of every token, (batch, tokens, width)."""
        output = self.encoder(input_ids=input_ids, attention_mask=attention_mask)
        return self.content(output.last_hidden_state)

    def fuse(self, content: Tensor, style_ids: Tensor, present: Tensor, slots: Tensor) -> Tensor:
        """f(s, c) of eq. 10, at the slots."""
        style = self.style_embeddings(style_ids)
        # Word embeddings are far shorter than hidden states, which would drown them.
        return self.fusion(content, functional.layer_norm(style, style.shape[1:]), present, slots)

    def predict(self, fused: Tensor, style_ids: Tensor) -> Tensor:
        """Eq. 10: the logits of each slot's first word."""
        return self.head(fused) + self.style_bias(style_ids)

    def continues(self, fused: Tensor, word_ids: Tensor) -> Tensor:
        """Figure 3(b): the log-odds that the slot goes on after this word."""
        return self.insertion_head(fused, self.head.decoder.weight.detach()[word_ids])

    def forward(
        self,
        input_ids: Tensor,
        style_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        *,
        token_type_ids: Tensor | None = None,
    ) -> RLMOutput:
        """Predict a word for each `[MASK]`, in the style of its row."""
        slots = input_ids == self.config.mask_token_id
        if style_ids is None and slots.any():
            raise InputError("Masks are filled in a style. Call model(**inputs, style_ids=...).")
        style_ids = input_ids.new_zeros(len(input_ids)) if style_ids is None else style_ids
        present = torch.ones_like(slots) if attention_mask is None else attention_mask.bool()
        tokens = self.encode(input_ids, attention_mask)
        fused = self.fuse(tokens, style_ids, present, slots)
        logits = self.predict(fused, style_ids[slots.nonzero()[:, 0]])
        return RLMOutput(logits=logits, content=tokens[slots], fused=fused)

    def prompt_encoder(self) -> PromptEncoder:
        return PromptEncoder(self.tokenizer, self.config.encoder_config)

    def word_vectors(self) -> Tensor:
        """(words, width) of unit length: near for words about the same thing, like hot and cold."""

        @torch.no_grad()
        def build() -> Tensor:
            pieces = map(self.prompt_encoder().pieces, self.config.words)
            embeddings = self.encoder.get_input_embeddings().weight
            views = mean_rows(embeddings, pieces).float(), self.fluency.decoder.weight.float()
            joined = torch.cat([functional.normalize(view - view.mean(0)) for view in views], 1)
            return functional.normalize(joined)

        return self.derived("word vectors", build)

    def for_decoding(self) -> "RLMForInference":
        """A view of this model whose large layers are in int8, where that is faster."""

        def build() -> "RLMForInference":
            twin = copy.copy(self)
            large = ("encoder", "content", "fusion", "head")
            twin._modules = self._modules | {n: with_int8_layers(getattr(self, n)) for n in large}
            return twin

        return self.derived("int8", build) if self.config.int8 else self

    def make_decoder(self, options: DecodingOptions) -> PaperDecoder | SearchDecoder:
        config, assessor, model = self.config, self.assessor(), self.for_decoding()
        forbidden = ~torch.tensor(self.writable_words(options.raw), device=self.device)
        forbidden[PAD] = not config.allow_deletion
        network = SlotNetwork(model.encode, model.fuse, model.predict, model.continues, model.head)
        # `paper-every-word` visits words that have no style, where the prior would put one in.
        prior = config.style_prior_weight if options.decoding == "paper" else 0.0
        reader = SlotReader(network, self.prompt_encoder(), assessor, forbidden, prior)
        if options.decoding not in ("search", "fast"):
            return PaperDecoder(reader, assessor, config, options)
        settings = SearchSettings.of(config.search).for_call(options)
        # Only the last call's tables are kept, since every strength has its own.
        known: dict[Any, WordCosts] = self.derived("word costs", dict)
        key = settings, options.raw, config.marker_threshold, config.keeps_negation
        if (costs := known.get(key)) is None:
            known.clear()
            costs = known[key] = WordCosts(assessor, self.word_vectors(), settings, forbidden)
        return SearchDecoder(reader, SearchScorer(assessor, self.fluency, costs), config, options)

    def backbone_name(self) -> str | None:
        return self.config.backbone

    @classmethod
    def backbone_state(cls, name: str, **access: Any) -> dict[str, Tensor]:
        return load_masked_lm(name, **access).base_model.state_dict(prefix="encoder.")
