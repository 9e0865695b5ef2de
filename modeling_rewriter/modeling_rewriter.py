"""A pretrained encoder-decoder with adapters, which learns styles from pairs."""

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSeq2SeqLM
from transformers.utils import ModelOutput

from ..core.int8 import with_int8_layers
from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import Assessment, Candidate, Case, DecodingOptions, Effort, Judgement, Request
from ..text.errors import InputError
from .adapters_rewriter import adapted, adapter_set, frozen_linear, merged
from .backbones_rewriter import as_stack, backbone_weights, joined, load_backbone, parts_of
from .batches_rewriter import Output
from .configuration_rewriter import RewriterConfig
from .judge_rewriter import judge
from .known_edits_rewriter import KnownEdits
from .layers_rewriter import ChangeHead
from .network_rewriter import Network
from .patches_rewriter import Patch
from .search_rewriter import Search, beams, propose
from .stacks_rewriter import Function, Packing, Stack
from .targets_rewriter import Target
from .views_rewriter import Reader

IGNORED = -100
STYLE_NOISE = 0.05
SENTENCE_WEIGHT, TOKEN_WEIGHT = 0.3, 0.5


@dataclass
class RewriterOutput(ModelOutput):
    """
    Args:
        loss: The terms, weighted, if there are labels.
        change_logits: (batch, styles), the log-odds that a text needs a change for each style.
        token_logits: (batch, tokens, styles), the same for each token.
        terms: Each part of the loss by name.
    """

    loss: Tensor | None = None
    change_logits: Tensor | None = None
    token_logits: Tensor | None = None
    terms: dict[str, Tensor] | None = None


