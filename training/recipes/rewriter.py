"""The rewriter's recipe: one stage, in which adapters and the check learn from pairs."""

import itertools
import random
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch

from ...core.backbones import current_commit
from ...modeling_rewriter.backbones_rewriter import (
    backbone_weights,
    has_separate_output,
    load_backbone,
    load_ending_tokenizer,
)
from ...modeling_rewriter.configuration_rewriter import RewriterConfig
from ...modeling_rewriter.known_edits_rewriter import KnownEdits
from ...modeling_rewriter.modeling_rewriter import STYLE_NOISE, RewriterForStyleTransfer
from ...text.checks import keeps_protected
from ...text.errors import InputError
from ...text.languages import is_foreign
from ...text.sentences import as_sentence
from ..corpus import Corpus, Labelled, Pair, Split
from ..stages import Collate, Stage
from .recipe_base import Recipe
from .rewriter_calibration import calibrate
from .rewriter_early_gates import add_early_gates
from .rewriter_examples import ExampleMaker, RewriterExample, collate
from .rewriter_frozen import AdapterTrainer
from .rewriter_pairs import by_sentence, directed, style_traits, unrelated
from .rewriter_settings import RewriterSettings

MIN_PAIRS = 20
MOST_UNRELATED = 1000
FOREIGN_SHARE = 0.1
# From this many parameters, the default batch is smaller, to keep a run within 6 GB.
LARGE_MODEL, LARGE_MODEL_BATCH = 300e6, 8


