"""Everything before the first step: reading the data, and building or adapting the model."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from accelerate.utils import set_seed

from ..core.modeling_base import StyleTransferModel
from ..corpora.labelled import load_corpus
from ..metrics.examples import check_styles, read_examples
from ..pipelines.loading import load_model
from ..text.errors import InputError
from .arguments import TrainingArguments, shareable
from .corpus import Corpus, Pair
from .recipes.recipe_base import Recipe
from .recipes.registry import RECIPES, recipe_for


class Prepared(NamedTuple):
    model: StyleTransferModel
    recipe: Recipe
    corpus: Corpus


def prepare(data: Any, args: TrainingArguments, report: Callable[[str], None]) -> Prepared:
    if args.arch is not None and args.arch not in RECIPES:
        raise InputError(f"Unknown arch {args.arch!r}. Choose from {', '.join(RECIPES)}.")
    if data is None and not args.pairs:
        raise InputError("There is nothing to train on. Give --data, --pairs or both.")
    start = load_model(args.start_from, "float32") if args.start_from else None
    kind = recipe_for(start) if start else RECIPES[args.arch or "rlm"]
    if args.arch and RECIPES[args.arch] is not kind:
        raise InputError(f"The model in --from isn't of the kind {args.arch}. Leave out --arch.")
    recipe = kind(args)
    layout = ("text_column", "style_column", "delimiter", "sheet", "header_row")
    options = {name: getattr(args, name) for name in layout}
    splits = {} if data is None else load_corpus(data, args.encoding, report=report, **options)
    styles = sorted(splits["train"].unique("style")) if splits else []
    pairs = [pair for path in args.pairs for pair in _read_pairs(path, styles, args.encoding)]
    styles = styles or sorted({s for pair in pairs for s in (pair.style, pair.target_style) if s})
    if unknown := set(args.target_styles) - set(styles):
        raise InputError(f"The data has no style {min(unknown)!r}, only {', '.join(styles)}.")
    corpus = Corpus.read(splits, pairs, styles, recipe.reads_raw(start), args.seed, report)
    set_seed(args.seed)
    if start is None:
        model = recipe.new_model(corpus)
    else:
        model = recipe.continued_model(start, corpus, _changes(start, args, recipe))
    config = model.config
    config.target_styles = list(args.target_styles) or config.target_styles
    config.license = args.license or config.license
    config.terms = list(dict.fromkeys([*config.terms, *args.terms]))
    model.check_decoding(config.decoding)
    for warning in recipe.warnings(model):
        report(warning)
    return Prepared(model.eval(), recipe, corpus)


def _read_pairs(
    path: str | os.PathLike[str], styles: list[str], encoding: str | None
) -> list[Pair]:
    rows = read_examples(path, encoding=encoding)
    for used in ([row.style for row in rows], [row.target_style for row in rows]):
        if styles:
            check_styles(used, styles, path, "the data")
    for number, row in enumerate(rows, 1):
        if not row.references:
            raise InputError(
                f"{path}, row {number} has no reference; fill it in, or remove the row"
            )
    return [
        Pair(r.text, r.style, rewrite, r.target_style, r.reversible)
        for r in rows
        for rewrite in r.references
    ]


def _changes(start: StyleTransferModel, args: TrainingArguments, recipe: Recipe) -> dict[str, Any]:
    """What this run changes in the config of the model in --from."""
    config, changes = start.config, {}
    for name, value in recipe.given.items():
        in_config = name in recipe.settings.config
        is_fixed = in_config and (name.endswith("_size") or name in recipe.raw_settings)
        if name == "backbone" or (is_fixed and getattr(config, name) != value):
            raise InputError(f"{name} is fixed by the model in --from. Leave one of them out.")
        if in_config:
            changes[name] = value
    terms = list(config.terms)
    if config.license and args.license and args.license != config.license:
        terms.append(f"It derives from {shareable(args.start_from)}, licensed as {config.license}.")
    return changes | {"terms": terms}
