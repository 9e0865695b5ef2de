"""Cheng and Li (2022), "Replacing Language Model for Style Transfer"."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..core.batching import map_unpadded
from ..text.words import split_words
from ..word_level.losses import frozen
from ..word_level.trainable_word_level import TrainableWordModel
from ..word_level.vocabulary import PAD
from .configuration_rlm import RLMConfig
from .fluency_training_rlm import TrainableFluency
from .inference_rlm import RLMForInference, RLMOutput
from .objective_rlm import club_bound, insertion_loss, likelihood_loss
from .prompts_rlm import SLOT


class RLMForStyleTransfer(TrainableWordModel, RLMForInference):
    """Rewrites a sentence by masking words and filling each slot in the target style."""

    config: RLMConfig
    config_class = RLMConfig
    fluency_class = TrainableFluency
    style_axes = TrainableWordModel.style_axes | {
        "style_embeddings.weight": 0,
        "style_bias.weight": 0,
        "style_critic.weight": 0,
        "style_critic.bias": 0,
        "fluency.styles.weight": 0,
    }

    @classmethod
    def exported_class(cls) -> type:
        return RLMForInference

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
        """Predict a word for each `[MASK]`.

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
        output = super().forward(input_ids, style_ids, attention_mask)
        if labels is None or style_ids is None:
            return output
        logits, content, fused = output["logits"], output["content"], output["fused"]
        slots = input_ids == self.config.mask_token_id
        styles = style_ids[slots.nonzero()[:, 0]]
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
