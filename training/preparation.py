"""Everything before the first step: reading the data, and building or adapting the model."""

import os
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from accelerate.utils import set_seed

from ..core.modeling_base import StyleTransferModel
from ..corpora.labelled import load_corpus
from ..metrics.examples import check_styles, read_examples
from ..pipelines.loading import load_model
from ..pipelines.registration import ARCHITECTURES
from ..text.errors import InputError
from .arguments import TrainingArguments, shareable
from .corpus import Corpus, Pair


class Prepared(NamedTuple):
    model: StyleTransferModel
    recipe: Any
    corpus: Corpus


def prepare(data: Any, args: TrainingArguments, report: Callable[[str], None]) -> Prepared:
    if args.arch is not None and args.arch not in ARCHITECTURES:
        raise InputError(f"Unknown arch {args.arch!r}. Choose from {', '.join(ARCHITECTURES)}.")
    start = load_model(args.start_from, "float32") if args.start_from else None
    architecture: Any = type(start) if start else ARCHITECTURES[args.arch or "rlm"]
    if args.arch and ARCHITECTURES[args.arch] is not architecture:
        raise InputError(f"The model in --from isn't of the kind {args.arch}. Leave out --arch.")
    recipe = args.recipe(architecture.presets, architecture.config_class)
    layout = ("text_column", "style_column", "delimiter", "sheet", "header_row")
    options = {name: getattr(args, name) for name in layout}
    splits = load_corpus(data, args.encoding, report=report, **options)
    styles = sorted(splits["train"].unique("style"))
    if unknown := set(args.target_styles) - set(styles):
        raise InputError(f"The data has no style {min(unknown)!r}, only {', '.join(styles)}.")
    pairs = _read_pairs(args.pairs, styles, args.encoding) if args.pairs else []
    lowercase = start.config.lowercase if start else recipe.config.get("lowercase", True)
    corpus = Corpus.read(splits, pairs, styles, lowercase, args.seed, report)
    set_seed(args.seed)
    if start is None:
        model = architecture.for_corpus([item.words for item in corpus.train], styles, recipe)
    else:
        model = _continued(start, corpus, args, recipe)
    config = model.config
    config.target_styles = list(args.target_styles) or config.target_styles
    config.license = args.license or config.license
    config.terms = list(dict.fromkeys([*config.terms, *args.terms]))
    model.check_decoding(config.decoding)
    for warning in model.misgivings():
        report(warning)
    return Prepared(model.eval(), recipe, corpus)


def _read_pairs(
    path: str | os.PathLike[str], styles: list[str], encoding: str | None
) -> list[Pair]:
    rows = read_examples(path, encoding=encoding)
    for used in ([row.style for row in rows], [row.target_style for row in rows]):
        check_styles(used, styles, path, "the data")
    for number, row in enumerate(rows, 1):
        if not row.references or (row.style is None and len(styles) > 2):
            lacking = "style" if row.references else "reference"
            raise InputError(
                f"{path}, row {number} has no {lacking}; fill it in, or remove the row"
            )
    return [
        Pair(r.text, r.style, rewrite, r.target_style) for r in rows for rewrite in r.references
    ]


def _continued(
    start: StyleTransferModel, corpus: Corpus, args: TrainingArguments, recipe: Any
) -> StyleTransferModel:
    """The model of --from, with this corpus's styles and its frequent words added."""
    config, changes = start.config, {}
    for name, value in args.all_settings.items():
        is_shape = name.endswith("_size") and name in recipe.config
        if name == "backbone" or (
            (is_shape or name == "lowercase") and getattr(config, name) != value
        ):
            raise InputError(f"{name} is fixed by the model in --from. Leave one of them out.")
        if name in recipe.config:
            changes[name] = value
    counts = Counter(word for item in corpus.train for word in item.words)
    frequent = counts.most_common(recipe.vocabulary_size)
    # Which of the words that tie at the end of a full vocabulary made it in is chance.
    floor = frequent[-1][1] if len(counts) > recipe.vocabulary_size else 0
    added = [word for word, count in frequent if count > floor and word not in start.vocabulary]
    terms = list(config.terms)
    if config.license and args.license and args.license != config.license:
        terms.append(f"It derives from {shareable(args.start_from)}, licensed as {config.license}.")
    return start.adapted(styles=corpus.styles, words=config.words + added, terms=terms, **changes)
