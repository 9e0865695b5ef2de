"""The recipe for a faster rewriter: a few of its decoder's layers learn to stand in for all."""

import copy
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...modeling_rewriter.adapters_rewriter import merged
from ...modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer, RewriterOutput
from ...modeling_rewriter.stacks_rewriter import Function, Packing, Stack
from ...text.errors import InputError
from ..corpus import Corpus
from ..stages import Stage
from .rewriter import RewriterRecipe, drop_corrections, sentence_pairs
from .rewriter_examples import ExampleMaker
from .rewriter_frozen import AdapterTrainer, in_fewest_bits
from .rewriter_settings import RewriterSettings

STATE_WEIGHT = 2.0


@dataclass(frozen=True)
class ShallowSettings(RewriterSettings):
    decoder_layers: int = 3
    learning_rate: float = 1e-3


class Teacher(nn.Module):
    """What a model loses with its decoder's layers. The backbone's weights stay in the model."""

    def __init__(self, model: RewriterForStyleTransfer, group: int | None) -> None:
        super().__init__()
        self.kept_layers = model.config.kept_layers
        self.sets = copy.deepcopy(nn.ModuleList(model.adapter_sets(group))).requires_grad_(False)
        self.styles = copy.deepcopy(model.style_embeddings).requires_grad_(False)

    def stacks(self, model: RewriterForStyleTransfer) -> tuple[Stack, Stack]:
        def linear(name: str, layers: Sequence[Any]) -> Function:
            sets: Any = self.sets
            return in_fewest_bits(model, merged(layers, [own[name] for own in sets]), False)

        return model.stacks(linear, self.kept_layers)


class Distiller(AdapterTrainer):
    """The encoder stays as it is, and so do the check and the early gates."""

    def __init__(self, model: RewriterForStyleTransfer, adapters: Any, teacher: Teacher) -> None:
        super().__init__(model, adapters)
        self.teacher = teacher
        self._full: tuple[Stack, Stack] | None = None

    def forward(self, **batch: Tensor) -> RewriterOutput:
        model, labels, style_ids = self.model, batch["labels"], batch["style_ids"]
        encoder, full = self._full = self._full or self.teacher.stacks(model)
        source = Packing(batch["attention_mask"].bool())
        with torch.no_grad():
            encoded = encoder.encode(batch["input_ids"], source)
            wanted = model.decoded(full, encoded, source, self.teacher.styles(style_ids), labels)
        styles = model.style_embeddings(style_ids)
        hidden = model.decoded(self.stacks()[1], encoded, source, styles, labels)
        weight, places = model.choices(labels)
        logits, taught = (functional.linear(own, weight).float() for own in (hidden, wanted))
        terms = {
            "rewrite": functional.cross_entropy(logits, places),
            "teacher": functional.cross_entropy(logits, taught.softmax(1)),
            "states": 1 - functional.cosine_similarity(hidden.float(), wanted.float()).mean(),
        }
        loss = (terms["rewrite"] + terms["teacher"]) / 2 + STATE_WEIGHT * terms["states"]
        logged = {name: term.detach() for name, term in (terms | {"loss": loss}).items()}
        return RewriterOutput(loss, terms=logged)


class ShallowRecipe(RewriterRecipe):
    presets: ClassVar[Mapping[str, Any]] = {"default": ShallowSettings()}
    teacher: Teacher

    def new_model(self, corpus: Corpus) -> RewriterForStyleTransfer:
        raise InputError("decoder_layers shortens a trained model. Train first, then use --from.")

    def continued_model(self, start: Any, corpus: Corpus, changes: dict[str, Any]) -> Any:
        model = super().continued_model(start, corpus, changes)
        config, wanted = model.config, self.settings.decoder_layers
        styles = sorted({p.target_style for p in sentence_pairs(corpus.train, config.targets)})
        styles = [style for style in styles if style in start.config.targets]
        if not styles:
            raise InputError("No pair leads to a style that the model has. Teach it one first.")
        groups = {config.adapter_group(config.style_index(style)) for style in styles}
        if len(groups) > 1:
            raise InputError("These styles were taught apart. Shorten a model for each of them.")
        depth = model.decoder_depth()
        if not 0 < wanted < depth:
            raise InputError(
                f"The decoder has {depth} layers, so decoder_layers must be fewer, and not 0."
            )
        self.teacher = Teacher(model, groups.pop())
        drop_corrections(config, config.styles)
        # The others would be written by a decoder that hasn't learnt them.
        config.target_styles = styles
        model.keep_decoder_layers(torch.linspace(0, depth - 1, wanted).round().int().tolist())
        return model

    def warnings(self, model: RewriterForStyleTransfer, corpus: Corpus) -> list[str]:
        return [f"The shorter decoder will write only {', '.join(model.config.targets)}."]

    def stages(self, model: RewriterForStyleTransfer, corpus: Corpus) -> Iterator[Stage]:
        config, rng = model.config, random.Random(self.args.seed)
        adapters = model.adapter_sets(config.adapter_group(config.style_index(config.targets[0])))
        held_out = sentence_pairs(corpus.dev, config.targets)
        train, dev = (
            [example for example in own if example.rewrite]
            for own in (
                self.examples(model, corpus.train, rng),
                ExampleMaker(model, self.settings)(held_out, rng),
            )
        )
        weights = [w for name, w in adapters[-1].named_parameters() if name.startswith("decoder")]
        stage = self.stage(
            model,
            Distiller(model, adapters[-1], self.teacher),
            (train, rng.sample(dev, len(dev))),
            (weights, [model.style_embeddings.weight]),
            finish=lambda: self.calibrate(model, held_out),
        )
        return iter([stage])
