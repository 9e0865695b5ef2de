"""Starting a Replacing Language Model from a pretrained masked language model."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ...modeling_rlm.backbones_rlm import mean_rows
from ...modeling_rlm.modeling_rlm import RLMForStyleTransfer
from ...modeling_rlm.prompts_rlm import SLOT
from ...text.errors import InputError
from ...text.words import split_words
from ...word_level.vocabulary import SPECIAL_WORDS


def encoder_layers(encoder: PreTrainedModel) -> nn.ModuleList:
    depth = encoder.config.num_hidden_layers
    lists = (module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    return next(layers for layers in lists if len(layers) == depth)


def _head_parts(masked_lm: PreTrainedModel) -> tuple[nn.Linear, nn.LayerNorm, nn.Linear]:
    """The dense layer, norm and decoder. Every family has these, each under its own names."""
    decoder = masked_lm.get_output_embeddings()
    outside = set(masked_lm.modules()) - set(masked_lm.base_model.modules()) - {decoder}
    dense = [module for module in outside if isinstance(module, nn.Linear)]
    norms = [module for module in outside if isinstance(module, nn.LayerNorm)]
    if len(dense) != 1 or len(norms) != 1 or dense[0].in_features != dense[0].out_features:
        raise InputError(
            f"A {masked_lm.config.model_type} model's head can't start an RLM. Use a backbone of "
            "the BERT, DistilBERT, RoBERTa or ModernBERT kind."
        )
    return dense[0], norms[0], decoder


def _principal_components(vectors: Tensor, width: int) -> Tensor:
    """The vectors' main directions at unit variance, padded with noise if there are too few."""
    left, values, _ = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    scores = (left * values.sqrt())[:, :width]
    noise = torch.randn(len(vectors), width - scores.shape[1])
    return torch.cat([scores / scores.std(), noise], 1)


def _copy_layer(target: nn.Module, source: nn.Module) -> None:
    weights = source.state_dict()
    for name, parameter in target.named_parameters():
        parameter.copy_(weights.get(name, torch.zeros(())))


@torch.no_grad()
def initialise_from(model: RLMForStyleTransfer, masked_lm: PreTrainedModel) -> None:
    """Set the weights so that, before any training, the model predicts as its backbone does."""
    prompts = model.prompt_encoder()
    model.encoder.load_state_dict(masked_lm.base_model.state_dict())
    embeddings = model.encoder.get_input_embeddings().weight
    plain_words = model.config.words[len(SPECIAL_WORDS) :]
    pieces = [(prompts.unknown,)] * len(SPECIAL_WORDS) + [prompts.pieces(w) for w in plain_words]

    dense, norm, decoder = _head_parts(masked_lm)
    _copy_layer(model.head.dense, dense)
    _copy_layer(model.head.norm, norm)
    model.head.decoder.weight.copy_(mean_rows(decoder.weight, pieces))
    if decoder.bias is not None:
        model.head.decoder.bias.copy_(mean_rows(decoder.bias.unsqueeze(1), pieces).squeeze(1))

    names = [split_words(style.replace("_", " ")) or (style,) for style in model.config.styles]
    name_pieces = [[piece for word in name for piece in prompts.pieces(word)] for name in names]
    model.style_embeddings.weight.copy_(mean_rows(embeddings, name_pieces))

    silent: list[Any] = [model.content.change, model.fusion.output]
    if model.fusion.feedforward is not None:
        silent.append(model.fusion.feedforward[-1])
    for layer in silent:
        nn.init.zeros_(layer.weight)
    model.style_bias.weight.zero_()
    sample = torch.tensor([prompts([*plain_words[:16], SLOT])])
    hidden = masked_lm.base_model(input_ids=sample).last_hidden_state[0, 1:-1]
    model.fusion.norm.weight.fill_(hidden.std(1).mean())

    word_vectors = mean_rows(embeddings, pieces)
    guide, fluency = model.guide.embeddings.weight, model.fluency.decoder.weight
    components = _principal_components(word_vectors, max(guide.shape[1], fluency.shape[1]))
    guide.copy_(0.3 * components[:, : guide.shape[1]])
    fluency.copy_(0.1 * components[:, : fluency.shape[1]])
    model.fluency.lstm.reset_parameters()


@torch.no_grad()
def initialise_words(model: RLMForStyleTransfer, first: int) -> None:
    """Give each new word the rows that a linear map from the old words' embeddings predicts."""
    prompts = model.prompt_encoder()
    embeddings = model.encoder.get_input_embeddings().weight
    vectors = mean_rows(embeddings, map(prompts.pieces, model.config.words)).double()
    vectors -= vectors[:first].mean(0)
    old, new = vectors[:first], vectors[first:]
    gram = old.T @ old
    inverse = torch.linalg.inv(gram + 1e-2 * gram.diagonal().mean() * torch.eye(len(gram)))
    for rows in (
        model.head.decoder.weight,
        model.guide.embeddings.weight,
        model.fluency.decoder.weight,
    ):
        known = rows[:first].double()
        rows[first:] = known.mean(0) + new @ (inverse @ (old.T @ known))
