"""Cheng and Li (2022), "Replacing Language Model for Style Transfer"."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForMaskedLM
from transformers.utils import ModelOutput

from ..core.batching import map_unpadded
from ..core.int8 import with_int8_layers
from ..core.rewrites import DecodingOptions
from ..text.errors import InputError
from ..text.words import split_words
from ..word_level.losses import frozen
from ..word_level.modeling_word_level import WordLevelModel
from ..word_level.vocabulary import PAD
from .backbones_rlm import load_masked_lm, mean_rows
from .configuration_rlm import RLMConfig
from .fluency_rlm import FluencyModel
from .layers_rlm import ContentProjection, InsertionHead, PredictionHead, StyleFusion
from .objective_rlm import club_bound, insertion_loss, likelihood_loss
from .paper_decoder_rlm import PaperDecoder
from .prompts_rlm import SLOT, PromptEncoder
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


class RLMForStyleTransfer(WordLevelModel):
    """Rewrites a sentence by masking words and filling each slot in the target style."""

    config: RLMConfig
    config_class = RLMConfig
    base_model_prefix = "rlm"
    _supports_sdpa = True

    decodings = ("search", "fast", "paper", "paper-every-word")
    style_axes = WordLevelModel.style_axes | {
        "style_embeddings.weight": 0,
        "style_bias.weight": 0,
        "style_critic.weight": 0,
        "style_critic.bias": 0,
        "fluency.styles.weight": 0,
    }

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
        self.fluency = FluencyModel(num_words, num_styles, config.fluency_size)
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
        labels: Tensor | None = None,
        insertion_labels: Tensor | None = None,
        prompted_input_ids: Tensor | None = None,
        prompted_attention_mask: Tensor | None = None,
        prompted_labels: Tensor | None = None,
        word_ids: Tensor | None = None,
        token_type_ids: Tensor | None = None,
    ) -> RLMOutput:
        """Predict a word for each `[MASK]`, in the style of its row.

        Args:
            input_ids: (batch, tokens), sentences with one or more masks (eq. 14).
            style_ids: (batch,), indices into `config.styles`.
            labels: (batch, tokens), read at the masks: indices into `config.words`, 0 for no word.
            insertion_labels: (batch, tokens), 1 at masks that stand for more than one word.
            prompted_input_ids: (prompts, tokens), sentences with a prompt and one mask (eq. 15).
            prompted_labels: (prompts,), the words to reconstruct.
            word_ids: (batch, words), the unmasked sentences. Given them, the losses of the guide
                and the fluency model are added, for a loop in which they have no stages.
            token_type_ids: Some tokenizers return them. The encoder reads one segment.
        """
        self.check_labels(labels, word_ids is not None)
        slots = input_ids == self.config.mask_token_id
        if style_ids is None and slots.any():
            raise InputError("Masks are filled in a style. Call model(**inputs, style_ids=...).")
        style_ids = input_ids.new_zeros(len(input_ids)) if style_ids is None else style_ids
        present = torch.ones_like(slots) if attention_mask is None else attention_mask.bool()
        tokens = self.encode(input_ids, attention_mask)
        fused = self.fuse(tokens, style_ids, present, slots)
        styles, content = style_ids[slots.nonzero()[:, 0]], tokens[slots]
        logits = self.predict(fused, styles)
        if labels is None:
            return RLMOutput(logits=logits, content=content, fused=fused)
        words = labels[slots]
        terms = {
            "prediction": likelihood_loss(logits, words),
            "style_information": club_bound(frozen(self.style_critic)(content), styles),
            "style_critic": likelihood_loss(self.style_critic(content.detach()), styles),
        }
        if insertion_labels is not None:
            written = words != PAD
            odds = self.continues(fused[written], words[written])
            terms["insertion"] = insertion_loss(odds, insertion_labels[slots][written])
        if prompted_input_ids is not None and prompted_labels is not None:
            prompted = self.encode(prompted_input_ids, prompted_attention_mask)
            prompted = prompted[prompted_input_ids == self.config.mask_token_id]
            terms["reconstruction"] = likelihood_loss(self.head(prompted), prompted_labels)
            terms["content_information"] = club_bound(frozen(self.head)(prompted), prompted_labels)
        if word_ids is not None:
            terms["guide"] = self.guide(word_ids, style_ids).loss
            terms["fluency"] = self.fluency(word_ids, style_ids).loss
        share = 1.0 if prompted_labels is None else len(prompted_labels) / len(input_ids)
        logged = {name: term.detach() for name, term in terms.items()}
        return RLMOutput(self._objective(terms, share), logits, content, fused, logged)

    def _objective(self, terms: dict[str, Tensor], prompted_share: float) -> Tensor:
        """Eq. 16, and the likelihoods that fit the heads.

        Mutual information is never negative, so a bound below zero only shows that its head is
        lagging, and earns nothing. Every sentence counts alike, however few have a prompt.
        """
        weights = {
            "style_information": self.config.style_information_weight,
            "content_information": self.config.content_information_weight * prompted_share,
            "reconstruction": prompted_share,
        }
        parts = [weights.get(name, 1.0) * term.clamp(min=0) for name, term in terms.items()]
        return torch.stack(parts).sum()

    @torch.no_grad()
    def content_vectors(self, texts: Sequence[str]) -> Tensor:
        """The content embedding c of each text's most stylistic word, with that word masked."""
        prompts = self.prompt_encoder()
        salience = self.guide.log_odds_against().amax(0).tolist()
        rows = []
        for text in texts:
            words = list(split_words(text, self.config.lowercase)) or [SLOT]
            scores = [salience[word] for word in self.vocabulary.encode(words)]
            words[scores.index(max(scores))] = SLOT
            rows.append(prompts(words))
        if not rows:
            return torch.empty(0, self.config.encoder_config.hidden_size)
        vectors = map_unpadded(lambda ids: self.encode(ids)[ids == prompts.mask], rows, self.device)
        return torch.stack(vectors).float().cpu()

    @torch.no_grad()
    def perplexity(self, word_ids: Tensor, style_ids: Tensor) -> float:
        return float(self.fluency(word_ids, style_ids).terms["surprisal"].exp())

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

    def for_decoding(self) -> Self:
        """A view of this model whose large layers are in int8, where that is faster."""

        def build() -> Any:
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
        masked_lm = load_masked_lm(name, with_head=False, **access)
        return masked_lm.base_model.state_dict(prefix="encoder.")