class RewriterForStyleTransfer(StyleTransferModel):
    """Writes a sentence again in the target style, if it needs a change, and checks the result."""

    config: RewriterConfig
    config_class = RewriterConfig
    base_model_prefix = "rewriter"
    _supports_sdpa = True

    decodings = ("search", "fast")
    ranks_by_confidence = True
    embeddings: nn.Embedding
    encoder: nn.Module
    decoder: nn.Module
    common_tokens: Tensor
    """(vocabulary,): for each token that rewrites may use, the first `generation` that may."""

    def __init__(self, config: RewriterConfig) -> None:
        super().__init__(config)
        backbone = AutoModelForSeq2SeqLM.from_config(config.backbone_config)
        for name, part in parts_of(backbone, config.separate_output).items():
            self.add_module(name, part)
        size, width = self.embeddings.weight.shape
        self.style_embeddings = nn.Embedding(len(config.styles), self.decoder_depth() * width)
        self.change_head = ChangeHead(width, len(config.styles))
        # By sorted name, since a saved config doesn't keep a dict's order.
        self.early_heads = nn.ModuleList(ChangeHead(width, 1) for _ in config.early_margins)
        self.adapters = self._adapter_set(config.adapter_rank)
        self.own_adapters = nn.ModuleList(
            self._adapter_set(config.own_adapter_rank) for _ in config.own_adapters
        )
        self.register_buffer("common_tokens", torch.ones(size))
        self.post_init()

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings

    @property
    def output_weight(self) -> Tensor:
        return getattr(self, "output_embeddings", self.embeddings).weight

    def stacks(
        self, linear: Callable[[str, Sequence[Any]], Function], kept: Sequence[int] | None = None
    ) -> tuple[Stack, Stack]:
        """The encoder and the decoder. `linear` is given the layers that read one input, and the
        name of their adapter, and returns the function to use for them. `kept` stands in for the
        config's `kept_layers`."""
        names = {module: name.replace(".", "-") for name, module in self.named_modules()}

        def named(*layers: nn.Module) -> Function:
            return linear(names[layers[0]], layers)

        kept = self.config.kept_layers if kept is None else kept
        encoder = as_stack(self.encoder, self.embeddings, named)
        return encoder, as_stack(self.decoder, self.embeddings, named, kept)

    def decoder_depth(self) -> int:
        return len(self.stacks(lambda name, layers: layers[0])[1].layers)

    @torch.no_grad()
    def keep_decoder_layers(self, places: Sequence[int]) -> None:
        """Of those in use. The others lose their adapters, and stay only as the backbone's."""
        layers = self.config.kept_layers or range(self.decoder_depth())
        styles = self.style_embeddings.weight.unflatten(1, (len(layers), -1))[:, places]
        self.style_embeddings = nn.Embedding.from_pretrained(styles.flatten(1), freeze=False)
        self.config.kept_layers = [layers[place] for place in places]
        needed = set(self._adapter_set(1))
        every: Any = [self.adapters, *self.own_adapters]
        for adapters in every:
            for name in set(adapters) - needed:
                del adapters[name]

    def adapter_sets(self, group: int | None) -> list[Any]:
        return [self.adapters] if group is None else [self.adapters, self.own_adapters[group]]

    def _adapter_set(self, rank: int) -> nn.ModuleDict:
        shapes = {}

        def note(name: str, layers: Sequence[Any]) -> Function:
            shapes[name] = layers[0].in_features, sum(layer.out_features for layer in layers)
            return layers[0]

        self.stacks(note)
        return adapter_set(shapes, rank)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        style_ids: Tensor | None = None,
        labels: Tensor | None = None,
        change_labels: Tensor | None = None,
        token_labels: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        stacks: tuple[Stack, Stack] | None = None,
    ) -> RewriterOutput:
        """Find what has to change, and with labels, the loss.

        Args:
            input_ids: (batch, tokens), padded on the right.
            style_ids: (batch,), each row's target style, as an index into `config.styles`.
            labels: (batch, tokens), the rewrites, padded with -100. A row may have none.
            change_labels: (batch, styles), 1 where a text needs a change for a style, 0 where it
                doesn't, and -100 where that isn't known.
            token_labels: (batch, tokens, styles), the same for each token.
            token_type_ids: Some tokenizers return them. Neither backbone has token types.
            stacks: To use instead of the plain ones, from `stacks`.
        """
        self.check_labels(labels, change_labels is not None)
        if labels is not None and style_ids is None:
            raise InputError("Labels need style_ids. DataCollatorForStyleTransfer makes both.")
        encoder, decoder = stacks or self._plain_stacks(style_ids)
        present = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        packing = Packing(present.bool())
        encoded = packing.unpack(encoder.encode(input_ids, packing))
        sentences, tokens = self.change_head(encoded, packing.present)
        if labels is None or style_ids is None:
            return RewriterOutput(change_logits=sentences, token_logits=tokens)
        rows = labels[:, 0] != IGNORED
        terms = {
            "rewrite": self._rewrite_loss(
                decoder, encoded[rows], packing.present[rows], style_ids[rows], labels[rows]
            ),
            "sentence": _known_loss(sentences, change_labels),
            "token": _known_loss(tokens, token_labels),
        }
        loss = terms["rewrite"] + SENTENCE_WEIGHT * terms["sentence"]
        loss = loss + TOKEN_WEIGHT * terms["token"]
        logged = {name: term.detach() for name, term in (terms | {"loss": loss}).items()}
        return RewriterOutput(loss, sentences, tokens, logged)

    def _plain_stacks(self, style_ids: Tensor | None) -> tuple[Stack, Stack]:
        targets = [] if style_ids is None else style_ids.unique().tolist()
        groups = {self.config.adapter_group(target) for target in targets} or {None}
        if len(groups) > 1:
            raise InputError("These styles were taught apart. Put them in batches of their own.")
        sets = self.adapter_sets(groups.pop())
        return self.stacks(lambda name, layers: adapted(joined(*layers), [s[name] for s in sets]))

    def _rewrite_loss(
        self, decoder: Stack, encoded: Tensor, present: Tensor, style_ids: Tensor, labels: Tensor
    ) -> Tensor:
        if not len(labels):
            return encoded.sum().float()
        source, styles = Packing(present), self.style_embeddings(style_ids)
        hidden = self.decoded(decoder, source.pack(encoded), source, styles, labels)
        weight, places = self.choices(labels)
        return functional.cross_entropy(functional.linear(hidden, weight).float(), places)

    def decoded(
        self, decoder: Stack, encoded: Tensor, source: Packing, styles: Tensor, labels: Tensor
    ) -> Tensor:
        """The state before each label. It and `encoded` are packed."""
        start = self.config.backbone_config.decoder_start_token_id
        previous = functional.pad(labels[:, :-1], (1, 0), value=start)
        memory = decoder.remember(encoded, source)
        return decoder.decode(previous, Packing(labels != IGNORED), styles, [memory])

    def choices(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The output weights of the common tokens and the batch's own, as in decoding, and each
        label's place among them."""
        own, common = labels[labels != IGNORED], self.common_tokens.nonzero()[:, 0]
        tokens, places = torch.cat([own, common]).unique(return_inverse=True)
        return self.output_weight[tokens], places[: len(own)]

    def reader(self) -> Reader:
        return self.derived("reader", lambda: Reader(self.tokenizer))

    def generation(self, target: int) -> int:
        """1 for the first styles, and more for each later group, whose tokens they never see."""
        group = self.config.adapter_group(target)
        return 1 if group is None else group + 2

    def network(self, target: int) -> Network:
        """With this style's adapters merged in, and in int8 where that is faster."""
        group = self.config.adapter_group(target)

        def ready(layer: nn.Linear) -> Function:
            return with_int8_layers(layer, keep_weights=False) if self.config.int8 else layer

        def linear(name: str, layers: Sequence[Any]) -> Function:
            sets = self.adapter_sets(group)
            if self.config.int8:
                return ready(merged(layers, [own[name] for own in sets]))
            return adapted(joined(*layers), [own[name] for own in sets])

        @torch.no_grad()
        def build() -> Network:
            backbone, weight = self.config.backbone_config, self.output_weight.detach()
            is_common = (self.common_tokens > 0) & (self.common_tokens <= self.generation(target))
            common = is_common.nonzero()[:, 0]
            ends = backbone.decoder_start_token_id, backbone.eos_token_id
            places = {token: place for place, token in enumerate(common.tolist())}
            output = Output(common, places, ready(frozen_linear(weight[common])), weight, *ends)
            styles = self.style_embeddings.weight.detach()
            return Network(self.reader(), self.stacks(linear), self.change_head, styles, output)

        return self.derived(f"network {group} {self.config.int8}", build)

    def target(self, index: int, raw: bool) -> Target:
        config, style, network = self.config, self.config.styles[index], self.network(index)
        if style in config.corrections:
            network = network.patched(_patch(index, config.corrections[style]))
        return Target(index, config, network, _known_edits(config.known_edits.get(style, "")), raw)

    @torch.inference_mode()
    def assess(self, requests: Sequence[Request], options: DecodingOptions) -> list[Assessment]:
        sentences = [(target, sentence) for sentence, target in requests]
        return _by_target(sentences, lambda index, own: self._search(index, options).assess(own))

    def efforts(self, options: DecodingOptions) -> list[Effort]:
        efforts = [Effort.FIRST, Effort.WIDER, Effort.AGAIN][: 3 if beams(options) > 1 else 1]
        efforts += [Effort.ALTERNATIVES] * (options.num_rewrites > 1)
        return efforts if options.strength else []

    @torch.inference_mode()
    def propose(
        self, cases: Sequence[Case], options: DecodingOptions, effort: Effort
    ) -> list[list[Candidate]]:
        items = [(case.request.target, case) for case in cases]
        starts = _by_target(items, lambda i, own: self._search(i, options).starts(own, effort))
        return propose(starts, options, effort)

    @torch.inference_mode()
    def judge(
        self, candidates: Sequence[tuple[Case, Candidate]], options: DecodingOptions
    ) -> list[Judgement]:
        items = [(case.request.target, (case, candidate)) for case, candidate in candidates]
        return _by_target(items, lambda index, own: judge(self.target(index, options.raw), own))

    def _search(self, index: int, options: DecodingOptions) -> Search:
        style, gates = self.config.styles[index], self.early_gates()
        # A style that was corrected has another check than its early gate learnt from.
        head = gates[style][0] if style in gates and style not in self.config.corrections else None
        return Search(self.target(index, options.raw), options, head)

    def early_gates(self) -> dict[str, tuple[Any, float]]:
        """The head and the margin of each style that has one."""
        margins = self.config.early_margins
        return {s: (self.early_heads[i], margins[s]) for i, s in enumerate(sorted(margins))}

    def set_early_gates(self, gates: Mapping[str, tuple[Any, float]]) -> None:
        self.config.early_margins = {style: margin for style, (_, margin) in gates.items()}
        self.early_heads = nn.ModuleList(gates[style][0] for style in sorted(gates))

    @torch.no_grad()
    def content_vectors(self, texts: Sequence[str]) -> Tensor:
        """The mean of the encoder's states. Nothing trains them to leave the style out."""
        means = [reading.encoded.mean(0) for reading in self.network(0).read(texts)]
        width = self.embeddings.embedding_dim
        return torch.stack(means).float().cpu() if means else torch.empty(0, width)

    @torch.no_grad()
    def adapted(self, styles: Sequence[str] = (), **changes: Any) -> Self:
        """A copy that is ready to learn these styles. It keeps its other styles, after them."""
        model, old = copy.deepcopy(self), self.config.styles
        merged_styles = list(dict.fromkeys([*styles, *old]))
        if targets := self.config.target_styles:
            changes.setdefault("target_styles", [*(s for s in styles if s not in old), *targets])
        changes["styles"] = merged_styles
        model.config = type(self.config)(**self.config.to_dict() | changes)
        order = [old.index(style) if style in old else len(old) for style in merged_styles]
        is_new = torch.tensor(order, device=self.device) == len(old)
        for layer in (model.style_embeddings, model.change_head.tokens, model.change_head.sentence):
            for name, known in list(layer.named_parameters()):
                rows = torch.cat([known, torch.zeros_like(known[:1])])[order]
                setattr(layer, name, nn.Parameter(rows))
        # New styles mustn't look alike to the decoder.
        noise = STYLE_NOISE * torch.randn_like(model.style_embeddings.weight)
        model.style_embeddings.weight += noise * is_new[:, None]
        return model.eval()

    def adapters_to_train(self, styles: Sequence[str]) -> Any:
        """The shared adapters of a new model. A trained one gives these styles adapters of their
        own, which start by changing nothing."""
        if not any(adapter.get_parameter("up").any() for adapter in self.adapters.values()):
            return self.adapters
        groups = self.config.own_adapters
        known = [index for index, group in enumerate(groups) if set(group) & set(styles)]
        if len(known) > 1:
            first, second = (groups[index][0] for index in known[:2])
            raise InputError(f"{first!r} and {second!r} were taught apart. Train each on its own.")
        if not known:
            known.append(len(groups))
            groups.append([])
            fresh = self._adapter_set(self.config.own_adapter_rank)
            self.own_adapters.append(fresh.to(self.device, self.dtype))
        groups[known[0]] = list(dict.fromkeys([*groups[known[0]], *styles]))
        return self.own_adapters[known[0]]

    def backbone_name(self) -> str | None:
        return self.config.backbone

    @classmethod
    def backbone_state(cls, name: str, **access: Any) -> dict[str, Tensor]:
        return backbone_weights(load_backbone(name, **access))


_known_edits = functools.lru_cache(16)(KnownEdits)
_patch = functools.lru_cache(16)(Patch)


def _by_target(items: Sequence[tuple[int, Any]], method: Callable[[int, list], list]) -> list:
    """Call `method` once for each target with its items, and restore their order."""
    results = {
        index: iter(method(index, [item for target, item in items if target == index]))
        for index in {target for target, _ in items}
    }
    return [next(results[target]) for target, _ in items]


def _known_loss(logits: Tensor, labels: Tensor | None) -> Tensor:
    labels = torch.full_like(logits, IGNORED) if labels is None else labels
    known = labels != IGNORED
    total = functional.binary_cross_entropy_with_logits(
        logits[known].float(), labels[known].float(), reduction="sum"
    )
    return total / known.sum().clamp(min=1)