class RewriterRecipe(Recipe):
    model_class = RewriterForStyleTransfer
    presets: ClassVar[Mapping[str, Any]] = {"default": RewriterSettings()}
    not_settings = frozenset(
        {
            "backbone_config",
            "separate_output",
            "own_adapters",
            "early_margins",
            "early_layers",
            "kept_layers",
            "judges",
            "known_edits",
            "corrections",
        }
    )

    def new_model(self, corpus: Corpus) -> RewriterForStyleTransfer:
        _check_size(corpus.train.pairs)
        name = self.settings.backbone
        revision = current_commit(name)
        backbone = load_backbone(name, revision=revision)
        backbone.config.name_or_path = ""
        targets = {pair.target_style for pair in directed(corpus.train.pairs, corpus.styles)}
        config = RewriterConfig(
            styles=corpus.styles,
            target_styles=sorted(targets) if len(targets) < len(corpus.styles) else [],
            backbone_config=backbone.config,
            backbone=None if Path(name).exists() else name,
            backbone_revision=revision,
            separate_output=has_separate_output(backbone),
            **self.settings.config,
        )
        model = RewriterForStyleTransfer(config)
        model.load_state_dict(backbone_weights(backbone), strict=False)
        model.tokenizer = load_ending_tokenizer(name, backbone.config, revision)
        model.common_tokens.zero_()
        torch.nn.init.normal_(model.style_embeddings.weight, std=STYLE_NOISE)
        for weight in model.change_head.parameters():
            torch.nn.init.zeros_(weight)
        return model

    def continued_model(self, start: Any, corpus: Corpus, changes: dict[str, Any]) -> Any:
        _check_size(corpus.train.pairs)
        for name in ("adapter_rank", *["own_adapter_rank"] * bool(start.config.own_adapters)):
            if changes.get(name, getattr(start.config, name)) != getattr(start.config, name):
                raise InputError(f"{name} is fixed by the model in --from. Leave one of them out.")
        taught = [pair.target_style for pair in directed(corpus.train.pairs, corpus.styles)]
        targets = list(dict.fromkeys([*taught, *start.config.targets]))
        return start.adapted(styles=corpus.styles, target_styles=targets, **changes)

    def warnings(self, model: RewriterForStyleTransfer, corpus: Corpus) -> list[str]:
        pairs = [pair for pair in corpus.train.pairs if not pair.check_only]
        altered = [
            pair for pair in pairs if not keeps_protected(as_sentence(pair.text), pair.rewrite)
        ]
        if 10 * len(altered) <= len(pairs):
            return []
        return [
            f"Warning: {len(altered):,} pairs, such as {altered[0].text!r:.60}, change a number, "
            "an address or markup. The pipeline keeps those, unless it is called with raw=True."
        ]

    def stages(self, model: RewriterForStyleTransfer, corpus: Corpus) -> Iterator[Stage]:
        settings, rng = self.settings, random.Random(self.args.seed)
        pairs = sentence_pairs(corpus.train, model.config.targets)
        if not pairs:
            raise InputError("No pair leads to one of --target-styles. Name others.")
        adapters = self._prepare(model, pairs)
        train = self.examples(model, corpus.train, rng)
        held_out = sentence_pairs(corpus.dev, model.config.targets)
        dev = ExampleMaker(model, settings)(held_out, rng)
        _add_common_tokens(model, train, settings)
        heads = [*model.change_head.parameters(), model.style_embeddings.weight]
        weights = list(adapters.parameters()), heads
        if not settings.learning_rate:
            weights = [], list(model.change_head.parameters())
            train, dev = ([one._replace(rewrite=()) for one in own] for own in (train, dev))

        def finish() -> None:
            taught = sorted({pair.target_style for pair in pairs})
            add_early_gates(model, taught, (example.ids for example in train), self.args.seed)
            self.calibrate(model, held_out)

        examples = train, rng.sample(dev, len(dev))
        return iter([self.stage(model, AdapterTrainer(model, adapters), examples, weights, finish)])

    def stage(
        self,
        model: RewriterForStyleTransfer,
        module: AdapterTrainer,
        examples: tuple[list[RewriterExample], list[RewriterExample]],
        weights: tuple[list[Any], list[Any]],
        finish: Callable[[], None],
    ) -> Stage:
        """`examples` are of train and dev, and `weights` of the adapters and the heads."""
        settings, (train, dev), (adapters, heads) = self.settings, examples, weights
        is_large = model.num_parameters() > LARGE_MODEL and "batch_size" not in self.given
        return Stage(
            name="rewriter",
            module=module,
            train=train,
            dev=dev or train,
            length=lambda example: len(example.ids),
            collate=lambda batch, rng: collate(batch, len(model.config.styles)),
            parameter_groups=[
                {"params": adapters, "lr": settings.learning_rate},
                # Decay would reach the rows of the styles that aren't being taught.
                {"params": heads, "lr": settings.head_learning_rate, "weight_decay": 0.0},
            ],
            batch_size=LARGE_MODEL_BATCH if is_large else settings.batch_size,
            epochs=settings.epochs,
            min_steps=settings.min_steps,
            time_share=1.0,
            evaluations=settings.evaluations,
            dev_scores=dict,  # none but the loss; with this, each best model so far is saved
            finish=finish,
        )

    def examples(
        self, model: RewriterForStyleTransfer, split: Split, rng: random.Random
    ) -> list[RewriterExample]:
        targets = model.config.targets
        pairs = sentence_pairs(split, targets)
        for style in dict.fromkeys(pair.target_style for pair in pairs):
            same = [pair.text == pair.rewrite for pair in pairs if pair.target_style == style]
            # Without text to leave alone, the check would learn to fire on everything.
            if 20 * sum(same) < len(same):
                pairs += unrelated(pairs, style, min(2 * len(same), MOST_UNRELATED), rng)
        pairs += _in_their_own_style(split.sentences, pairs, rng)
        return ExampleMaker(model, self.settings)(pairs, rng, self.check_only(split.pairs, targets))

    def calibrate(self, model: RewriterForStyleTransfer, held_out: Sequence[Pair]) -> None:
        calibrate(model, held_out)

    def check_only(self, pairs: Sequence[Pair], targets: Sequence[str]) -> list[Pair]:
        """More pairs, whose rewrites the decoder shouldn't learn."""
        return [pair for pair in pairs if pair.check_only and pair.target_style in targets]

    def trainer_collate(
        self,
        model: RewriterForStyleTransfer,
        rows: Sequence[Labelled | Pair] | None,
        phase: str | None,
    ) -> Collate:
        if phase is not None:
            raise InputError("A rewriter has no phases. Leave out phase.")
        if rows is None:
            raise InputError("A rewriter has to know which styles it will learn. Pass the dataset.")
        maker = ExampleMaker(model, self.settings)

        def pairs(rows: Sequence[Labelled | Pair]) -> list[Pair]:
            """A text with a style and no rewrite is one to leave alone."""
            given = [r if isinstance(r, Pair) else Pair(r.text, None, *r) for r in rows]
            return sentence_pairs(Split([], given, []), model.config.styles)

        everything = pairs(rows)
        adapters = self._prepare(model, everything)
        model.requires_grad_(False)
        for part in (adapters, model.change_head, model.style_embeddings):
            part.requires_grad_(True)
        _add_common_tokens(model, maker(everything, random.Random(0)), self.settings)
        plain = {
            style: unrelated(everything, style, MOST_UNRELATED, random.Random(0))
            for style in {pair.target_style for pair in everything if pair.text != pair.rewrite}
        }

        def batch(rows: Sequence[Labelled | Pair], rng: random.Random) -> dict[str, Any]:
            own = pairs(rows)
            own += [
                rng.choice(plain[p.target_style]) for p in own[::2] if plain.get(p.target_style)
            ]
            return collate(maker(own, rng), len(model.config.styles))

        return batch

    def _note_words(self, config: RewriterConfig, style: str, pairs: Sequence[Pair]) -> None:
        """The edits that a style's pairs make, and whether they are in English."""
        known = KnownEdits(config.known_edits.get(style, ""))
        known.learn((p.text.replace("’", "'"), p.rewrite.replace("’", "'")) for p in pairs)
        config.known_edits[style] = known.stored()
        if "foreign_styles" not in self.given:
            foreign = set(config.foreign_styles) - {style}
            if sum(is_foreign(pair.text) for pair in pairs) > FOREIGN_SHARE * len(pairs):
                foreign.add(style)
            config.foreign_styles = sorted(foreign)

    def _prepare(self, model: RewriterForStyleTransfer, pairs: Sequence[Pair]) -> Any:
        """Note what the pairs say of their styles, and return the adapters that will learn them."""
        config = model.config
        for name, found in zip(
            ("surface_styles", "polar_styles"), style_traits(pairs), strict=True
        ):
            if name not in self.given:
                setattr(config, name, sorted({*getattr(config, name), *found}))
        taught = sorted({pair.target_style for pair in pairs})
        for style in taught:
            self._note_words(config, style, [p for p in pairs if p.target_style == style])
        if self.settings.shared_adapters:
            if config.own_adapters:
                raise InputError(
                    f"{config.own_adapters[0][0]!r} was taught on top of the shared adapters, so "
                    "those have to stay as they are. Leave out shared_adapters."
                )
            _drop_readers(model, config.styles if self.settings.learning_rate else taught)
            return model.adapters
        adapters, group = model.adapters_to_train(taught), config.adapter_group
        groups = {group(config.style_index(style)) for style in taught}
        _drop_readers(model, [s for i, s in enumerate(config.styles) if group(i) in groups])
        return adapters


