"""What differs between BART and T5: where their weights are, and how they embed and normalise."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM
from transformers.utils import (
    SAFE_WEIGHTS_INDEX_NAME,
    SAFE_WEIGHTS_NAME,
    WEIGHTS_INDEX_NAME,
    WEIGHTS_NAME,
    has_file,
)

from ..core.backbones import load_tokenizer, load_weights, loading_backbone
from ..text.errors import CheckpointError, InputError
from .stacks_rewriter import Function, Layer, Stack

Linear = Callable[..., Function]
"""From linear layers that read the same input to a function that gives their outputs, joined."""


def joined(*layers: Function) -> Function:
    if len(layers) == 1:
        return layers[0]
    return lambda inputs: torch.cat([layer(inputs) for layer in layers], -1)


def _chosen(blocks: Sequence[nn.Module], kept: Sequence[int]) -> Sequence[nn.Module]:
    return [blocks[index] for index in kept] or blocks


def _bart(stack: Any, embeddings: nn.Module, linear: Linear, kept: Sequence[int]) -> Stack:
    config = stack.config
    scale = config.d_model**0.5 if config.scale_embedding else 1.0

    def embed(ids: Tensor, positions: Tensor) -> Tensor:
        positions = positions.clamp(max=config.max_position_embeddings - 1)
        places = stack.embed_positions.weight[positions + stack.embed_positions.offset]
        return stack.layernorm_embedding(embeddings(ids) * scale + places)

    def layer(block: Any) -> Layer:
        own, up, down = block.self_attn, linear(block.fc1), linear(block.fc2)
        parts = Layer(
            linear(own.q_proj, own.k_proj, own.v_proj),
            linear(own.out_proj),
            lambda hidden: down(block.activation_fn(up(hidden))),
            [block.self_attn_layer_norm, block.final_layer_norm],
        )
        if (cross := getattr(block, "encoder_attn", None)) is None:
            return parts
        return parts._replace(
            norms=[parts.norms[0], block.encoder_attn_layer_norm, parts.norms[1]],
            cross_query=linear(cross.q_proj),
            cross_key_value=linear(cross.k_proj, cross.v_proj),
            cross_output=linear(cross.out_proj),
        )

    heads = stack.layers[0].self_attn.num_heads
    layers = [*map(layer, _chosen(stack.layers, kept))]
    return Stack(embed, layers, lambda hidden: hidden, heads, norm_first=False)


def _t5(stack: Any, embeddings: nn.Module, linear: Linear, kept: Sequence[int]) -> Stack:
    config = stack.config
    is_decoder = len(stack.block[0].layer) == 3
    scale = config.d_model**-0.5 if is_decoder and config.scale_decoder_outputs else 1.0

    def feed_forward(dense: Any) -> Function:
        project = linear(dense.wo)

        def down(hidden: Tensor) -> Tensor:
            # Its outputs overflow float16, so Transformers keeps this layer in float32.
            return project(hidden.to(dense.wo.weight.dtype))

        if not config.is_gated_act:
            up = linear(dense.wi)
            return lambda hidden: down(dense.act(up(hidden)))
        gate, up = linear(dense.wi_0), linear(dense.wi_1)
        return lambda hidden: down(dense.act(gate(hidden)) * up(hidden))

    def layer(block: Any) -> Layer:
        own = block.layer[0].SelfAttention
        parts = Layer(
            linear(own.q, own.k, own.v),
            linear(own.o),
            feed_forward(block.layer[-1].DenseReluDense),
            [sublayer.layer_norm for sublayer in block.layer],
        )
        if not is_decoder:
            return parts
        cross = block.layer[1].EncDecAttention
        return parts._replace(
            cross_query=linear(cross.q),
            cross_key_value=linear(cross.k, cross.v),
            cross_output=linear(cross.o),
        )

    first = stack.block[0].layer[0].SelfAttention
    return Stack(
        lambda ids, positions: embeddings(ids),
        [*map(layer, _chosen(stack.block, kept))],
        lambda hidden: stack.final_layer_norm(hidden) * scale,
        config.num_heads,
        norm_first=True,
        attention_scale=1.0,
        position_bias=lambda tokens: first.compute_bias(tokens, tokens),
    )


FAMILIES = {"bart": _bart, "t5": _t5}


def as_stack(stack: Any, embeddings: nn.Module, linear: Linear, kept: Sequence[int] = ()) -> Stack:
    """Of the layers in `kept`, or of all if it is empty."""
    return FAMILIES[stack.config.model_type](stack, embeddings, linear, kept)


def parts_of(backbone: Any, separate_output: bool) -> dict[str, nn.Module]:
    """A backbone taken apart, under the rewriter's names, so that no weight appears twice."""
    parts = {
        "embeddings": nn.Embedding.from_pretrained(backbone.get_input_embeddings().weight, False),
        "encoder": backbone.get_encoder(),
        "decoder": backbone.get_decoder(),
    }
    del parts["encoder"].embed_tokens, parts["decoder"].embed_tokens
    if separate_output:
        # A backbone that was built from its config has the two tied, whatever the weights are.
        weight = backbone.lm_head.weight.clone()
        parts["output_embeddings"] = nn.Embedding.from_pretrained(weight, False)
    return parts


def has_separate_output(backbone: Any) -> bool:
    return not torch.equal(backbone.lm_head.weight, backbone.get_input_embeddings().weight)


def backbone_weights(backbone: Any) -> dict[str, Tensor]:
    return nn.ModuleDict(parts_of(backbone, has_separate_output(backbone))).state_dict()


def load_backbone(name: str, **access: Any) -> Any:
    with loading_backbone(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False, **access)
    if config.model_type not in FAMILIES:
        raise InputError(
            f"{name} is a {config.model_type} model. A rewriter's backbone is a BART or a T5, "
            "such as facebook/bart-base."
        )
    # An old setting for `generate`, which we never call. Transformers warns of it at each load.
    vars(config).pop("force_bos_token_to_be_generated", None)
    try:
        return load_weights(
            AutoModelForSeq2SeqLM, name, config=config, use_safetensors=True, **access
        )
    except CheckpointError as error:
        if not _has_only_pickles(name, access):
            raise
        raise CheckpointError(
            f"The backbone {name} has its weights only as {WEIGHTS_NAME}, and a rewriter reads "
            "safetensors. Load it and its tokenizer with Transformers, call save_pretrained on "
            "both, and give that folder as the backbone."
        ) from error


def _has_only_pickles(name: str, access: dict[str, Any]) -> bool:
    where = {key: value for key, value in access.items() if key != "force_download"}

    def has(*files: str) -> bool:
        return any(has_file(name, file, **where) for file in files)

    try:
        is_safe = has(SAFE_WEIGHTS_NAME, SAFE_WEIGHTS_INDEX_NAME)
        return not is_safe and has(WEIGHTS_NAME, WEIGHTS_INDEX_NAME)
    except OSError:
        return False


def load_ending_tokenizer(name: str, config: Any, revision: str | None) -> Any:
    """The decoder learns where to stop from the token that the tokenizer puts after each text."""
    tokenizer = load_tokenizer(name, revision)
    if tokenizer("a").input_ids[-1:] != [config.eos_token_id]:
        raise InputError(
            f"The tokenizer of {name} doesn't add the end token (eos_token_id "
            f"{config.eos_token_id}) to a text, so a rewrite would never stop. Choose a backbone "
            "whose tokenizer does."
        )
    if getattr(config, "decoder_start_token_id", None) is None:
        raise InputError(
            f"The backbone {name} has no decoder_start_token_id. Add it to config.json."
        )
    return tokenizer