def _drop_readers(model: RewriterForStyleTransfer, styles: Sequence[str]) -> None:
    """Early gates and corrections read states that training is about to change."""
    model.set_early_gates({s: gate for s, gate in model.early_gates().items() if s not in styles})
    drop_corrections(model.config, styles)


def drop_corrections(config: RewriterConfig, styles: Sequence[str]) -> None:
    for style in styles:
        if config.corrections.pop(style, None):
            warnings.warn(
                f"Training {style!r} again drops its corrections. Teach them to the new model with "
                "--corrections.",
                stacklevel=2,
            )


def _check_size(pairs: Sequence[Pair]) -> None:
    count = sum(pair.text != pair.rewrite for pair in pairs)
    if count < MIN_PAIRS:
        raise InputError(
            f"There are {count} distinct pairs with a change to train on. Give at least "
            f"{MIN_PAIRS * 10 // 9 + 1} in all; a useful model needs about 200."
        )


def sentence_pairs(split: Split, targets: Sequence[str]) -> list[Pair]:
    pairs = [part for pair in directed(split.pairs, targets) for part in by_sentence(pair)]
    taught = sorted({pair.target_style for pair in pairs})
    return pairs + [Pair(text, None, text, style) for text in split.plain for style in taught]


def _in_their_own_style(
    sentences: Sequence[Labelled], pairs: Sequence[Pair], rng: random.Random
) -> list[Pair]:
    """Labelled sentences beside the pairs show what needs no change. A few are enough."""
    taught = {pair.target_style for pair in pairs}
    found = [Pair(text, None, text, style) for text, style in sentences if style in taught]
    return rng.sample(found, min(len(found), len(pairs) // 5))


def _add_common_tokens(
    model: RewriterForStyleTransfer, examples: Sequence[RewriterExample], settings: RewriterSettings
) -> None:
    """The tokens that rewrites bring in come first, then those that they most often copy."""
    size = settings.vocabulary_size
    new = Counter(token for e in examples for token in set(e.rewrite).difference(e.ids))
    copied = Counter(token for example in examples for token in example.rewrite)
    ranked = sorted(copied, key=lambda token: (-new[token], -copied[token], token))
    generation = min(map(model.generation, {example.target for example in examples}))

    def add(tokens: list[int]) -> None:
        known = model.common_tokens[tokens]
        model.common_tokens[tokens] = known.masked_fill(known == 0, generation).clamp(
            max=generation
        )

    add([model.config.backbone_config.eos_token_id, *ranked[:size]])
    # A corrected spelling may be any word. BART's and T5's commonest words have the lowest ids.
    reader = model.reader()
    unused = (model.common_tokens[: reader.backend.get_vocab_size()] == 0).nonzero()[:, 0].tolist()
    words = (token for token in unused if reader.is_word(token))
    add(list(itertools.islice(words, settings.spare_words)))
